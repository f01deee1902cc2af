//! What the integers of an int8 tensor mean.

use super::element::Int8;
use super::params::QuantParams;
use crate::base::{Result, ensure};

/// A value `q` of `u8` or `i8` stands for `(q - zero_point) * scale`, as in ONNX.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantization<T> {
    scale: f32,
    zero_point: T,
}

impl<T: Int8> Quantization<T> {
    /// # Errors
    ///
    /// If the scale is zero, negative or not finite.
    pub fn new(scale: f32, zero_point: T) -> Result<Self> {
        check_scale("scale", scale)?;
        Ok(Self { scale, zero_point })
    }

    /// The distance between neighbouring values.
    pub fn scale(&self) -> f32 {
        self.scale
    }

    /// The value that stands for zero.
    pub fn zero_point(&self) -> T {
        self.zero_point
    }

    #[inline]
    pub(crate) fn params(&self) -> QuantParams {
        let zero = (bytemuck::cast::<T, u8>(self.zero_point) ^ T::FLIP) as i8;
        QuantParams { scale: self.scale, zero, flip: T::FLIP }
    }
}

pub(crate) fn check_scale(what: impl core::fmt::Display, scale: f32) -> Result<()> {
    ensure!(
        scale > 0.0 && scale.is_finite(),
        InvalidSetting,
        "the {what} is {scale}, but must be positive and finite: use 1 for values that are all zero"
    );
    Ok(())
}

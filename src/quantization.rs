//! What the integers of an int8 tensor mean.

use crate::element::Int8;
use crate::error::{Result, ensure};
use crate::requantizer::round;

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

    /// ONNX's `QuantizeLinear`, as a signed value. NaN gives the zero point.
    #[inline]
    pub(crate) fn signed(&self, x: f32) -> i8 {
        (round(x / self.scale) + i32::from(self.zero_point.signed())).clamp(-128, 127) as i8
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

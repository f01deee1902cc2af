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
        (self.grid().quantize(x) ^ T::FLIP) as i8
    }

    #[inline]
    pub(crate) fn grid(&self) -> Grid {
        Grid { scale: self.scale, zero: self.zero_point.signed(), flip: T::FLIP }
    }
}

/// A quantisation of either type, for its bytes.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub scale: f32,
    /// The zero point, as a signed value.
    pub zero: i8,
    /// The bit that differs between a byte and its signed value.
    pub flip: u8,
}

impl Grid {
    /// How far a byte is from the zero point.
    #[inline]
    pub fn steps(self, byte: u8) -> f32 {
        f32::from(i16::from((byte ^ self.flip) as i8) - i16::from(self.zero))
    }

    /// The byte nearest to so many steps from the zero point.
    #[inline]
    pub fn byte(self, steps: i32) -> u8 {
        (steps + i32::from(self.zero)).clamp(-128, 127) as u8 ^ self.flip
    }

    #[inline]
    pub fn quantize(self, x: f32) -> u8 {
        self.byte(round(x / self.scale))
    }

    #[inline]
    pub fn dequantize(self, byte: u8) -> f32 {
        self.steps(byte) * self.scale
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

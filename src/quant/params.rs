//! The quantisation parameters of a tensor, and the rounding that every int8 operator shares.

/// Added to a float of less than 2^22, it rounds that to the nearest integer, ties to even, and
/// leaves it in the low bits. Added as bits to such an integer, it makes the float of their sum.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// The scale and the zero point of a tensor of `u8` or of `i8`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct QuantParams {
    pub scale: f32,
    /// The zero point, as a signed value.
    pub zero: i8,
    /// The bit that differs between a byte and its signed value.
    pub flip: u8,
}

impl QuantParams {
    #[inline]
    pub fn signed(self, byte: u8) -> i8 {
        (byte ^ self.flip) as i8
    }

    /// The byte that stands for zero.
    #[inline]
    pub fn zero_byte(self) -> u8 {
        self.zero as u8 ^ self.flip
    }

    /// How far a byte is from the zero point.
    #[inline]
    pub fn steps(self, byte: u8) -> f32 {
        f32::from(i16::from(self.signed(byte)) - i16::from(self.zero))
    }

    /// The byte nearest to so many steps from the zero point.
    #[inline]
    pub fn byte(self, steps: i32) -> u8 {
        (steps + i32::from(self.zero)).clamp(-128, 127) as u8 ^ self.flip
    }

    /// ONNX's `QuantizeLinear`. NaN gives the zero point.
    #[inline]
    pub fn quantize(self, x: f32) -> u8 {
        self.byte(round(x / self.scale))
    }

    #[inline]
    pub fn dequantize(self, byte: u8) -> f32 {
        self.steps(byte) * self.scale
    }
}

/// The nearest integer, ties to even, of a number held within 512 of zero. NaN gives zero.
#[inline]
pub(crate) fn round(x: f32) -> i32 {
    (x.clamp(-512.0, 512.0) + ROUNDER - ROUNDER) as i32
}

/// Rounds the fraction of the way between two inputs of a resize to 65536ths below 1. A blend of two bytes
/// is then exact in f32, fused or not.
#[inline]
pub(crate) fn resize_fraction(exact: f64) -> f32 {
    f32::from((exact * 65536.0 + 0.5) as u16) / 65536.0
}

//! The way from the cells of a pooling to the f32 that it reduces, and back.

use crate::numeric::element::Item;
use crate::quant::params::round;

/// The quantisation of a pooling. Zero points are signed values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rescaling {
    /// The bit that differs between a byte of the input or the output and its signed value.
    pub flip: u8,
    pub input_zero: i8,
    pub output_zero: i8,
    pub input_scale: f32,
    pub output_scale: f32,
}

impl Rescaling {
    /// That of floats.
    pub const NONE: Self =
        Self { flip: 0, input_zero: 0, output_zero: 0, input_scale: 1.0, output_scale: 1.0 };

    /// Whether a cell means the same in the input and in the output.
    pub fn is_idle(&self) -> bool {
        (self.input_zero, self.input_scale) == (self.output_zero, self.output_scale)
    }

    /// What leads from the sum of `count` cells to the output's steps.
    #[inline]
    pub fn multiplier(&self, count: f32) -> f32 {
        self.input_scale / (self.output_scale * count)
    }
}

/// An item that can be pooled.
pub(crate) trait Pooled: Item {
    /// Whether its sums have no rounding, however long they are.
    const EXACT: bool = false;

    /// The number, or a byte's steps from its zero point.
    fn decode(self, rescaling: &Rescaling) -> f32;

    /// The item nearest to a number, or to so many steps. NaN is no steps.
    fn encode(value: f32, rescaling: &Rescaling) -> Self;
}

impl Pooled for f32 {
    #[inline(always)]
    fn decode(self, _: &Rescaling) -> f32 {
        self
    }

    #[inline(always)]
    fn encode(value: f32, _: &Rescaling) -> Self {
        value
    }
}

impl Pooled for u8 {
    const EXACT: bool = true;

    #[inline]
    fn decode(self, rescaling: &Rescaling) -> f32 {
        f32::from(i16::from((self ^ rescaling.flip) as i8) - i16::from(rescaling.input_zero))
    }

    #[inline]
    fn encode(steps: f32, rescaling: &Rescaling) -> Self {
        (round(steps) + i32::from(rescaling.output_zero)).clamp(-128, 127) as u8 ^ rescaling.flip
    }
}

#[cfg(feature = "f16")]
impl Pooled for half::f16 {
    #[inline]
    fn decode(self, _: &Rescaling) -> f32 {
        self.to_f32()
    }

    #[inline]
    fn encode(value: f32, _: &Rescaling) -> Self {
        Self::from_f32(value)
    }
}

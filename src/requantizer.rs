//! The way from an int8 sum to its output.

use alloc::vec::Vec;

use crate::fused::Fused;

/// Added to a float of less than 2^22, it rounds that to the nearest integer, ties to even, and
/// leaves it in the low bits. Added as bits to such an integer, it makes the float of their sum.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// The quantisation of a convolution. Zero points and bounds are signed values.
pub(crate) struct Requantizer {
    /// The bit that differs between a byte of the input or the output and its signed value.
    pub flip: u8,
    pub input_zero: i8,
    pub output_zero: i8,
    pub lower: i8,
    pub upper: i8,
    /// One for each output channel.
    pub multipliers: Vec<f32>,
    /// Each bias less `input_zero` times the sum of its weights, so that kernels can multiply the
    /// signed inputs as they are. They may wrap, since whole sums do not. The planner fills them in.
    pub starts: Vec<i32>,
    /// Whether every sum is below 2^22 and every scaled one below 32,000, whatever the input.
    pub small: bool,
    /// The greatest magnitude of any sum.
    pub furthest: i64,
    /// For each output channel, or for none. The dense driver fills them in if its tiles use them.
    pub fused: Vec<Option<Fused>>,
    /// Whether no two products of neighbouring cells can overflow 16 bits, which takes two weights of
    /// -128. The dense driver fills it in.
    pub pairs_fit: bool,
}

impl Requantizer {
    /// The rule of [`small`](Self::small), for a sum of this magnitude.
    pub fn is_small(&self, channel: usize, magnitude: i64) -> bool {
        magnitude < 1 << 22 && magnitude as f32 * self.multipliers[channel] < 32_000.0
    }

    /// The definition that the kernels match.
    #[inline]
    pub fn apply(&self, channel: usize, sum: i32) -> u8 {
        self.output(sum as f32 * self.multipliers[channel])
    }

    /// The byte of a sum that has been multiplied.
    #[inline]
    pub fn output(&self, scaled: f32) -> u8 {
        let value = round(scaled) + i32::from(self.output_zero);
        value.max(self.lower.into()).min(self.upper.into()) as u8 ^ self.flip
    }
}

/// The nearest integer, ties to even, of a number held within 512 of zero. NaN gives zero.
#[inline]
pub(crate) fn round(x: f32) -> i32 {
    (x.clamp(-512.0, 512.0) + ROUNDER - ROUNDER) as i32
}

//! Requantising: from the i32 accumulator of a convolution to its output byte.

use alloc::vec::Vec;

use super::params::{QuantParams, round};
use crate::base::{Result, ensure};

/// The quantisation of a convolution.
pub(crate) struct Requantizer {
    pub input: QuantParams,
    pub output: QuantParams,
    /// The activation, as bounds on the signed value of an output.
    pub lower: i8,
    pub upper: i8,
    /// From an accumulator to steps of the output, for each output channel.
    pub multipliers: Vec<f32>,
    /// Whether every channel [`is_small`](Self::is_small), whatever the input.
    pub small: bool,
    /// The greatest magnitude of any accumulator.
    pub largest_sum: i64,
}

/// The weights that are summed into one output, and their bias.
pub(crate) struct Filter<'a> {
    /// The output channel that an error names.
    pub channel: usize,
    pub weights: &'a [i8],
    pub bias: i32,
}

impl Requantizer {
    /// There is one of `filters` for each of `multipliers`. Refuses a filter that some input takes
    /// beyond i32.
    pub fn new<'a>(
        [input, output]: [QuantParams; 2],
        [lower, upper]: [i8; 2],
        multipliers: Vec<f32>,
        filters: impl Iterator<Item = Filter<'a>>,
    ) -> Result<Self> {
        let [least, most] = [-128, 127].map(|end| end - i64::from(input.zero));
        let (mut small, mut largest_sum) = (true, 0);
        for (Filter { channel, weights, bias }, &multiplier) in filters.zip(&multipliers) {
            let positive: i64 = weights.iter().map(|&weight| i64::from(weight.max(0))).sum();
            let negative: i64 = weights.iter().map(|&weight| i64::from(weight.min(0))).sum();
            for sum in [positive * least + negative * most, positive * most + negative * least] {
                let sum = sum + i64::from(bias);
                ensure!(
                    i32::try_from(sum).is_ok(),
                    Overflow,
                    "the sum of output channel {channel} can reach {sum} with its bias of {bias}, which overflows i32: \
                     quantise its weights with a larger scale, or use f32"
                );
                small &= Self::is_small(multiplier, sum.abs());
                largest_sum = sum.abs().max(largest_sum);
            }
        }
        Ok(Self { input, output, lower, upper, multipliers, small, largest_sum })
    }

    /// Whether accumulators up to this magnitude can be converted and rounded by adding
    /// [`ROUNDER`](super::params::ROUNDER), and fit i16 once they are scaled.
    pub fn is_small(multiplier: f32, magnitude: i64) -> bool {
        magnitude < 1 << 22 && magnitude as f32 * multiplier < 32_000.0
    }

    /// A bias less the input's zero point times the sum of its filter, so that kernels can multiply the
    /// signed inputs as they are. It may wrap, since the whole sum does not.
    pub fn fold_zero_point(&self, bias: i32, weights: &[i8]) -> i32 {
        let sum = weights.iter().fold(0i32, |sum, &weight| sum.wrapping_add(weight.into()));
        bias.wrapping_sub(sum.wrapping_mul(self.input.zero.into()))
    }

    /// The definition that the kernels match.
    #[inline]
    pub fn apply(&self, channel: usize, sum: i32) -> u8 {
        self.byte(sum as f32 * self.multipliers[channel])
    }

    /// The output for an accumulator that has been scaled.
    #[inline]
    pub fn byte(&self, scaled: f32) -> u8 {
        let value = round(scaled) + i32::from(self.output.zero);
        value.max(self.lower.into()).min(self.upper.into()) as u8 ^ self.output.flip
    }
}

//! Requantising: from the i32 accumulator of a convolution to its output byte.

use alloc::vec::Vec;

use super::params::{QuantParams, round};
use crate::base::{Result, buffer, ensure};

/// The quantisation of a convolution.
pub(crate) struct Requantizer {
    pub input: QuantParams,
    pub output: QuantParams,
    /// The activation, as bounds on the signed value of an output.
    pub lower: i8,
    pub upper: i8,
    /// From an accumulator to steps of the output, for each output channel.
    pub multipliers: Vec<f32>,
    /// What to subtract from each output channel's stored weights. It is empty if all are zero.
    pub weight_zeros: Vec<i8>,
    /// Whether every channel [`is_small`](Self::is_small), whatever the input.
    pub small: bool,
    /// The greatest magnitude of any accumulator.
    pub largest_sum: i64,
    /// The same without the bias.
    pub largest_products: i64,
}

/// The weights that are summed into one output, and their bias.
pub(crate) struct Filter<'a> {
    /// The output channel that an error names.
    pub channel: usize,
    pub weights: &'a [i8],
    /// The stored value of a weight of zero.
    pub zero: i8,
    pub bias: i32,
}

/// The sums of the positive and of the negative weights, once `zero` is subtracted.
fn signed_sums(weights: &[i8], zero: i8) -> [i64; 2] {
    // So many fit i16, which gives the compiler the most lanes.
    weights.chunks(128).fold([0; 2], |[all_positive, all_negative], run| {
        let (mut positive, mut negative) = (0i16, 0i16);
        for weight in run.iter().map(|&weight| i16::from(weight) - i16::from(zero)) {
            positive = positive.wrapping_add(weight.max(0));
            negative = negative.wrapping_add(weight.min(0));
        }
        [all_positive + i64::from(positive), all_negative + i64::from(negative)]
    })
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
        let (mut small, mut largest_sum, mut largest_products) = (true, 0, 0);
        let mut weight_zeros = buffer::reserve("zero points", multipliers.len())?;
        for (Filter { channel, weights, zero, bias }, &multiplier) in filters.zip(&multipliers) {
            weight_zeros.push(zero);
            let [positive, negative] = signed_sums(weights, zero);
            for sum in [positive * least + negative * most, positive * most + negative * least] {
                largest_products = sum.abs().max(largest_products);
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
        if weight_zeros.iter().all(|&zero| zero == 0) {
            weight_zeros = Vec::new();
        }
        Ok(Self {
            input,
            output,
            lower,
            upper,
            multipliers,
            weight_zeros,
            small,
            largest_sum,
            largest_products,
        })
    }

    #[inline]
    pub fn weight_zero(&self, channel: usize) -> i8 {
        self.weight_zeros.get(channel).copied().unwrap_or(0)
    }

    /// Whether accumulators up to this magnitude can be converted and rounded by adding
    /// [`ROUNDER`](super::params::ROUNDER), and fit i16 once they are scaled.
    pub fn is_small(multiplier: f32, magnitude: i64) -> bool {
        magnitude < 1 << 22 && magnitude as f32 * multiplier < 32_000.0
    }

    /// A bias less the input's zero point times the sum of its filter, so that kernels can multiply the
    /// signed inputs as they are. It may wrap, since the whole sum does not.
    pub fn fold_zero_point(&self, bias: i32, weights: &[i8], weight_zero: i8) -> i32 {
        let [positive, negative] = signed_sums(weights, weight_zero);
        bias.wrapping_sub(((positive + negative) as i32).wrapping_mul(self.input.zero.into()))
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

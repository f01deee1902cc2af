//! What the bytes of an int8 problem stand for, and seeded values that use their whole range.

use neonconv::{Int8, Quantization, Result};

use crate::noise::noise;
use crate::problem::{Op, Problem};
use crate::step::Step;

/// A [`Quantization`] of either kind of byte, which need not be valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub scale: f32,
    pub zero_point: i16,
}

impl Default for Grid {
    fn default() -> Self {
        Self { scale: 1.0, zero_point: 0 }
    }
}

impl Grid {
    /// Panics if the zero point is not a `T`.
    pub fn typed<T: Int8 + TryFrom<i16>>(self) -> Result<Quantization<T>> {
        Quantization::new(self.scale, T::try_from(self.zero_point).ok().expect("a zero point"))
    }

    /// The number that a byte stands for.
    pub fn real(self, byte: f32) -> f32 {
        (byte - f32::from(self.zero_point)) * self.scale
    }
}

/// The part of a problem's data that only int8 has.
#[derive(Clone, Debug, Default)]
pub struct Int8Data {
    pub input: Grid,
    /// Of a step's second operand, or of a residual.
    pub operand: Grid,
    pub output: Grid,
    /// One, or one for each output channel.
    pub weight_scales: Vec<f32>,
    /// As many, or none. They and the weights are signed values, even where the library gets `u8`.
    pub weight_zeros: Vec<i8>,
    pub bias: Vec<i32>,
}

/// The deviation of uniform bytes.
const DEVIATION: f32 = 74.0;
/// The deviation that a convolution's outputs get, in steps. A few percent then saturate.
const SPREAD: f32 = 48.0;

/// Uniform over the whole range of the problem's element.
pub(crate) fn bytes(problem: &Problem, stream: u32, len: usize) -> Vec<f32> {
    let middle = problem.element.range()[0] + 128.0;
    noise(problem.seed, stream, len).iter().map(|x| (x * 128.0).floor() + middle).collect()
}

/// From -127 to 127, as quantisers give them. With `full_range`, a quarter are -128.
pub(crate) fn weights(problem: &Problem, len: usize) -> Vec<f32> {
    let weight = |x: &f32| match problem.full_range {
        true => (x * 170.0 - 42.0).round().clamp(-128.0, 127.0),
        false => (x * 127.0).round(),
    };
    noise(problem.seed, 1, len).iter().map(weight).collect()
}

/// In some problems every channel has one, and in others few do. Some lie at the ends.
fn weight_zeros(problem: &Problem, count: usize) -> Vec<i8> {
    let share = if count == 1 { 1.0 } else { [1.0, 0.5, 0.1][problem.seed as usize % 3] };
    let zero =
        |(chance, x): (f32, f32)| if chance.abs() <= share { (x * x * x * 200.0) as i8 } else { 0 };
    noise(problem.seed, 8, count).into_iter().zip(noise(problem.seed, 9, count)).map(zero).collect()
}

impl Int8Data {
    /// Of a convolution's output once its residual, which is the operand, is added.
    pub fn sum(&self) -> Grid {
        let Self { output, operand, .. } = self;
        Grid {
            scale: output.scale + operand.scale,
            zero_point: (output.zero_point + operand.zero_point) / 2,
        }
    }

    pub fn weight_zero(&self, channel: usize) -> i8 {
        channel.checked_rem(self.weight_zeros.len()).map_or(0, |index| self.weight_zeros[index])
    }

    pub(crate) fn seeded(problem: &Problem, weights: &[f32]) -> Self {
        let (random, least) = (noise(problem.seed, 7, 6), problem.element.range()[0]);
        let grid = |index: usize, scale: f32, reach: f32| Grid {
            scale: scale * (1.0 + 0.3 * random[index]),
            zero_point: (least + 128.0 + (reach * random[3 + index]).floor()) as i16,
        };
        let (mut input, operand) = (grid(0, 0.05, 128.0), grid(1, 0.03, 64.0));
        // As after a ReLU.
        if problem.seed % 4 == 1 {
            input.zero_point = least as i16;
        }
        let output = match problem.op {
            Op::Conv(_) => grid(2, 0.07, 48.0),
            Op::Step(Step::Mul) => grid(2, 0.15, 48.0),
            Op::Step(Step::Transpose) => input,
            Op::Step(Step::Add) => grid(2, 0.09, 48.0),
            Op::Step(step) if step.resizes() => input,
            op if problem.rescale || op == Op::Step(Step::Activate) => grid(2, 0.05, 48.0),
            _ => input,
        };
        let mut data = Self { input, operand, output, ..Self::default() };
        if let Op::Conv(_) = problem.op {
            // The inputs' mean. A bias takes it out of each sum, as a trained one would.
            let mean = least + 128.0 - f32::from(input.zero_point);
            let centred = problem.bias && !problem.transposed;
            let offset = if centred { 0.0 } else { mean };
            let phases = problem.stride.map(|step| if problem.transposed { step } else { 1 });
            let taps =
                (problem.taps() as f32 / phases[0] as f32 / phases[1] as f32).clamp(1.0, 1e9);
            let sums = DEVIATION * (taps * (DEVIATION * DEVIATION + offset * offset)).sqrt();
            let scale = SPREAD / sums * output.scale / input.scale;
            let count = if problem.per_tensor { 1 } else { problem.out_channels };
            let stream = |stream, len| noise(problem.seed, stream, len).into_iter();
            data.weight_scales = stream(3, count).map(|x| scale * (1.0 + 0.4 * x)).collect();
            data.bias = stream(2, problem.out_channels).map(|x| (x * sums / 2.0) as i32).collect();
            if problem.asymmetric {
                data.weight_zeros = weight_zeros(problem, count);
            }
            let filters = weights.chunks(problem.taps().max(1)).filter(|_| centred);
            for (channel, filter) in filters.take(data.bias.len()).enumerate() {
                let zeros = f32::from(data.weight_zero(channel)) * filter.len() as f32;
                data.bias[channel] -= (mean * (filter.iter().sum::<f32>() - zeros)) as i32;
            }
        }
        data
    }
}

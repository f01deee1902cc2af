//! Random settings that the families share.

use std::ops::RangeInclusive;

use neonconv::{Activation, ConvAlgorithm};
use problem::{Element, Op, Problem, Step};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// The activations that run as a pass of their own.
pub const SECOND_PASS: [Activation; 6] = [
    Activation::LeakyRelu { alpha: 0.1 },
    Activation::HardSigmoid { alpha: 0.2, beta: 0.5 },
    Activation::Sigmoid,
    Activation::Silu,
    Activation::Gelu,
    Activation::Tanh,
];

/// Seeded choices.
pub struct Draw(SmallRng);

impl Draw {
    pub fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    pub fn int(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0.random_range(range)
    }

    pub fn ints<const N: usize>(&mut self, range: RangeInclusive<usize>) -> [usize; N] {
        std::array::from_fn(|_| self.int(range.clone()))
    }

    /// True once in `times`.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.int(1..=times) == 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.int(0..=choices.len() - 1)]
    }

    /// Padding of up to `most`: half of the time alike on all sides.
    pub fn padding(&mut self, most: usize) -> [usize; 4] {
        if self.one_in(2) { [self.int(0..=most); 4] } else { self.ints(0..=most) }
    }

    /// A dense unpadded 3x3 convolution on a small batch, with any epilogue.
    pub fn conv(
        &mut self,
        algorithm: ConvAlgorithm,
        channels: [usize; 2],
        size: [usize; 2],
    ) -> Problem {
        let clamp = |min, max| Activation::Clamp { min, max };
        let (none, relu) = (Activation::None, Activation::Relu);
        let problem = Problem {
            out_channels: channels[1],
            bias: !self.one_in(3),
            scale_shift: self.one_in(4),
            residual: self.one_in(4),
            activation: self.pick(&[
                none,
                none,
                relu,
                relu,
                clamp(0.0, 6.0),
                clamp(-0.5, 0.0),
                Activation::HardSwish,
            ]),
            ..self.problem(Op::Conv(algorithm), channels[0], size)
        };
        // To a tile these look like no activation, so they take most of its share.
        match problem.seed as usize % 12 {
            _ if problem.activation != none => problem,
            index @ ..6 => Problem { activation: SECOND_PASS[index], ..problem },
            index => Problem { prelu: index < 9, ..problem },
        }
    }

    /// One of `steps` on a small batch.
    pub fn step(&mut self, steps: &[Step], channels: usize, size: [usize; 2]) -> Problem {
        let op = Op::Step(self.pick(steps));
        self.problem(op, channels, size)
    }

    /// Unpadded 3x3 pooling on a small batch, in either mode and with either divisor.
    pub fn pool(&mut self, op: Op, channels: usize, size: [usize; 2]) -> Problem {
        Problem {
            ceil_mode: self.one_in(2),
            count_include_pad: self.one_in(2),
            ..self.problem(op, channels, size)
        }
    }

    /// The problem in u8 or i8, with any kind of weights, scales and zero points.
    pub fn int8(&mut self, problem: Problem) -> Problem {
        let is_conv = matches!(problem.op, Op::Conv(_));
        Problem {
            per_tensor: is_conv && self.one_in(4),
            full_range: is_conv && self.one_in(4),
            asymmetric: is_conv && (problem.seed >> 8).is_multiple_of(3),
            residual: problem.residual,
            rescale: !is_conv && self.one_in(2),
            ..problem.with_element(self.pick(&[Element::U8, Element::I8]))
        }
    }

    fn problem(&mut self, op: Op, channels: usize, [h, w]: [usize; 2]) -> Problem {
        Problem {
            seed: self.0.random(),
            ..Problem::new(op, [self.pick(&[1, 1, 1, 2]), channels, h, w])
        }
    }
}

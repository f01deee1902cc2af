//! The floats of a problem.

use neonconv::Result;

use super::{Op, Problem};

#[derive(Clone, Debug, Default)]
pub struct Data {
    pub input: Vec<f32>,
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub residual: Option<Vec<f32>>,
}

impl Data {
    /// The data that the problem's seed stands for. The digests depend on it, so it never changes.
    pub fn seeded(problem: &Problem) -> Result<Self> {
        let stream = |stream, len| noise(problem.seed, stream, len);
        let shape = problem.shape()?;
        // Sums of raw noise are exact up to 2, which would hide a wrong order.
        let input = stream(0, shape.len()).iter().map(|x| x * 0.7).collect();
        let Op::Conv(_) = problem.op else {
            return Ok(Self { input, ..Self::default() });
        };
        let (channels, [rows, columns]) = (problem.out_channels, problem.kernel);
        let mut data = Self {
            input,
            weights: stream(1, channels * (problem.input[1] / problem.groups) * rows * columns),
            bias: stream(2, channels),
            scale: stream(3, channels),
            shift: stream(4, channels),
            residual: None,
        };
        if problem.residual {
            data.residual = Some(stream(5, problem.build(&data)?.output_shape(shape)?.len()));
        }
        Ok(data)
    }
}

/// Multiples of 2^-23 in [-1, 1), from the generator of the program that runs the originals.
fn noise(seed: u32, stream: u32, len: usize) -> Vec<f32> {
    let mut state = seed.wrapping_mul(8).wrapping_add(stream).wrapping_mul(2654435761);
    let next = |_| {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        (state as i32 >> 8) as f32 / 8388608.0
    };
    (0..len).map(next).collect()
}

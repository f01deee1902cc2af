//! The activations that run as a pass of their own, over outputs that are already stored.

use core::ops::Range;

use crate::cpu::Isa;
use crate::kernel::MatrixMut;
use crate::numeric::activation::Activation;
use crate::numeric::element::Real;

/// Such an activation, for a matrix of outputs.
#[derive(Clone, Copy)]
pub(crate) enum Curve<'a, T = f32> {
    LeakyRelu(f32),
    /// A slope for each row.
    Prelu(&'a [T]),
    HardSigmoid(f32, f32),
    Sigmoid,
    Silu,
    Gelu,
    Tanh,
}

pub(crate) trait ActivationKernels<T = f32>: Isa {
    /// The fewest columns that [`activate`](Self::activate) takes.
    const NARROWEST: usize;

    /// Applies `curve` in place.
    fn activate(self, outputs: MatrixMut<'_, T>, curve: Curve<'_, T>);
}

impl<T: Real> Curve<'_, T> {
    /// `None` for an activation that kernels take in registers.
    #[inline]
    pub fn of(activation: Activation) -> Option<Self> {
        use Activation as A;
        match activation {
            A::None | A::Relu | A::Clamp { .. } | A::HardSwish => None,
            A::LeakyRelu { alpha } => Some(Self::LeakyRelu(alpha)),
            A::HardSigmoid { alpha, beta } => Some(Self::HardSigmoid(alpha, beta)),
            A::Sigmoid => Some(Self::Sigmoid),
            A::Silu => Some(Self::Silu),
            A::Gelu => Some(Self::Gelu),
            A::Tanh => Some(Self::Tanh),
        }
    }

    /// The curve for some of the rows.
    #[inline]
    pub fn rows(self, rows: Range<usize>) -> Self {
        if let Self::Prelu(slopes) = self { Self::Prelu(&slopes[rows]) } else { self }
    }

    /// The curve of one row, for outputs of any shape.
    #[inline]
    pub fn row(self, row: usize) -> Self {
        if let Self::Prelu(slopes) = self { Self::LeakyRelu(slopes[row].widen()) } else { self }
    }

    /// The definition of a row's curve.
    #[inline]
    pub(in crate::kernel) fn activation(self, row: usize) -> Activation {
        match self {
            Self::LeakyRelu(alpha) => Activation::LeakyRelu { alpha },
            Self::Prelu(slopes) => Activation::LeakyRelu { alpha: slopes[row].widen() },
            Self::HardSigmoid(alpha, beta) => Activation::HardSigmoid { alpha, beta },
            Self::Sigmoid => Activation::Sigmoid,
            Self::Silu => Activation::Silu,
            Self::Gelu => Activation::Gelu,
            Self::Tanh => Activation::Tanh,
        }
    }

    /// Applies the curve in place to a matrix of any size.
    #[inline]
    pub fn apply<K: ActivationKernels<T>>(self, isa: K, outputs: MatrixMut<'_, T>) {
        let outputs = if let Self::Prelu(_) = self { outputs } else { outputs.joined() };
        if outputs.columns() >= K::NARROWEST {
            isa.activate(outputs, self);
        } else if outputs.columns() > 0 {
            self.apply_to_narrow(isa, outputs);
        }
    }

    /// Rows shorter than a vector are collected into one, unless the curve is cheaper than that.
    #[inline(never)]
    fn apply_to_narrow<K: ActivationKernels<T>>(self, isa: K, mut outputs: MatrixMut<'_, T>) {
        const CHUNK: usize = 32;
        if let Self::LeakyRelu(_) | Self::Prelu(_) = self {
            for row in 0..outputs.rows() {
                let activation = self.activation(row);
                outputs.row(row).iter_mut().for_each(|x| *x = activation.apply(*x));
            }
            return;
        }
        let (rows, columns) = (outputs.rows(), outputs.columns());
        let (mut chunk, at_once) = ([T::default(); CHUNK], CHUNK / columns);
        for first in (0..rows).step_by(at_once) {
            let count = at_once.min(rows - first);
            for column in 0..columns {
                for (row, slot) in chunk[column * count..][..count].iter_mut().enumerate() {
                    *slot = outputs.row(first + row)[column];
                }
            }
            let len = (count * columns).max(K::NARROWEST);
            isa.activate(MatrixMut::new(&mut chunk, 1, len, len), self);
            for column in 0..columns {
                let mut to = outputs.block(first..first + count, column..column + 1);
                to.set_column(&chunk[column * count..][..count]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::Cpu;

    #[test]
    fn a_block_of_any_size_gets_the_definition_once_and_its_gaps_nothing() {
        use Curve::*;
        let slopes = [0.5, -0.25, 3.0, 0.0, 0.1, 0.2, 0.3, 0.4, 0.6];
        let curves =
            [LeakyRelu(0.1), Prelu(&slopes), HardSigmoid(0.2, 0.5), Sigmoid, Silu, Gelu, Tanh];
        let cpus = [Cpu::all().next(), Cpu::all().last()].map(Option::unwrap);
        for (columns, curve) in (1..=21).chain([64, 70, 200]).flat_map(|n| curves.map(|c| (n, c))) {
            for (rows, pitch) in [(1, columns), (3, columns), (9, columns + 3)] {
                let before = (0..rows * pitch).map(|at| (at * 7919 % 1009) as f32 / 60.0 - 9.0);
                let before: Vec<f32> = before.collect();
                let after = |(at, &x)| match at % pitch < columns {
                    true => curve.activation(at / pitch).apply(x),
                    false => x,
                };
                let want: Vec<f32> = before.iter().enumerate().map(after).collect();
                for cpu in cpus {
                    let mut got = before.clone();
                    let block = MatrixMut::new(&mut got, rows, columns, pitch);
                    with_isa!(cpu, |isa| curve.apply(isa, block));
                    assert_eq!(got, want, "{:?} on {rows} rows of {columns}", curve.activation(0));
                }
            }
        }
    }
}

//! The activations that run as a pass of their own, over outputs that are already stored.

use core::ops::Range;

use crate::cpu::Isa;
use crate::kernel::MatrixMut;
use crate::numeric::{Activation, Real};

/// An activation of that kind, for a matrix of outputs.
#[derive(Clone, Copy)]
pub(crate) enum UnaryOp<'a, T = f32> {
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
    const MIN_COLUMNS: usize;

    /// Applies `op` in place.
    fn activate(self, outputs: MatrixMut<'_, T>, op: UnaryOp<'_, T>);
}

impl<T: Real> UnaryOp<'_, T> {
    /// `None` for an activation that microkernels apply in registers.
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

    /// The operation for some of the rows.
    #[inline]
    pub fn rows(self, rows: Range<usize>) -> Self {
        if let Self::Prelu(slopes) = self { Self::Prelu(&slopes[rows]) } else { self }
    }

    /// The operation of one row, which then suits outputs of any shape.
    #[inline]
    pub fn row(self, row: usize) -> Self {
        if let Self::Prelu(slopes) = self { Self::LeakyRelu(slopes[row].widen()) } else { self }
    }

    /// The scalar definition of a row's operation.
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

    /// Applies the operation in place to a matrix of any size.
    #[inline]
    pub fn apply<K: ActivationKernels<T>>(self, isa: K, outputs: MatrixMut<'_, T>) {
        let outputs = if let Self::Prelu(_) = self { outputs } else { outputs.joined() };
        if outputs.columns() >= K::MIN_COLUMNS {
            isa.activate(outputs, self);
        } else if outputs.columns() > 0 {
            self.apply_to_short_rows(isa, outputs);
        }
    }

    /// Packs rows that are shorter than a vector into one row. A leaky ReLU is cheaper than that packing, so
    /// it stays scalar.
    #[inline(never)]
    fn apply_to_short_rows<K: ActivationKernels<T>>(self, isa: K, mut outputs: MatrixMut<'_, T>) {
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
            let len = (count * columns).max(K::MIN_COLUMNS);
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
        use UnaryOp::*;
        let slopes = [0.5, -0.25, 3.0, 0.0, 0.1, 0.2, 0.3, 0.4, 0.6];
        let ops =
            [LeakyRelu(0.1), Prelu(&slopes), HardSigmoid(0.2, 0.5), Sigmoid, Silu, Gelu, Tanh];
        let cpus = [Cpu::all().next(), Cpu::all().last()].map(Option::unwrap);
        for (columns, op) in (1..=21).chain([64, 70, 200]).flat_map(|n| ops.map(|c| (n, c))) {
            for (rows, pitch) in [(1, columns), (3, columns), (9, columns + 3)] {
                let before = (0..rows * pitch).map(|at| (at * 7919 % 1009) as f32 / 60.0 - 9.0);
                let before: Vec<f32> = before.collect();
                let after = |(at, &x)| match at % pitch < columns {
                    true => op.activation(at / pitch).apply(x),
                    false => x,
                };
                let want: Vec<f32> = before.iter().enumerate().map(after).collect();
                for cpu in cpus {
                    let mut got = before.clone();
                    let block = MatrixMut::new(&mut got, rows, columns, pitch);
                    with_isa!(cpu, |isa| op.apply(isa, block));
                    assert_eq!(got, want, "{:?} on {rows} rows of {columns}", op.activation(0));
                }
            }
        }
    }
}

//! Combining a matrix in place with a second operand.

use super::activation::ActivationKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::activation::Activation;
use crate::numeric::element::Real;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Add,
    Mul,
    /// The operand holds the slopes.
    Prelu,
}

#[derive(Clone, Copy)]
pub(crate) enum Operand<'a, T = f32> {
    /// A float for each float. The rows may all be the same one.
    Rows(Matrix<'a, T>),
    /// A float for each row.
    Scalars(&'a [T]),
}

pub(crate) trait ElementwiseKernels<T = f32>: ActivationKernels<T> {
    fn combine(self, operation: Operation, data: MatrixMut<'_, T>, operand: Operand<'_, T>);
}

impl Operation {
    /// The definition that the kernels match.
    #[inline]
    pub(in crate::kernel) fn apply<T: Real>(self, x: T, operand: T) -> T {
        match self {
            Self::Add => x.plus(operand),
            Self::Mul => x.times(operand),
            Self::Prelu => Activation::LeakyRelu { alpha: operand.widen() }.apply(x),
        }
    }
}

impl<T: Copy> Operand<'_, T> {
    /// Panics unless the operand has the size of `data`.
    #[inline]
    pub(in crate::kernel) fn check(&self, data: &MatrixMut<'_, T>) {
        assert!(match self {
            Self::Rows(rows) => (rows.rows(), rows.columns()) == (data.rows(), data.columns()),
            Self::Scalars(scalars) => scalars.len() == data.rows(),
        });
    }
}

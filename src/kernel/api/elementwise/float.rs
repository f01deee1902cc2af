//! Binary operations on a matrix of floats, in place.

use crate::kernel::api::activation::ActivationKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::{Activation, Real};

#[derive(Clone, Copy, Debug)]
pub(crate) enum BinaryOp {
    Add,
    Mul,
    /// The operand holds the slopes.
    Prelu,
}

#[derive(Clone, Copy)]
pub(crate) enum Operand<'a, T = f32> {
    /// A value for each element of the data. With a pitch of zero, one row is broadcast.
    Rows(Matrix<'a, T>),
    /// A value for each row.
    Scalars(&'a [T]),
}

pub(crate) trait ElementwiseKernels<T = f32>: ActivationKernels<T> {
    fn binary(self, op: BinaryOp, data: MatrixMut<'_, T>, operand: Operand<'_, T>);
}

impl BinaryOp {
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

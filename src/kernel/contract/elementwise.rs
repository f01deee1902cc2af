//! Combining a matrix in place with a second operand.

use super::activation::ActivationKernels;
use crate::activation::Activation;
use crate::arith;
use crate::kernel::{Matrix, MatrixMut};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Add,
    Mul,
    /// The operand holds the slopes.
    Prelu,
}

#[derive(Clone, Copy)]
pub(crate) enum Operand<'a> {
    /// A float for each float. The rows may all be the same one.
    Rows(Matrix<'a>),
    /// A float for each row.
    Scalars(&'a [f32]),
}

pub(crate) trait ElementwiseKernels: ActivationKernels {
    fn combine(self, operation: Operation, data: MatrixMut<'_>, operand: Operand<'_>);
}

impl Operation {
    /// The definition that the kernels match.
    #[inline]
    pub(in crate::kernel) fn apply(self, x: f32, operand: f32) -> f32 {
        match self {
            Self::Add => arith::add(x, operand),
            Self::Mul => arith::mul(x, operand),
            Self::Prelu => Activation::LeakyRelu { alpha: operand }.apply(x),
        }
    }
}

impl Operand<'_> {
    /// Panics unless the operand has the size of `data`.
    #[inline]
    pub(in crate::kernel) fn check(&self, data: &MatrixMut<'_>) {
        assert!(match self {
            Self::Rows(rows) => (rows.rows(), rows.columns()) == (data.rows(), data.columns()),
            Self::Scalars(scalars) => scalars.len() == data.rows(),
        });
    }
}

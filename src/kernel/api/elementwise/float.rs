//! Binary operations on matrices of floats.

use core::ops::Range;

use crate::kernel::api::activation::ActivationKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::Binary;

#[derive(Clone, Copy)]
pub(crate) enum Operand<'a, T = f32> {
    /// A value for each element of the output. With a pitch of zero, one row is broadcast.
    Rows(Matrix<'a, T>),
    /// A value for each row.
    Scalars(&'a [T]),
}

/// Rows shorter than [`MIN_COLUMNS`](ActivationKernels::MIN_COLUMNS) take scalar code.
pub(crate) trait ElementwiseKernels<T = f32>: ActivationKernels<T> {
    /// Sets `to` to `left op right`. Without `left` it works in place.
    fn binary(
        self,
        op: Binary,
        to: MatrixMut<'_, T>,
        left: Option<Operand<'_, T>>,
        right: Operand<'_, T>,
    );
}

impl<T: Copy> Operand<'_, T> {
    /// The operand of some of the rows.
    #[inline]
    pub fn rows(self, rows: Range<usize>) -> Self {
        match self {
            Self::Rows(all) => Self::Rows(all.block(rows, 0..all.columns())),
            Self::Scalars(all) => Self::Scalars(&all[rows]),
        }
    }

    /// Panics unless the operand has the size of `data`.
    #[inline]
    pub(in crate::kernel) fn check(&self, data: &MatrixMut<'_, T>) {
        assert!(match self {
            Self::Rows(rows) => (rows.rows(), rows.columns()) == (data.rows(), data.columns()),
            Self::Scalars(scalars) => scalars.len() == data.rows(),
        });
    }
}

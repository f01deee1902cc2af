//! Transposing, which pooling and depthwise convolutions share.

use crate::kernel::{Isa, Matrix, MatrixMut};

pub(crate) trait TurnKernel: Isa {
    /// Copies each column of `from` to a row of `to`.
    fn turn(self, to: MatrixMut<'_>, from: Matrix<'_>);
}

/// Panics unless each matrix has as many rows as the other has columns, and at least `tile`.
#[inline]
pub(in crate::kernel) fn check_turn(to: &MatrixMut<'_>, from: &Matrix<'_>, tile: usize) {
    assert!(to.rows() == from.columns() && to.columns() == from.rows());
    assert!(from.rows() >= tile && from.columns() >= tile);
}

//! Transposing, which pooling and depthwise convolutions share.

use crate::cpu::Isa;
use crate::kernel::{Matrix, MatrixMut};

pub(crate) trait TransposeKernel<T = f32>: Isa {
    /// Copies each column of `from` to a row of `to`.
    fn transpose(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>);

    /// [`turn`](Self::turn) for a block of a large matrix, where `next` is to follow. `fetches` says
    /// whether to bring the output into the cache, and not stream it past.
    #[inline]
    fn turn_far(
        self,
        to: MatrixMut<'_, T>,
        from: Matrix<'_, T>,
        _next: Matrix<'_, T>,
        _fetches: bool,
    ) {
        self.transpose(to, from);
    }
}

/// Panics unless each matrix has as many rows as the other has columns, and at least `tile`.
#[inline]
pub(in crate::kernel) fn check_transpose<T: Copy>(
    to: &MatrixMut<'_, T>,
    from: &Matrix<'_, T>,
    tile: usize,
) {
    assert!(to.rows() == from.columns() && to.columns() == from.rows());
    assert!(from.rows() >= tile && from.columns() >= tile);
}

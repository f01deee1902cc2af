//! Transposing, for layout changes and for the channels-last paths of pooling and depthwise convolutions.

use crate::cpu::Isa;
use crate::kernel::{Matrix, MatrixMut};

pub(crate) trait TransposeKernel<T = f32>: Isa {
    /// Copies each column of `from` to a row of `to`.
    fn transpose(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>);

    /// [`transpose`](Self::transpose) for one block of a large matrix. It may prefetch `next`, the next
    /// block. With `prefetch_output` it also brings `to` into the cache, which a core might otherwise
    /// bypass for whole lines.
    #[inline]
    fn transpose_block(
        self,
        to: MatrixMut<'_, T>,
        from: Matrix<'_, T>,
        _next: Matrix<'_, T>,
        _prefetch_output: bool,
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

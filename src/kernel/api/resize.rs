//! The kernels of a resize. Each writes all of `to`, and panics unless the lengths agree.

use super::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::element::Real;

pub(crate) trait ResizeKernels<T: Real = f32>: GatherKernel<T> {
    fn copy(self, to: &mut [T], from: &[T]);

    /// Writes each float twice.
    fn double(self, to: &mut [T], from: &[T]);

    /// The same for rows of `width`, each of which is also written twice.
    #[inline]
    fn double_plane(self, to: &mut [T], from: &[T], width: usize) {
        assert!(to.len() == 4 * from.len());
        for (row, to) in to.chunks_mut(2 * width).enumerate() {
            self.double(to, &from[row / 2 * width..][..width]);
        }
    }

    /// Writes the [`blend`]s at one and at three quarters of the way between each two neighbours.
    fn stretch(self, to: &mut [T], from: &[T]);

    /// The same between each two neighbouring rows of `width`.
    #[inline]
    fn stretch_down(self, to: &mut [T], from: &[T], width: usize) {
        assert!(to.len() == 2 * (from.len() - width));
        for (row, to) in to.chunks_mut(width).enumerate() {
            let (a, b) = from[row / 2 * width..][..2 * width].split_at(width);
            self.blend_rows(to, [a, b], &quarters()[row % 2]);
        }
    }

    /// [`blend`]s two rows with one pair of weights, of which the second is not zero.
    fn blend_rows(self, to: &mut [T], from: [&[T]; 2], weights: &[T; 2]);

    /// [`blend`]s two rows with a pair of weights for each column.
    fn blend_columns(self, to: &mut [T], from: [&[T]; 2], weights: [&[T]; 2]);

    /// Copies to each column of `to` the column of `from` that `columns` gives for it.
    fn pick(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>, columns: &[u32]);

    /// Two [`pick`](Self::pick)s and their [`blend_columns`](Self::blend_columns) in one pass. It may
    /// decline, with `false`.
    #[inline]
    fn pick_blends(
        self,
        _to: MatrixMut<'_, T>,
        _from: Matrix<'_, T>,
        _columns: [&[u32]; 2],
        _weights: [&[T]; 2],
    ) -> bool {
        false
    }
}

/// The weights at one and at three quarters of the way.
#[inline(always)]
pub(in crate::kernel) fn quarters<T: Real>() -> [[T; 2]; 2] {
    let (near, far) = (T::narrow(0.75), T::narrow(0.25));
    [[near, far], [far, near]]
}

/// The value between two cells. On the first it is that cell, so an infinity beside it makes no NaN.
#[inline]
pub(in crate::kernel) fn blend<T: Real>([a, b]: [T; 2], weights: [T; 2]) -> T {
    if weights[1] == T::default() { a } else { a.times(weights[0]).mla(b, weights[1]) }
}

/// Panics unless each of `others` is as long as `to`.
#[inline(always)]
pub(in crate::kernel) fn check_alike<T, const N: usize>(to: &[T], others: [&[T]; N]) {
    assert!(others.iter().all(|other| other.len() == to.len()));
}

/// Panics unless the matrices have the same rows, and `to` has as many columns as `columns`.
#[inline]
pub(in crate::kernel) fn check_pick<T: Copy>(
    to: &MatrixMut<'_, T>,
    from: &Matrix<'_, T>,
    columns: &[u32],
) {
    assert!(to.rows() == from.rows() && to.columns() == columns.len());
}

/// Where a vector of a row of `width` starts that holds all of `columns`, one for each lane, if one
/// does. Panics unless they lie within the row.
#[inline(always)]
pub(in crate::kernel) fn window(columns: &[u32], width: usize) -> Option<u32> {
    assert!(columns.iter().all(|&column| (column as usize) < width));
    let first = (columns[0] as usize).min(width.checked_sub(columns.len())?) as u32;
    columns.iter().all(|column| column.wrapping_sub(first) < columns.len() as u32).then_some(first)
}

//! The kernels of a resize. Each writes all of `to`, and panics unless the lengths agree.

use super::common::CommonKernels;
use crate::arith;
use crate::kernel::{Matrix, MatrixMut};

pub(crate) trait ResizeKernels: CommonKernels {
    fn copy(self, to: &mut [f32], from: &[f32]);

    /// Writes each float twice.
    fn double(self, to: &mut [f32], from: &[f32]);

    /// The same for rows of `width`, each of which is also written twice.
    #[inline]
    fn double_plane(self, to: &mut [f32], from: &[f32], width: usize) {
        assert!(to.len() == 4 * from.len());
        for (row, to) in to.chunks_mut(2 * width).enumerate() {
            self.double(to, &from[row / 2 * width..][..width]);
        }
    }

    /// Writes the [`blend`]s at one and at three quarters of the way between each two neighbours.
    fn stretch(self, to: &mut [f32], from: &[f32]);

    /// The same between each two neighbouring rows of `width`.
    #[inline]
    fn stretch_down(self, to: &mut [f32], from: &[f32], width: usize) {
        assert!(to.len() == 2 * (from.len() - width));
        for (row, to) in to.chunks_mut(width).enumerate() {
            let (a, b) = from[row / 2 * width..][..2 * width].split_at(width);
            self.blend_rows(to, [a, b], &[[0.75, 0.25], [0.25, 0.75]][row % 2]);
        }
    }

    /// [`blend`]s two rows with one pair of weights, of which the second is not zero.
    fn blend_rows(self, to: &mut [f32], from: [&[f32]; 2], weights: &[f32; 2]);

    /// [`blend`]s two rows with a pair of weights for each column.
    fn blend_columns(self, to: &mut [f32], from: [&[f32]; 2], weights: [&[f32]; 2]);

    /// Copies to each column of `to` the column of `from` that `columns` gives for it.
    fn pick(self, to: MatrixMut<'_>, from: Matrix<'_>, columns: &[u32]);
}

/// The value between two cells. On the first it is that cell, so an infinity beside it makes no NaN.
#[inline]
pub(in crate::kernel) fn blend([a, b]: [f32; 2], weights: [f32; 2]) -> f32 {
    if weights[1] == 0.0 { a } else { arith::mla(arith::mul(a, weights[0]), b, weights[1]) }
}

/// Panics unless each of `others` is as long as `to`.
#[inline(always)]
pub(in crate::kernel) fn check_alike<const N: usize>(to: &[f32], others: [&[f32]; N]) {
    assert!(others.iter().all(|other| other.len() == to.len()));
}

/// Panics unless the matrices have the same rows, and `to` has as many columns as `columns`.
#[inline]
pub(in crate::kernel) fn check_pick(to: &MatrixMut<'_>, from: &Matrix<'_>, columns: &[u32]) {
    assert!(to.rows() == from.rows() && to.columns() == columns.len());
}

/// Where a vector of a row of `width` starts that holds all of `columns`, if one does. Panics unless
/// they lie within the row.
#[inline(always)]
pub(in crate::kernel) fn window<const N: usize>(columns: &[u32; N], width: usize) -> Option<u32> {
    assert!(columns.iter().all(|&column| (column as usize) < width));
    let first = (columns[0] as usize).min(width.checked_sub(N)?) as u32;
    columns.iter().all(|column| column.wrapping_sub(first) < N as u32).then_some(first)
}

//! The kernels of a resize. Each writes all of `to`, and panics unless the lengths agree.

use super::elementwise::Int8ElementwiseKernels;
use super::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::Real;

pub(crate) trait ResizeKernels<T: Real = f32>: GatherKernel<T> {
    fn copy(self, to: &mut [T], from: &[T]);

    /// Writes each element twice.
    fn nearest_x2(self, to: &mut [T], from: &[T]);

    /// Writes each element twice, and each row of `width` twice.
    #[inline]
    fn nearest_2x2(self, to: &mut [T], from: &[T], width: usize) {
        assert!(to.len() == 4 * from.len());
        for (row, to) in to.chunks_mut(2 * width).enumerate() {
            self.nearest_x2(to, &from[row / 2 * width..][..width]);
        }
    }

    /// Writes the [`blend`]s at 1/4 and at 3/4 of the way between each pair of neighbours.
    fn bilinear_x2(self, to: &mut [T], from: &[T]);

    /// Does the same between each pair of neighbouring rows of `width`.
    #[inline]
    fn bilinear_y2(self, to: &mut [T], from: &[T], width: usize) {
        assert!(to.len() == 2 * (from.len() - width));
        for (row, to) in to.chunks_mut(width).enumerate() {
            let (a, b) = from[row / 2 * width..][..2 * width].split_at(width);
            self.blend_rows(to, [a, b], &x2_weights()[row % 2]);
        }
    }

    /// [`blend`]s two rows with one pair of weights, of which the second is not zero.
    fn blend_rows(self, to: &mut [T], from: [&[T]; 2], weights: &[T; 2]);

    /// [`blend`]s two rows with a pair of weights for each column.
    fn blend_columns(self, to: &mut [T], from: [&[T]; 2], weights: [&[T]; 2]);

    /// Copies to each column of `to` the column of `from` that `columns` gives for it.
    fn gather_columns(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>, columns: &[u32]);

    /// Gathers two sets of columns and [blends](Self::blend_columns) them in one pass.
    /// Returns `false` if it cannot, and the caller then has to write all of `to`.
    #[inline]
    fn gather_and_blend(
        self,
        _to: MatrixMut<'_, T>,
        _from: Matrix<'_, T>,
        _columns: [&[u32]; 2],
        _weights: [&[T]; 2],
    ) -> bool {
        false
    }
}

/// The bytes of a vector.
pub(crate) const BYTE_LANES: usize = 16;

/// What bytes need beside the kernels of f32.
pub(crate) trait Int8ResizeKernels: ResizeKernels + Int8ElementwiseKernels {
    /// For each of `offsets`, writes those `lanes` of the vector that lies there in `from`. `to` has the
    /// distance from one of these writes to the next.
    fn shuffle_rows(
        self,
        to: (&mut [u8], usize),
        from: &[u8],
        offsets: &[usize],
        lanes: &[u8; BYTE_LANES],
    );

    /// Blends two rows of signed bytes' values with nothing fused, rounds, and inverts the bits of `flip`.
    fn blend_to_bytes(self, to: &mut [u8], from: [&[f32]; 2], weights: [f32; 2], flip: u8);
}

/// Panics unless each vector of [`Int8ResizeKernels::shuffle_rows`] lies within its slice.
#[inline(always)]
pub(in crate::kernel) fn check_shuffle_rows(
    (to, pitch): (&[u8], usize),
    from: &[u8],
    offsets: &[usize],
) {
    let Some(furthest) = offsets.iter().copied().max() else { return };
    assert!(furthest.saturating_add(BYTE_LANES) <= from.len());
    assert!((offsets.len() - 1).saturating_mul(pitch).saturating_add(BYTE_LANES) <= to.len());
}

/// The weights at 1/4 and at 3/4 of the way, where a bilinear doubling samples.
#[inline(always)]
pub(in crate::kernel) fn x2_weights<T: Real>() -> [[T; 2]; 2] {
    let (near, far) = (T::narrow(0.75), T::narrow(0.25));
    [[near, far], [far, near]]
}

/// Interpolates linearly. With a second weight of zero it copies `a`, so an infinite `b` makes no NaN.
#[inline]
pub(in crate::kernel) fn blend<T: Real>([a, b]: [T; 2], weights: [T; 2]) -> T {
    if weights[1] == T::default() { a } else { a.times(weights[0]).mla(b, weights[1]) }
}

/// Panics unless each of `others` is as long as `to`.
#[inline(always)]
pub(in crate::kernel) fn check_same_len<T, const N: usize>(to: &[T], others: [&[T]; N]) {
    assert!(others.iter().all(|other| other.len() == to.len()));
}

/// Panics unless the matrices have the same rows, and `to` has as many columns as `columns`.
#[inline]
pub(in crate::kernel) fn check_gather_columns<T: Copy>(
    to: &MatrixMut<'_, T>,
    from: &Matrix<'_, T>,
    columns: &[u32],
) {
    assert!(to.rows() == from.rows() && to.columns() == columns.len());
}

/// The start of a vector, within a row of `width`, that holds all of `columns`, if there is one. The vector
/// has `columns.len()` lanes. Panics unless the columns lie within the row.
#[inline(always)]
pub(in crate::kernel) fn source_vector(columns: &[u32], width: usize) -> Option<u32> {
    assert!(columns.iter().all(|&column| (column as usize) < width));
    let first = (columns[0] as usize).min(width.checked_sub(columns.len())?) as u32;
    columns.iter().all(|column| column.wrapping_sub(first) < columns.len() as u32).then_some(first)
}

//! The kernels of `PoolAlgorithm::Auto`.
//!
//! On armv7 every result passes through at least one operation, which flushes even a lone subnormal.

mod sweep;

pub(crate) use sweep::{Band, SPARE_SCALES, SWEEP_TILE, Sweep, SweepWindow};

use super::gather::GatherKernel;
use super::transpose::TransposeKernel;
use crate::cpu::Isa;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{Pooled, Reduction};
use crate::numeric::Item;

/// Global pooling of each row of `from` to the one column of `to`. An average is multiplied by `scale`.
pub(crate) struct Planes<'a, T = f32> {
    pub reduction: Reduction,
    pub to: MatrixMut<'a>,
    pub from: Matrix<'a, T>,
    pub scale: f32,
}

/// Pooling of f32.
pub(crate) trait PoolKernels: TransposeKernel + GatherKernel {
    /// Reduces rows of 2x2 or 3x3 windows: each column downwards, then the columns from the left.
    fn sweep(self, reduction: Reduction, sweep: Sweep<'_>);

    /// Reduces each column of `from` downwards into `to`. An average is then multiplied by its
    /// column's scale, if there are any.
    #[inline(always)]
    fn fold(self, reduction: Reduction, to: &mut [f32], from: Matrix<'_>, scales: &[f32]) {
        self.fold_from(reduction, to, &[], from, scales);
    }

    /// [`fold`](Self::fold), where `initial` is a row above the first, unless it is empty.
    fn fold_from(
        self,
        reduction: Reduction,
        to: &mut [f32],
        initial: &[f32],
        from: Matrix<'_>,
        scales: &[f32],
    );

    /// Reduces each plane.
    ///
    /// Eight accumulators take the whole groups of eight cells and are joined as
    /// `((0 + 4) + (1 + 5)) + ((2 + 6) + (3 + 7))`. The other cells follow one by one.
    ///
    /// `prefetch` is the distance in bytes at which to prefetch, if that pays.
    fn global(self, planes: Planes<'_>, prefetch: Option<usize>);
}

pub(crate) type AverageSweep<K, T> = fn(K, &<T as Item>::Rescaling, Sweep<'_, T>);

/// Pooling of f16 and int8, which are converted to f32 and back unless a kernel takes them as they are.
pub(crate) trait ConvertingKernels<T: Pooled>: Isa {
    /// The token of the kernels that reduce decoded cells.
    type F32: PoolKernels + From<Self>;

    /// The averages of a sweep, as if its cells were decoded, if this ISA has kernels for them. The windows
    /// must lie as many rows apart as columns.
    const AVERAGE_SWEEP: Option<AverageSweep<Self, T>> = None;

    /// [`Pooled::decode`] of each cell.
    fn decode(self, rescaling: &T::Rescaling, to: MatrixMut<'_>, from: Matrix<'_, T>);

    /// [`Pooled::encode`] of each value times `factor`, which is 1 for f16.
    fn encode(self, rescaling: &T::Rescaling, to: MatrixMut<'_, T>, from: Matrix<'_>, factor: f32);

    /// The maxima of a sweep whose input and output have the same quantisation.
    fn max_sweep(self, rescaling: &T::Rescaling, sweep: Sweep<'_, T>);

    /// [`PoolKernels::global`] of planes of up to
    /// [`CONVERTED_BLOCK`](crate::layer::pool::CONVERTED_BLOCK) cells, as if they were decoded. Their
    /// results must adjoin. It returns false, and does nothing, if this ISA has no kernel for such planes.
    #[inline]
    fn try_global(self, _: &T::Rescaling, _: Planes<'_, T>) -> bool {
        false
    }
}

/// Panics unless the matrices have the same size.
#[inline]
pub(in crate::kernel) fn check_alike<T: Copy, F: Copy>(
    to: &MatrixMut<'_, T>,
    from: &Matrix<'_, F>,
) {
    assert!((to.rows(), to.columns()) == (from.rows(), from.columns()));
}

/// Panics unless `from` has a row, and it and any initial row and scales have the columns of `to`,
/// at least `tile`.
#[inline]
pub(in crate::kernel) fn check_fold(
    to: &[f32],
    initial: &[f32],
    from: &Matrix<'_>,
    scales: &[f32],
    tile: usize,
) {
    assert!(from.rows() > 0 && from.columns() == to.len() && to.len() >= tile);
    assert!(initial.is_empty() || initial.len() == to.len());
    assert!(scales.is_empty() || scales.len() == to.len());
}

//! The kernels of `PoolAlgorithm::Auto`.
//!
//! On armv7 every result passes through at least one operation, which flushes even a lone subnormal.

mod cells;
#[allow(dead_code, reason = "some targets have only portable kernels")]
mod strips;
mod sweep;
#[allow(dead_code, reason = "some targets have only portable kernels")]
mod totals;

pub(in crate::kernel) use cells::check_alike;
pub(crate) use cells::{CellKernels, Wide};
pub(crate) use sweep::{Band, Sweep, SweepWindow};
#[allow(unused_imports, reason = "some targets have only portable kernels")]
pub(in crate::kernel) use {
    cells::in_eights, strips::Strip, strips::sweep_strips, totals::Totals, totals::by_fours,
};

use super::transpose::TransposeKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;
use crate::numeric::arith;

pub(crate) trait PoolKernels: TransposeKernel {
    /// Reduces rows of 2x2 or 3x3 windows: each column downwards, then the columns from the left.
    fn sweep(self, reduction: Reduction, sweep: Sweep<'_>);

    /// Reduces each column of `from` downwards into `to`. An average is then multiplied by its
    /// column's scale, if there are any.
    fn fold(self, reduction: Reduction, to: &mut [f32], from: Matrix<'_>, scales: &[f32]);

    /// Reduces each row of `from` to the one column of `to`, and multiplies an average by `scale`.
    ///
    /// Eight lanes take the whole groups of eight cells and are joined as
    /// `((0 + 4) + (1 + 5)) + ((2 + 6) + (3 + 7))`. The other cells follow one by one.
    ///
    /// With `ahead`, the cells that lie so many bytes further on are worth a prefetch.
    fn planes(
        self,
        reduction: Reduction,
        to: MatrixMut<'_>,
        from: Matrix<'_>,
        scale: f32,
        ahead: Option<usize>,
    );
}

impl Reduction {
    /// What padding stands for: it changes no result, not even the sign of a zero.
    #[inline]
    pub(crate) const fn identity(self) -> f32 {
        match self {
            Self::Max => f32::NEG_INFINITY,
            Self::Average => -0.0,
        }
    }

    #[inline]
    pub(in crate::kernel) fn join(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Max => arith::max(a, b),
            Self::Average => arith::add(a, b),
        }
    }
}

/// Panics unless `from` has a row, and it and any scales have the columns of `to`, at least `tile`.
#[inline]
pub(in crate::kernel) fn check_fold(to: &[f32], from: &Matrix<'_>, scales: &[f32], tile: usize) {
    assert!(from.rows() > 0 && from.columns() == to.len() && to.len() >= tile);
    assert!(scales.is_empty() || scales.len() == to.len());
}

/// Fills the column `to` from four rows of `from` at a time. The last row repeats to make up four.
#[inline(always)]
pub(in crate::kernel) fn in_fours(
    mut to: MatrixMut<'_>,
    from: Matrix<'_>,
    reduce: impl Fn([&[f32]; 4]) -> [f32; 4],
) {
    let rows = from.rows();
    assert!(to.rows() == rows && to.columns() == 1);
    let mut first = 0;
    while rows - first >= 4 {
        let four = from.block(first..first + 4, 0..from.columns());
        let results = reduce([four.row(0), four.row(1), four.row(2), four.row(3)]);
        for (to, result) in to.rows_from::<4>(first).into_iter().zip(results) {
            to[0] = result;
        }
        first += 4;
    }
    if first < rows {
        let results = reduce(core::array::from_fn(|row| from.row((first + row).min(rows - 1))));
        for (row, result) in (first..rows).zip(results) {
            to.row(row)[0] = result;
        }
    }
}

//! How the kernels of f32 serve every element type.

use super::{PoolKernels, Sweep};
use crate::cpu::Isa;
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;
use crate::quant::rescaling::{Pooled, Rescaling};

/// What pooling needs for cells of `T`.
pub(crate) trait CellKernels<T>: Isa {
    type Floats: PoolKernels + GatherKernel;

    /// The kernels for decoded cells.
    fn floats(self) -> Self::Floats;

    /// [`Pooled::decode`] of each cell. The caller takes those `next` cells further on next, if any.
    fn decode(self, rescaling: &Rescaling, to: MatrixMut<'_>, from: Matrix<'_, T>, next: usize);

    /// [`Pooled::encode`] of each value times `factor`, which is 1 for floats.
    fn encode(self, rescaling: &Rescaling, to: MatrixMut<'_, T>, from: Matrix<'_>, factor: f32);

    /// [`PoolKernels::sweep`]. Narrow types have only a maximum that is not rescaled.
    fn sweep_cells(self, rescaling: &Rescaling, reduction: Reduction, sweep: Sweep<'_, T>);

    /// [`PoolKernels::planes`] of rows of up to [`NARROW_BLOCK`](crate::layer::pool::NARROW_BLOCK) cells,
    /// as if they were decoded. Returns whether there is such a kernel for them.
    #[inline]
    fn totals(
        self,
        _: &Rescaling,
        _: Reduction,
        _to: &mut [f32],
        _from: Matrix<'_, T>,
        _scale: f32,
    ) -> bool {
        false
    }
}

impl<K: PoolKernels + GatherKernel> CellKernels<f32> for K {
    type Floats = Self;

    #[inline(always)]
    fn floats(self) -> Self {
        self
    }

    #[inline(always)]
    fn decode(self, _: &Rescaling, to: MatrixMut<'_>, from: Matrix<'_>, next: usize) {
        self.gather_before(to, from, 1, next);
    }

    #[inline(always)]
    fn encode(self, _: &Rescaling, to: MatrixMut<'_>, from: Matrix<'_>, _: f32) {
        self.gather(to, from, 1);
    }

    #[inline(always)]
    fn sweep_cells(self, _: &Rescaling, reduction: Reduction, sweep: Sweep<'_>) {
        self.sweep(reduction, sweep);
    }
}

/// Shows the cells that are f32 already as that, so that kernels can take them in place.
pub(crate) trait Wide: Pooled {
    const NARROW: bool = size_of::<Self>() < size_of::<f32>();

    #[inline(always)]
    fn floats(_cells: &[Self]) -> Option<&[f32]> {
        None
    }

    #[inline(always)]
    fn floats_mut(_cells: &mut [Self]) -> Option<&mut [f32]> {
        None
    }

    #[inline(always)]
    fn rows(_cells: Matrix<'_, Self>) -> Option<Matrix<'_>> {
        None
    }

    #[inline(always)]
    fn rows_mut(cells: MatrixMut<'_, Self>) -> Result<MatrixMut<'_>, MatrixMut<'_, Self>> {
        Err(cells)
    }
}

impl Wide for f32 {
    #[inline(always)]
    fn floats(cells: &[Self]) -> Option<&[f32]> {
        Some(cells)
    }

    #[inline(always)]
    fn floats_mut(cells: &mut [Self]) -> Option<&mut [f32]> {
        Some(cells)
    }

    #[inline(always)]
    fn rows(cells: Matrix<'_>) -> Option<Matrix<'_>> {
        Some(cells)
    }

    #[inline(always)]
    fn rows_mut(cells: MatrixMut<'_>) -> Result<MatrixMut<'_>, MatrixMut<'_>> {
        Ok(cells)
    }
}

impl Wide for u8 {}

#[cfg(feature = "f16")]
impl Wide for half::f16 {}

/// Panics unless the matrices have the same size.
#[inline]
pub(in crate::kernel) fn check_alike<T: Copy, F: Copy>(
    to: &MatrixMut<'_, T>,
    from: &Matrix<'_, F>,
) {
    assert!((to.rows(), to.columns()) == (from.rows(), from.columns()));
}

/// Covers two matrices of one size with runs of whole groups of eight items, which may overlap. `run`
/// gets where each starts, and its groups. If the rows are too short, `short` gets the matrices.
#[allow(dead_code, reason = "some targets have only portable kernels")]
#[inline(always)]
pub(in crate::kernel) fn in_eights<T: Copy, F: Copy>(
    to: MatrixMut<'_, T>,
    from: Matrix<'_, F>,
    run: impl Fn(*mut T, *const F, usize),
    short: impl FnOnce(MatrixMut<'_, T>, Matrix<'_, F>),
) {
    check_alike(&to, &from);
    let (rows, columns) = (to.rows(), to.columns());
    let adjoin = to.pitch_bytes() == columns * size_of::<T>()
        && from.pitch_bytes() == columns * size_of::<F>();
    let (rows, len) = if adjoin { (1, rows * columns) } else { (rows, columns) };
    if len < 8 {
        return short(to, from);
    }
    for row in 0..rows {
        let (to, from) = (to.row_ptr(row), from.row_ptr(row));
        run(to, from, len / 8);
        if !len.is_multiple_of(8) {
            run(to.wrapping_add(len - 8), from.wrapping_add(len - 8), 1);
        }
    }
}

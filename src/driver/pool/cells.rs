//! Reading the input and writing the output, whatever their type.

use super::{Pooling, large};
use crate::driver::cuts::pieces;
use crate::kernel::api::pool::{CellKernels, PoolKernels, Wide};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{LINE_BLOCK, Reduction};

/// The rows and columns of narrow cells that are decoded at once.
const DECODED: [usize; 2] = [7, 128];

/// The floats that [`Pooling::fold_down`] needs: those, and a row of running totals.
pub(super) const fn spare<T: Wide>() -> usize {
    if T::NARROW { (DECODED[0] + 1) * DECODED[1] } else { 0 }
}

impl Pooling<'_> {
    /// Reduces each column of `from` into `to`, in blocks for a `large` window.
    #[inline(always)]
    pub(super) fn fold_down<T: Wide>(
        &self,
        isa: impl CellKernels<T>,
        large: bool,
        to: &mut [f32],
        from: Matrix<'_, T>,
        spare: &mut [f32],
    ) {
        if large {
            large::fold(to, from, LINE_BLOCK, &[], |to, from| {
                self.fold_cells(isa, to, from, spare)
            });
        } else {
            self.fold_cells(isa, to, from, spare);
        }
    }

    #[inline(always)]
    fn fold_cells<T: Wide>(
        &self,
        isa: impl CellKernels<T>,
        to: &mut [f32],
        from: Matrix<'_, T>,
        spare: &mut [f32],
    ) {
        if let Some(from) = T::rows(from) {
            return isa.floats().fold(self.reduction, to, from, &[]);
        }
        for columns in pieces(0..to.len(), DECODED[1]) {
            let (to, width) = (&mut to[columns.clone()], columns.len());
            for rows in pieces(0..from.rows(), DECODED[0]) {
                let (carried, count) = (usize::from(rows.start > 0), rows.len());
                if carried > 0 {
                    spare[..width].copy_from_slice(to);
                }
                let decoded = MatrixMut::new(&mut spare[carried * width..], count, width, width);
                isa.decode(self.rescaling, decoded, from.block(rows, columns.clone()), 0);
                let terms = Matrix::new(spare, carried + count, width, width);
                isa.floats().fold(self.reduction, to, terms, &[]);
            }
        }
    }

    /// Stores results. An average has its scale already, and a maximum takes it here.
    #[inline]
    pub(super) fn store<T>(
        &self,
        isa: impl CellKernels<T>,
        to: MatrixMut<'_, T>,
        from: Matrix<'_>,
    ) {
        let factor = if self.reduction == Reduction::Max { self.scale(1.0, 1.0) } else { 1.0 };
        isa.encode(self.rescaling, to, from, factor);
    }
}

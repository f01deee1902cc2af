//! Averages of large windows: blocks are summed in f32, and their sums in f64.

use super::io::PoolIo;
use super::windows::Pooling;
use crate::cpu::blocking::pool::DECODED_BLOCK;
use crate::driver::cuts::pieces;
use crate::kernel::Matrix;
use crate::kernel::api::pool::PoolKernels;
use crate::layer::pool::{LINE_BLOCK, Pooled};
use crate::numeric::arith;

/// The floats that `fold_down` needs for decoded cells, and a row of running totals.
pub(super) const SPARE: usize = (DECODED_BLOCK[0] + 1) * DECODED_BLOCK[1];

/// The sums that are under way at once.
const SUMS: usize = 64;

/// `PoolKernels::fold` for an average, where `sum` adds each `block` of rows.
pub(super) fn fold<T: Copy>(
    to: &mut [f32],
    from: Matrix<'_, T>,
    block: usize,
    scales: &[f32],
    mut sum: impl FnMut(&mut [f32], Matrix<'_, T>),
) {
    if from.rows() <= block {
        sum(to, from);
    } else {
        for columns in pieces(0..to.len(), SUMS) {
            let (sums, mut totals) = (&mut to[columns.clone()], [-0.0; SUMS]);
            for rows in pieces(0..from.rows(), block) {
                sum(sums, from.block(rows, columns.clone()));
                totals.iter_mut().zip(&*sums).for_each(|(total, &sum)| *total += f64::from(sum));
            }
            sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum = total as f32);
        }
    }
    to.iter_mut().zip(scales).for_each(|(sum, &scale)| *sum = arith::mul(*sum, scale));
}

impl Pooling<'_> {
    /// `width` columns of the rows under a window's `taps`, from the first of `cells`.
    pub(super) fn rows<'p, T: Copy>(
        &self,
        cells: &'p [T],
        taps: usize,
        width: usize,
    ) -> Matrix<'p, T> {
        let (y, x) = (&self.geometry.y, &self.geometry.x);
        Matrix::new(cells, taps, width, y.dilation.min(y.input) * x.input)
    }

    /// `PoolKernels::fold` of the sums of some columns, in blocks for a `large` window.
    pub(super) fn fold_across<T: Pooled>(
        &self,
        isa: impl PoolKernels,
        large: bool,
        to: &mut [f32],
        from: Matrix<'_>,
        scales: &[f32],
    ) {
        if !large {
            return isa.fold(self.reduction, to, from, scales);
        }
        let block =
            T::EXACT_TERMS.map_or(LINE_BLOCK, |terms| (terms / self.y.most_taps()).min(LINE_BLOCK));
        fold(to, from, block, scales, |to, from| isa.fold(self.reduction, to, from, &[]));
    }

    /// Reduces each column of `from` into `to`, in blocks for a `large` window.
    pub(super) fn fold_down<T: Pooled, I: PoolIo<T>>(
        &self,
        io: I,
        large: bool,
        to: &mut [f32],
        from: Matrix<'_, T>,
        spare: &mut [f32],
    ) {
        fold(to, from, if large { LINE_BLOCK } else { usize::MAX }, &[], |to, from| {
            if I::BUFFER == 0 {
                return io.f32_kernels().fold(self.reduction, to, io.load(from, spare), &[]);
            }
            for columns in pieces(0..to.len(), DECODED_BLOCK[1]) {
                let (to, width) = (&mut to[columns.clone()], columns.len());
                for rows in pieces(0..from.rows(), DECODED_BLOCK[0]) {
                    let (carried, count) = (usize::from(rows.start > 0), rows.len());
                    spare[..width].copy_from_slice(to);
                    io.load(from.block(rows, columns.clone()), &mut spare[carried * width..]);
                    io.f32_kernels().fold(
                        self.reduction,
                        to,
                        Matrix::new(spare, carried + count, width, width),
                        &[],
                    );
                }
            }
        });
    }
}

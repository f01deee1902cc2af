//! Reductions whose terms arrive in several pieces.

use core::ops::Range;

use crate::driver::pieces;
use crate::kernel::Matrix;
use crate::kernel::api::pool::PoolKernels;
use crate::layer::pool::Reduction;

/// Many reductions side by side, one in each lane. How the terms are cut into pieces changes no bit.
pub(super) struct Accumulators<'a> {
    reduction: Reduction,
    /// For a large average: so many terms are summed in f32, and those partial sums in f64.
    block: Option<usize>,
    partial: &'a mut [f32],
    /// A copy of `partial` for the kernel to start from.
    previous: &'a mut [f32],
    /// The sum of the finished blocks in f64. It is kept as bits, since the scratch is aligned only for f32.
    finished: &'a mut [[u32; 2]],
}

impl<'a> Accumulators<'a> {
    /// The floats of scratch for each lane.
    pub const SCRATCH: usize = 4;

    pub fn new(
        reduction: Reduction,
        block: Option<usize>,
        lanes: usize,
        scratch: &'a mut [f32],
    ) -> Self {
        let (partial, scratch) = scratch.split_at_mut(lanes);
        let (previous, scratch) = scratch.split_at_mut(lanes);
        let finished = bytemuck::cast_slice_mut(&mut scratch[..2 * lanes]);
        if block.is_some() {
            partial.fill(-0.0);
            finished.fill(bytemuck::cast(-0f64));
        }
        Self { reduction, block, partial, previous, finished }
    }

    /// Reduces each column of `terms` into a lane, from lane `first` on. They have had `done` terms.
    pub fn add(&mut self, isa: impl PoolKernels, first: usize, done: usize, terms: Matrix<'_>) {
        let (lanes, block) = (first..first + terms.columns(), self.block.unwrap_or(usize::MAX));
        // The terms that an unfinished block has room for, and then the new blocks.
        let head = ((block - done % block) % block).min(terms.rows());
        if head > 0 {
            let (to, previous) =
                (&mut self.partial[lanes.clone()], &mut self.previous[..lanes.len()]);
            previous.copy_from_slice(to);
            isa.fold_from(self.reduction, to, previous, terms.block(0..head, 0..lanes.len()), &[]);
        }
        for rows in pieces(head..terms.rows(), block.min(terms.rows())) {
            self.end_block(lanes.clone());
            let terms = terms.block(rows, 0..lanes.len());
            isa.fold(self.reduction, &mut self.partial[lanes.clone()], terms, &[]);
        }
    }

    fn end_block(&mut self, lanes: Range<usize>) {
        if self.block.is_some() {
            for (bits, &sum) in self.finished[lanes.clone()].iter_mut().zip(&self.partial[lanes]) {
                *bits = bytemuck::cast(bytemuck::cast::<_, f64>(*bits) + f64::from(sum));
            }
        }
    }

    /// The result of each lane that has had a term.
    pub fn results(mut self) -> &'a [f32] {
        if self.block.is_some() {
            self.end_block(0..self.partial.len());
            for (sum, &bits) in self.partial.iter_mut().zip(&*self.finished) {
                *sum = bytemuck::cast::<_, f64>(bits) as f32;
            }
        }
        self.partial
    }
}

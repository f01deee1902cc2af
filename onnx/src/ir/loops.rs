//! Work that fills its output in any order, so that threads can share it and later steps can join it.

use std::ops::Range;
use std::sync::OnceLock;

use neonconv::Context;

use super::call::{Call, Inputs, Kernel};
use crate::error::Result;

/// The multiply-adds that take as long as loading and storing a float. Costs are counted in multiply-adds.
pub const MEMORY_COST: usize = 8;

/// The output that every stage passes over before the next block begins, so that it stays in the cache.
const BLOCK_BYTES: usize = 32 << 10;

/// Each call of a kernel gets one block of the output, from [`Call::start`] on, and a context of one thread.
pub struct Loop {
    /// The output has `rows` of `width` values, and a block holds whole rows.
    rows: usize,
    width: usize,
    /// Of one output value.
    cost: usize,
    /// The kernels in order, each with its own among the inputs of the step.
    stages: Vec<(Kernel, Range<usize>)>,
    /// The output replaces one of these inputs, if no later step needs it. The kernel then finds that input
    /// empty, and its values in the output.
    pub reusable: &'static [usize],
}

impl Loop {
    /// Over `count` values, whose rows of `width` cannot be cut.
    pub fn new(
        count: usize,
        width: usize,
        cost: usize,
        reusable: &'static [usize],
        kernel: Kernel,
    ) -> Self {
        let (rows, stages) = (count / width.max(1), vec![(kernel, 0..usize::MAX)]);
        Self { rows, width, cost, stages, reusable }
    }

    /// Whether `next`, which works in place on this output, can take each block straight after it.
    pub fn can_join(&self, next: &Self) -> bool {
        next.width == 1 && next.rows == self.rows * self.width
    }

    /// Appends `next`, whose inputs come after the `inputs` of this one.
    pub fn join(&mut self, next: Self, inputs: usize) {
        self.stages.iter_mut().for_each(|(_, own)| own.end = own.end.min(inputs));
        let shifted = |(kernel, own): (_, Range<usize>)| {
            (kernel, inputs + own.start..inputs.saturating_add(own.end))
        };
        self.stages.extend(next.stages.into_iter().map(shifted));
        self.cost = self.cost.saturating_add(next.cost);
    }

    pub fn run(&self, call: &mut Call<'_>) -> Result<()> {
        let (inputs, output) = (call.inputs, call.output::<u8>(0));
        // A tiny step would spend much of its time on being cut into one block.
        if output.len() <= BLOCK_BYTES && call.context.threads() == 1 {
            return self.run_block(call.context, inputs, 0, output);
        }
        let (row_bytes, failure) = (output.len() / self.rows, OnceLock::new());
        let block_rows = (BLOCK_BYTES / row_bytes).max(1);
        let byte_cost = self.cost.div_ceil(row_bytes / self.width);
        call.context.parallel_for(output, row_bytes, byte_cost, |first, run| {
            let context = &mut Context::new();
            let mut blocks =
                run.chunks_mut(block_rows * row_bytes).zip((first..).step_by(block_rows));
            let run_block = |(block, row)| self.run_block(context, inputs, row * self.width, block);
            if let Err(error) = blocks.try_for_each(run_block) {
                failure.get_or_init(|| error);
            }
        })?;
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn run_block(
        &self,
        context: &mut Context,
        inputs: Inputs<'_>,
        start: usize,
        block: &mut [u8],
    ) -> Result<()> {
        self.stages.iter().try_for_each(|(kernel, own)| {
            let inputs = &|input| own.clone().nth(input).map_or(&[][..], inputs);
            let outputs = [&mut *block, &mut [], &mut []];
            kernel(&mut Call { context, inputs, outputs, scratch: &mut [], start })
        })
    }
}

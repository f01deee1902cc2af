//! Work that fills its output in any order, so that threads can share it and later steps can join it.

use std::ops::Range;
use std::sync::OnceLock;

use neonconv::Context;

use super::step::{Call, Kernel};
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
        let (inputs, output, failure) = (call.inputs, call.output::<u8>(0), OnceLock::new());
        let row_bytes = output.len() / self.rows;
        let block_rows = (BLOCK_BYTES / row_bytes).max(1);
        let work = |mut row: usize, run: &mut [u8]| {
            let context = &mut Context::new();
            for block in run.chunks_mut(block_rows * row_bytes) {
                for (kernel, own) in &self.stages {
                    let inputs = &|input| own.clone().nth(input).map_or(&[][..], inputs);
                    let (outputs, start) = ([&mut *block, &mut [], &mut []], row * self.width);
                    let call = &mut Call { context, inputs, outputs, scratch: &mut [], start };
                    if let Err(error) = kernel(call) {
                        failure.get_or_init(|| error);
                        return;
                    }
                }
                row += block_rows;
            }
        };
        let byte_cost = self.cost.div_ceil(row_bytes / self.width);
        call.context.parallel_for(output, row_bytes, byte_cost, work)?;
        failure.into_inner().map_or(Ok(()), Err)
    }
}

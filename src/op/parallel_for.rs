//! Threads for the operators that are plain functions, and so have no plan.

use super::plan::check_len;
use crate::base::Result;
use crate::context::Context;
use crate::driver::{Grain, Piece, Split};
use crate::kernel::MatrixMut;
use crate::numeric::{Item, Plain};

/// Roughly the multiply-adds that take as long as loading and storing one element.
pub(super) const MEMORY_COST: usize = 8;

/// From so many images for each thread on, a batch is shared evenly enough without cutting any.
pub(super) const IMAGES_PER_THREAD: usize = 4;

/// Threads take whole planes. If there are too few, planes are split between cache lines.
pub(super) const BY_CHANNELS: Grain = Grain { channels: 1, rows: 16, rows_first: false };

/// Calls `work` on pieces that together hold each element of `output`, of NCHW `dims`, once. An element
/// costs `cost` multiply-adds. `work` is dynamic so that all operators share one copy of this function.
pub(super) fn parallel_for<T: Plain>(
    context: &mut Context,
    (dims, output): ([usize; 4], &mut [T]),
    grain: Grain,
    cost: usize,
    work: &(dyn Fn(Piece<'_, T>) + Sync),
) -> Result<()> {
    let [images, channels, rows, width] = dims;
    if output.is_empty() {
        return Ok(());
    }
    if images == 1 && context.threads() == 1 {
        let output = MatrixMut::new(output, channels, rows * width, rows * width);
        work(Piece { image: 0, channels: 0..channels, rows: 0..rows, output });
        return Ok(());
    }
    let all = cost.saturating_mul(output.len());
    let split = Split::of([images, channels, rows], grain, all, context.threads());
    context.for_each(split.workers, 0, split.pieces(width, output), |piece, _| work(piece))
}

/// Calls `convert` on each part of `output` and the same part of `input`. Fails if their lengths differ.
#[inline]
pub(super) fn parallel_convert<A: Item, B: Item>(
    context: &mut Context,
    (input, output): (&[A], &mut [B]),
    convert: impl Fn(&mut [B], &[A]) + Sync,
) -> Result<()> {
    let len = input.len();
    check_len("output", output.len(), len, "the input")?;
    parallel_for(context, ([1, 1, len, 1], output), BY_CHANNELS, MEMORY_COST, &|mut piece| {
        convert(piece.output.row(0), &input[piece.rows]);
    })
}

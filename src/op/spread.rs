//! Threads for the functions, which have no plan.

use crate::context::Context;
use crate::driver::{Grain, Piece, Split};
use crate::element::Item;
use crate::error::Result;
use crate::kernel::MatrixMut;

/// Roughly the multiply-adds that take as long as a float's way through memory.
pub(super) const MOVE_COST: usize = 8;

/// For planes that are cut only where there are too few of them, and then between cache lines.
pub(super) const BY_CHANNELS: Grain = Grain { channels: 1, rows: 16, rows_first: false };

/// Calls `work` on pieces that together hold each float of `output`, whose NCHW is `dims`, once.
/// Each float costs `cost` multiply-adds.
#[inline]
pub(super) fn spread<T: Item>(
    context: &mut Context,
    (dims, output): ([usize; 4], &mut [T]),
    grain: Grain,
    cost: usize,
    work: impl Fn(Piece<'_, T>) + Sync,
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

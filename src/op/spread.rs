//! Threads for the functions, which have no plan.

use super::plan::check_len;
use crate::base::error::Result;
use crate::context::Context;
use crate::driver::{Grain, Piece, Split};
use crate::kernel::MatrixMut;
use crate::numeric::element::Item;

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

/// Has `convert` fill each part of `output` from the same part of `input`, if their lengths agree.
#[inline]
pub(super) fn spread_pairs<A: Item, B: Item>(
    context: &mut Context,
    (input, output): (&[A], &mut [B]),
    convert: impl Fn(&mut [B], &[A]) + Sync,
) -> Result<()> {
    let len = input.len();
    check_len("output", output.len(), len, "the input")?;
    spread(context, ([1, 1, len, 1], output), BY_CHANNELS, MOVE_COST, |mut piece| {
        convert(piece.output.row(0), &input[piece.rows]);
    })
}

/// Evaluates `$body` with the type `$own` as the float that `$T` is, and `$isa` as its best token.
macro_rules! with_float {
    ($T:ty as $own:ident, |$isa:ident| $body:expr) => {
        match ($crate::cpu::Cpu::detect_vectors(), const { size_of::<$T>() }) {
            #[cfg(feature = "f16")]
            (cpu, 2) => {
                type $own = half::f16;
                with_f16_isa!(cpu, |$isa| $body)
            }
            (cpu, _) => {
                type $own = f32;
                with_isa!(cpu, |$isa| $body)
            }
        }
    };
}

pub(super) use with_float;

//! The loops of a reduction of f32, in forms that the compiler vectorises.

use std::array::from_fn;

use super::walk::pieces;

/// The accumulators that share a long row, so that none waits for another.
const LANES: usize = 16;

/// The columns that are reduced together, with their accumulators on the stack.
const COLUMNS: usize = 128;

/// Reduces the middle axis of `[outer, len, inner]`, which is not empty, to the outputs from `start` on. Each
/// value becomes a `term`, `join` makes one of two terms, and `finish` gives an output. The order follows from
/// the shape alone.
pub fn accumulate<A: Copy + Default>(
    (input, output, start): (&[f32], &mut [f32], usize),
    [_, len, inner]: [usize; 3],
    term: impl Fn(f32) -> A,
    join: impl Fn(A, A) -> A,
    finish: impl Fn(A) -> f32,
) {
    let take = |total: A, &x: &f32| join(total, term(x));
    if inner == 1 && len < 2 * LANES {
        for (to, row) in output.iter_mut().zip(input[start * len..].chunks_exact(len)) {
            *to = finish(row[1..].iter().fold(term(row[0]), take));
        }
    } else if inner == 1 {
        for (to, row) in output.iter_mut().zip(input[start * len..].chunks_exact(len)) {
            let (tiles, tail) = row.as_chunks::<LANES>();
            let lanes = tiles[1..].iter().fold(tiles[0].map(&term), |lanes, tile| {
                from_fn(|lane| take(lanes[lane], &tile[lane]))
            });
            let total = lanes[1..].iter().copied().fold(lanes[0], &join);
            *to = finish(tail.iter().fold(total, take));
        }
    } else {
        let mut totals = [A::default(); COLUMNS];
        for (to, outer, skipped) in pieces(output, start, inner) {
            let block = &input[outer * len * inner..][..len * inner];
            for (to, first) in to.chunks_mut(COLUMNS).zip((skipped..).step_by(COLUMNS)) {
                let totals = &mut totals[..to.len()];
                totals.iter_mut().zip(&block[first..]).for_each(|(total, &x)| *total = term(x));
                for row in block[first..].chunks(inner).skip(1) {
                    totals.iter_mut().zip(row).for_each(|(total, x)| *total = take(*total, x));
                }
                to.iter_mut().zip(totals).for_each(|(to, total)| *to = finish(*total));
            }
        }
    }
}

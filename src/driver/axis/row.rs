//! The functions along one row of at least 16 values, which is folded into a strip.
//!
//! What is left after the whole tiles is read as the row's last 16 values. The columns of that tile
//! that were counted before are masked.

use core::array::from_fn;
use core::ops::Range;

use super::{Norm, RUN};
use crate::driver::pieces;
use crate::kernel::api::axis::{Affine, AxisKernels, STRIP, Tile};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::arith;

/// The whole tiles of `values`.
#[inline(always)]
fn folded(values: &[f32]) -> Matrix<'_> {
    Matrix::new(values, values.len() / STRIP, STRIP, STRIP)
}

#[inline(always)]
fn folded_mut(values: &mut [f32]) -> MatrixMut<'_> {
    MatrixMut::new(values, values.len() / STRIP, STRIP, STRIP)
}

/// Combines the halves of a tile, and then those of the result, down to one value.
#[inline(always)]
fn combined(tile: Tile, pair: impl Fn(f32, f32) -> f32) -> f32 {
    let eight: [f32; 8] = from_fn(|at| pair(tile[at], tile[at + 8]));
    let four: [f32; 4] = from_fn(|at| pair(eight[at], eight[at + 4]));
    pair(pair(four[0], four[2]), pair(four[1], four[3]))
}

/// The totals of a row of `len`. `sums` gives the columns' sums over a range of whole tiles.
#[inline(always)]
fn totals<const N: usize>(len: usize, mut sums: impl FnMut(Range<usize>) -> [Tile; N]) -> [f64; N] {
    const MASKS: [[u32; STRIP]; 2] = [[0; STRIP], [u32::MAX; STRIP]];
    let (mut totals, tail) = ([0.0; N], len % STRIP);
    for run in pieces(0..len - tail, RUN * STRIP) {
        for (total, sums) in totals.iter_mut().zip(sums(run)) {
            *total += f64::from(combined(sums, |a, b| a + b));
        }
    }
    if tail > 0 {
        let masks = &MASKS.as_flattened()[tail..][..STRIP];
        for (total, sums) in totals.iter_mut().zip(sums(len - STRIP..len)) {
            let new = from_fn(|at| f32::from_bits(sums[at].to_bits() & masks[at]));
            *total += f64::from(combined(new, |a, b| a + b));
        }
    }
    totals
}

#[inline]
pub(super) fn softmax(isa: impl AxisKernels, to: &mut [f32], from: &[f32]) {
    let (len, last) = (from.len(), from.len() - STRIP);
    // A NaN that is passed over here still reaches the total.
    let tile = isa.largest(folded(from));
    let tile = from_fn(|at| tile[at].max(from[last..][..STRIP][at]));
    let largest = [combined(tile, f32::max); STRIP];
    let [total] = totals(len, |run| {
        [isa.exponentials(folded_mut(&mut to[run.clone()]), folded(&from[run]), &largest)]
    });
    let factor = [1.0 / total as f32; STRIP];
    let mut end: Tile = from_fn(|at| to[last..][..STRIP][at]);
    isa.multiply(folded_mut(&mut to[..len - 1]), &factor);
    isa.multiply(folded_mut(&mut end), &factor);
    to[last..].copy_from_slice(&end);
}

#[inline]
pub(super) fn mean(isa: impl AxisKernels, from: &[f32]) -> f32 {
    let [total] = totals(from.len(), |run| [isa.sum(folded(&from[run]))]);
    (total * (1.0 / from.len() as f64)) as f32
}

#[inline]
pub(super) fn norm(
    isa: impl AxisKernels,
    norm: &Norm<'_>,
    block: usize,
    to: &mut [f32],
    from: &[f32],
) {
    let (len, share, mean) = (from.len(), 1.0 / from.len() as f64, mean(isa, from));
    let [sum, squares] = totals(len, |run| isa.deviations(folded(&from[run]), &[mean; STRIP]));
    let [rest, inverse] = norm.moments(sum * share, squares * share);
    let moments = [[mean; STRIP], [rest; STRIP], [inverse; STRIP]];
    let [scale, shift] = norm.of_block(block, len);
    if norm.repeat == 1 {
        let affine = |first: usize| Affine::per_value([&scale[first..], &shift[first..]]);
        return standardize(isa, to, from, &moments, affine);
    }
    let parts = to.chunks_exact_mut(norm.repeat).zip(from.chunks_exact(norm.repeat));
    for ((to, from), (&scale, &shift)) in parts.zip(scale.iter().zip(shift)) {
        if norm.repeat >= STRIP {
            let (scale, shift) = ([scale], [shift]);
            standardize(isa, to, from, &moments, |_| Affine::per_row([&scale, &shift], 0));
            continue;
        }
        for (to, &x) in to.iter_mut().zip(from) {
            let centred = arith::add(arith::add(x, -mean), -rest);
            *to = arith::mla(shift, arith::mul(centred, inverse), scale);
        }
    }
}

/// `affine` gives the scales and shifts from a place of the row on.
#[inline(always)]
fn standardize<'a>(
    isa: impl AxisKernels,
    to: &mut [f32],
    from: &[f32],
    moments: &[Tile; 3],
    affine: impl Fn(usize) -> Affine<'a>,
) {
    isa.standardize(folded_mut(to), folded(from), moments, affine(0));
    if !from.len().is_multiple_of(STRIP) {
        let last = from.len() - STRIP;
        isa.standardize(folded_mut(&mut to[last..]), folded(&from[last..]), moments, affine(last));
    }
}

//! The functions down each column of a strip.

use core::array::from_fn;
use core::ops::Range;

use super::{Norm, RUN};
use crate::driver::pieces;
use crate::kernel::api::axis::{AxisKernels, STRIP, Tile};
use crate::kernel::{Matrix, MatrixMut};

/// The totals of each column. `sums` gives those of a run of rows.
#[inline(always)]
fn totals<const N: usize>(
    rows: usize,
    mut sums: impl FnMut(Range<usize>) -> [Tile; N],
) -> [[f64; STRIP]; N] {
    let mut totals = [[0.0; STRIP]; N];
    for run in pieces(0..rows, RUN) {
        for (total, &sum) in totals.as_flattened_mut().iter_mut().zip(sums(run).as_flattened()) {
            *total += f64::from(sum);
        }
    }
    totals
}

#[inline]
pub(super) fn softmax(isa: impl AxisKernels, mut to: MatrixMut<'_>, from: Matrix<'_>) {
    let largest = isa.largest(from);
    let [total] = totals(from.rows(), |run| {
        [isa.exponentials(to.block(run.clone(), 0..STRIP), from.block(run, 0..STRIP), &largest)]
    });
    isa.multiply(to, &from_fn(|column| 1.0 / total[column] as f32));
}

#[inline]
pub(super) fn mean(isa: impl AxisKernels, from: Matrix<'_>) -> Tile {
    let share = 1.0 / from.rows() as f64;
    let [total] = totals(from.rows(), |run| [isa.sum(from.block(run, 0..STRIP))]);
    from_fn(|column| (total[column] * share) as f32)
}

/// The mean, what it still lacks, and the inverse of the deviation.
#[inline]
pub(super) fn moments(isa: impl AxisKernels, norm: &Norm<'_>, from: Matrix<'_>) -> [Tile; 3] {
    let (share, mut moments) = (1.0 / from.rows() as f64, [mean(isa, from); 3]);
    let [mean, rest, inverse] = &mut moments;
    let [sum, squares] = totals(from.rows(), |run| isa.deviations(from.block(run, 0..STRIP), mean));
    for column in 0..STRIP {
        [rest[column], inverse[column]] =
            norm.moments(sum[column] * share, squares[column] * share);
    }
    moments
}

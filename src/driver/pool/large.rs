//! Averages of large windows: blocks are summed in f32, and their sums in f64.

use crate::driver::cuts::pieces;
use crate::kernel::api::pool::PoolKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::PLANE_BLOCK;
use crate::layer::pool::Reduction::Average;
use crate::numeric::arith;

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

/// The sum of a whole plane, in blocks of [`PLANE_BLOCK`] cells.
pub(super) fn plane_sum(isa: impl PoolKernels, plane: &[f32]) -> f32 {
    let (whole, rest) = plane.as_chunks::<PLANE_BLOCK>();
    let whole = whole.chunks(SUMS).map(|blocks| (blocks.as_flattened(), blocks.len(), PLANE_BLOCK));
    let (mut total, mut sums) = (-0.0, [0.0; SUMS]);
    for (cells, count, len) in whole.chain([(rest, 1, rest.len())]) {
        let to = MatrixMut::new(&mut sums, count, 1, 1);
        isa.planes(Average, to, Matrix::new(cells, count, len, len), 1.0, None);
        total = sums[..count].iter().fold(total, |total, &sum| total + f64::from(sum));
    }
    total as f32
}

//! The loops of the `Faster` convolutions, with the orders of the asm.

use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::numeric::arith::{self, ARMV7};
use crate::port::kernel::contract::packed::{PackedKernels, Pair};

type Order = [usize; 9];

const ROW_BY_ROW: Order = [0, 1, 2, 3, 4, 5, 6, 7, 8];
/// At stride 2 on aarch64, the upper row takes its first and last input rows in turns.
const AARCH64_S2: [Order; 2] = [[0, 6, 1, 7, 2, 8, 3, 4, 5], ROW_BY_ROW];
const ARMV7_S2_SINGLE: [Order; 2] = [[7, 6, 8, 1, 0, 2, 4, 3, 5], [1, 0, 2, 4, 3, 5, 7, 6, 8]];

fn accumulate<const CHANNELS: usize>(
    pair: Pair<'_>,
    weights: &[f32],
    stride: usize,
    orders: [Order; 2],
) {
    let tile = if CHANNELS == 1 { Portable::SINGLE_COLUMNS } else { 4 };
    let body = pair.check(stride, CHANNELS, tile) * tile;
    let (weights, sums) =
        (weights.as_chunks::<CHANNELS>().0, pair.sums.as_chunks_mut::<CHANNELS>().0);
    for (y, order) in orders.into_iter().enumerate() {
        for tap in order {
            let inputs = pair.input.row(y * stride + tap / 3)[tap % 3..].iter().step_by(stride);
            for (sums, &input) in sums[y * pair.columns..][..body].iter_mut().zip(inputs) {
                for (sum, weight) in sums.iter_mut().zip(weights[tap]) {
                    *sum = arith::mla(*sum, input, weight);
                }
            }
        }
    }
}

/// Transposes the columns from `first` on, one at a time.
#[inline]
pub(in crate::port::kernel) fn transpose_from(first: usize, mut to: MatrixMut<'_>, sums: &[f32]) {
    let columns = first..to.columns();
    let mut rows = to.rows_from::<4>(0);
    for (x, sums) in columns.clone().zip(&sums.as_chunks::<4>().0[columns]) {
        rows.iter_mut().zip(sums).for_each(|(row, sum)| row[x] = *sum);
    }
}

impl PackedKernels for Portable {
    fn s1_quad(self, pair: Pair<'_>, weights: &[f32; 36]) {
        accumulate::<4>(pair, weights, 1, [ROW_BY_ROW; 2]);
    }

    fn s2_quad(self, pair: Pair<'_>, weights: &[f32; 36]) {
        accumulate::<4>(pair, weights, 2, if ARMV7 { [ROW_BY_ROW; 2] } else { AARCH64_S2 });
    }

    fn s1_single(self, pair: Pair<'_>, weights: &[f32; 9]) {
        accumulate::<1>(pair, weights, 1, [ROW_BY_ROW; 2]);
    }

    fn s2_single(self, pair: Pair<'_>, weights: &[f32; 9]) {
        accumulate::<1>(pair, weights, 2, if ARMV7 { ARMV7_S2_SINGLE } else { AARCH64_S2 });
    }

    fn repeat(self, sums: &mut [f32], bias: &[f32; 4]) {
        sums.as_chunks_mut().0.fill(*bias);
    }

    fn transpose(self, to: MatrixMut<'_>, sums: &[f32]) {
        transpose_from(0, to, sums);
    }
}

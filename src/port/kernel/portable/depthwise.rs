//! The loops of the depthwise ports, with the orders of the asm.

use crate::cpu::Portable;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::arith::{ARMV7, add, max, mla, mul};
use crate::port::kernel::contract::depthwise::{
    AfterBias, Band, DepthwiseLoops, RowFilter, Tile, WindowFilter, check_sum_tile, check_windows,
    check_write_tile,
};

impl DepthwiseLoops for Portable {
    #[inline]
    fn interleave(self, to: &mut [[f32; 4]], from: [&[f32]; 4]) {
        for (x, column) in to.iter_mut().enumerate() {
            *column = from.map(|row| row[x]);
        }
    }

    fn sum_tile(self, sums: &mut Tile, input: Matrix<'_>, weights: &[f32; 36]) {
        check_sum_tile(&input);
        for (y, sums) in sums.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            for (tap, weights) in weights.as_chunks::<4>().0.iter().enumerate() {
                let inputs = &input.row(y + tap / 3)[4 * (tap % 3)..];
                for (index, (sum, &input)) in sums.iter_mut().zip(inputs).enumerate() {
                    let weight = weights[index % 4];
                    *sum = if tap == 0 { mul(input, weight) } else { mla(*sum, input, weight) };
                }
            }
        }
    }

    fn write_tile(self, mut to: MatrixMut<'_>, sums: &Tile, bias: &[f32; 4], relu: bool) {
        let lower = check_write_tile(&to);
        for (channel, row) in to.rows_from::<4>(0).into_iter().enumerate() {
            for (pixel, sums) in sums.as_chunks::<4>().0.iter().enumerate() {
                let sum = add(sums[channel], bias[channel]);
                row[pixel / 4 * lower + pixel % 4] = if relu { max(sum, 0.0) } else { sum };
            }
        }
    }

    fn windows(self, output: &mut [f32], input: Matrix<'_>, stride: usize, filter: &WindowFilter) {
        check_windows(output, &input, stride);
        let rows = [0, 1, 2].map(|row| input.row(row));
        for (x, output) in output.iter_mut().enumerate() {
            let [left, middle, right] = [0, 1, 2].map(|lane| {
                let product =
                    |row: usize| mul(rows[row][x * stride + lane], filter.rows[row][lane]);
                let top = if ARMV7 { add(0.0, product(0)) } else { product(0) };
                add(add(top, product(1)), product(2))
            });
            let sum = match ARMV7 {
                true => add(left, right) + add(middle, 0.0),
                false => (right + 0.0) + (left + middle),
            };
            *output = filter.bias + sum;
        }
    }

    fn rows(self, mut band: Band<'_>, filter: &RowFilter, after: AfterBias) {
        let depth = band.depth();
        band.check(depth);
        for y in 0..band.output.rows() {
            let sums = band.output.row(y);
            for (tap, &weight) in filter.taps[..3 * depth].iter().enumerate() {
                for (sum, &input) in sums.iter_mut().zip(&band.input.row(y + tap / 3)[tap % 3..]) {
                    let product = mul(input, weight);
                    *sum = if tap == 0 { product } else { add(*sum, product) };
                }
            }
            for sum in sums {
                *sum = add(*sum, filter.bias);
                if let AfterBias::ScaleShift { relu } = after {
                    let scaled = add(filter.shift, mul(filter.scale, *sum));
                    *sum = if relu { max(scaled, 0.0) } else { scaled };
                }
            }
        }
    }
}

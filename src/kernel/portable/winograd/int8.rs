//! Winograd's kernels in integers.

use core::num::Wrapping;

use crate::cpu::Portable;
use crate::kernel::api::winograd::int8::{
    CHANNELS, FilterPairs, Int8WinogradKernels, OutputConstants, Products, WEIGHT_ROWS,
};
use crate::kernel::{Matrix, MatrixMut};
use crate::quant::{QuantParams, ROUNDER};

/// The input transform. The lanes of channels that a layer lacks hold any bytes, so they too stay in range.
#[inline(always)]
fn points([d0, d1, d2, d3, d4, d5]: [i16; 6]) -> [i16; 6] {
    let (even, odd, a, b) = (d4 - d2, d3 - d1, d4 - 4 * d2, d3 - 4 * d1);
    [even + 4 * (d0 - d2), a + b, a - b, even + 2 * odd, even - 2 * odd, d5 - d3 - 4 * odd]
}

#[inline(always)]
fn set_column<T, const N: usize>(rows: &mut [&mut [T]; N], column: usize, values: [T; N]) {
    rows.iter_mut().zip(values).for_each(|(row, value)| row[column] = value);
}

impl Int8WinogradKernels for Portable {
    fn inputs_down(self, from: [&[u8]; 6], quant: QuantParams, mut to: MatrixMut<'_, i16>) {
        let to = &mut to.rows_from(0);
        for at in 0..to[0].len() {
            let centred = from.map(|row| i16::from(quant.signed(row[at])) - i16::from(quant.zero));
            set_column(to, at, points(centred));
        }
    }

    fn inputs_along(self, from: &[i16], mut to: MatrixMut<'_, i16>) {
        let to = &mut to.rows_from(0);
        for at in 0..to[0].len() {
            let first = at / CHANNELS * 4 * CHANNELS + at % CHANNELS;
            set_column(to, at, points(core::array::from_fn(|x| from[first + x * CHANNELS])));
        }
    }

    fn weights(self, row: usize, from: &[FilterPairs], mut to: MatrixMut<'_, i16>) {
        let (to, factors) = (&mut to.rows_from(0), WEIGHT_ROWS[row].map(i16::from));
        for at in 0..2 * CHANNELS * from.len() {
            let (input, output) = (at / CHANNELS, at % CHANNELS);
            let tap = |tap: usize| i16::from(from[input / 2][tap][output][input % 2]);
            let [g0, g1, g2] =
                [0, 1, 2].map(|x| (0..3).map(|y| factors[y] * tap(3 * y + x)).sum::<i16>());
            let (near, far) = (g0 + g2, g0 + 4 * g2);
            set_column(to, at, [g0, near + g1, near - g1, far + 2 * g1, far - 2 * g1, g2]);
        }
    }

    fn multiply(self, Products { inputs, weights, sums, first, .. }: Products<'_>) {
        let weights = weights.as_chunks::<CHANNELS>().0.as_chunks::<CHANNELS>().0;
        for (tile, to) in sums.as_chunks_mut::<CHANNELS>().0.iter_mut().enumerate() {
            let mut sums = if first { [0; _] } else { *to };
            for (cell, weights) in weights.iter().enumerate() {
                for (&input, weights) in
                    inputs.row(cell)[tile * CHANNELS..][..CHANNELS].iter().zip(weights)
                {
                    for (sum, &weight) in sums.iter_mut().zip(weights) {
                        *sum = sum.wrapping_add(i32::from(input) * i32::from(weight));
                    }
                }
            }
            *to = sums;
        }
    }

    fn outputs_down(self, from: [&[i32]; 6], mut to: MatrixMut<'_, i32>) {
        let to = &mut to.rows_from(0);
        for at in 0..to[0].len() {
            let [m0, m1, m2, m3, m4, m5] = from.map(|row| Wrapping(row[at]));
            let (p, q, r, s) = (m1 + m2, m1 - m2, m3 + m4, m3 - m4);
            set_column(
                to,
                at,
                [m0 + p + r, q + (s << 1), p + (r << 2), q + (s << 3) + m5].map(|sum| sum.0),
            );
        }
    }

    fn outputs_along(
        self,
        from: Matrix<'_, i32>,
        constants: &OutputConstants,
        mut to: MatrixMut<'_, u8>,
    ) {
        let OutputConstants { inverse_of_9, bias, multipliers, lower, upper, zero, .. } = constants;
        for lane in 0..4 {
            for (tile, to) in to.row(lane).as_chunks_mut().0.iter_mut().enumerate() {
                let [m0, m1, m2, m3, m4, m5] =
                    core::array::from_fn(|x| Wrapping(from.row(x)[tile * CHANNELS + lane]));
                let (m0, m5) = (m0 * Wrapping(6), m5 * Wrapping(24));
                let (p, q, r, s) = (-(m1 + m2) << 2, (m2 - m1) << 2, m3 + m4, m3 - m4);
                *to = [m0 + p + r, q + (s << 1), p + (r << 2), q + (s << 3) + m5].map(|output| {
                    let sum =
                        (output.0.wrapping_mul(inverse_of_9[lane]) >> 6).wrapping_add(bias[lane]);
                    let steps = (sum as f32 * multipliers[lane]).clamp(lower[lane], upper[lane]);
                    ((steps + ROUNDER).to_bits() as u8).wrapping_add(zero[0])
                });
            }
        }
    }
}

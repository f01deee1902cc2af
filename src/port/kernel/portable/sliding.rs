//! The loops of `SlidingwindowConv3x3s1` and `s2`, with the orders of the asm.

use crate::cpu::Portable;
use crate::numeric::arith::{ARMV7, add, mla, mul};
use crate::port::kernel::contract::sliding::{SlidingKernels, Strip, check_edge};

const S1_UPPER: [usize; 9] = [0, 1, 2, 3, 4, 5, 8, 6, 7];
const S1_LOWER: [usize; 9] = [8, 6, 7, 0, 1, 2, 5, 3, 4];

/// Adds the taps to each channel's output rows, of which each has its own order.
fn accumulate<const CHANNELS: usize>(
    mut strip: Strip<'_>,
    stride: usize,
    orders: &[[usize; 9]],
    weight: impl Fn(usize, usize) -> f32,
) {
    let columns = 4 * strip.check(stride, CHANNELS, orders.len());
    let lower = strip.lower();
    for channel in 0..CHANNELS {
        for (y, order) in orders.iter().enumerate() {
            let sums = &mut strip.sums.row(channel)[y * lower..][..columns];
            for &tap in order {
                let inputs = strip.input.row(y + tap / 3)[tap % 3..].iter().step_by(stride);
                let weight = weight(channel, tap);
                sums.iter_mut().zip(inputs).for_each(|(sum, &x)| *sum = mla(*sum, x, weight));
            }
        }
    }
}

impl SlidingKernels for Portable {
    fn s1_2x2(self, strip: Strip<'_>, weights: [&[f32; 9]; 2]) {
        accumulate::<2>(strip, 1, &[S1_UPPER, S1_LOWER], |channel, tap| weights[channel][tap]);
    }

    fn s1_2x1(self, strip: Strip<'_>, weights: [&[f32; 9]; 2]) {
        accumulate::<2>(strip, 1, &[S1_UPPER], |channel, tap| weights[channel][tap]);
    }

    fn s1_1x2(self, strip: Strip<'_>, weights: &[f32; 9]) {
        accumulate::<1>(strip, 1, &[S1_UPPER, S1_LOWER], |_, tap| weights[tap]);
    }

    fn s2_8x1(self, strip: Strip<'_>, weights: &[[f32; 8]; 9]) {
        let row_by_row = core::array::from_fn(|tap| tap);
        accumulate::<8>(strip, 2, &[row_by_row], |channel, tap| weights[tap][channel]);
    }

    fn s2_1x1(self, mut strip: Strip<'_>, weights: &[f32; 9]) {
        let columns = 4 * strip.check(2, 1, 1);
        let rows = [0, 1, 2].map(|row| strip.input.row(row));
        for (x, sum) in strip.sums.row(0)[..columns].iter_mut().enumerate() {
            let input = |tap: usize| rows[tap / 3][2 * x + tap % 3];
            let product = |tap: usize| mul(input(tap), weights[tap]);
            let chain = |start: f32, taps: &[usize]| {
                taps.iter().fold(start, |sum, &tap| mla(sum, input(tap), weights[tap]))
            };
            *sum = if ARMV7 {
                add(
                    add(chain(*sum, &[0, 4]), chain(product(1), &[5, 8])),
                    add(chain(product(2), &[6]), chain(product(3), &[7])),
                )
            } else {
                add(chain(*sum, &[0, 2, 4, 6, 8]), chain(product(1), &[3, 5, 7]))
            };
        }
    }

    fn edge(self, sums: &mut [f32; 8], windows: &[[f32; 9]], weights: &[[[f32; 8]; 9]]) {
        check_edge(windows, weights);
        for (window, filter) in windows.iter().zip(weights) {
            for (lane, sum) in sums.iter_mut().enumerate() {
                let product = |tap: usize| mul(window[tap], filter[tap][lane]);
                let column = |top| add(add(product(top), product(top + 3)), product(top + 6));
                *sum += add(add(column(0), column(2)), column(1));
            }
        }
    }
}

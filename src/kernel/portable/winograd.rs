//! Winograd's transforms.

use super::Portable;
use crate::activation::Activation;
use crate::arith::{add, mla};
use crate::kernel::contract::common::{Finish, Steps};
use crate::kernel::contract::winograd::{LineKernels, OutputLine};

#[inline(always)]
fn points([d0, d1, d2, d3, d4, d5]: [f32; 6]) -> [f32; 6] {
    let (even, odd) = (add(d4, -d2), add(d3, -d1));
    let (a, b, twice) = (mla(d4, d2, -4.0), mla(d3, d1, -4.0), add(odd, odd));
    let (first, last) = (mla(even, add(d0, -d2), 4.0), mla(add(d5, -d3), odd, -4.0));
    [first, add(a, b), add(a, -b), add(even, twice), add(even, -twice), last]
}

#[inline(always)]
fn outputs([m0, m1, m2, m3, m4, m5]: [f32; 6]) -> [f32; 4] {
    let (p, q, r, s) = (add(m1, m2), add(m1, -m2), add(m3, m4), add(m3, -m4));
    [add(add(m0, p), r), mla(q, s, 2.0), mla(p, r, 4.0), mla(add(m5, q), s, 8.0)]
}

const SIX: [usize; 6] = [0, 1, 2, 3, 4, 5];

impl LineKernels for Portable {
    #[inline(always)]
    unsafe fn inputs_down(self, from: [*const f32; 6], to: *mut f32, to_pitch: usize, len: usize) {
        for x in 0..len {
            // SAFETY: by the contract, all twelve rows have this column.
            unsafe {
                for (row, point) in points(from.map(|row| *row.add(x))).into_iter().enumerate() {
                    *to.byte_add(row * to_pitch).add(x) = point;
                }
            }
        }
    }

    unsafe fn inputs_along(self, from: *const f32, to: *mut f32, to_pitch: usize, tiles: usize) {
        for tile in 0..tiles {
            // SAFETY: by the contract, the line has this tile and the next, and each row room for it.
            unsafe {
                for (row, point) in points(*from.add(4 * tile).cast()).into_iter().enumerate() {
                    *to.byte_add(row * to_pitch).add(tile) = point;
                }
            }
        }
    }

    unsafe fn outputs_along(self, from: *const f32, from_pitch: usize, to: *mut f32, tiles: usize) {
        for tile in 0..tiles {
            // SAFETY: by the contract, each row has this tile, and `to` four floats for it.
            unsafe {
                *to.add(4 * tile).cast() =
                    outputs(SIX.map(|row| *from.byte_add(row * from_pitch).add(tile)))
            };
        }
    }

    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine, steps: &Steps, activation: Activation) {
        let [bias, scale, shift, _] = line.values;
        let scale_shift = (steps.flags & Steps::SCALE != 0).then_some([scale, shift]);
        for x in 0..line.len {
            // SAFETY: by the contract, every row has this column.
            unsafe {
                let mut products = SIX.map(|row| *line.from.byte_add(row * line.from_pitch).add(x));
                products[1] = add(products[1], bias);
                for (row, sum) in outputs(products).into_iter().enumerate().rev() {
                    let residual = (steps.flags & Steps::RESIDUAL != 0)
                        .then(|| core::slice::from_ref(&*line.residual[row].add(x)));
                    *line.to[row].add(x) =
                        Finish { scale_shift, residual, activation }.apply(0, sum);
                }
            }
        }
    }
}

//! The transforms of one column at a time, for rows narrower than a vector and for portable code.

use super::OutputLine;
use crate::arith::{add, mla};
use crate::kernel::contract::epilogue::Epilogue;

#[inline(always)]
pub fn points([d0, d1, d2, d3, d4, d5]: [f32; 6]) -> [f32; 6] {
    let (even, odd) = (add(d4, -d2), add(d3, -d1));
    let (a, b, twice) = (mla(d4, d2, -4.0), mla(d3, d1, -4.0), add(odd, odd));
    let (first, last) = (mla(even, add(d0, -d2), 4.0), mla(add(d5, -d3), odd, -4.0));
    [first, add(a, b), add(a, -b), add(even, twice), add(even, -twice), last]
}

#[inline(always)]
pub fn outputs([m0, m1, m2, m3, m4, m5]: [f32; 6]) -> [f32; 4] {
    let (p, q, r, s) = (add(m1, m2), add(m1, -m2), add(m3, m4), add(m3, -m4));
    [add(add(m0, p), r), mla(q, s, 2.0), mla(p, r, 4.0), mla(add(m5, q), s, 8.0)]
}

pub const SIX: [usize; 6] = [0, 1, 2, 3, 4, 5];

/// # Safety
///
/// As [`LineKernels`](super::LineKernels), for any length.
#[inline(always)]
pub unsafe fn inputs_down(from: [*const f32; 6], to: *mut f32, to_pitch: usize, len: usize) {
    for x in 0..len {
        // SAFETY: by the contract, all twelve rows have this column.
        unsafe {
            for (row, point) in points(from.map(|row| *row.add(x))).into_iter().enumerate() {
                *to.byte_add(row * to_pitch).add(x) = point;
            }
        }
    }
}

/// # Safety
///
/// As [`inputs_down`].
#[inline(always)]
pub unsafe fn outputs_down(line: &OutputLine, epilogue: &Epilogue<'_>) {
    let [bias, scale, shift, _] = line.values;
    for x in 0..line.len {
        // SAFETY: by the contract, every row has this column.
        unsafe {
            let mut products = SIX.map(|row| *line.from.byte_add(row * line.from_pitch).add(x));
            products[1] = add(products[1], bias);
            for (row, sum) in outputs(products).into_iter().enumerate().rev() {
                let sum = epilogue.adjust(sum, || [scale, shift], || *line.residual[row].add(x));
                *line.to[row].add(x) = epilogue.activation().apply(sum);
            }
        }
    }
}

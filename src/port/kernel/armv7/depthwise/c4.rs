//! The two bodies of `conv_3x3s1_depthwise_fp32`, and its staging. A lane is a channel.

use crate::kernel::{Matrix, MatrixMut};
use crate::port::kernel::contract::depthwise::{Tile, check_sum_tile, check_write_tile};

/// `prepack_input_nxwc4_dw`: interleaves four channels, four columns at a time.
#[inline]
pub(super) fn interleave(to: &mut [[[f32; 4]; 4]], from: [&[f32]; 4]) {
    assert!(!to.is_empty() && from.iter().all(|row| row.len() / 4 >= to.len()));
    // SAFETY: by the check, each channel has four floats for each item of `to`.
    unsafe {
        neon_asm!(
            "2:",
            "vld1.32 {{d0-d1}}, [{plane0}]!",
            "vld1.32 {{d2-d3}}, [{plane1}]!",
            "vld1.32 {{d4-d5}}, [{plane2}]!",
            "vld1.32 {{d6-d7}}, [{plane3}]!",
            "subs {left}, {left}, #1",
            "vst4.32 {{d0, d2, d4, d6}}, [{to}]!",
            "vst4.32 {{d1, d3, d5, d7}}, [{to}]!",
            "bne 2b",
            plane0 = inout(reg) from[0].as_ptr() => _,
            plane1 = inout(reg) from[1].as_ptr() => _,
            plane2 = inout(reg) from[2].as_ptr() => _,
            plane3 = inout(reg) from[3].as_ptr() => _,
            to = inout(reg) to.as_mut_ptr() => _,
            left = inout(reg) to.len() => _,
        );
    }
}

/// The sums: tile 4x2x4, the product of tap 0 and then `12345678`, unfused.
///
/// q0-q3 the upper row's sums and q4-q7 the lower row's, one column each. The input passes through
/// q8-q11, two columns at a time, and the taps through q12-q15: tap `t` is in q(12 + `t` % 4).
#[inline]
pub(super) fn sum_tile(sums: &mut Tile, input: Matrix<'_>, weights: &[f32; 36]) {
    check_sum_tile(&input);
    // SAFETY: the check covers six columns of the four rows; the rest are arrays.
    unsafe {
        neon_asm!(
            "vld1.32 {{d24-d27}}, [{weights}]!",
            "vld1.32 {{d28-d29}}, [{weights}]!",
            "vld1.32 {{d16-d19}}, [{row0}]!",
            "vld1.32 {{d20-d23}}, [{row0}]!",
            // Input row 0: taps 0 to 2 of the upper row.
            "vmul.f32 q0, q8, q12",
            "vmul.f32 q1, q9, q12",
            "vmul.f32 q2, q10, q12",
            "vmul.f32 q3, q11, q12",
            "vmla.f32 q0, q9, q13",
            "vld1.32 {{d16-d19}}, [{row0}]",
            "vmla.f32 q1, q10, q13",
            "vmla.f32 q2, q11, q13",
            "vmla.f32 q3, q8, q13",
            "vmla.f32 q0, q10, q14",
            "vmla.f32 q1, q11, q14",
            "vld1.32 {{d20-d23}}, [{row1}]!",
            "vmla.f32 q2, q8, q14",
            "vmla.f32 q3, q9, q14",
            "vld1.32 {{d16-d19}}, [{row1}]!",
            "vld1.32 {{d30-d31}}, [{weights}]!",
            // Input row 1: tap 0 below and tap 3 above.
            "vmul.f32 q4, q10, q12",
            "vmul.f32 q5, q11, q12",
            "vmul.f32 q6, q8, q12",
            "vmul.f32 q7, q9, q12",
            "vld1.32 {{d24-d25}}, [{weights}]!",
            "vmla.f32 q0, q10, q15",
            "vmla.f32 q1, q11, q15",
            "vmla.f32 q2, q8, q15",
            "vmla.f32 q3, q9, q15",
            // Tap 4 above and tap 1 below.
            "vmla.f32 q0, q11, q12",
            "vmla.f32 q4, q11, q13",
            "vld1.32 {{d20-d23}}, [{row1}]",
            "vmla.f32 q1, q8, q12",
            "vmla.f32 q5, q8, q13",
            "vmla.f32 q2, q9, q12",
            "vmla.f32 q6, q9, q13",
            "vmla.f32 q3, q10, q12",
            "vmla.f32 q7, q10, q13",
            "vld1.32 {{d26-d27}}, [{weights}]!",
            // Tap 2 below and tap 5 above.
            "vmla.f32 q4, q8, q14",
            "vmla.f32 q5, q9, q14",
            "vmla.f32 q0, q8, q13",
            "vmla.f32 q1, q9, q13",
            "vld1.32 {{d16-d19}}, [{row2}]!",
            "vmla.f32 q6, q10, q14",
            "vmla.f32 q7, q11, q14",
            "vmla.f32 q2, q10, q13",
            "vmla.f32 q3, q11, q13",
            "vld1.32 {{d20-d23}}, [{row2}]!",
            "vld1.32 {{d28-d29}}, [{weights}]!",
            // Input row 2: tap 3 below and tap 6 above.
            "vmla.f32 q4, q8, q15",
            "vmla.f32 q5, q9, q15",
            "vmla.f32 q6, q10, q15",
            "vmla.f32 q7, q11, q15",
            "vld1.32 {{d30-d31}}, [{weights}]!",
            "vmla.f32 q0, q8, q14",
            "vmla.f32 q1, q9, q14",
            "vmla.f32 q2, q10, q14",
            "vmla.f32 q3, q11, q14",
            // Tap 7 above and tap 4 below.
            "vmla.f32 q0, q9, q15",
            "vmla.f32 q4, q9, q12",
            "vld1.32 {{d16-d19}}, [{row2}]",
            "vmla.f32 q1, q10, q15",
            "vmla.f32 q5, q10, q12",
            "vmla.f32 q2, q11, q15",
            "vmla.f32 q6, q11, q12",
            "vmla.f32 q3, q8, q15",
            "vmla.f32 q7, q8, q12",
            "vld1.32 {{d24-d25}}, [{weights}]",
            // Tap 5 below and tap 8 above.
            "vmla.f32 q4, q10, q13",
            "vmla.f32 q5, q11, q13",
            "vmla.f32 q0, q10, q12",
            "vmla.f32 q1, q11, q12",
            "vld1.32 {{d20-d23}}, [{row3}]!",
            "vmla.f32 q6, q8, q13",
            "vmla.f32 q7, q9, q13",
            "vmla.f32 q2, q8, q12",
            "vmla.f32 q3, q9, q12",
            "vld1.32 {{d16-d19}}, [{row3}]!",
            // Input row 3: taps 6 to 8 of the lower row, while the upper row is stored.
            "vmla.f32 q4, q10, q14",
            "vmla.f32 q5, q11, q14",
            "vst1.32 {{d0-d3}}, [{sums}]!",
            "vmla.f32 q6, q8, q14",
            "vmla.f32 q7, q9, q14",
            "vst1.32 {{d4-d7}}, [{sums}]!",
            "vmla.f32 q4, q11, q15",
            "vld1.32 {{d20-d23}}, [{row3}]",
            "vmla.f32 q5, q8, q15",
            "vmla.f32 q6, q9, q15",
            "vmla.f32 q7, q10, q15",
            "vmla.f32 q4, q8, q12",
            "vmla.f32 q5, q9, q12",
            "vmla.f32 q6, q10, q12",
            "vmla.f32 q7, q11, q12",
            "vst1.32 {{d8-d11}}, [{sums}]!",
            "vst1.32 {{d12-d15}}, [{sums}]",
            weights = inout(reg) weights.as_ptr() => _,
            row0 = inout(reg) input.row_ptr(0) => _,
            row1 = inout(reg) input.row_ptr(1) => _,
            row2 = inout(reg) input.row_ptr(2) => _,
            row3 = inout(reg) input.row_ptr(3) => _,
            sums = inout(reg) sums.as_mut_ptr() => _,
        );
    }
}

/// The write-out: tile 4x2x4; bias, transpose, ReLU.
///
/// q0 the bias and then zero; q8-q11 the upper row and q12-q15 the lower row, first a column each
/// and then a channel each.
#[inline]
pub(super) fn write_tile(to: MatrixMut<'_>, sums: &Tile, bias: &[f32; 4], relu: bool) {
    let lower = check_write_tile(&to);
    // SAFETY: by the check, the four rows have four columns from 0 and from `lower`.
    unsafe {
        neon_asm!(
            "vld1.32 {{d0-d1}}, [{bias}]",
            "vld1.32 {{d16-d19}}, [{sums}]!",
            "vld1.32 {{d20-d23}}, [{sums}]!",
            "vadd.f32 q8, q8, q0",
            "vadd.f32 q9, q9, q0",
            "vld1.32 {{d24-d27}}, [{sums}]!",
            "vadd.f32 q10, q10, q0",
            "vadd.f32 q11, q11, q0",
            "vld1.32 {{d28-d31}}, [{sums}]",
            "vadd.f32 q12, q12, q0",
            "vadd.f32 q13, q13, q0",
            "vadd.f32 q14, q14, q0",
            "vadd.f32 q15, q15, q0",
            // Even and odd channels of each pair of columns.
            "vtrn.32 q8, q9",
            "vtrn.32 q10, q11",
            "vtrn.32 q12, q13",
            "vtrn.32 q14, q15",
            // Four columns of each channel.
            "vswp d17, d20",
            "vswp d19, d22",
            "vswp d25, d28",
            "vswp d27, d30",
            "cmp {relu}, #0",
            "beq 2f",
            "vmov.i32 q0, #0",
            "vmax.f32 q8, q8, q0",
            "vmax.f32 q9, q9, q0",
            "vmax.f32 q10, q10, q0",
            "vmax.f32 q11, q11, q0",
            "vmax.f32 q12, q12, q0",
            "vmax.f32 q13, q13, q0",
            "vmax.f32 q14, q14, q0",
            "vmax.f32 q15, q15, q0",
            "2:",
            "vst1.32 {{d16-d17}}, [{upper}], {plane}",
            "vst1.32 {{d18-d19}}, [{upper}], {plane}",
            "vst1.32 {{d20-d21}}, [{upper}], {plane}",
            "vst1.32 {{d22-d23}}, [{upper}]",
            "vst1.32 {{d24-d25}}, [{lower}], {plane}",
            "vst1.32 {{d26-d27}}, [{lower}], {plane}",
            "vst1.32 {{d28-d29}}, [{lower}], {plane}",
            "vst1.32 {{d30-d31}}, [{lower}]",
            bias = in(reg) bias.as_ptr(),
            sums = inout(reg) sums.as_ptr() => _,
            relu = in(reg) u32::from(relu),
            upper = inout(reg) to.row_ptr(0) => _,
            lower = inout(reg) to.row_ptr(0).wrapping_add(lower) => _,
            plane = in(reg) to.pitch_bytes(),
        );
    }
}

//! The loops of `SlidingwindowConv3x3s1`.
//!
//! Three registers hold six floats of two input rows: one row in d16-d18, and the other in d19-d21.
//! So the second row has its last tap ready, and the order takes that one first.
//!
//! q0-q1 and q2-q3 taps 0 to 7 of each channel, and d8 their taps 8; q5-q7 and q11 shifted inputs;
//! q12-q13 the upper row's sums of each channel, and q14-q15 the lower row's.

use crate::port::kernel::contract::sliding::Strip;

/// The main loop: tile 2x2x4, order `012345867` in the upper row and `867012534` in the lower.
#[inline]
pub(super) fn pair(strip: Strip<'_>, weights: [&[f32; 9]; 2]) {
    let tiles = strip.check(1, 2, 2);
    // SAFETY: `check` covers `tiles` tiles of each row, and the loads past the last.
    unsafe {
        neon_asm!(
            "pld [{filter0}, #256]",
            "pld [{filter1}, #256]",
            "vld1.32 {{d0-d3}}, [{filter0}]!",
            "vld1.32 {{d4-d7}}, [{filter1}]!",
            "vld1.32 {{d8[0]}}, [{filter0}]",
            "vld1.32 {{d8[1]}}, [{filter1}]",
            "pld [{row0}, #192]",
            "pld [{row3}, #192]",
            "vld1.32 {{d16-d18}}, [{row0}]",
            "add {row0}, {row0}, #16",
            "vld1.32 {{d19-d21}}, [{row3}]",
            "add {row3}, {row3}, #16",
            "2:",
            "pld [{upper0}, #128]",
            "pld [{upper1}, #128]",
            "pld [{lower0}, #128]",
            "pld [{lower1}, #128]",
            "vld1.32 {{d24-d25}}, [{upper0}]",
            "vld1.32 {{d26-d27}}, [{upper1}]",
            "vld1.32 {{d28-d29}}, [{lower0}]",
            "vld1.32 {{d30-d31}}, [{lower1}]",
            // Input row 0 gives the upper taps 0 to 2, and row 3 the lower taps 8, 6 and 7.
            "vext.32 q5, q8, q9, #1",
            "vmla.f32 q12, q8, d0[0]",
            "vmla.f32 q13, q8, d4[0]",
            "vext.32 q7, q9, q10, #2",
            "vmla.f32 q14, q10, d8[0]",
            "vmla.f32 q15, q10, d8[1]",
            "vext.32 q6, q8, q9, #2",
            "vmla.f32 q12, q5, d0[1]",
            "vmla.f32 q13, q5, d4[1]",
            "vext.32 q11, q9, q10, #3",
            "vmla.f32 q14, q7, d3[0]",
            "vmla.f32 q15, q7, d7[0]",
            "vld1.32 {{d16-d18}}, [{row1}]",
            "add {row1}, {row1}, #16",
            "vmla.f32 q12, q6, d1[0]",
            "vmla.f32 q13, q6, d5[0]",
            "vmla.f32 q14, q11, d3[1]",
            "vmla.f32 q15, q11, d7[1]",
            // Row 1 gives the upper taps 3 to 5 and the lower taps 0 to 2.
            "vext.32 q5, q8, q9, #1",
            "vmla.f32 q12, q8, d1[1]",
            "vmla.f32 q13, q8, d5[1]",
            "vmla.f32 q14, q8, d0[0]",
            "vmla.f32 q15, q8, d4[0]",
            "vext.32 q6, q8, q9, #2",
            "vmla.f32 q12, q5, d2[0]",
            "vmla.f32 q13, q5, d6[0]",
            "vld1.32 {{d19-d21}}, [{row2}]",
            "add {row2}, {row2}, #16",
            "vmla.f32 q14, q5, d0[1]",
            "vmla.f32 q15, q5, d4[1]",
            "vmla.f32 q12, q6, d2[1]",
            "vmla.f32 q13, q6, d6[1]",
            "vmla.f32 q14, q6, d1[0]",
            "vmla.f32 q15, q6, d5[0]",
            // Row 2 gives the upper taps 8, 6 and 7, and the lower taps 5, 3 and 4.
            "vext.32 q7, q9, q10, #2",
            "vmla.f32 q12, q10, d8[0]",
            "vmla.f32 q13, q10, d8[1]",
            "vmla.f32 q14, q10, d2[1]",
            "vmla.f32 q15, q10, d6[1]",
            "vext.32 q11, q9, q10, #3",
            "vmla.f32 q12, q7, d3[0]",
            "vmla.f32 q13, q7, d7[0]",
            "vmla.f32 q14, q7, d1[1]",
            "vmla.f32 q15, q7, d5[1]",
            "vmla.f32 q12, q11, d3[1]",
            "vmla.f32 q13, q11, d7[1]",
            "vmla.f32 q14, q11, d2[0]",
            "vmla.f32 q15, q11, d6[0]",
            // Store, between the loads of the next tile's rows 0 and 3.
            "pld [{row0}, #192]",
            "pld [{row3}, #192]",
            "vld1.32 {{d16-d18}}, [{row0}]",
            "add {row0}, {row0}, #16",
            "vst1.32 {{d24-d25}}, [{upper0}]!",
            "vst1.32 {{d26-d27}}, [{upper1}]!",
            "vld1.32 {{d19-d21}}, [{row3}]",
            "add {row3}, {row3}, #16",
            "vst1.32 {{d28-d29}}, [{lower0}]!",
            "subs {tiles}, {tiles}, #1",
            "vst1.32 {{d30-d31}}, [{lower1}]!",
            "bne 2b",
            filter0 = inout(reg) weights[0].as_ptr() => _,
            filter1 = inout(reg) weights[1].as_ptr() => _,
            row0 = inout(reg) strip.input.row_ptr(0) => _,
            row1 = inout(reg) strip.input.row_ptr(1) => _,
            row2 = inout(reg) strip.input.row_ptr(2) => _,
            row3 = inout(reg) strip.input.row_ptr(3) => _,
            upper0 = inout(reg) strip.sums.row_ptr(0) => _,
            upper1 = inout(reg) strip.sums.row_ptr(1) => _,
            lower0 = inout(reg) strip.sums.row_ptr(0).wrapping_add(strip.lower()) => _,
            lower1 = inout(reg) strip.sums.row_ptr(1).wrapping_add(strip.lower()) => _,
            tiles = inout(reg) tiles => _,
        );
    }
}

/// The last of an odd number of rows: tile 2x1x4, order `012345867`.
#[inline]
pub(super) fn last_row(strip: Strip<'_>, weights: [&[f32; 9]; 2]) {
    let tiles = strip.check(1, 2, 1);
    // SAFETY: `check` covers `tiles` tiles of each row, and the loads past the last.
    unsafe {
        neon_asm!(
            "pld [{filter0}, #256]",
            "pld [{filter1}, #256]",
            "vld1.32 {{d0-d3}}, [{filter0}]!",
            "vld1.32 {{d4-d7}}, [{filter1}]!",
            "vld1.32 {{d8[0]}}, [{filter0}]",
            "vld1.32 {{d8[1]}}, [{filter1}]",
            "2:",
            "pld [{upper0}, #128]",
            "pld [{upper1}, #128]",
            "vld1.32 {{d24-d25}}, [{upper0}]",
            "vld1.32 {{d26-d27}}, [{upper1}]",
            // Taps 0 to 2.
            "pld [{row0}, #128]",
            "vld1.32 {{d16-d18}}, [{row0}]",
            "add {row0}, {row0}, #16",
            "vext.32 q5, q8, q9, #1",
            "pld [{row1}, #128]",
            "vmla.f32 q12, q8, d0[0]",
            "vmla.f32 q13, q8, d4[0]",
            "vext.32 q6, q8, q9, #2",
            "vld1.32 {{d16-d18}}, [{row1}]",
            "add {row1}, {row1}, #16",
            "vmla.f32 q12, q5, d0[1]",
            "vmla.f32 q13, q5, d4[1]",
            "vmla.f32 q12, q6, d1[0]",
            "vmla.f32 q13, q6, d5[0]",
            // Taps 3 to 5.
            "vext.32 q5, q8, q9, #1",
            "pld [{row2}, #128]",
            "vmla.f32 q12, q8, d1[1]",
            "vmla.f32 q13, q8, d5[1]",
            "vext.32 q6, q8, q9, #2",
            "vld1.32 {{d19-d21}}, [{row2}]",
            "add {row2}, {row2}, #16",
            "vmla.f32 q12, q5, d2[0]",
            "vmla.f32 q13, q5, d6[0]",
            "vmla.f32 q12, q6, d2[1]",
            "vmla.f32 q13, q6, d6[1]",
            // Taps 8, 6 and 7.
            "vext.32 q7, q9, q10, #2",
            "vmla.f32 q12, q10, d8[0]",
            "vmla.f32 q13, q10, d8[1]",
            "vext.32 q11, q9, q10, #3",
            "vmla.f32 q12, q7, d3[0]",
            "vmla.f32 q13, q7, d7[0]",
            "vmla.f32 q12, q11, d3[1]",
            "vmla.f32 q13, q11, d7[1]",
            "subs {tiles}, {tiles}, #1",
            "vst1.32 {{d24-d25}}, [{upper0}]!",
            "vst1.32 {{d26-d27}}, [{upper1}]!",
            "bne 2b",
            filter0 = inout(reg) weights[0].as_ptr() => _,
            filter1 = inout(reg) weights[1].as_ptr() => _,
            row0 = inout(reg) strip.input.row_ptr(0) => _,
            row1 = inout(reg) strip.input.row_ptr(1) => _,
            row2 = inout(reg) strip.input.row_ptr(2) => _,
            upper0 = inout(reg) strip.sums.row_ptr(0) => _,
            upper1 = inout(reg) strip.sums.row_ptr(1) => _,
            tiles = inout(reg) tiles => _,
        );
    }
}

/// The last of an odd number of channels: tile 1x2x4, with the orders of [`pair`].
#[inline]
pub(super) fn single(strip: Strip<'_>, weights: &[f32; 9]) {
    let tiles = strip.check(1, 1, 2);
    // SAFETY: `check` covers `tiles` tiles of each row, and the loads past the last.
    unsafe {
        neon_asm!(
            "pld [{filter}, #256]",
            "vld1.32 {{d0-d3}}, [{filter}]!",
            "vld1.32 {{d8[0]}}, [{filter}]",
            "2:",
            "pld [{upper}, #128]",
            "pld [{lower}, #128]",
            "vld1.32 {{d24-d25}}, [{upper}]",
            "vld1.32 {{d28-d29}}, [{lower}]",
            "pld [{row0}, #192]",
            "pld [{row3}, #192]",
            "vld1.32 {{d16-d18}}, [{row0}]",
            "add {row0}, {row0}, #16",
            "vld1.32 {{d19-d21}}, [{row3}]",
            "add {row3}, {row3}, #16",
            // Input row 0 gives the upper taps 0 to 2, and row 3 the lower taps 8, 6 and 7.
            "vext.32 q5, q8, q9, #1",
            "vmla.f32 q12, q8, d0[0]",
            "vext.32 q7, q9, q10, #2",
            "vmla.f32 q14, q10, d8[0]",
            "vext.32 q6, q8, q9, #2",
            "vmla.f32 q12, q5, d0[1]",
            "vext.32 q11, q9, q10, #3",
            "vmla.f32 q14, q7, d3[0]",
            "vld1.32 {{d16-d18}}, [{row1}]",
            "add {row1}, {row1}, #16",
            "vmla.f32 q12, q6, d1[0]",
            "vmla.f32 q14, q11, d3[1]",
            // Row 1 gives the upper taps 3 to 5 and the lower taps 0 to 2.
            "vext.32 q5, q8, q9, #1",
            "vmla.f32 q12, q8, d1[1]",
            "vmla.f32 q14, q8, d0[0]",
            "vext.32 q6, q8, q9, #2",
            "vmla.f32 q12, q5, d2[0]",
            "vmla.f32 q14, q5, d0[1]",
            "vld1.32 {{d19-d21}}, [{row2}]",
            "add {row2}, {row2}, #16",
            "vmla.f32 q12, q6, d2[1]",
            "vmla.f32 q14, q6, d1[0]",
            // Row 2 gives the upper taps 8, 6 and 7, and the lower taps 5, 3 and 4.
            "vext.32 q7, q9, q10, #2",
            "vmla.f32 q12, q10, d8[0]",
            "vmla.f32 q14, q10, d2[1]",
            "vext.32 q11, q9, q10, #3",
            "vmla.f32 q12, q7, d3[0]",
            "vmla.f32 q14, q7, d1[1]",
            "vmla.f32 q12, q11, d3[1]",
            "vmla.f32 q14, q11, d2[0]",
            "subs {tiles}, {tiles}, #1",
            "vst1.32 {{d24-d25}}, [{upper}]!",
            "vst1.32 {{d28-d29}}, [{lower}]!",
            "bne 2b",
            filter = inout(reg) weights.as_ptr() => _,
            row0 = inout(reg) strip.input.row_ptr(0) => _,
            row1 = inout(reg) strip.input.row_ptr(1) => _,
            row2 = inout(reg) strip.input.row_ptr(2) => _,
            row3 = inout(reg) strip.input.row_ptr(3) => _,
            upper = inout(reg) strip.sums.row_ptr(0) => _,
            lower = inout(reg) strip.sums.row_ptr(0).wrapping_add(strip.lower()) => _,
            tiles = inout(reg) tiles => _,
        );
    }
}

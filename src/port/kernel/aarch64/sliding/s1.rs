//! The loops of `SlidingwindowConv3x3s1`.
//!
//! Three registers hold six floats of two input rows: one row in v16 and the low half of v17, and
//! the other in the high half of v17 and v18. So the second row has its last tap ready, and the
//! order takes that one first.
//!
//! v0-v1 and v2-v3 taps 0 to 7 of each channel, and v4 their taps 8; v20-v23 shifted inputs;
//! v24-v25 the upper row's sums of each channel, and v26-v27 the lower row's.

use crate::port::kernel::contract::sliding::Strip;

/// The main loop: tile 2x2x4, order `012345867` in the upper row and `867012534` in the lower.
#[inline]
pub(super) fn pair(strip: Strip<'_>, weights: [&[f32; 9]; 2]) {
    let tiles = strip.check(1, 2, 2);
    // SAFETY: `check` covers `tiles` tiles of each row, and the loads past the last.
    unsafe {
        neon_asm!(
            "prfm pldl1keep, [{filter0}, #256]",
            "prfm pldl1keep, [{filter1}, #256]",
            "ldp q0, q1, [{filter0}], #32",
            "ldp q2, q3, [{filter1}], #32",
            "ld1 {{v4.s}}[0], [{filter0}]",
            "ld1 {{v4.s}}[1], [{filter1}]",
            "prfm pldl1keep, [{row0}, #192]",
            "prfm pldl1keep, [{row3}, #192]",
            "ldp q16, q17, [{row0}], #16",
            "ld1 {{v17.d}}[1], [{row3}], #8",
            "ldr q18, [{row3}], #8",
            "2:",
            "prfm pldl1keep, [{upper0}, #128]",
            "prfm pldl1keep, [{upper1}, #128]",
            "prfm pldl1keep, [{lower0}, #128]",
            "prfm pldl1keep, [{lower1}, #128]",
            "ldr q24, [{upper0}]",
            "ldr q25, [{upper1}]",
            "ldr q26, [{lower0}]",
            "ldr q27, [{lower1}]",
            // Input row 0 gives the upper taps 0 to 2, and row 3 the lower taps 8, 6 and 7.
            "ext v20.16b, v16.16b, v17.16b, #4",
            "fmla v24.4s, v16.4s, v0.s[0]",
            "fmla v25.4s, v16.4s, v2.s[0]",
            "ext v22.16b, v17.16b, v18.16b, #8",
            "fmla v26.4s, v18.4s, v4.s[0]",
            "fmla v27.4s, v18.4s, v4.s[1]",
            "ext v21.16b, v16.16b, v17.16b, #8",
            "fmla v24.4s, v20.4s, v0.s[1]",
            "fmla v25.4s, v20.4s, v2.s[1]",
            "ext v23.16b, v17.16b, v18.16b, #12",
            "fmla v26.4s, v22.4s, v1.s[2]",
            "fmla v27.4s, v22.4s, v3.s[2]",
            "ldp q16, q17, [{row1}], #16",
            "fmla v24.4s, v21.4s, v0.s[2]",
            "fmla v25.4s, v21.4s, v2.s[2]",
            "fmla v26.4s, v23.4s, v1.s[3]",
            "fmla v27.4s, v23.4s, v3.s[3]",
            // Row 1 gives the upper taps 3 to 5 and the lower taps 0 to 2.
            "ext v20.16b, v16.16b, v17.16b, #4",
            "fmla v24.4s, v16.4s, v0.s[3]",
            "fmla v25.4s, v16.4s, v2.s[3]",
            "fmla v26.4s, v16.4s, v0.s[0]",
            "fmla v27.4s, v16.4s, v2.s[0]",
            "ext v21.16b, v16.16b, v17.16b, #8",
            "fmla v24.4s, v20.4s, v1.s[0]",
            "fmla v25.4s, v20.4s, v3.s[0]",
            "ld1 {{v17.d}}[1], [{row2}], #8",
            "ldr q18, [{row2}], #8",
            "fmla v26.4s, v20.4s, v0.s[1]",
            "fmla v27.4s, v20.4s, v2.s[1]",
            "fmla v24.4s, v21.4s, v1.s[1]",
            "fmla v25.4s, v21.4s, v3.s[1]",
            "ext v22.16b, v17.16b, v18.16b, #8",
            "fmla v26.4s, v21.4s, v0.s[2]",
            "fmla v27.4s, v21.4s, v2.s[2]",
            // Row 2 gives the upper taps 8, 6 and 7, and the lower taps 5, 3 and 4.
            "fmla v24.4s, v18.4s, v4.s[0]",
            "fmla v25.4s, v18.4s, v4.s[1]",
            "ext v23.16b, v17.16b, v18.16b, #12",
            "fmla v26.4s, v18.4s, v1.s[1]",
            "fmla v27.4s, v18.4s, v3.s[1]",
            "fmla v24.4s, v22.4s, v1.s[2]",
            "fmla v25.4s, v22.4s, v3.s[2]",
            "fmla v26.4s, v22.4s, v0.s[3]",
            "fmla v27.4s, v22.4s, v2.s[3]",
            "fmla v24.4s, v23.4s, v1.s[3]",
            "fmla v25.4s, v23.4s, v3.s[3]",
            "prfm pldl1keep, [{row0}, #192]",
            "fmla v26.4s, v23.4s, v1.s[0]",
            "fmla v27.4s, v23.4s, v3.s[0]",
            // Store, between the loads of the next tile's rows 0 and 3.
            "prfm pldl1keep, [{row3}, #192]",
            "ldp q16, q17, [{row0}], #16",
            "str q24, [{upper0}], #16",
            "ld1 {{v17.d}}[1], [{row3}], #8",
            "str q25, [{upper1}], #16",
            "ldr q18, [{row3}], #8",
            "str q26, [{lower0}], #16",
            "subs {tiles}, {tiles}, #1",
            "str q27, [{lower1}], #16",
            "b.ne 2b",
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
            "prfm pldl1keep, [{filter0}, #256]",
            "prfm pldl1keep, [{filter1}, #256]",
            "ldp q0, q1, [{filter0}], #32",
            "ldp q2, q3, [{filter1}], #32",
            "ld1 {{v4.s}}[0], [{filter0}]",
            "ld1 {{v4.s}}[1], [{filter1}]",
            "2:",
            "prfm pldl1keep, [{upper0}, #128]",
            "prfm pldl1keep, [{upper1}, #128]",
            "ldr q24, [{upper0}]",
            "ldr q25, [{upper1}]",
            // Taps 0 to 2.
            "prfm pldl1keep, [{row0}, #192]",
            "ldp q16, q17, [{row0}], #16",
            "ext v20.16b, v16.16b, v17.16b, #4",
            "fmla v24.4s, v16.4s, v0.s[0]",
            "fmla v25.4s, v16.4s, v2.s[0]",
            "ext v21.16b, v16.16b, v17.16b, #8",
            "fmla v24.4s, v20.4s, v0.s[1]",
            "fmla v25.4s, v20.4s, v2.s[1]",
            "ldp q16, q17, [{row1}], #16",
            "fmla v24.4s, v21.4s, v0.s[2]",
            "fmla v25.4s, v21.4s, v2.s[2]",
            // Taps 3 to 5.
            "ext v20.16b, v16.16b, v17.16b, #4",
            "fmla v24.4s, v16.4s, v0.s[3]",
            "fmla v25.4s, v16.4s, v2.s[3]",
            "ext v21.16b, v16.16b, v17.16b, #8",
            "fmla v24.4s, v20.4s, v1.s[0]",
            "fmla v25.4s, v20.4s, v3.s[0]",
            "ld1 {{v17.d}}[1], [{row2}], #8",
            "ldr q18, [{row2}], #8",
            "fmla v24.4s, v21.4s, v1.s[1]",
            "fmla v25.4s, v21.4s, v3.s[1]",
            // Taps 8, 6 and 7.
            "ext v22.16b, v17.16b, v18.16b, #8",
            "fmla v24.4s, v18.4s, v4.s[0]",
            "fmla v25.4s, v18.4s, v4.s[1]",
            "ext v23.16b, v17.16b, v18.16b, #12",
            "fmla v24.4s, v22.4s, v1.s[2]",
            "fmla v25.4s, v22.4s, v3.s[2]",
            "fmla v24.4s, v23.4s, v1.s[3]",
            "fmla v25.4s, v23.4s, v3.s[3]",
            "str q24, [{upper0}], #16",
            "str q25, [{upper1}], #16",
            "subs {tiles}, {tiles}, #1",
            "b.ne 2b",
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
            "prfm pldl1keep, [{filter}, #256]",
            "ldp q0, q1, [{filter}], #32",
            "ld1 {{v4.s}}[0], [{filter}]",
            "2:",
            "prfm pldl1keep, [{upper}, #128]",
            "prfm pldl1keep, [{lower}, #128]",
            "ldr q24, [{upper}]",
            "ldr q26, [{lower}]",
            "prfm pldl1keep, [{row0}, #192]",
            "prfm pldl1keep, [{row3}, #192]",
            "ldp q16, q17, [{row0}], #16",
            "ld1 {{v17.d}}[1], [{row3}], #8",
            "ldr q18, [{row3}], #8",
            // Input row 0 gives the upper taps 0 to 2, and row 3 the lower taps 8, 6 and 7.
            "ext v20.16b, v16.16b, v17.16b, #4",
            "fmla v24.4s, v16.4s, v0.s[0]",
            "ext v22.16b, v17.16b, v18.16b, #8",
            "fmla v26.4s, v18.4s, v4.s[0]",
            "ext v21.16b, v16.16b, v17.16b, #8",
            "fmla v24.4s, v20.4s, v0.s[1]",
            "ext v23.16b, v17.16b, v18.16b, #12",
            "fmla v26.4s, v22.4s, v1.s[2]",
            "ldp q16, q17, [{row1}], #16",
            "fmla v24.4s, v21.4s, v0.s[2]",
            "fmla v26.4s, v23.4s, v1.s[3]",
            // Row 1 gives the upper taps 3 to 5 and the lower taps 0 to 2.
            "ext v20.16b, v16.16b, v17.16b, #4",
            "fmla v24.4s, v16.4s, v0.s[3]",
            "fmla v26.4s, v16.4s, v0.s[0]",
            "ext v21.16b, v16.16b, v17.16b, #8",
            "fmla v24.4s, v20.4s, v1.s[0]",
            "fmla v26.4s, v20.4s, v0.s[1]",
            "ld1 {{v17.d}}[1], [{row2}], #8",
            "ldr q18, [{row2}], #8",
            "fmla v24.4s, v21.4s, v1.s[1]",
            "fmla v26.4s, v21.4s, v0.s[2]",
            // Row 2 gives the upper taps 8, 6 and 7, and the lower taps 5, 3 and 4.
            "ext v22.16b, v17.16b, v18.16b, #8",
            "fmla v24.4s, v18.4s, v4.s[0]",
            "fmla v26.4s, v18.4s, v1.s[1]",
            "ext v23.16b, v17.16b, v18.16b, #12",
            "fmla v24.4s, v22.4s, v1.s[2]",
            "fmla v26.4s, v22.4s, v0.s[3]",
            "fmla v24.4s, v23.4s, v1.s[3]",
            "fmla v26.4s, v23.4s, v1.s[0]",
            "str q24, [{upper}], #16",
            "str q26, [{lower}], #16",
            "subs {tiles}, {tiles}, #1",
            "b.ne 2b",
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

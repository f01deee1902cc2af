//! The loops of `SlidingwindowConv3x3s1Faster`.

use crate::port::kernel::contract::packed::Pair;

/// The main loop: tile 4x2x4, order `012345678`.
///
/// v0-v8 one tap each of the four channels; v16-v23 eight floats of each input row; v24-v27 the
/// upper row's sums and v28-v31 the lower row's, one column each.
#[inline]
pub(super) fn quad(pair: Pair<'_>, weights: &[f32; 36]) {
    let tiles = pair.check(1, 4, 4);
    let sums = pair.sums.as_mut_ptr();
    // SAFETY: `check` covers `tiles` tiles of each row and the loads ahead of the last.
    unsafe {
        neon_asm!(
            "ld1 {{v0.4s-v3.4s}}, [{weights}], #64",
            "ld1 {{v4.4s-v7.4s}}, [{weights}], #64",
            "ldr q8, [{weights}]",
            "ldp q24, q25, [{upper}]",
            "ldp q26, q27, [{upper}, #32]",
            "ldp q28, q29, [{lower}]",
            "ldp q30, q31, [{lower}, #32]",
            "ldp q16, q17, [{row0}], #16",
            "ldp q18, q19, [{row1}], #16",
            "2:",
            // Tap 0.
            "fmla v24.4s, v0.4s, v16.s[0]",
            "fmla v25.4s, v0.4s, v16.s[1]",
            "fmla v26.4s, v0.4s, v16.s[2]",
            "fmla v27.4s, v0.4s, v16.s[3]",
            "fmla v28.4s, v0.4s, v18.s[0]",
            "fmla v29.4s, v0.4s, v18.s[1]",
            "fmla v30.4s, v0.4s, v18.s[2]",
            "fmla v31.4s, v0.4s, v18.s[3]",
            // Tap 1.
            "fmla v24.4s, v1.4s, v16.s[1]",
            "fmla v25.4s, v1.4s, v16.s[2]",
            "fmla v26.4s, v1.4s, v16.s[3]",
            "fmla v27.4s, v1.4s, v17.s[0]",
            "fmla v28.4s, v1.4s, v18.s[1]",
            "fmla v29.4s, v1.4s, v18.s[2]",
            "fmla v30.4s, v1.4s, v18.s[3]",
            "fmla v31.4s, v1.4s, v19.s[0]",
            "ldp q20, q21, [{row2}], #16",
            // Tap 2.
            "fmla v24.4s, v2.4s, v16.s[2]",
            "fmla v25.4s, v2.4s, v16.s[3]",
            "fmla v26.4s, v2.4s, v17.s[0]",
            "fmla v27.4s, v2.4s, v17.s[1]",
            "fmla v28.4s, v2.4s, v18.s[2]",
            "fmla v29.4s, v2.4s, v18.s[3]",
            "fmla v30.4s, v2.4s, v19.s[0]",
            "fmla v31.4s, v2.4s, v19.s[1]",
            // Tap 3.
            "fmla v24.4s, v3.4s, v18.s[0]",
            "fmla v25.4s, v3.4s, v18.s[1]",
            "fmla v26.4s, v3.4s, v18.s[2]",
            "fmla v27.4s, v3.4s, v18.s[3]",
            "fmla v28.4s, v3.4s, v20.s[0]",
            "fmla v29.4s, v3.4s, v20.s[1]",
            "fmla v30.4s, v3.4s, v20.s[2]",
            "fmla v31.4s, v3.4s, v20.s[3]",
            "ldp q16, q17, [{row0}], #16",
            // Tap 4.
            "fmla v24.4s, v4.4s, v18.s[1]",
            "fmla v25.4s, v4.4s, v18.s[2]",
            "fmla v26.4s, v4.4s, v18.s[3]",
            "fmla v27.4s, v4.4s, v19.s[0]",
            "fmla v28.4s, v4.4s, v20.s[1]",
            "fmla v29.4s, v4.4s, v20.s[2]",
            "fmla v30.4s, v4.4s, v20.s[3]",
            "fmla v31.4s, v4.4s, v21.s[0]",
            "ldp q22, q23, [{row3}], #16",
            // Tap 5.
            "fmla v24.4s, v5.4s, v18.s[2]",
            "fmla v25.4s, v5.4s, v18.s[3]",
            "fmla v26.4s, v5.4s, v19.s[0]",
            "fmla v27.4s, v5.4s, v19.s[1]",
            "fmla v28.4s, v5.4s, v20.s[2]",
            "fmla v29.4s, v5.4s, v20.s[3]",
            "fmla v30.4s, v5.4s, v21.s[0]",
            "fmla v31.4s, v5.4s, v21.s[1]",
            // Tap 6.
            "fmla v24.4s, v6.4s, v20.s[0]",
            "fmla v25.4s, v6.4s, v20.s[1]",
            "fmla v26.4s, v6.4s, v20.s[2]",
            "fmla v27.4s, v6.4s, v20.s[3]",
            "fmla v28.4s, v6.4s, v22.s[0]",
            "fmla v29.4s, v6.4s, v22.s[1]",
            "fmla v30.4s, v6.4s, v22.s[2]",
            "fmla v31.4s, v6.4s, v22.s[3]",
            "ldp q18, q19, [{row1}], #16",
            // Tap 7.
            "fmla v24.4s, v7.4s, v20.s[1]",
            "fmla v25.4s, v7.4s, v20.s[2]",
            "fmla v26.4s, v7.4s, v20.s[3]",
            "fmla v27.4s, v7.4s, v21.s[0]",
            "fmla v28.4s, v7.4s, v22.s[1]",
            "fmla v29.4s, v7.4s, v22.s[2]",
            "fmla v30.4s, v7.4s, v22.s[3]",
            "fmla v31.4s, v7.4s, v23.s[0]",
            "subs {tiles}, {tiles}, #1",
            // Tap 8, while finished sums leave and the next tile's arrive.
            "fmla v24.4s, v8.4s, v20.s[2]",
            "fmla v25.4s, v8.4s, v20.s[3]",
            "fmla v26.4s, v8.4s, v21.s[0]",
            "fmla v27.4s, v8.4s, v21.s[1]",
            "stp q24, q25, [{upper}], #32",
            "fmla v28.4s, v8.4s, v22.s[2]",
            "stp q26, q27, [{upper}], #32",
            "fmla v29.4s, v8.4s, v22.s[3]",
            "ldp q24, q25, [{upper}]",
            "fmla v30.4s, v8.4s, v23.s[0]",
            "ldp q26, q27, [{upper}, #32]",
            "fmla v31.4s, v8.4s, v23.s[1]",
            "stp q28, q29, [{lower}], #32",
            "stp q30, q31, [{lower}], #32",
            "ldp q28, q29, [{lower}]",
            "ldp q30, q31, [{lower}, #32]",
            "b.ne 2b",
            row0 = inout(reg) pair.input.row_ptr(0) => _,
            row1 = inout(reg) pair.input.row_ptr(1) => _,
            row2 = inout(reg) pair.input.row_ptr(2) => _,
            row3 = inout(reg) pair.input.row_ptr(3) => _,
            upper = inout(reg) sums => _,
            lower = inout(reg) sums.add(4 * pair.columns) => _,
            weights = inout(reg) weights.as_ptr() => _,
            tiles = inout(reg) tiles => _,
        );
    }
}

/// The loop of the leftover channels: tile 1x2x4, order `012345678`.
///
/// v0-v8 one tap each in all lanes; from v14, four registers per input row: its eight floats, then
/// those shifted by one and by two; v30 and v31 the sums.
#[inline]
pub(super) fn single(pair: Pair<'_>, weights: &[f32; 9]) {
    let tiles = pair.check(1, 1, 4);
    let sums = pair.sums.as_mut_ptr();
    // SAFETY: `check` covers `tiles` tiles of each row and the loads ahead of the last.
    unsafe {
        neon_asm!(
            "ld4r {{v0.4s-v3.4s}}, [{weights}], #16",
            "ld4r {{v4.4s-v7.4s}}, [{weights}], #16",
            "ld1r {{v8.4s}}, [{weights}]",
            "ldr q30, [{upper}]",
            "ldr q31, [{lower}]",
            "ldp q14, q15, [{row0}], #16",
            "ldp q18, q19, [{row1}], #16",
            "ldp q22, q23, [{row2}], #16",
            "ldp q26, q27, [{row3}], #16",
            "2:",
            // Taps 0 to 2.
            "fmla v30.4s, v0.4s, v14.4s",
            "fmla v31.4s, v0.4s, v18.4s",
            "ext v16.16b, v14.16b, v15.16b, #4",
            "ext v20.16b, v18.16b, v19.16b, #4",
            "ext v17.16b, v14.16b, v15.16b, #8",
            "ext v21.16b, v18.16b, v19.16b, #8",
            "ldp q14, q15, [{row0}], #16",
            "fmla v30.4s, v1.4s, v16.4s",
            "fmla v31.4s, v1.4s, v20.4s",
            "fmla v30.4s, v2.4s, v17.4s",
            "fmla v31.4s, v2.4s, v21.4s",
            // Taps 3 to 5.
            "fmla v30.4s, v3.4s, v18.4s",
            "fmla v31.4s, v3.4s, v22.4s",
            "ext v24.16b, v22.16b, v23.16b, #4",
            "ext v28.16b, v26.16b, v27.16b, #4",
            "ext v25.16b, v22.16b, v23.16b, #8",
            "ext v29.16b, v26.16b, v27.16b, #8",
            "fmla v30.4s, v4.4s, v20.4s",
            "fmla v31.4s, v4.4s, v24.4s",
            "fmla v30.4s, v5.4s, v21.4s",
            "fmla v31.4s, v5.4s, v25.4s",
            "ldp q18, q19, [{row1}], #16",
            // Taps 6 to 8.
            "fmla v30.4s, v6.4s, v22.4s",
            "fmla v31.4s, v6.4s, v26.4s",
            "ldp q22, q23, [{row2}], #16",
            "fmla v30.4s, v7.4s, v24.4s",
            "fmla v31.4s, v7.4s, v28.4s",
            "ldp q26, q27, [{row3}], #16",
            "fmla v30.4s, v8.4s, v25.4s",
            "fmla v31.4s, v8.4s, v29.4s",
            "str q30, [{upper}], #16",
            "str q31, [{lower}], #16",
            "subs {tiles}, {tiles}, #1",
            "ldr q30, [{upper}]",
            "ldr q31, [{lower}]",
            "b.ne 2b",
            row0 = inout(reg) pair.input.row_ptr(0) => _,
            row1 = inout(reg) pair.input.row_ptr(1) => _,
            row2 = inout(reg) pair.input.row_ptr(2) => _,
            row3 = inout(reg) pair.input.row_ptr(3) => _,
            upper = inout(reg) sums => _,
            lower = inout(reg) sums.add(pair.columns) => _,
            weights = inout(reg) weights.as_ptr() => _,
            tiles = inout(reg) tiles => _,
        );
    }
}

//! The loops of `SlidingwindowConv3x3s2Faster`.

use crate::port::kernel::contract::packed::Pair;

/// The main loop: tile 4x2x4, order `061728345` in the upper row and `012345678` in the lower.
///
/// v0-v8 one tap each of the four channels; from v9, three registers for the nine floats of each
/// input row; v24-v27 the upper row's sums and v28-v31 the lower row's, one column each.
#[inline]
pub(super) fn quad(pair: Pair<'_>, weights: &[f32; 36]) {
    let tiles = pair.check(2, 4, 4);
    let sums = pair.sums.as_mut_ptr();
    // SAFETY: `check` covers `tiles` tiles of each row and the loads ahead of the last.
    unsafe {
        neon_asm!(
            "ld1 {{v0.4s-v3.4s}}, [{weights}], #64",
            "ld1 {{v4.4s-v7.4s}}, [{weights}], #64",
            "ldr q8, [{weights}]",
            "ldp q24, q25, [{upper}]",
            "ldp q26, q27, [{upper}, #32]",
            "ldp q9, q10, [{row0}], #32",
            "ldr d11, [{row0}]",
            "ldp q15, q16, [{row2}], #32",
            "ldr d17, [{row2}]",
            "2:",
            "ldp q28, q29, [{lower}]",
            "ldp q30, q31, [{lower}, #32]",
            // Tap 0.
            "fmla v24.4s, v0.4s, v9.s[0]",
            "fmla v25.4s, v0.4s, v9.s[2]",
            "fmla v26.4s, v0.4s, v10.s[0]",
            "fmla v27.4s, v0.4s, v10.s[2]",
            "fmla v28.4s, v0.4s, v15.s[0]",
            "fmla v29.4s, v0.4s, v15.s[2]",
            "fmla v30.4s, v0.4s, v16.s[0]",
            "fmla v31.4s, v0.4s, v16.s[2]",
            "ldp q12, q13, [{row1}], #32",
            // Tap 6 of the upper row, from the input row that both share.
            "fmla v24.4s, v6.4s, v15.s[0]",
            "fmla v25.4s, v6.4s, v15.s[2]",
            "fmla v26.4s, v6.4s, v16.s[0]",
            "fmla v27.4s, v6.4s, v16.s[2]",
            "ldr d14, [{row1}]",
            // Tap 1.
            "fmla v24.4s, v1.4s, v9.s[1]",
            "fmla v25.4s, v1.4s, v9.s[3]",
            "fmla v26.4s, v1.4s, v10.s[1]",
            "fmla v27.4s, v1.4s, v10.s[3]",
            "fmla v28.4s, v1.4s, v15.s[1]",
            "fmla v29.4s, v1.4s, v15.s[3]",
            "fmla v30.4s, v1.4s, v16.s[1]",
            "fmla v31.4s, v1.4s, v16.s[3]",
            "ldp q18, q19, [{row3}], #32",
            // Tap 7 of the upper row, from the input row that both share.
            "fmla v24.4s, v7.4s, v15.s[1]",
            "fmla v25.4s, v7.4s, v15.s[3]",
            "fmla v26.4s, v7.4s, v16.s[1]",
            "fmla v27.4s, v7.4s, v16.s[3]",
            "ldr d20, [{row3}]",
            // Tap 2.
            "fmla v24.4s, v2.4s, v9.s[2]",
            "fmla v25.4s, v2.4s, v10.s[0]",
            "fmla v26.4s, v2.4s, v10.s[2]",
            "fmla v27.4s, v2.4s, v11.s[0]",
            "fmla v28.4s, v2.4s, v15.s[2]",
            "fmla v29.4s, v2.4s, v16.s[0]",
            "fmla v30.4s, v2.4s, v16.s[2]",
            "fmla v31.4s, v2.4s, v17.s[0]",
            "ldp q21, q22, [{row4}], #32",
            // Tap 8 of the upper row, from the input row that both share.
            "fmla v24.4s, v8.4s, v15.s[2]",
            "fmla v25.4s, v8.4s, v16.s[0]",
            "fmla v26.4s, v8.4s, v16.s[2]",
            "fmla v27.4s, v8.4s, v17.s[0]",
            "ldr d23, [{row4}]",
            // Tap 3.
            "fmla v24.4s, v3.4s, v12.s[0]",
            "fmla v25.4s, v3.4s, v12.s[2]",
            "fmla v26.4s, v3.4s, v13.s[0]",
            "fmla v27.4s, v3.4s, v13.s[2]",
            "fmla v28.4s, v3.4s, v18.s[0]",
            "fmla v29.4s, v3.4s, v18.s[2]",
            "fmla v30.4s, v3.4s, v19.s[0]",
            "fmla v31.4s, v3.4s, v19.s[2]",
            "ldp q9, q10, [{row0}], #32",
            // Tap 4.
            "fmla v24.4s, v4.4s, v12.s[1]",
            "fmla v25.4s, v4.4s, v12.s[3]",
            "fmla v26.4s, v4.4s, v13.s[1]",
            "fmla v27.4s, v4.4s, v13.s[3]",
            "fmla v28.4s, v4.4s, v18.s[1]",
            "fmla v29.4s, v4.4s, v18.s[3]",
            "fmla v30.4s, v4.4s, v19.s[1]",
            "fmla v31.4s, v4.4s, v19.s[3]",
            "ldr d11, [{row0}]",
            // Tap 5, which finishes the upper row.
            "fmla v24.4s, v5.4s, v12.s[2]",
            "fmla v25.4s, v5.4s, v13.s[0]",
            "fmla v26.4s, v5.4s, v13.s[2]",
            "fmla v27.4s, v5.4s, v14.s[0]",
            "ldp q15, q16, [{row2}], #32",
            "stp q24, q25, [{upper}], #32",
            "fmla v28.4s, v5.4s, v18.s[2]",
            "fmla v29.4s, v5.4s, v19.s[0]",
            "fmla v30.4s, v5.4s, v19.s[2]",
            "fmla v31.4s, v5.4s, v20.s[0]",
            "ldr d17, [{row2}]",
            "stp q26, q27, [{upper}], #32",
            // Tap 6 of the lower row.
            "fmla v28.4s, v6.4s, v21.s[0]",
            "fmla v29.4s, v6.4s, v21.s[2]",
            "fmla v30.4s, v6.4s, v22.s[0]",
            "fmla v31.4s, v6.4s, v22.s[2]",
            "ldp q24, q25, [{upper}]",
            // Tap 7 of the lower row.
            "fmla v28.4s, v7.4s, v21.s[1]",
            "fmla v29.4s, v7.4s, v21.s[3]",
            "fmla v30.4s, v7.4s, v22.s[1]",
            "fmla v31.4s, v7.4s, v22.s[3]",
            "ldp q26, q27, [{upper}, #32]",
            // Tap 8 of the lower row.
            "fmla v28.4s, v8.4s, v21.s[2]",
            "fmla v29.4s, v8.4s, v22.s[0]",
            "fmla v30.4s, v8.4s, v22.s[2]",
            "fmla v31.4s, v8.4s, v23.s[0]",
            "subs {tiles}, {tiles}, #1",
            "stp q28, q29, [{lower}], #32",
            "stp q30, q31, [{lower}], #32",
            "b.ne 2b",
            row0 = inout(reg) pair.input.row_ptr(0) => _,
            row1 = inout(reg) pair.input.row_ptr(1) => _,
            row2 = inout(reg) pair.input.row_ptr(2) => _,
            row3 = inout(reg) pair.input.row_ptr(3) => _,
            row4 = inout(reg) pair.input.row_ptr(4) => _,
            upper = inout(reg) sums => _,
            lower = inout(reg) sums.add(4 * pair.columns) => _,
            weights = inout(reg) weights.as_ptr() => _,
            tiles = inout(reg) tiles => _,
        );
    }
}

/// The loop of the leftover channels: tile 1x2x4, with the orders of [`quad()`].
///
/// v0-v8 one tap each in all lanes; from v10, four registers per input row: its even floats, its odd
/// floats, its ninth, and the even ones shifted by one; v30 and v31 the sums.
#[inline]
pub(super) fn single(pair: Pair<'_>, weights: &[f32; 9]) {
    let tiles = pair.check(2, 1, 4);
    let sums = pair.sums.as_mut_ptr();
    // SAFETY: `check` covers `tiles` tiles of each row and the loads ahead of the last.
    unsafe {
        neon_asm!(
            "ld4r {{v0.4s-v3.4s}}, [{weights}], #16",
            "ld4r {{v4.4s-v7.4s}}, [{weights}], #16",
            "ld1r {{v8.4s}}, [{weights}]",
            "ldr q30, [{upper}]",
            "ld2 {{v10.4s, v11.4s}}, [{row0}], #32",
            "ldr d12, [{row0}]",
            "ld2 {{v18.4s, v19.4s}}, [{row2}], #32",
            "ldr d20, [{row2}]",
            "2:",
            "ldr q31, [{lower}]",
            // Taps 0 to 2, and between them 6 to 8 of the upper row.
            "fmla v30.4s, v0.4s, v10.4s",
            "fmla v31.4s, v0.4s, v18.4s",
            "ld2 {{v14.4s, v15.4s}}, [{row1}], #32",
            "fmla v30.4s, v6.4s, v18.4s",
            "ldr d16, [{row1}]",
            "ext v13.16b, v10.16b, v12.16b, #4",
            "ext v21.16b, v18.16b, v20.16b, #4",
            "fmla v30.4s, v1.4s, v11.4s",
            "fmla v31.4s, v1.4s, v19.4s",
            "ld2 {{v22.4s, v23.4s}}, [{row3}], #32",
            "fmla v30.4s, v7.4s, v19.4s",
            "ldr d24, [{row3}]",
            "fmla v30.4s, v2.4s, v13.4s",
            "fmla v31.4s, v2.4s, v21.4s",
            "ld2 {{v26.4s, v27.4s}}, [{row4}], #32",
            "fmla v30.4s, v8.4s, v21.4s",
            "ldr d28, [{row4}]",
            // Taps 3 to 5.
            "fmla v30.4s, v3.4s, v14.4s",
            "fmla v31.4s, v3.4s, v22.4s",
            "ext v17.16b, v14.16b, v16.16b, #4",
            "ext v25.16b, v22.16b, v24.16b, #4",
            "ld2 {{v10.4s, v11.4s}}, [{row0}], #32",
            "fmla v30.4s, v4.4s, v15.4s",
            "fmla v31.4s, v4.4s, v23.4s",
            "ldr d12, [{row0}]",
            "fmla v30.4s, v5.4s, v17.4s",
            "fmla v31.4s, v5.4s, v25.4s",
            "ld2 {{v18.4s, v19.4s}}, [{row2}], #32",
            "ldr d20, [{row2}]",
            "str q30, [{upper}], #16",
            // Taps 6 to 8 of the lower row.
            "fmla v31.4s, v6.4s, v26.4s",
            "ext v29.16b, v26.16b, v28.16b, #4",
            "ldr q30, [{upper}]",
            "fmla v31.4s, v7.4s, v27.4s",
            "fmla v31.4s, v8.4s, v29.4s",
            "subs {tiles}, {tiles}, #1",
            "str q31, [{lower}], #16",
            "b.ne 2b",
            row0 = inout(reg) pair.input.row_ptr(0) => _,
            row1 = inout(reg) pair.input.row_ptr(1) => _,
            row2 = inout(reg) pair.input.row_ptr(2) => _,
            row3 = inout(reg) pair.input.row_ptr(3) => _,
            row4 = inout(reg) pair.input.row_ptr(4) => _,
            upper = inout(reg) sums => _,
            lower = inout(reg) sums.add(pair.columns) => _,
            weights = inout(reg) weights.as_ptr() => _,
            tiles = inout(reg) tiles => _,
        );
    }
}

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
            "ldr q0, [{plane0}], #16",
            "ldr q1, [{plane1}], #16",
            "ldr q2, [{plane2}], #16",
            "ldr q3, [{plane3}], #16",
            "subs {left}, {left}, #1",
            "st4 {{v0.4s-v3.4s}}, [{to}], #64",
            "b.ne 2b",
            plane0 = inout(reg) from[0].as_ptr() => _,
            plane1 = inout(reg) from[1].as_ptr() => _,
            plane2 = inout(reg) from[2].as_ptr() => _,
            plane3 = inout(reg) from[3].as_ptr() => _,
            to = inout(reg) to.as_mut_ptr() => _,
            left = inout(reg) to.len() => _,
        );
    }
}

/// The sums: tile 4x2x4, the product of tap 0 and then `12345678`, fused.
///
/// v0-v8 the taps; v10-v15 six columns of input rows 0 and then 2, v16-v21 of rows 1 and then 3;
/// v24-v27 the upper row's sums and v28-v31 the lower row's, one column each.
#[inline]
pub(super) fn sum_tile(sums: &mut Tile, input: Matrix<'_>, weights: &[f32; 36]) {
    check_sum_tile(&input);
    // SAFETY: the check covers six columns of the four rows; the rest are arrays.
    unsafe {
        neon_asm!(
            "ld1 {{v0.4s-v3.4s}}, [{weights}]",
            "ldp q4, q5, [{weights}, #64]",
            "ldp q6, q7, [{weights}, #96]",
            "ldr q8, [{weights}, #128]",
            "ldp q10, q11, [{row0}]",
            "ldp q16, q17, [{row1}]",
            "ldp q12, q13, [{row0}, #32]",
            "ldp q18, q19, [{row1}, #32]",
            "ldp q14, q15, [{row0}, #64]",
            "ldp q20, q21, [{row1}, #64]",
            // Tap 0.
            "fmul v24.4s, v10.4s, v0.4s",
            "fmul v25.4s, v11.4s, v0.4s",
            "fmul v26.4s, v12.4s, v0.4s",
            "fmul v27.4s, v13.4s, v0.4s",
            "fmul v28.4s, v16.4s, v0.4s",
            "fmul v29.4s, v17.4s, v0.4s",
            "fmul v30.4s, v18.4s, v0.4s",
            "fmul v31.4s, v19.4s, v0.4s",
            // Tap 1. Row 2 replaces each pair of row 0 after its last use.
            "fmla v24.4s, v11.4s, v1.4s",
            "ldp q10, q11, [{row2}]",
            "fmla v25.4s, v12.4s, v1.4s",
            "fmla v26.4s, v13.4s, v1.4s",
            "fmla v27.4s, v14.4s, v1.4s",
            "fmla v28.4s, v17.4s, v1.4s",
            "fmla v29.4s, v18.4s, v1.4s",
            "fmla v30.4s, v19.4s, v1.4s",
            "fmla v31.4s, v20.4s, v1.4s",
            // Tap 2.
            "fmla v24.4s, v12.4s, v2.4s",
            "fmla v25.4s, v13.4s, v2.4s",
            "ldp q12, q13, [{row2}, #32]",
            "fmla v26.4s, v14.4s, v2.4s",
            "fmla v27.4s, v15.4s, v2.4s",
            "ldp q14, q15, [{row2}, #64]",
            "fmla v28.4s, v18.4s, v2.4s",
            "fmla v29.4s, v19.4s, v2.4s",
            "fmla v30.4s, v20.4s, v2.4s",
            "fmla v31.4s, v21.4s, v2.4s",
            // Tap 3.
            "fmla v24.4s, v16.4s, v3.4s",
            "fmla v25.4s, v17.4s, v3.4s",
            "fmla v26.4s, v18.4s, v3.4s",
            "fmla v27.4s, v19.4s, v3.4s",
            "fmla v28.4s, v10.4s, v3.4s",
            "fmla v29.4s, v11.4s, v3.4s",
            "fmla v30.4s, v12.4s, v3.4s",
            "fmla v31.4s, v13.4s, v3.4s",
            // Tap 4. Row 3 replaces row 1 likewise.
            "fmla v24.4s, v17.4s, v4.4s",
            "ldp q16, q17, [{row3}]",
            "fmla v25.4s, v18.4s, v4.4s",
            "fmla v26.4s, v19.4s, v4.4s",
            "fmla v27.4s, v20.4s, v4.4s",
            "fmla v28.4s, v11.4s, v4.4s",
            "fmla v29.4s, v12.4s, v4.4s",
            "fmla v30.4s, v13.4s, v4.4s",
            "fmla v31.4s, v14.4s, v4.4s",
            // Tap 5.
            "fmla v24.4s, v18.4s, v5.4s",
            "fmla v25.4s, v19.4s, v5.4s",
            "ldp q18, q19, [{row3}, #32]",
            "fmla v26.4s, v20.4s, v5.4s",
            "fmla v27.4s, v21.4s, v5.4s",
            "ldp q20, q21, [{row3}, #64]",
            "fmla v28.4s, v12.4s, v5.4s",
            "fmla v29.4s, v13.4s, v5.4s",
            "fmla v30.4s, v14.4s, v5.4s",
            "fmla v31.4s, v15.4s, v5.4s",
            // Tap 6.
            "fmla v24.4s, v10.4s, v6.4s",
            "fmla v25.4s, v11.4s, v6.4s",
            "fmla v26.4s, v12.4s, v6.4s",
            "fmla v27.4s, v13.4s, v6.4s",
            "fmla v28.4s, v16.4s, v6.4s",
            "fmla v29.4s, v17.4s, v6.4s",
            "fmla v30.4s, v18.4s, v6.4s",
            "fmla v31.4s, v19.4s, v6.4s",
            // Tap 7.
            "fmla v24.4s, v11.4s, v7.4s",
            "fmla v25.4s, v12.4s, v7.4s",
            "fmla v26.4s, v13.4s, v7.4s",
            "fmla v27.4s, v14.4s, v7.4s",
            "fmla v28.4s, v17.4s, v7.4s",
            "fmla v29.4s, v18.4s, v7.4s",
            "fmla v30.4s, v19.4s, v7.4s",
            "fmla v31.4s, v20.4s, v7.4s",
            // Tap 8.
            "fmla v24.4s, v12.4s, v8.4s",
            "fmla v25.4s, v13.4s, v8.4s",
            "fmla v26.4s, v14.4s, v8.4s",
            "fmla v27.4s, v15.4s, v8.4s",
            "fmla v28.4s, v18.4s, v8.4s",
            "fmla v29.4s, v19.4s, v8.4s",
            "fmla v30.4s, v20.4s, v8.4s",
            "fmla v31.4s, v21.4s, v8.4s",
            "stp q24, q25, [{sums}]",
            "stp q26, q27, [{sums}, #32]",
            "stp q28, q29, [{sums}, #64]",
            "stp q30, q31, [{sums}, #96]",
            weights = in(reg) weights.as_ptr(),
            row0 = in(reg) input.row_ptr(0),
            row1 = in(reg) input.row_ptr(1),
            row2 = in(reg) input.row_ptr(2),
            row3 = in(reg) input.row_ptr(3),
            sums = in(reg) sums.as_mut_ptr(),
        );
    }
}

/// The write-out: tile 4x2x4; bias, transpose, ReLU.
///
/// v0 the bias and then zero; v16-v19 the upper row and v20-v23 the lower row, first a column each
/// and then a channel each; v24-v31 the half-transposed pairs.
#[inline]
pub(super) fn write_tile(to: MatrixMut<'_>, sums: &Tile, bias: &[f32; 4], relu: bool) {
    let lower = check_write_tile(&to);
    // SAFETY: by the check, the four rows have four columns from 0 and from `lower`.
    unsafe {
        neon_asm!(
            "ldr q0, [{bias}]",
            "ldp q16, q17, [{sums}]",
            "ldp q18, q19, [{sums}, #32]",
            "fadd v16.4s, v16.4s, v0.4s",
            "fadd v17.4s, v17.4s, v0.4s",
            "ldp q20, q21, [{sums}, #64]",
            "fadd v18.4s, v18.4s, v0.4s",
            "fadd v19.4s, v19.4s, v0.4s",
            "ldp q22, q23, [{sums}, #96]",
            "fadd v20.4s, v20.4s, v0.4s",
            "fadd v21.4s, v21.4s, v0.4s",
            "fadd v22.4s, v22.4s, v0.4s",
            "fadd v23.4s, v23.4s, v0.4s",
            // Even and odd channels of each pair of columns.
            "trn1 v24.4s, v16.4s, v17.4s",
            "trn2 v25.4s, v16.4s, v17.4s",
            "trn1 v26.4s, v18.4s, v19.4s",
            "trn2 v27.4s, v18.4s, v19.4s",
            "trn1 v28.4s, v20.4s, v21.4s",
            "trn2 v29.4s, v20.4s, v21.4s",
            "trn1 v30.4s, v22.4s, v23.4s",
            "trn2 v31.4s, v22.4s, v23.4s",
            // Four columns of each channel.
            "trn1 v16.2d, v24.2d, v26.2d",
            "trn2 v18.2d, v24.2d, v26.2d",
            "trn1 v17.2d, v25.2d, v27.2d",
            "trn2 v19.2d, v25.2d, v27.2d",
            "trn1 v20.2d, v28.2d, v30.2d",
            "trn2 v22.2d, v28.2d, v30.2d",
            "trn1 v21.2d, v29.2d, v31.2d",
            "trn2 v23.2d, v29.2d, v31.2d",
            "cbz {relu:w}, 2f",
            "movi v0.4s, #0",
            "fmax v16.4s, v16.4s, v0.4s",
            "fmax v20.4s, v20.4s, v0.4s",
            "fmax v17.4s, v17.4s, v0.4s",
            "fmax v21.4s, v21.4s, v0.4s",
            "fmax v18.4s, v18.4s, v0.4s",
            "fmax v22.4s, v22.4s, v0.4s",
            "fmax v19.4s, v19.4s, v0.4s",
            "fmax v23.4s, v23.4s, v0.4s",
            "2:",
            "st1 {{v16.4s}}, [{upper}], {plane}",
            "st1 {{v20.4s}}, [{lower}], {plane}",
            "st1 {{v17.4s}}, [{upper}], {plane}",
            "st1 {{v21.4s}}, [{lower}], {plane}",
            "st1 {{v18.4s}}, [{upper}], {plane}",
            "st1 {{v22.4s}}, [{lower}], {plane}",
            "st1 {{v19.4s}}, [{upper}]",
            "st1 {{v23.4s}}, [{lower}]",
            bias = in(reg) bias.as_ptr(),
            sums = in(reg) sums.as_ptr(),
            relu = in(reg) u32::from(relu),
            upper = inout(reg) to.row_ptr(0) => _,
            lower = inout(reg) to.row_ptr(0).wrapping_add(lower) => _,
            plane = in(reg) to.pitch_bytes(),
        );
    }
}

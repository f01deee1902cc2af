//! The border and tail intrinsics of `SlidingwindowConv3x3s1` and `s2`. A lane is an output
//! channel here, and a column of the window there.

use crate::port::kernel::contract::sliding::check_edge;

/// Tile 8x1x1, over all input channels: each adds `(c0 + c2) + c1`, unfused.
///
/// v0-v2 the window; v16-v21 a row of the filters, and then its products; v24-v25, v26-v27 and
/// v28-v29 the column sums; v30-v31 the sums.
#[inline]
pub(super) fn pixel(sums: &mut [f32; 8], windows: &[[f32; 9]], weights: &[[[f32; 8]; 9]]) {
    check_edge(windows, weights);
    // SAFETY: each trip reads one item of both slices, which by the check have as many as there
    // are trips.
    unsafe {
        neon_asm!(
            "ldp q30, q31, [{sums}]",
            "2:",
            "ldp q0, q1, [{window}], #32",
            "ldr s2, [{window}], #4",
            // The top row starts the column sums.
            "ld1 {{v16.4s-v19.4s}}, [{filter}], #64",
            "ldp q20, q21, [{filter}], #32",
            "fmul v24.4s, v16.4s, v0.s[0]",
            "fmul v25.4s, v17.4s, v0.s[0]",
            "fmul v26.4s, v18.4s, v0.s[1]",
            "fmul v27.4s, v19.4s, v0.s[1]",
            "fmul v28.4s, v20.4s, v0.s[2]",
            "fmul v29.4s, v21.4s, v0.s[2]",
            // The middle row.
            "ld1 {{v16.4s-v19.4s}}, [{filter}], #64",
            "ldp q20, q21, [{filter}], #32",
            "fmul v16.4s, v16.4s, v0.s[3]",
            "fmul v17.4s, v17.4s, v0.s[3]",
            "fmul v18.4s, v18.4s, v1.s[0]",
            "fmul v19.4s, v19.4s, v1.s[0]",
            "fmul v20.4s, v20.4s, v1.s[1]",
            "fmul v21.4s, v21.4s, v1.s[1]",
            "fadd v24.4s, v24.4s, v16.4s",
            "fadd v25.4s, v25.4s, v17.4s",
            "fadd v26.4s, v26.4s, v18.4s",
            "fadd v27.4s, v27.4s, v19.4s",
            "fadd v28.4s, v28.4s, v20.4s",
            "fadd v29.4s, v29.4s, v21.4s",
            // The bottom row.
            "ld1 {{v16.4s-v19.4s}}, [{filter}], #64",
            "ldp q20, q21, [{filter}], #32",
            "fmul v16.4s, v16.4s, v1.s[2]",
            "fmul v17.4s, v17.4s, v1.s[2]",
            "fmul v18.4s, v18.4s, v1.s[3]",
            "fmul v19.4s, v19.4s, v1.s[3]",
            "fmul v20.4s, v20.4s, v2.s[0]",
            "fmul v21.4s, v21.4s, v2.s[0]",
            "fadd v24.4s, v24.4s, v16.4s",
            "fadd v25.4s, v25.4s, v17.4s",
            "fadd v26.4s, v26.4s, v18.4s",
            "fadd v27.4s, v27.4s, v19.4s",
            "fadd v28.4s, v28.4s, v20.4s",
            "fadd v29.4s, v29.4s, v21.4s",
            // Join the columns.
            "fadd v24.4s, v24.4s, v28.4s",
            "fadd v25.4s, v25.4s, v29.4s",
            "fadd v24.4s, v24.4s, v26.4s",
            "fadd v25.4s, v25.4s, v27.4s",
            "subs {left}, {left}, #1",
            "fadd v30.4s, v30.4s, v24.4s",
            "fadd v31.4s, v31.4s, v25.4s",
            "b.ne 2b",
            "stp q30, q31, [{sums}]",
            sums = in(reg) sums.as_mut_ptr(),
            window = inout(reg) windows.as_ptr() => _,
            filter = inout(reg) weights.as_ptr() => _,
            left = inout(reg) windows.len() => _,
        );
    }
}

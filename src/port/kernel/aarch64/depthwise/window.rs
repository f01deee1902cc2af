//! The whole windows of `DepthwiseConv3x3`. A lane is a column of the window.

use crate::kernel::Matrix;
use crate::port::kernel::contract::depthwise::{WindowFilter, check_windows};

/// The intrinsic loop: tile 1x1x1, `bias + (c2 + (c0 + c1))` over the column sums, unfused.
///
/// v0-v2 the rows of the filter, s3 the bias, v16-v18 the rows of the window, v4 the column sums.
#[inline]
pub(super) fn windows(output: &mut [f32], input: Matrix<'_>, stride: usize, filter: &WindowFilter) {
    check_windows(output, &input, stride);
    // SAFETY: the check covers four floats of each row for each output; the filter is `repr(C)`.
    unsafe {
        neon_asm!(
            "ld1 {{v0.4s-v2.4s}}, [{filter}]",
            "ldr s3, [{filter}, #48]",
            "2:",
            "ld1 {{v16.4s}}, [{row0}], {step}",
            "ld1 {{v17.4s}}, [{row1}], {step}",
            "ld1 {{v18.4s}}, [{row2}], {step}",
            "fmul v4.4s, v16.4s, v0.4s",
            "fmul v17.4s, v17.4s, v1.4s",
            "fmul v18.4s, v18.4s, v2.4s",
            "fadd v4.4s, v4.4s, v17.4s",
            "fadd v4.4s, v4.4s, v18.4s",
            // The fourth lane lies outside the window.
            "mov v4.s[3], wzr",
            "mov d5, v4.d[1]",
            "faddp v4.2s, v5.2s, v4.2s",
            "faddp v4.2s, v4.2s, v4.2s",
            "fadd s4, s3, s4",
            "str s4, [{output}], #4",
            "subs {left}, {left}, #1",
            "b.ne 2b",
            filter = in(reg) filter,
            row0 = inout(reg) input.row_ptr(0) => _,
            row1 = inout(reg) input.row_ptr(1) => _,
            row2 = inout(reg) input.row_ptr(2) => _,
            step = in(reg) stride.wrapping_mul(4),
            output = inout(reg) output.as_mut_ptr() => _,
            left = inout(reg) output.len() => _,
        );
    }
}

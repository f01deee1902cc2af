//! The whole windows of `DepthwiseConv3x3`. A lane is a column of the window.

use crate::kernel::Matrix;
use crate::port::kernel::contract::depthwise::{WindowFilter, check_windows};

/// The `ARMV17` body: tile 1x1x1, `bias + ((c0 + c2) + c1)` over the column sums, unfused. The last
/// two additions are scalar, so they keep subnormals.
///
/// q0-q2 the rows of the filter, s12 the bias, q8-q10 the rows of the window, q11 the column sums.
#[inline]
pub(super) fn windows(output: &mut [f32], input: Matrix<'_>, stride: usize, filter: &WindowFilter) {
    check_windows(output, &input, stride);
    // SAFETY: the check covers four floats of each row for each output; the filter is `repr(C)`.
    unsafe {
        neon_asm!(
            "vldm {filter}, {{s0-s12}}",
            "2:",
            "vld1.32 {{d16-d17}}, [{row0}], {step}",
            "vmov.i32 q11, #0",
            "vld1.32 {{d18-d19}}, [{row1}], {step}",
            "vmla.f32 q11, q8, q0",
            "vld1.32 {{d20-d21}}, [{row2}], {step}",
            "vmla.f32 q11, q9, q1",
            "vmla.f32 q11, q10, q2",
            // The fourth lane lies outside the window.
            "vmov.32 d23[1], {zero}",
            "vadd.f32 d7, d22, d23",
            "vadd.f32 s13, s14, s15",
            "vadd.f32 s13, s12, s13",
            "vst1.32 {{d6[1]}}, [{output}]!",
            "subs {left}, {left}, #1",
            "bne 2b",
            filter = in(reg) filter,
            row0 = inout(reg) input.row_ptr(0) => _,
            row1 = inout(reg) input.row_ptr(1) => _,
            row2 = inout(reg) input.row_ptr(2) => _,
            step = in(reg) stride.wrapping_mul(4),
            zero = in(reg) 0,
            output = inout(reg) output.as_mut_ptr() => _,
            left = inout(reg) output.len() => _,
        );
    }
}

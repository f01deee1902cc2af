//! The border and tail intrinsics of `SlidingwindowConv3x3s1` and `s2`. A lane is an output
//! channel here, and a column of the window there.

use crate::port::kernel::contract::sliding::check_edge;

/// Tile 8x1x1, over all input channels: each adds `(c0 + c2) + c1`.
///
/// q0-q1 the sums; d8-d12 the window; q2-q3, q8-q9 and q10-q11 the column sums; q12-q13 and q14-q15
/// one tap of the eight filters, in turn.
#[inline]
pub(super) fn pixel(sums: &mut [f32; 8], windows: &[[f32; 9]], weights: &[[[f32; 8]; 9]]) {
    check_edge(windows, weights);
    // SAFETY: each trip reads one item of both slices, which by the check have as many as there
    // are trips.
    unsafe {
        neon_asm!(
            "vld1.32 {{d0-d3}}, [{sums}]",
            "2:",
            "vld1.32 {{d8-d11}}, [{window}]!",
            "vld1.32 {{d12[0]}}, [{window}]!",
            "vld1.32 {{d24-d27}}, [{filter}]!",
            // The top row starts the column sums.
            "vld1.32 {{d28-d31}}, [{filter}]!",
            "vmul.f32 q2, q12, d8[0]",
            "vmul.f32 q3, q13, d8[0]",
            "vld1.32 {{d24-d27}}, [{filter}]!",
            "vmul.f32 q8, q14, d8[1]",
            "vmul.f32 q9, q15, d8[1]",
            "vld1.32 {{d28-d31}}, [{filter}]!",
            "vmul.f32 q10, q12, d9[0]",
            "vmul.f32 q11, q13, d9[0]",
            // The middle row.
            "vld1.32 {{d24-d27}}, [{filter}]!",
            "vmla.f32 q2, q14, d9[1]",
            "vmla.f32 q3, q15, d9[1]",
            "vld1.32 {{d28-d31}}, [{filter}]!",
            "vmla.f32 q8, q12, d10[0]",
            "vmla.f32 q9, q13, d10[0]",
            "vld1.32 {{d24-d27}}, [{filter}]!",
            "vmla.f32 q10, q14, d10[1]",
            "vmla.f32 q11, q15, d10[1]",
            // The bottom row.
            "vld1.32 {{d28-d31}}, [{filter}]!",
            "vmla.f32 q2, q12, d11[0]",
            "vmla.f32 q3, q13, d11[0]",
            "vld1.32 {{d24-d27}}, [{filter}]!",
            "vmla.f32 q8, q14, d11[1]",
            "vmla.f32 q9, q15, d11[1]",
            "vmla.f32 q10, q12, d12[0]",
            "vmla.f32 q11, q13, d12[0]",
            // Join the columns.
            "vadd.f32 q2, q2, q10",
            "vadd.f32 q3, q3, q11",
            "vadd.f32 q2, q2, q8",
            "vadd.f32 q3, q3, q9",
            "subs {left}, {left}, #1",
            // Scalar additions, which keep subnormals.
            "vadd.f32 s0, s0, s8",
            "vadd.f32 s1, s1, s9",
            "vadd.f32 s2, s2, s10",
            "vadd.f32 s3, s3, s11",
            "vadd.f32 s4, s4, s12",
            "vadd.f32 s5, s5, s13",
            "vadd.f32 s6, s6, s14",
            "vadd.f32 s7, s7, s15",
            "bne 2b",
            "vst1.32 {{d0-d3}}, [{sums}]",
            sums = in(reg) sums.as_mut_ptr(),
            window = inout(reg) windows.as_ptr() => _,
            filter = inout(reg) weights.as_ptr() => _,
            left = inout(reg) windows.len() => _,
        );
    }
}

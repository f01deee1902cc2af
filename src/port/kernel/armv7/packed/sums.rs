//! What comes before and after the loops: the bias goes into the sums, and they into the output.

use crate::kernel::MatrixMut;
use crate::port::kernel::portable::packed::transpose_from;

/// `slidingwindow_fill_bias`: eight floats a trip.
#[inline]
pub(super) fn repeat(sums: &mut [f32], bias: &[f32; 4]) {
    assert!(!sums.is_empty() && sums.len().is_multiple_of(8));
    // SAFETY: the loop writes eight floats a trip, and the length is a multiple of that.
    unsafe {
        neon_asm!(
            "vld1.32 {{d0-d1}}, [{bias}]",
            "vmov q1, q0",
            "2:",
            "vst1.32 {{d0-d3}}, [{sums}]!",
            "subs {left}, {left}, #8",
            "bne 2b",
            bias = in(reg) bias.as_ptr(),
            sums = inout(reg) sums.as_mut_ptr() => _,
            left = inout(reg) sums.len() => _,
        );
    }
}

/// The write-out of four channels, four columns a trip. Scalar code does the last one to three.
#[inline]
pub(super) fn transpose(to: MatrixMut<'_>, sums: &[f32]) {
    assert!(to.rows() == 4 && sums.len() / 4 >= to.columns());
    let tiles = to.columns() / 4;
    if tiles > 0 {
        // SAFETY: the four rows, and by the check the sums, hold `tiles` tiles of four columns.
        unsafe {
            neon_asm!(
                "2:",
                "vld4.32 {{d0, d2, d4, d6}}, [{sums}]!",
                "vld4.32 {{d1, d3, d5, d7}}, [{sums}]!",
                "vst1.32 {{d0-d1}}, [{plane0}]!",
                "vst1.32 {{d2-d3}}, [{plane1}]!",
                "vst1.32 {{d4-d5}}, [{plane2}]!",
                "vst1.32 {{d6-d7}}, [{plane3}]!",
                "subs {tiles}, {tiles}, #1",
                "bne 2b",
                sums = inout(reg) sums.as_ptr() => _,
                plane0 = inout(reg) to.row_ptr(0) => _,
                plane1 = inout(reg) to.row_ptr(1) => _,
                plane2 = inout(reg) to.row_ptr(2) => _,
                plane3 = inout(reg) to.row_ptr(3) => _,
                tiles = inout(reg) tiles => _,
            );
        }
    }
    transpose_from(4 * tiles, to, sums);
}

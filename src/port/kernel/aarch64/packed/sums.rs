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
            "ldr q0, [{bias}]",
            "2:",
            "stp q0, q0, [{sums}], #32",
            "subs {left}, {left}, #8",
            "b.ne 2b",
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
                "ld4 {{v0.4s-v3.4s}}, [{sums}], #64",
                "str q0, [{plane0}], #16",
                "str q1, [{plane1}], #16",
                "str q2, [{plane2}], #16",
                "str q3, [{plane3}], #16",
                "subs {tiles}, {tiles}, #1",
                "b.ne 2b",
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

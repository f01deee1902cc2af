//! Making cells of the bytes of two planes.

use crate::cpu::Neon;
use crate::kernel::api::gemm::{PackKernel, Pair, check_pack};
use crate::kernel::portable::gemm::int8 as portable;
use crate::kernel::{Matrix, MatrixMut};

impl PackKernel for Neon {
    #[inline]
    fn pack(self, to: MatrixMut<'_, Pair>, from: &[Matrix<'_, u8>; 4], step: usize, flip: u8) {
        match (step, to.columns()) {
            (1, 16..) => pairs_16(to, from, flip),
            (1, 8..) => pairs_8(to, from, flip),
            (1, 4..) => pairs_4(to, from, flip),
            (2, 8..) => even_pairs_8(to, from, flip),
            (2, 4..) => even_pairs_4(to, from, flip),
            _ => portable::pack(to, from, step, flip),
        }
    }
}

/// A kernel for `$width` columns at a time. `$chunk` reads at r0 and r1, flips by q8 and writes at r2.
/// The last chunk of a row overlaps the one before.
macro_rules! pack {
    ($name:ident, width: $width:literal, step: $step:literal, chunk: [$($chunk:literal,)+]) => {
        #[inline]
        fn $name(to: MatrixMut<'_, Pair>, from: &[Matrix<'_, u8>; 4], flip: u8) {
            check_pack(&to, from, $step);
            let last = to.columns().checked_sub($width).expect("a whole chunk");
            let fixed = [from[0].pitch_bytes(), to.pitch_bytes(), last];
            // SAFETY: each chunk starts at or before column `last`, so by the checks it and its
            // sources lie within their rows.
            unsafe {
                neon_asm!(
                    "vdup.8 q8, r0",
                    "2:",
                    "mov {column}, #0",
                    "3:",
                    "ldr r2, [{fixed}, #8]",
                    "cmp {column}, r2",
                    "it hs",
                    "movhs {column}, r2",
                    "add r0, {a}, {column}, lsl #{shift}",
                    "add r1, {b}, {column}, lsl #{shift}",
                    "add r2, {to}, {column}, lsl #1",
                    concat!("add {column}, {column}, #", $width),
                    $($chunk,)+
                    "blo 3b",
                    "ldm {fixed}, {{r0, r1}}",
                    "add {a}, {a}, r0",
                    "add {b}, {b}, r0",
                    "add {to}, {to}, r1",
                    "pld [{a}, r0]",
                    "pld [{b}, r0]",
                    "subs {rows}, {rows}, #1",
                    "bne 2b",
                    shift = const $step - 1,
                    fixed = in(reg) &fixed,
                    a = inout(reg) from[0].row_ptr(0) => _,
                    b = inout(reg) from[1].row_ptr(0) => _,
                    to = inout(reg) to.row_ptr(0) => _,
                    rows = inout(reg) to.rows() => _,
                    column = out(reg) _,
                    inout("r0") u32::from(flip) => _, out("r1") _, out("r2") _,
                );
            }
        }
    };
}

pack!(pairs_16, width: 16, step: 1, chunk: [
    "vld1.8 {{q0}}, [r0]", "vld1.8 {{q1}}, [r1]",
    "veor q0, q0, q8", "veor q1, q1, q8",
    "vst2.8 {{d0-d3}}, [r2]",
]);
pack!(pairs_8, width: 8, step: 1, chunk: [
    "vld1.8 {{d0}}, [r0]", "vld1.8 {{d1}}, [r1]",
    "veor q0, q0, q8",
    "vst2.8 {{d0, d1}}, [r2]",
]);
pack!(pairs_4, width: 4, step: 1, chunk: [
    "vld1.32 {{d0[]}}, [r0]", "vld1.32 {{d1[]}}, [r1]",
    "vzip.8 d0, d1", "veor d0, d0, d16",
    "vst1.8 {{d0}}, [r2]",
]);
// The byte after a chunk's last may lie outside the row, so its second load starts one byte early.
pack!(even_pairs_8, width: 8, step: 2, chunk: [
    "vld1.8 {{d0}}, [r0]", "vld1.8 {{d2}}, [r1]",
    "add r0, r0, #7", "add r1, r1, #7",
    "vld1.8 {{d1}}, [r0]", "vld1.8 {{d3}}, [r1]",
    "vsli.16 d0, d2, #8", "vsri.16 d3, d1, #8",
    "veor d0, d0, d16", "veor d1, d3, d16",
    "vst1.8 {{q0}}, [r2]",
]);
pack!(even_pairs_4, width: 4, step: 2, chunk: [
    "vld1.32 {{d0[]}}, [r0]", "vld1.32 {{d2[]}}, [r1]",
    "add r0, r0, #3", "add r1, r1, #3",
    "vld1.32 {{d1[]}}, [r0]", "vld1.32 {{d3[]}}, [r1]",
    "vsli.16 d0, d2, #8", "vsri.16 d3, d1, #8",
    "vext.8 d0, d0, d3, #4", "veor d0, d0, d16",
    "vst1.8 {{d0}}, [r2]",
]);

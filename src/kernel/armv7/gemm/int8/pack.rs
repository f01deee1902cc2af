//! Packing int8: interleaving the bytes of two planes into cells, and making them signed.

use crate::kernel::api::gemm::Planes;
use crate::kernel::portable::gemm::int8 as portable;
use crate::kernel::{Matrix, MatrixMut};

/// The signed values of two input channels.
pub(super) type Pair = [i8; 2];

#[inline]
pub(super) fn pack(to: MatrixMut<'_, Pair>, from: Planes<'_, u8>) {
    let (channels, flip) = (&from.channels(to.rows(), to.columns()), from.quant.input.flip);
    // SAFETY: the channels are those of `to`, and each kernel has its step and a whole chunk.
    unsafe {
        match (from.step, to.columns()) {
            (1, 16..) => pairs_16(to, channels, flip),
            (1, 8..) => pairs_8(to, channels, flip),
            (1, 4..) => pairs_4(to, channels, flip),
            (2, 8..) => even_pairs_8(to, channels, flip),
            (2, 4..) => even_pairs_4(to, channels, flip),
            _ => portable::pack(to, from),
        }
    }
}

/// A kernel for `$width` columns at a time. `$chunk` reads at r0 and r1, flips by q8 and writes at r2.
/// The last chunk of a row overlaps the one before.
macro_rules! pack_chunks {
    ($name:ident, width: $width:literal, step: $step:literal, chunk: [$($chunk:literal,)+]) => {
        /// # Safety
        ///
        /// `to` has a whole chunk, and `from` is its `Planes::channels` at this kernel's step.
        #[inline(always)]
        unsafe fn $name(to: MatrixMut<'_, Pair>, from: &[Matrix<'_, u8>; 2], flip: u8) {
            let fixed = [from[0].pitch_bytes(), to.pitch_bytes(), to.columns() - $width];
            // SAFETY: each chunk starts at or before the last whole one, so it and its sources lie
            // within their rows.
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

pack_chunks!(pairs_16, width: 16, step: 1, chunk: [
    "vld1.8 {{q0}}, [r0]", "vld1.8 {{q1}}, [r1]",
    "veor q0, q0, q8", "veor q1, q1, q8",
    "vst2.8 {{d0-d3}}, [r2]",
]);
pack_chunks!(pairs_8, width: 8, step: 1, chunk: [
    "vld1.8 {{d0}}, [r0]", "vld1.8 {{d1}}, [r1]",
    "veor q0, q0, q8",
    "vst2.8 {{d0, d1}}, [r2]",
]);
pack_chunks!(pairs_4, width: 4, step: 1, chunk: [
    "vld1.32 {{d0[]}}, [r0]", "vld1.32 {{d1[]}}, [r1]",
    "vzip.8 d0, d1", "veor d0, d0, d16",
    "vst1.8 {{d0}}, [r2]",
]);
// The byte after a chunk's last may lie outside the row, so its second load starts one byte early.
pack_chunks!(even_pairs_8, width: 8, step: 2, chunk: [
    "vld1.8 {{d0}}, [r0]", "vld1.8 {{d2}}, [r1]",
    "add r0, r0, #7", "add r1, r1, #7",
    "vld1.8 {{d1}}, [r0]", "vld1.8 {{d3}}, [r1]",
    "vsli.16 d0, d2, #8", "vsri.16 d3, d1, #8",
    "veor d0, d0, d16", "veor d1, d3, d16",
    "vst1.8 {{q0}}, [r2]",
]);
pack_chunks!(even_pairs_4, width: 4, step: 2, chunk: [
    "vld1.32 {{d0[]}}, [r0]", "vld1.32 {{d2[]}}, [r1]",
    "add r0, r0, #3", "add r1, r1, #3",
    "vld1.32 {{d1[]}}, [r0]", "vld1.32 {{d3[]}}, [r1]",
    "vsli.16 d0, d2, #8", "vsri.16 d3, d1, #8",
    "vext.8 d0, d0, d3, #4", "veor d0, d0, d16",
    "vst1.8 {{d0}}, [r2]",
]);

//! The register tiles, channels x pixels. Each keeps its sums in registers over all taps.
//!
//! q0-q3 the weights of two taps, one lane per channel; q4-q7 the inputs of four taps, and r0-r3
//! the steps between them; from q8 the sums, channel by channel.

use core::mem::offset_of;

use super::super::Neon;
use crate::kernel::contract::dense::{Tile, Tiles};

impl Tiles for Neon {
    #[inline(always)]
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(self, tile: &Tile) {
        // SAFETY: the caller's contract is that of the tile with these rows.
        unsafe {
            match (ROWS, VECTORS) {
                (8, 1) => tile_8x4(tile),
                (4, 1) => tile_4x4(tile),
                (1, 1) => tile_1x4(tile),
                _ => unreachable!(),
            }
        }
    }
}

/// The frame that the tiles share: start the sums, add the `taps`, finish and store.
///
/// Each bracket is a channel's `sum: spare` registers. There are too few general registers for
/// all of a tile's fields, so the asm loads them as it needs them.
macro_rules! tile {
    ($name:ident, $([$sum:literal: $spare:literal])+, [$($taps:literal,)+]) => {
        #[inline(always)]
        unsafe fn $name(tile: &Tile) {
            // SAFETY: `Product::check` covers the tile's rows and taps, and nothing is loaded ahead.
            unsafe {
                neon_asm!(
                    "ldrd r0, r1, [{tile}, #{start}]",
                    $(concat!("vld1.32 {{q", $sum, "}}, [r0], r1"),)+
                    $($taps,)+
                    "ldrd r0, r1, [{tile}, #{sums}]",
                    "tst {flags}, #3",
                    "beq 5f",
                    "ldrd r2, r3, [{tile}, #{residual}]",
                    "tst {flags}, #1",
                    "beq 4f",
                    $(
                        "vld2.32 {{d0[], d2[]}}, [r3]!",
                        "vmov d3, d2",
                        concat!("vmul.f32 q", $sum, ", q", $sum, ", d0[0]"),
                        concat!("vadd.f32 q", $sum, ", q", $sum, ", q1"),
                    )+
                    "tst {flags}, #2",
                    "beq 5f",
                    "4:",
                    $(
                        concat!("vld1.32 {{q", $spare, "}}, [r2], r1"),
                        concat!("vadd.f32 q", $sum, ", q", $sum, ", q", $spare),
                    )+
                    "5:",
                    activate!($([$sum: $spare])+),
                    $(concat!("vst1.32 {{q", $sum, "}}, [r0], r1"),)+
                    // Each of these three is followed by the field that is loaded with it.
                    start = const offset_of!(Tile, start),
                    sums = const offset_of!(Tile, sums),
                    residual = const offset_of!(Tile, residual),
                    tile = in(reg) tile,
                    input = inout(reg) tile.inputs[0] => _,
                    weights = inout(reg) tile.weights => _,
                    steps = inout(reg) tile.steps => _,
                    depth = inout(reg) tile.depth => _,
                    constants = in(reg) (*tile.finish).constants.as_ptr(),
                    flags = in(reg) (*tile.finish).flags,
                    out("r0") _, out("r1") _, out("r2") _, out("r3") _,
                );
            }
        }
    };
}

// Eight taps a trip, then the rest one by one.
tile!(tile_8x4, [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7], [
    "subs {depth}, {depth}, #8",
    "blo 6f",
    "2:",
    ".rept 2",
    "ldm {steps}!, {{r0-r3}}",
    "vld1.32 {{d8-d9}}, [{input}], r0",
    "vld1.32 {{d10-d11}}, [{input}], r1",
    "vldm {weights}!, {{d0-d7}}",
    "vmla.f32 q8, q4, d0[0]",
    "vmla.f32 q9, q4, d0[1]",
    "vmla.f32 q10, q4, d1[0]",
    "vmla.f32 q11, q4, d1[1]",
    "vmla.f32 q12, q4, d2[0]",
    "vmla.f32 q13, q4, d2[1]",
    "vmla.f32 q14, q4, d3[0]",
    "vmla.f32 q15, q4, d3[1]",
    "vld1.32 {{d12-d13}}, [{input}], r2",
    "vmla.f32 q8, q5, d4[0]",
    "vmla.f32 q9, q5, d4[1]",
    "vmla.f32 q10, q5, d5[0]",
    "vmla.f32 q11, q5, d5[1]",
    "vld1.32 {{d14-d15}}, [{input}], r3",
    "vmla.f32 q12, q5, d6[0]",
    "vmla.f32 q13, q5, d6[1]",
    "vmla.f32 q14, q5, d7[0]",
    "vmla.f32 q15, q5, d7[1]",
    "vldm {weights}!, {{d0-d7}}",
    "vmla.f32 q8, q6, d0[0]",
    "vmla.f32 q9, q6, d0[1]",
    "vmla.f32 q10, q6, d1[0]",
    "vmla.f32 q11, q6, d1[1]",
    "vmla.f32 q12, q6, d2[0]",
    "vmla.f32 q13, q6, d2[1]",
    "vmla.f32 q14, q6, d3[0]",
    "vmla.f32 q15, q6, d3[1]",
    "pld [{weights}, #384]",
    "vmla.f32 q8, q7, d4[0]",
    "vmla.f32 q9, q7, d4[1]",
    "vmla.f32 q10, q7, d5[0]",
    "vmla.f32 q11, q7, d5[1]",
    "vmla.f32 q12, q7, d6[0]",
    "vmla.f32 q13, q7, d6[1]",
    "vmla.f32 q14, q7, d7[0]",
    "vmla.f32 q15, q7, d7[1]",
    ".endr",
    "subs {depth}, {depth}, #8",
    "bhs 2b",
    "6:",
    "adds {depth}, {depth}, #8",
    "beq 7f",
    "3:",
    "ldr r0, [{steps}], #4",
    "vld1.32 {{d0-d3}}, [{weights}]!",
    "vld1.32 {{d8-d9}}, [{input}], r0",
    "subs {depth}, {depth}, #1",
    "vmla.f32 q8, q4, d0[0]",
    "vmla.f32 q9, q4, d0[1]",
    "vmla.f32 q10, q4, d1[0]",
    "vmla.f32 q11, q4, d1[1]",
    "vmla.f32 q12, q4, d2[0]",
    "vmla.f32 q13, q4, d2[1]",
    "vmla.f32 q14, q4, d3[0]",
    "vmla.f32 q15, q4, d3[1]",
    "bne 3b",
    "7:",
]);

tile!(tile_4x4, [8: 4] [9: 5] [10: 6] [11: 7], [
    "mov r1, #32",
    "3:",
    "ldr r0, [{steps}], #4",
    "vld1.32 {{d0-d1}}, [{weights}], r1",
    "vld1.32 {{d8-d9}}, [{input}], r0",
    "subs {depth}, {depth}, #1",
    "vmla.f32 q8, q4, d0[0]",
    "vmla.f32 q9, q4, d0[1]",
    "vmla.f32 q10, q4, d1[0]",
    "vmla.f32 q11, q4, d1[1]",
    "bne 3b",
]);

tile!(tile_1x4, [8: 4], [
    "mov r1, #32",
    "3:",
    "ldr r0, [{steps}], #4",
    "vld1.32 {{d0[0]}}, [{weights}], r1",
    "vld1.32 {{d8-d9}}, [{input}], r0",
    "subs {depth}, {depth}, #1",
    "vmla.f32 q8, q4, d0[0]",
    "bne 3b",
]);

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
                (8, 1) if tile.adjacent => adjacent_8x4(tile),
                (8, 1) => tile_8x4(tile),
                (4, 1) => tile_4x4(tile),
                (3, 1) => tile_3x4(tile),
                (2, 1) => tile_2x4(tile),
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
    ($name:ident, $([$sum:literal: $spare:literal])+, [$($taps:expr,)+]) => {
        #[inline(always)]
        unsafe fn $name(tile: &Tile) {
            // SAFETY: `Product::check` covers the tile's rows and taps, and nothing is loaded ahead.
            unsafe {
                finishing_asm!(
                    "/* A tile of adjacent taps has no use for {steps}. */",
                    "ldrd r0, r1, [{tile}, #{start}]",
                    $(concat!("vld1.32 {{q", $sum, "}}, [r0], r1"),)+
                    $($taps,)+
                    "ldrd r0, r1, [{tile}, #{sums}]",
                    "cmp {flags}, #0",
                    "beq 8f",
                    epilogue!(
                        scale: [
                            "ldr r3, [{tile}, #{scale_shift}]",
                            $(
                                "vld2.32 {{d0[], d2[]}}, [r3]!",
                                "vmov d3, d2",
                                each!("vmul", [$sum], "d0[0]"),
                                each!("vadd", [$sum], "q1")
                            ),+,
                        ],
                        residual: [
                            "ldr r2, [{tile}, #{residual}]",
                            $(concat!("vld1.32 {{q", $spare, "}}, [r2], r1"), each!("vadd", [$sum: $spare])),+,
                        ],
                        sums: $([$sum: $spare])+,
                    ),
                    "8:",
                    $(concat!("vst1.32 {{q", $sum, "}}, [r0], r1"),)+
                    // Each of these two is followed by the field that is loaded with it.
                    start = const offset_of!(Tile, start),
                    sums = const offset_of!(Tile, sums),
                    residual = const offset_of!(Tile, residual),
                    scale_shift = const offset_of!(Tile, scale_shift),
                    tile = in(reg) tile,
                    input = inout(reg) tile.inputs[0] => _,
                    weights = inout(reg) tile.weights => _,
                    steps = inout(reg) tile.steps => _,
                    depth = inout(reg) tile.depth => _,
                    constants = in(reg) tile.epilogue.constants(),
                    flags = in(reg) tile.epilogue.flags(),
                    out("r0") _, out("r1") _, out("r2") _, out("r3") _,
                );
            }
        }
    };
}

/// The text that adds the tap in q`$input` to all eight sums. Its weights are in four d registers.
#[rustfmt::skip]
macro_rules! tap {
    ($input:literal, $a:literal $b:literal $c:literal $d:literal) => {
        concat!(
            "vmla.f32 q8, q", $input, ", d", $a, "[0]\n",
            "vmla.f32 q9, q", $input, ", d", $a, "[1]\n",
            "vmla.f32 q10, q", $input, ", d", $b, "[0]\n",
            "vmla.f32 q11, q", $input, ", d", $b, "[1]\n",
            "vmla.f32 q12, q", $input, ", d", $c, "[0]\n",
            "vmla.f32 q13, q", $input, ", d", $c, "[1]\n",
            "vmla.f32 q14, q", $input, ", d", $d, "[0]\n",
            "vmla.f32 q15, q", $input, ", d", $d, "[1]",
        )
    };
}

/// A tile of a whole panel: eight taps a trip, then the rest one by one. `$inputs` loads four taps,
/// and `$input` one.
macro_rules! panel_tile {
    ($name:ident, [$($inputs:literal,)+], [$($input:literal,)+]) => {
        tile!($name, [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7], [
            "subs {depth}, {depth}, #8",
            "blo 6f",
            "2:",
            ".rept 2",
            "vldm {weights}!, {{d0-d7}}",
            $($inputs,)+
            tap!(4, 0 1 2 3),
            tap!(5, 4 5 6 7),
            "vldm {weights}!, {{d0-d7}}",
            "pld [{weights}, #384]",
            tap!(6, 0 1 2 3),
            tap!(7, 4 5 6 7),
            ".endr",
            "subs {depth}, {depth}, #8",
            "bhs 2b",
            "6:",
            "adds {depth}, {depth}, #8",
            "beq 7f",
            "3:",
            "vld1.32 {{d0-d3}}, [{weights}]!",
            $($input,)+
            "subs {depth}, {depth}, #1",
            tap!(4, 0 1 2 3),
            "bne 3b",
            "7:",
        ]);
    };
}

panel_tile!(adjacent_8x4, ["vldm {input}!, {{d8-d15}}",], ["vld1.32 {{d8-d9}}, [{input}]!",]);
panel_tile!(
    tile_8x4,
    [
        "ldm {steps}!, {{r0-r3}}",
        "vld1.32 {{d8-d9}}, [{input}], r0",
        "vld1.32 {{d10-d11}}, [{input}], r1",
        "vld1.32 {{d12-d13}}, [{input}], r2",
        "vld1.32 {{d14-d15}}, [{input}], r3",
    ],
    ["ldr r0, [{steps}], #4", "vld1.32 {{d8-d9}}, [{input}], r0",]
);

/// A tile of up to half a panel, two taps a trip. Each bracket is a channel's sum, and its weight
/// for each tap.
macro_rules! short_tile {
    ($name:ident, $([$sum:literal: $even:literal, $odd:literal])+) => {
        tile!($name, $([$sum: 4])+, [
            "mov r2, #32",
            "subs {depth}, {depth}, #2",
            "blo 6f",
            "2:",
            "ldm {steps}!, {{r0-r1}}",
            "vld1.32 {{d0-d1}}, [{weights}], r2",
            "vld1.32 {{d8-d9}}, [{input}], r0",
            "vld1.32 {{d2-d3}}, [{weights}], r2",
            "vld1.32 {{d10-d11}}, [{input}], r1",
            $(concat!("vmla.f32 q", $sum, ", q4, ", $even),)+
            "subs {depth}, {depth}, #2",
            $(concat!("vmla.f32 q", $sum, ", q5, ", $odd),)+
            "bhs 2b",
            "6:",
            "tst {depth}, #1",
            "beq 7f",
            "vld1.32 {{d0-d1}}, [{weights}]",
            "vld1.32 {{d8-d9}}, [{input}]",
            $(concat!("vmla.f32 q", $sum, ", q4, ", $even),)+
            "7:",
        ]);
    };
}

short_tile!(tile_4x4,
    [8: "d0[0]", "d2[0]"] [9: "d0[1]", "d2[1]"] [10: "d1[0]", "d3[0]"] [11: "d1[1]", "d3[1]"]);
short_tile!(tile_3x4, [8: "d0[0]", "d2[0]"] [9: "d0[1]", "d2[1]"] [10: "d1[0]", "d3[0]"]);
short_tile!(tile_2x4, [8: "d0[0]", "d2[0]"] [9: "d0[1]", "d2[1]"]);
short_tile!(tile_1x4, [8: "d0[0]", "d2[0]"]);

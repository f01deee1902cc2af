//! The register tiles, channels x pixels. Each keeps its sums in registers over all taps.
//!
//! q0-q3 the weights of two taps, one lane per channel; q4-q7 the inputs of four taps, and r0-r3
//! the steps between them; from q8 the sums, channel by channel.

use core::mem::offset_of;

use crate::cpu::Neon;
use crate::kernel::api::gemm::{Band, Tile, Tiles};

impl Tiles for Neon {
    const LANES: usize = 4;
    const VECTORS: usize = 1;

    #[inline(always)]
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(
        self,
        band: &Band,
        tile: Tile<VECTORS>,
    ) {
        let (input, sums) = (tile.inputs[0], tile.sums);
        // SAFETY: the caller's contract is that of the tile with these rows.
        unsafe {
            match ROWS {
                8 if band.adjacent => adjacent_8x4(band, input, sums),
                8 => tile_8x4(band, input, sums),
                4 => tile_4x4(band, input, sums),
                3 => tile_3x4(band, input, sums),
                2 => tile_2x4(band, input, sums),
                1 => tile_1x4(band, input, sums),
                _ => unreachable!(),
            }
        }
    }
}

/// The frame that the tiles share: start the sums, add the `taps`, finish and store.
///
/// Each bracket of `sums` is a channel's q register, its two halves and a spare. There are too few
/// general registers for all of a band's fields, so the asm loads them as it needs them.
macro_rules! tile {
    (
        $name:ident,
        sums: $([$sum:literal = $low:literal $high:literal, $spare:literal])+,
        taps: [$($taps:expr,)+]
    ) => {
        #[inline(always)]
        unsafe fn $name(band: &Band, input: *const f32, sums: *mut f32) {
            // SAFETY: `Product::check` covers the tile's rows and taps, and nothing is loaded ahead.
            unsafe {
                epilogue_asm!(
                    "/* A tile of adjacent taps has no use for {steps}. */",
                    "ldrd r0, r1, [{band}, #{bias}]",
                    "cmp r0, #0",
                    "bne 20f",
                    "mov r0, {sums}",
                    $(concat!("vld1.32 {{q", $sum, "}}, [r0], r1"),)+
                    "b 21f",
                    "20:",
                    $(concat!("vld1.32 {{d", $low, "[], d", $high, "[]}}, [r0]!"),)+
                    "21:",
                    $($taps,)+
                    "ldr r1, [{band}, #{pitch}]",
                    "cmp {flags}, #0",
                    "beq 8f",
                    "ldr {constants}, [{band}, #{constants_at}]",
                    epilogue!(
                        scale: [
                            "ldr r3, [{band}, #{scale_shift}]",
                            $(
                                "vld2.32 {{d0[], d2[]}}, [r3]!",
                                "vmov d3, d2",
                                each!("vmul", [$sum], "d0[0]"),
                                each!("vadd", [$sum], "q1")
                            ),+
                        ],
                        residual: [
                            "ldr r2, [{band}, #{to_residual}]",
                            "add r2, r2, {sums}",
                            $(
                                concat!("vld1.32 {{q", $spare, "}}, [r2], r1"),
                                each!("vadd", [$sum: $spare])
                            ),+
                        ],
                        sums: $([$sum: $spare])+,
                    ),
                    "8:",
                    // One tile in each cache line fetches the line after the next.
                    "tst {sums}, #48",
                    "bne 22f",
                    $("pld [{sums}, #128]", concat!("vst1.32 {{q", $sum, "}}, [{sums}], r1"),)+
                    "b 23f",
                    "22:",
                    $(concat!("vst1.32 {{q", $sum, "}}, [{sums}], r1"),)+
                    "23:",
                    bias = const offset_of!(Band, bias),
                    pitch = const offset_of!(Band, sums_pitch),
                    to_residual = const offset_of!(Band, to_residual),
                    scale_shift = const offset_of!(Band, scale_shift),
                    constants_at = const offset_of!(Band, constants),
                    band = in(reg) band,
                    sums = inout(reg) sums => _,
                    input = inout(reg) input => _,
                    weights = inout(reg) band.weights => _,
                    steps = inout(reg) band.table => _,
                    // Until the epilogue this register counts the taps.
                    constants = inout(reg) band.depth => _,
                    flags = in(reg) band.epilogue.flags(),
                    out("r0") _, out("r1") _, out("r2") _, out("r3") _,
                );
            }
        }
    };
}

// One `ldrd` loads both.
const _: () = assert!(offset_of!(Band, sums_pitch) == offset_of!(Band, bias) + 4);

/// The text that adds the tap in q`$input` to all eight sums. Its weights are in four d registers.
#[rustfmt::skip]
macro_rules! tap {
    (input: $input:literal, weights: $a:literal $b:literal $c:literal $d:literal) => {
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

/// A tile of a whole panel: eight taps a trip, then the rest one by one. The arguments load the inputs.
macro_rules! panel_tile {
    ($name:ident, four_taps: [$($inputs:literal,)+], one_tap: [$($input:literal,)+]) => {
        tile!($name, sums: [8 = 16 17, 4] [9 = 18 19, 5] [10 = 20 21, 6] [11 = 22 23, 7]
            [12 = 24 25, 4] [13 = 26 27, 5] [14 = 28 29, 6] [15 = 30 31, 7], taps: [
            "subs {constants}, {constants}, #8",
            "blo 6f",
            "2:",
            ".rept 2",
            "vldm {weights}!, {{d0-d7}}",
            $($inputs,)+
            tap!(input: 4, weights: 0 1 2 3),
            tap!(input: 5, weights: 4 5 6 7),
            "vldm {weights}!, {{d0-d7}}",
            "pld [{weights}, #384]",
            tap!(input: 6, weights: 0 1 2 3),
            tap!(input: 7, weights: 4 5 6 7),
            ".endr",
            "subs {constants}, {constants}, #8",
            "bhs 2b",
            "6:",
            "adds {constants}, {constants}, #8",
            "beq 7f",
            "3:",
            "vld1.32 {{d0-d3}}, [{weights}]!",
            $($input,)+
            "subs {constants}, {constants}, #1",
            tap!(input: 4, weights: 0 1 2 3),
            "bne 3b",
            "7:",
        ]);
    };
}

panel_tile!(adjacent_8x4, four_taps: [
    "vldm {input}!, {{d8-d15}}",
], one_tap: [
    "vld1.32 {{d8-d9}}, [{input}]!",
]);

panel_tile!(tile_8x4, four_taps: [
    "ldm {steps}!, {{r0-r3}}",
    "vld1.32 {{d8-d9}}, [{input}], r0",
    "vld1.32 {{d10-d11}}, [{input}], r1",
    "vld1.32 {{d12-d13}}, [{input}], r2",
    "vld1.32 {{d14-d15}}, [{input}], r3",
], one_tap: [
    "ldr r0, [{steps}], #4",
    "vld1.32 {{d8-d9}}, [{input}], r0",
]);

/// A tile of up to half a panel, two taps a trip. Each bracket is a channel's sum, and its weight
/// for each tap.
macro_rules! short_tile {
    ($name:ident, $([$sum:literal = $low:literal $high:literal, even: $even:literal, odd: $odd:literal])+) => {
        tile!($name, sums: $([$sum = $low $high, 4])+, taps: [
            "mov r2, #32",
            "subs {constants}, {constants}, #2",
            "blo 6f",
            "2:",
            "ldm {steps}!, {{r0-r1}}",
            "vld1.32 {{d0-d1}}, [{weights}], r2",
            "vld1.32 {{d8-d9}}, [{input}], r0",
            "vld1.32 {{d2-d3}}, [{weights}], r2",
            "vld1.32 {{d10-d11}}, [{input}], r1",
            $(concat!("vmla.f32 q", $sum, ", q4, ", $even),)+
            "subs {constants}, {constants}, #2",
            $(concat!("vmla.f32 q", $sum, ", q5, ", $odd),)+
            "bhs 2b",
            "6:",
            "tst {constants}, #1",
            "beq 7f",
            "vld1.32 {{d0-d1}}, [{weights}]",
            "vld1.32 {{d8-d9}}, [{input}]",
            $(concat!("vmla.f32 q", $sum, ", q4, ", $even),)+
            "7:",
        ]);
    };
}

short_tile!(tile_4x4,
    [8 = 16 17, even: "d0[0]", odd: "d2[0]"]
    [9 = 18 19, even: "d0[1]", odd: "d2[1]"]
    [10 = 20 21, even: "d1[0]", odd: "d3[0]"]
    [11 = 22 23, even: "d1[1]", odd: "d3[1]"]
);
short_tile!(tile_3x4,
    [8 = 16 17, even: "d0[0]", odd: "d2[0]"]
    [9 = 18 19, even: "d0[1]", odd: "d2[1]"]
    [10 = 20 21, even: "d1[0]", odd: "d3[0]"]
);
short_tile!(tile_2x4,
    [8 = 16 17, even: "d0[0]", odd: "d2[0]"]
    [9 = 18 19, even: "d0[1]", odd: "d2[1]"]
);
short_tile!(tile_1x4,
    [8 = 16 17, even: "d0[0]", odd: "d2[0]"]
);

//! The tiles of f32, named channels x pixels.
//!
//! q0-q3 hold the weights of two taps, one lane for each channel. q4-q7 hold the inputs of four taps, and
//! r0-r3 the distances between them. The accumulators start at q8, channel by channel.

use core::mem::offset_of;

use crate::kernel::api::gemm::{Entry, EpilogueArgs, Tile, Tiles};

/// What the tiles of one panel share. There are too few general registers for it all, so the asm loads
/// fields as it needs them.
#[repr(C)]
pub(super) struct Args {
    /// Null if the pass resumes from the outputs. One `ldrd` loads it with the outputs' pitch in bytes.
    pub bias: *const f32,
    pub pitch: usize,
    pub epilogue: EpilogueArgs<f32>,
    /// The first channel's first weight.
    pub weights: *const f32,
    pub table: *const Entry,
    pub kc: usize,
}

/// Defines a function that computes a panel's tiles: it starts the accumulators, runs the K loop,
/// applies the epilogue and stores. A bracket is a channel's q register, its two d registers and a spare.
macro_rules! f32_tile {
    (
        $name:ident,
        accumulators: $([$q:literal = $low:literal $high:literal, $spare:literal])+,
        k_loop: [$($line:expr,)+]
    ) => {
        /// # Safety
        ///
        /// As `Microkernel::compute`, for a panel of this size.
        #[inline(always)]
        pub(super) unsafe fn $name(args: &Args, tiles: impl Tiles<f32, f32>) {
            // SAFETY: `Gemm::check` covers the tile's rows and taps, and nothing is loaded early.
            tiles.for_each(#[inline(always)] |tile: Tile<f32, f32, 1>| unsafe {
                epilogue_asm!(
                    "/* A tile of adjacent taps has no use for {table}. */",
                    "ldrd r0, r1, [{args}, #{BIAS}]",
                    "cmp r0, #0",
                    "bne 20f",
                    "mov r0, {outputs}",
                    $(concat!("vld1.32 {{q", $q, "}}, [r0], r1"),)+
                    "b 21f",
                    "20:",
                    $(concat!("vld1.32 {{d", $low, "[], d", $high, "[]}}, [r0]!"),)+
                    "21:",
                    $($line,)+
                    "ldr r1, [{args}, #{PITCH}]",
                    "cmp {flags}, #0",
                    "beq 8f",
                    "ldr {constants}, [{args}, #{CONSTANTS}]",
                    epilogue!(
                        scale: [
                            "ldr r3, [{args}, #{SCALE_SHIFT}]",
                            $(
                                "vld2.32 {{d0[], d2[]}}, [r3]!",
                                "vmov d3, d2",
                                each!("vmul", [$q], "d0[0]"),
                                each!("vadd", [$q], "q1")
                            ),+
                        ],
                        residual: [
                            "ldr r2, [{args}, #{TO_RESIDUAL}]",
                            "add r2, r2, {outputs}",
                            $(
                                concat!("vld1.32 {{q", $spare, "}}, [r2], r1"),
                                each!("vadd", [$q: $spare])
                            ),+
                        ],
                        accumulators: $([$q: $spare])+,
                    ),
                    "8:",
                    // One tile in each cache line prefetches the line after the next.
                    "tst {outputs}, #48",
                    "bne 22f",
                    $("pld [{outputs}, #128]", concat!("vst1.32 {{q", $q, "}}, [{outputs}], r1"),)+
                    "b 23f",
                    "22:",
                    $(concat!("vst1.32 {{q", $q, "}}, [{outputs}], r1"),)+
                    "23:",
                    BIAS = const offset_of!(Args, bias),
                    PITCH = const offset_of!(Args, pitch),
                    TO_RESIDUAL = const offset_of!(Args, epilogue.to_residual),
                    SCALE_SHIFT = const offset_of!(Args, epilogue.scale_shift),
                    CONSTANTS = const offset_of!(Args, epilogue.constants),
                    args = in(reg) args,
                    outputs = inout(reg) tile.outputs => _,
                    input = inout(reg) tile.inputs[0] => _,
                    weights = inout(reg) args.weights => _,
                    table = inout(reg) args.table => _,
                    // Until the epilogue this register counts the taps.
                    constants = inout(reg) args.kc => _,
                    flags = in(reg) args.epilogue.flags,
                    out("r0") _, out("r1") _, out("r2") _, out("r3") _,
                );
            });
        }
    };
}

/// The text that adds the tap in q`$input` to all eight accumulators. Its weights are in four d registers.
#[rustfmt::skip]
macro_rules! f32_tap {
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

/// A tile of a whole panel: eight taps an iteration, then the rest one by one. The arguments load the inputs.
macro_rules! f32_8x4 {
    ($name:ident, four_taps: [$($inputs:literal,)+], one_tap: [$($input:literal,)+]) => {
        f32_tile!($name, accumulators: [8 = 16 17, 4] [9 = 18 19, 5] [10 = 20 21, 6] [11 = 22 23, 7]
            [12 = 24 25, 4] [13 = 26 27, 5] [14 = 28 29, 6] [15 = 30 31, 7], k_loop: [
            "subs {constants}, {constants}, #8",
            "blo 6f",
            "2:",
            ".rept 2",
            "vldm {weights}!, {{d0-d7}}",
            $($inputs,)+
            f32_tap!(input: 4, weights: 0 1 2 3),
            f32_tap!(input: 5, weights: 4 5 6 7),
            "vldm {weights}!, {{d0-d7}}",
            "pld [{weights}, #384]",
            f32_tap!(input: 6, weights: 0 1 2 3),
            f32_tap!(input: 7, weights: 4 5 6 7),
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
            f32_tap!(input: 4, weights: 0 1 2 3),
            "bne 3b",
            "7:",
        ]);
    };
}

f32_8x4!(adjacent_8x4, four_taps: [
    "vldm {input}!, {{d8-d15}}",
], one_tap: [
    "vld1.32 {{d8-d9}}, [{input}]!",
]);

f32_8x4!(tile_8x4, four_taps: [
    "ldm {table}!, {{r0-r3}}",
    "vld1.32 {{d8-d9}}, [{input}], r0",
    "vld1.32 {{d10-d11}}, [{input}], r1",
    "vld1.32 {{d12-d13}}, [{input}], r2",
    "vld1.32 {{d14-d15}}, [{input}], r3",
], one_tap: [
    "ldr r0, [{table}], #4",
    "vld1.32 {{d8-d9}}, [{input}], r0",
]);

/// A tile of up to half a panel, two taps an iteration. Each bracket is a channel's accumulator, and its weight
/// for each tap.
macro_rules! f32_short_tile {
    ($name:ident, $([$q:literal = $low:literal $high:literal, even: $even:literal, odd: $odd:literal])+) => {
        f32_tile!($name, accumulators: $([$q = $low $high, 4])+, k_loop: [
            "mov r2, #32",
            "subs {constants}, {constants}, #2",
            "blo 6f",
            "2:",
            "ldm {table}!, {{r0-r1}}",
            "vld1.32 {{d0-d1}}, [{weights}], r2",
            "vld1.32 {{d8-d9}}, [{input}], r0",
            "vld1.32 {{d2-d3}}, [{weights}], r2",
            "vld1.32 {{d10-d11}}, [{input}], r1",
            $(concat!("vmla.f32 q", $q, ", q4, ", $even),)+
            "subs {constants}, {constants}, #2",
            $(concat!("vmla.f32 q", $q, ", q5, ", $odd),)+
            "bhs 2b",
            "6:",
            "tst {constants}, #1",
            "beq 7f",
            "vld1.32 {{d0-d1}}, [{weights}]",
            "vld1.32 {{d8-d9}}, [{input}]",
            $(concat!("vmla.f32 q", $q, ", q4, ", $even),)+
            "7:",
        ]);
    };
}

f32_short_tile!(tile_4x4,
    [8 = 16 17, even: "d0[0]", odd: "d2[0]"]
    [9 = 18 19, even: "d0[1]", odd: "d2[1]"]
    [10 = 20 21, even: "d1[0]", odd: "d3[0]"]
    [11 = 22 23, even: "d1[1]", odd: "d3[1]"]
);
f32_short_tile!(tile_3x4,
    [8 = 16 17, even: "d0[0]", odd: "d2[0]"]
    [9 = 18 19, even: "d0[1]", odd: "d2[1]"]
    [10 = 20 21, even: "d1[0]", odd: "d3[0]"]
);
f32_short_tile!(tile_2x4,
    [8 = 16 17, even: "d0[0]", odd: "d2[0]"]
    [9 = 18 19, even: "d0[1]", odd: "d2[1]"]
);
f32_short_tile!(tile_1x4,
    [8 = 16 17, even: "d0[0]", odd: "d2[0]"]
);

//! The register tiles, channels x pixels. Each keeps its sums in registers over all taps.
//!
//! v0-v2 the inputs of a tap; from v4 its weights, one lane per channel; from v8 the sums, channel
//! by channel. Each register is loaded for the next tap as soon as this one is done with it, so that
//! in-order cores do not wait.

use super::super::Neon;
use crate::kernel::contract::dense::{Tile, Tiles};

impl Tiles for Neon {
    const TALL: bool = true;

    #[inline(always)]
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(self, tile: &Tile) {
        // SAFETY: the caller's contract is that of the tile with these rows and vectors.
        unsafe {
            match (ROWS, VECTORS) {
                (8, 3) => tile_8x12(tile),
                (4, 3) => tile_4x12(tile),
                (3, 3) => tile_3x12(tile),
                (2, 3) => tile_2x12(tile),
                (1, 3) => tile_1x12(tile),
                (16, 1) => tile_16x4(tile),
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

/// The frame that the tiles share: start the sums, add the taps, finish and store.
///
/// Each bracket is a channel's `sum: spare` registers. `first` loads the first tap, and `tap` adds
/// one, loads the next and counts `depth` down.
macro_rules! tile {
    (
        $name:ident($tile:ident => $($operand:ident: $value:expr),+ $(; $cursor:ident: $from:expr)?),
        $([$sum:literal: $spare:literal $(, $sums:literal: $spares:literal)*])+,
        first: [$($first:literal,)+],
        tap: [$($tap:expr,)+]
    ) => {
        #[inline(always)]
        unsafe fn $name($tile: &Tile) {
            let tile = $tile;
            // SAFETY: `Product::check` covers the tile's rows and taps. The load after the last tap
            // returns to the first input, and takes the weights' spare tap.
            unsafe {
                finishing_asm!(
                    $($first,)+
                    $(concat!("ld1 {{v", $sum, ".4s", $(", v", $sums, ".4s",)* "}}, [{start}], {start_pitch}"),)+
                    "2:",
                    $($tap,)+
                    "b.ne 2b",
                    "cbz {flags:w}, 5f",
                    epilogue!(
                        scale: [
                            $("ld2r {{v0.4s, v1.4s}}, [{scale_shift}], #8", each!("fmul", [$sum $(, $sums)*], "v0.4s"), each!("fadd", [$sum $(, $sums)*], "v1.4s")),+,
                        ],
                        residual: [
                            $(concat!("ld1 {{v", $spare, ".4s", $(", v", $spares, ".4s",)* "}}, [{residual}], {pitch}"), each!("fadd", [$sum: $spare $(, $sums: $spares)*])),+,
                        ],
                        sums: $([$sum: $spare $(, $sums: $spares)*])+,
                    ),
                    "5:",
                    $(concat!("st1 {{v", $sum, ".4s", $(", v", $sums, ".4s",)* "}}, [{sums}], {pitch}"),)+
                    $($operand = in(reg) $value,)+
                    $($cursor = inout(reg) $from => _,)?
                    at = inout(reg) 0usize => _,
                    step = out(reg) _,
                    steps = inout(reg) tile.steps => _,
                    depth = inout(reg) tile.depth => _,
                    weights = inout(reg) tile.weights => _,
                    start = inout(reg) tile.start => _,
                    start_pitch = in(reg) tile.start_pitch,
                    sums = inout(reg) tile.sums => _,
                    pitch = in(reg) tile.sums_pitch,
                    residual = inout(reg) tile.residual => _,
                    scale_shift = inout(reg) tile.scale_shift => _,
                    constants = in(reg) tile.epilogue.constants(),
                    flags = in(reg) tile.epilogue.flags(),
                );
            }
        }
    };
}

// `ahead` is the cache line that the next tile adds to each tap.
tile!(tile_8x12(tile => input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2],
        ahead: tile.inputs[2].wrapping_add(16)),
    [8: 4, 9: 5, 10: 6] [11: 4, 12: 5, 13: 6] [14: 4, 15: 5, 16: 6] [17: 4, 18: 5, 19: 6]
    [20: 4, 21: 5, 22: 6] [23: 4, 24: 5, 25: 6] [26: 4, 27: 5, 28: 6] [29: 4, 30: 5, 31: 6],
    first: [
    "ldr q4, [{weights}], #16",
    "ldr q5, [{weights}], #16",
    "ldr q0, [{input0}]",
    "ldr q1, [{input1}]",
    "ldr q2, [{input2}]",
], tap: [
    "ldr {step}, [{steps}], #8",
    "fmla v8.4s, v0.4s, v4.s[0]",
    "fmla v11.4s, v0.4s, v4.s[1]",
    "fmla v14.4s, v0.4s, v4.s[2]",
    "fmla v17.4s, v0.4s, v4.s[3]",
    "prfm pldl1keep, [{weights}, #512]",
    "fmla v9.4s, v1.4s, v4.s[0]",
    "fmla v12.4s, v1.4s, v4.s[1]",
    "fmla v15.4s, v1.4s, v4.s[2]",
    "fmla v18.4s, v1.4s, v4.s[3]",
    "add {at}, {at}, {step}",
    "fmla v10.4s, v2.4s, v4.s[0]",
    "fmla v13.4s, v2.4s, v4.s[1]",
    "fmla v16.4s, v2.4s, v4.s[2]",
    "fmla v19.4s, v2.4s, v4.s[3]",
    "ldr q4, [{weights}], #16",
    "fmla v20.4s, v0.4s, v5.s[0]",
    "fmla v23.4s, v0.4s, v5.s[1]",
    "fmla v26.4s, v0.4s, v5.s[2]",
    "fmla v29.4s, v0.4s, v5.s[3]",
    "ldr q0, [{input0}, {at}]",
    "fmla v21.4s, v1.4s, v5.s[0]",
    "fmla v24.4s, v1.4s, v5.s[1]",
    "prfm pldl1keep, [{ahead}, {at}]",
    "fmla v27.4s, v1.4s, v5.s[2]",
    "fmla v30.4s, v1.4s, v5.s[3]",
    "ldr q1, [{input1}, {at}]",
    "subs {depth}, {depth}, #1",
    "fmla v22.4s, v2.4s, v5.s[0]",
    "fmla v25.4s, v2.4s, v5.s[1]",
    "fmla v28.4s, v2.4s, v5.s[2]",
    "fmla v31.4s, v2.4s, v5.s[3]",
    "ldr q2, [{input2}, {at}]",
    "ldr q5, [{weights}], #16",
]);

tile!(tile_16x4(tile => input0: tile.inputs[0]; second: tile.weights.wrapping_byte_add(tile.panel_pitch)),
    [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7]
    [16: 4] [17: 5] [18: 6] [19: 7] [20: 4] [21: 5] [22: 6] [23: 7],
    first: [
    "ldp q4, q5, [{weights}], #32",
    "ldp q6, q7, [{second}], #32",
    "ldr q0, [{input0}]",
], tap: [
    "ldr {step}, [{steps}], #8",
    "fmla v8.4s, v0.4s, v4.s[0]",
    "fmla v9.4s, v0.4s, v4.s[1]",
    "fmla v10.4s, v0.4s, v4.s[2]",
    "fmla v11.4s, v0.4s, v4.s[3]",
    "prfm pldl1keep, [{weights}, #512]",
    "fmla v12.4s, v0.4s, v5.s[0]",
    "fmla v13.4s, v0.4s, v5.s[1]",
    "fmla v14.4s, v0.4s, v5.s[2]",
    "fmla v15.4s, v0.4s, v5.s[3]",
    "add {at}, {at}, {step}",
    "ldp q4, q5, [{weights}], #32",
    "fmla v16.4s, v0.4s, v6.s[0]",
    "fmla v17.4s, v0.4s, v6.s[1]",
    "fmla v18.4s, v0.4s, v6.s[2]",
    "fmla v19.4s, v0.4s, v6.s[3]",
    "prfm pldl1keep, [{second}, #512]",
    "subs {depth}, {depth}, #1",
    "fmla v20.4s, v0.4s, v7.s[0]",
    "fmla v21.4s, v0.4s, v7.s[1]",
    "fmla v22.4s, v0.4s, v7.s[2]",
    "fmla v23.4s, v0.4s, v7.s[3]",
    "ldr q0, [{input0}, {at}]",
    "ldp q6, q7, [{second}], #32",
]);

tile!(tile_8x4(tile => input0: tile.inputs[0]),
    [8: 4] [9: 4] [10: 4] [11: 4] [12: 4] [13: 4] [14: 4] [15: 4],
    first: [
    "ldr q4, [{weights}], #16",
    "ldr q5, [{weights}], #16",
    "ldr q0, [{input0}]",
], tap: [
    "ldr {step}, [{steps}], #8",
    "fmla v8.4s, v0.4s, v4.s[0]",
    "fmla v9.4s, v0.4s, v4.s[1]",
    "prfm pldl1keep, [{weights}, #512]",
    "fmla v10.4s, v0.4s, v4.s[2]",
    "fmla v11.4s, v0.4s, v4.s[3]",
    "add {at}, {at}, {step}",
    "ldr q4, [{weights}], #16",
    "subs {depth}, {depth}, #1",
    "fmla v12.4s, v0.4s, v5.s[0]",
    "fmla v13.4s, v0.4s, v5.s[1]",
    "fmla v14.4s, v0.4s, v5.s[2]",
    "fmla v15.4s, v0.4s, v5.s[3]",
    "ldr q0, [{input0}, {at}]",
    "ldr q5, [{weights}], #16",
]);

/// The tiles of twelve and of four pixels for up to half a panel. Each bracket is a channel's lane
/// and its three sums.
macro_rules! short_tiles {
    ($wide:ident, $narrow:ident, $([$lane:literal: $a:literal, $b:literal, $c:literal])+) => {
        tile!($wide(tile => input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2]),
            $([$a: 4, $b: 5, $c: 6])+,
            first: [
            "ldr q4, [{weights}], #32",
            "ldr q0, [{input0}]",
            "ldr q1, [{input1}]",
            "ldr q2, [{input2}]",
        ], tap: [
            "ldr {step}, [{steps}], #8",
            "subs {depth}, {depth}, #1",
            $(concat!("fmla v", $a, ".4s, v0.4s, v4.s[", $lane, "]"),)+
            "add {at}, {at}, {step}",
            "ldr q0, [{input0}, {at}]",
            $(concat!("fmla v", $b, ".4s, v1.4s, v4.s[", $lane, "]"),)+
            "ldr q1, [{input1}, {at}]",
            $(concat!("fmla v", $c, ".4s, v2.4s, v4.s[", $lane, "]"),)+
            "ldr q2, [{input2}, {at}]",
            "ldr q4, [{weights}], #32",
        ]);

        tile!($narrow(tile => input0: tile.inputs[0]),
            $([$a: 4])+,
            first: [
            "ldr q4, [{weights}], #32",
            "ldr q0, [{input0}]",
        ], tap: [
            "ldr {step}, [{steps}], #8",
            "subs {depth}, {depth}, #1",
            $(concat!("fmla v", $a, ".4s, v0.4s, v4.s[", $lane, "]"),)+
            "add {at}, {at}, {step}",
            "ldr q0, [{input0}, {at}]",
            "ldr q4, [{weights}], #32",
        ]);
    };
}

short_tiles!(tile_4x12, tile_4x4, [0: 8, 9, 10] [1: 11, 12, 13] [2: 14, 15, 16] [3: 17, 18, 19]);
short_tiles!(tile_3x12, tile_3x4, [0: 8, 9, 10] [1: 11, 12, 13] [2: 14, 15, 16]);
short_tiles!(tile_2x12, tile_2x4, [0: 8, 9, 10] [1: 11, 12, 13]);
short_tiles!(tile_1x12, tile_1x4, [0: 8, 9, 10]);

//! The register tiles, channels x pixels. Each keeps its sums in registers over all taps.
//!
//! v0-v2 the inputs of a tap; v4 and v5 its weights, one lane per channel; from v8 the sums, channel
//! by channel. Each register is loaded for the next tap as soon as this one is done with it, so that
//! in-order cores do not wait.

use super::super::Neon;
use crate::kernel::contract::dense::{Tile, Tiles};

impl Tiles for Neon {
    #[inline(always)]
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(self, tile: &Tile) {
        // SAFETY: the caller's contract is that of the tile with these rows and vectors.
        unsafe {
            match (ROWS, VECTORS) {
                (8, 3) => tile_8x12(tile),
                (4, 3) => tile_4x12(tile),
                (1, 3) => tile_1x12(tile),
                (8, 1) => tile_8x4(tile),
                (4, 1) => tile_4x4(tile),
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
        $name:ident($($input:ident: $vector:literal),+ $(; $ahead:ident)?),
        $([$sum:literal: $spare:literal $(, $sums:literal: $spares:literal)*])+,
        first: [$($first:literal,)+],
        tap: [$($tap:literal,)+]
    ) => {
        #[inline(always)]
        unsafe fn $name(tile: &Tile) {
            // SAFETY: `Product::check` covers the tile's rows and taps. The load after the last tap
            // returns to the first input, and takes the weights' spare tap.
            unsafe {
                neon_asm!(
                    $($first,)+
                    $(concat!("ld1 {{v", $sum, ".4s", $(", v", $sums, ".4s",)* "}}, [{start}], {start_pitch}"),)+
                    "2:",
                    $($tap,)+
                    "b.ne 2b",
                    "cbz {flags:w}, 5f",
                    "tbz {flags:w}, #0, 3f",
                    $(
                        "ld2r {{v0.4s, v1.4s}}, [{scale_shift}], #8",
                        concat!("fmul v", $sum, ".4s, v", $sum, ".4s, v0.4s"),
                        $(concat!("fmul v", $sums, ".4s, v", $sums, ".4s, v0.4s"),)*
                        concat!("fadd v", $sum, ".4s, v", $sum, ".4s, v1.4s"),
                        $(concat!("fadd v", $sums, ".4s, v", $sums, ".4s, v1.4s"),)*
                    )+
                    "3:",
                    "tbz {flags:w}, #1, 4f",
                    $(
                        concat!("ld1 {{v", $spare, ".4s", $(", v", $spares, ".4s",)* "}}, [{residual}], {pitch}"),
                        concat!("fadd v", $sum, ".4s, v", $sum, ".4s, v", $spare, ".4s"),
                        $(concat!("fadd v", $sums, ".4s, v", $sums, ".4s, v", $spares, ".4s"),)*
                    )+
                    "4:",
                    activate!($([$sum: $spare $(, $sums: $spares)*])+),
                    "5:",
                    $(concat!("st1 {{v", $sum, ".4s", $(", v", $sums, ".4s",)* "}}, [{sums}], {pitch}"),)+
                    $($input = in(reg) tile.inputs[$vector],)+
                    // The cache line that the next tile adds to each tap.
                    $($ahead = in(reg) tile.inputs[2].wrapping_add(16),)?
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
                    constants = in(reg) (*tile.finish).constants.as_ptr(),
                    flags = in(reg) (*tile.finish).flags,
                );
            }
        }
    };
}

tile!(tile_8x12(input0: 0, input1: 1, input2: 2; ahead),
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

tile!(tile_4x12(input0: 0, input1: 1, input2: 2),
    [8: 4, 9: 5, 10: 6] [11: 4, 12: 5, 13: 6] [14: 4, 15: 5, 16: 6] [17: 4, 18: 5, 19: 6],
    first: [
    "ldr q4, [{weights}], #32",
    "ldr q0, [{input0}]",
    "ldr q1, [{input1}]",
    "ldr q2, [{input2}]",
], tap: [
    "ldr {step}, [{steps}], #8",
    "subs {depth}, {depth}, #1",
    "fmla v8.4s, v0.4s, v4.s[0]",
    "fmla v11.4s, v0.4s, v4.s[1]",
    "fmla v14.4s, v0.4s, v4.s[2]",
    "fmla v17.4s, v0.4s, v4.s[3]",
    "add {at}, {at}, {step}",
    "ldr q0, [{input0}, {at}]",
    "fmla v9.4s, v1.4s, v4.s[0]",
    "fmla v12.4s, v1.4s, v4.s[1]",
    "fmla v15.4s, v1.4s, v4.s[2]",
    "fmla v18.4s, v1.4s, v4.s[3]",
    "ldr q1, [{input1}, {at}]",
    "fmla v10.4s, v2.4s, v4.s[0]",
    "fmla v13.4s, v2.4s, v4.s[1]",
    "fmla v16.4s, v2.4s, v4.s[2]",
    "fmla v19.4s, v2.4s, v4.s[3]",
    "ldr q2, [{input2}, {at}]",
    "ldr q4, [{weights}], #32",
]);

tile!(tile_1x12(input0: 0, input1: 1, input2: 2),
    [8: 4, 9: 5, 10: 6],
    first: [
    "ldr s4, [{weights}], #32",
    "ldr q0, [{input0}]",
    "ldr q1, [{input1}]",
    "ldr q2, [{input2}]",
], tap: [
    "ldr {step}, [{steps}], #8",
    "subs {depth}, {depth}, #1",
    "fmla v8.4s, v0.4s, v4.s[0]",
    "add {at}, {at}, {step}",
    "ldr q0, [{input0}, {at}]",
    "fmla v9.4s, v1.4s, v4.s[0]",
    "ldr q1, [{input1}, {at}]",
    "fmla v10.4s, v2.4s, v4.s[0]",
    "ldr q2, [{input2}, {at}]",
    "ldr s4, [{weights}], #32",
]);

tile!(tile_8x4(input0: 0), [8: 4] [9: 4] [10: 4] [11: 4] [12: 4] [13: 4] [14: 4] [15: 4],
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

tile!(tile_4x4(input0: 0), [8: 4] [9: 4] [10: 4] [11: 4],
    first: [
    "ldr q4, [{weights}], #32",
    "ldr q0, [{input0}]",
], tap: [
    "ldr {step}, [{steps}], #8",
    "subs {depth}, {depth}, #1",
    "fmla v8.4s, v0.4s, v4.s[0]",
    "fmla v9.4s, v0.4s, v4.s[1]",
    "fmla v10.4s, v0.4s, v4.s[2]",
    "fmla v11.4s, v0.4s, v4.s[3]",
    "add {at}, {at}, {step}",
    "ldr q0, [{input0}, {at}]",
    "ldr q4, [{weights}], #32",
]);

tile!(tile_1x4(input0: 0), [8: 4],
    first: [
    "ldr s4, [{weights}], #32",
    "ldr q0, [{input0}]",
], tap: [
    "ldr {step}, [{steps}], #8",
    "subs {depth}, {depth}, #1",
    "fmla v8.4s, v0.4s, v4.s[0]",
    "add {at}, {at}, {step}",
    "ldr q0, [{input0}, {at}]",
    "ldr s4, [{weights}], #32",
]);

//! Any kernel on channels-last input, in tiles of four pixels by eight channels. Each iteration adds
//! one tap.
//!
//! v16-v19 and v20-v23 are the accumulators of the low and the high channels. Each holds a pixel, and
//! after the transpose a channel. v4-v11 are the inputs, and v0 and v1 the weights.

use crate::kernel::api::depthwise::ChannelsLast;
use crate::kernel::tiling::depthwise::channels_last::for_each_tile;

/// Transposes four accumulators, through v4-v7.
#[rustfmt::skip]
macro_rules! dw_f32_transpose {
    ($a:tt $b:tt $c:tt $d:tt) => { concat!(
        "trn1 v4.4s, v", $a, ".4s, v", $b, ".4s\n",
        "trn2 v5.4s, v", $a, ".4s, v", $b, ".4s\n",
        "trn1 v6.4s, v", $c, ".4s, v", $d, ".4s\n",
        "trn2 v7.4s, v", $c, ".4s, v", $d, ".4s\n",
        "trn1 v", $a, ".2d, v4.2d, v6.2d\n",
        "trn1 v", $b, ".2d, v5.2d, v7.2d\n",
        "trn2 v", $c, ".2d, v4.2d, v6.2d\n",
        "trn2 v", $d, ".2d, v5.2d, v7.2d\n",
    ) };
}

/// Applies the epilogue and stores. Each `accumulator: spare` is one channel.
macro_rules! dw_f32_store_channels {
    ($($acc:tt: $spare:tt),+) => {
        concat!(
            epilogue!(
                f32,
                scale: [$(
                    "ld2r {{v0.4s, v1.4s}}, [{scale_shift}], #8",
                    each!(f32, "fmul", [$acc], "v0.4s"),
                    each!(f32, "fadd", [$acc], "v1.4s")
                ),+],
                residual: [
                    $(concat!("ld1 {{v", $spare, ".4s}}, [{residual}], {out_pitch}"),)+
                    each!(f32, "fadd", [$($acc: $spare),+]),
                ],
                accumulators: [$($acc: $spare),+],
            ),
            $("\nst1 {{v", $acc, ".4s}}, [{output}], {out_pitch}",)+
        )
    };
}

pub(super) fn convolve(problem: ChannelsLast<'_>) {
    // SAFETY: the block touches only what the `Tile` promises.
    for_each_tile(problem, |tile| unsafe {
        epilogue_asm!(
            "ldr {offset:w}, [{offsets}], #4",
            "ldp q16, q20, [{bias}]",
            "ldp q17, q21, [{bias}]",
            "mov v18.16b, v16.16b",
            "mov v22.16b, v20.16b",
            "mov v19.16b, v16.16b",
            "mov v23.16b, v20.16b",
            "2:",
            "add {at}, {a}, {offset}, lsl #2",
            "add {next}, {b}, {offset}, lsl #2",
            "ldp q0, q1, [{weights}], #32",
            "ldp q4, q5, [{at}]",
            "add {at}, {c}, {offset}, lsl #2",
            "ldp q6, q7, [{next}]",
            "add {next}, {d}, {offset}, lsl #2",
            "ldp q8, q9, [{at}]",
            "ldp q10, q11, [{next}]",
            "fmla v16.4s, v4.4s, v0.4s",
            "ldr {offset:w}, [{offsets}], #4",
            "fmla v20.4s, v5.4s, v1.4s",
            "subs {taps}, {taps}, #1",
            "fmla v17.4s, v6.4s, v0.4s",
            "fmla v21.4s, v7.4s, v1.4s",
            "fmla v18.4s, v8.4s, v0.4s",
            "fmla v22.4s, v9.4s, v1.4s",
            "fmla v19.4s, v10.4s, v0.4s",
            "fmla v23.4s, v11.4s, v1.4s",
            "b.ne 2b",
            dw_f32_transpose!(16 17 18 19),
            dw_f32_transpose!(20 21 22 23),
            dw_f32_store_channels!(16: 4, 17: 5, 18: 6, 19: 7, 20: 8, 21: 9, 22: 10, 23: 11),
            a = in(reg) tile.inputs[0],
            b = in(reg) tile.inputs[1],
            c = in(reg) tile.inputs[2],
            d = in(reg) tile.inputs[3],
            offsets = inout(reg) tile.offsets => _,
            taps = inout(reg) tile.taps => _,
            weights = inout(reg) tile.weights => _,
            bias = in(reg) tile.bias,
            scale_shift = inout(reg) tile.scale_shift => _,
            output = inout(reg) tile.output => _,
            residual = inout(reg) tile.residual => _,
            out_pitch = in(reg) tile.out_pitch,
            constants = in(reg) tile.constants,
            flags = in(reg) tile.flags,
            offset = out(reg) _,
            at = out(reg) _,
            next = out(reg) _,
        );
    });
}

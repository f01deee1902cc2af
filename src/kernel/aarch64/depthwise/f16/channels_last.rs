//! Any kernel on channels-last input, in tiles of four pixels by eight channels. Each iteration adds
//! one tap.
//!
//! v16-v19 are the accumulators, a pixel each. After the transpose v20-v23 hold two channels each.
//! v4-v7 are the inputs, and v0 the weights.

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::api::depthwise::ChannelsLast;
use crate::kernel::tiling::depthwise::channels_last::for_each_tile;

pub(super) fn convolve(_: NeonF16, problem: ChannelsLast<'_, f16>) {
    // SAFETY: the block touches only what the `Tile` promises.
    for_each_tile(problem, |tile| unsafe {
        epilogue_asm!(
            arch_extension!(f16),
            "ldr q16, [{bias}]",
            "ldr {offset:w}, [{offsets}], #4",
            "mov v17.16b, v16.16b",
            "mov v18.16b, v16.16b",
            "mov v19.16b, v16.16b",
            "add {at}, {offset}, {offset}",
            "2:",
            "ldr q0, [{weights}], #16",
            "ldr q4, [{a}, {at}]",
            "ldr q5, [{b}, {at}]",
            "ldr q6, [{c}, {at}]",
            "ldr q7, [{d}, {at}]",
            "fmla v16.8h, v4.8h, v0.8h",
            "ldr {offset:w}, [{offsets}], #4",
            "fmla v17.8h, v5.8h, v0.8h",
            "subs {taps}, {taps}, #1",
            "fmla v18.8h, v6.8h, v0.8h",
            "fmla v19.8h, v7.8h, v0.8h",
            "add {at}, {offset}, {offset}",
            "b.ne 2b",
            "zip1 v4.8h, v16.8h, v17.8h",
            "zip2 v5.8h, v16.8h, v17.8h",
            "zip1 v6.8h, v18.8h, v19.8h",
            "zip2 v7.8h, v18.8h, v19.8h",
            "zip1 v20.4s, v4.4s, v6.4s",
            "zip2 v21.4s, v4.4s, v6.4s",
            "zip1 v22.4s, v5.4s, v7.4s",
            "zip2 v23.4s, v5.4s, v7.4s",
            epilogue!(
                f16,
                scale: [
                    ".irp acc, v20, v21, v22, v23
                     ld4r {{v0.4h-v3.4h}}, [{scale_shift}], #8
                     zip1 v0.2d, v0.2d, v2.2d
                     zip1 v1.2d, v1.2d, v3.2d
                     fmul \\acc\\().8h, \\acc\\().8h, v0.8h
                     fadd \\acc\\().8h, \\acc\\().8h, v1.8h
                     .endr",
                ],
                residual: [
                    ".irp spare, v4, v5, v6, v7
                     ld1 {{\\spare\\().1d}}, [{residual}], {out_pitch}
                     ld1 {{\\spare\\().d}}[1], [{residual}], {out_pitch}
                     .endr",
                    each!(f16, "fadd", [20: 4, 21: 5, 22: 6, 23: 7]),
                ],
                accumulators: [20: 4, 21: 5, 22: 6, 23: 7],
            ),
            ".irp acc, v20, v21, v22, v23",
            "st1 {{\\acc\\().1d}}, [{output}], {out_pitch}",
            "st1 {{\\acc\\().d}}[1], [{output}], {out_pitch}",
            ".endr",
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
        );
    });
}

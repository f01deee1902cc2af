//! Any kernel on channels-last input, in tiles of four pixels by eight channels. Each iteration adds
//! one tap.
//!
//! q8-q11 and q12-q15 are the accumulators of the low and the high channels. Each holds a pixel, and
//! after the transpose a channel. q2-q5 are the inputs, and q0 and q1 the weights.

use core::mem::offset_of;

use crate::kernel::api::depthwise::ChannelsLast;
use crate::kernel::tiling::depthwise::channels_last::{Tile, for_each_tile};

/// Adds one tap of a pixel to its two accumulators. `constants` holds the tap's offset.
#[rustfmt::skip]
macro_rules! dw_pixel {
    (window: $window:literal, inputs: [$low:tt $high:tt], accs: [$a:tt $b:tt]) => { concat!(
        "add {at}, ", $window, ", {constants}, lsl #2\n",
        "vld1.32 {{q", $low, ", q", $high, "}}, [{at}]\n",
        "vmla.f32 q", $a, ", q", $low, ", q0\n",
        "vmla.f32 q", $b, ", q", $high, ", q1\n",
    ) };
}

/// Applies the epilogue and stores. Each `accumulator: spare` is one channel. The registers
/// of the pixels now hold the output, its pitch, the residual and the scales.
macro_rules! dw_store_channels {
    ($([$($acc:tt: $spare:tt),+])+) => {
        concat!(
            "ldr {a}, [{tile}, #{OUTPUT}]\n",
            "ldr {b}, [{tile}, #{OUT_PITCH}]\n",
            "ldr {constants}, [{tile}, #{CONSTANTS}]\n",
            epilogue!(
                scale: [
                    "ldr {d}, [{tile}, #{SCALE_SHIFT}]",
                    $($(
                        "vld2.32 {{d0[], d2[]}}, [{d}]!",
                        "vmov d3, d2",
                        each!("vmul", [$acc], "d0[0]"),
                        each!("vadd", [$acc], "q1"),
                    )+)+
                ],
                residual: [
                    "ldr {c}, [{tile}, #{RESIDUALS}]",
                    $($(
                        concat!("vld1.32 {{q", $spare, "}}, [{c}], {b}"),
                        each!("vadd", [$acc: $spare]),
                    )+)+
                ],
                accumulators: $([$($acc: $spare),+])+,
            ),
            $($("\nvst1.32 {{q", $acc, "}}, [{a}], {b}",)+)+
        )
    };
}

pub(super) fn convolve(problem: ChannelsLast<'_>) {
    // SAFETY: the block touches only the `Tile` and what it promises.
    for_each_tile(problem, |tile| unsafe {
        epilogue_asm!(
            "vld1.32 {{q8}}, [{at}]!",
            "vld1.32 {{q12}}, [{at}]",
            "vmov q9, q8",
            "vmov q10, q8",
            "vmov q11, q8",
            "vmov q13, q12",
            "vmov q14, q12",
            "vmov q15, q12",
            "2:",
            "ldr {constants}, [{offsets}], #4",
            "vld1.32 {{q0, q1}}, [{weights}]!",
            "subs {taps}, {taps}, #1",
            dw_pixel!(window: "{a}", inputs: [2 3], accs: [8 12]),
            dw_pixel!(window: "{b}", inputs: [4 5], accs: [9 13]),
            dw_pixel!(window: "{c}", inputs: [2 3], accs: [10 14]),
            dw_pixel!(window: "{d}", inputs: [4 5], accs: [11 15]),
            "bne 2b",
            "vtrn.32 q8, q9",
            "vtrn.32 q10, q11",
            "vtrn.32 q12, q13",
            "vtrn.32 q14, q15",
            "vswp d17, d20",
            "vswp d19, d22",
            "vswp d25, d28",
            "vswp d27, d30",
            dw_store_channels!([8: 4, 9: 5, 10: 6, 11: 7] [12: 4, 13: 5, 14: 6, 15: 7]),
            a = inout(reg) tile.inputs[0] => _,
            b = inout(reg) tile.inputs[1] => _,
            c = inout(reg) tile.inputs[2] => _,
            d = inout(reg) tile.inputs[3] => _,
            offsets = inout(reg) tile.offsets => _,
            taps = inout(reg) tile.taps => _,
            weights = inout(reg) tile.weights => _,
            at = inout(reg) tile.bias.as_ptr() => _,
            flags = in(reg) tile.flags,
            tile = in(reg) tile,
            constants = out(reg) _,
            OUTPUT = const offset_of!(Tile, output),
            OUT_PITCH = const offset_of!(Tile, out_pitch),
            RESIDUALS = const offset_of!(Tile, residual),
            SCALE_SHIFT = const offset_of!(Tile, scale_shift),
            CONSTANTS = const offset_of!(Tile, constants),
        );
    });
}

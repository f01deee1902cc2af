//! Any kernel, with a channel in each lane.

use core::mem::offset_of;

use crate::kernel::api::depthwise::{LaneTile, Lanes};

/// Adds one tap of a pixel to its two sums. `constants` holds the tap's offset.
#[rustfmt::skip]
macro_rules! pixel {
    (cells: $cells:literal, through: [$low:tt $high:tt], sums: [$a:tt $b:tt]) => { concat!(
        "add {at}, ", $cells, ", {constants}, lsl #2\n",
        "vld1.32 {{q", $low, ", q", $high, "}}, [{at}]\n",
        "vmla.f32 q", $a, ", q", $low, ", q0\n",
        "vmla.f32 q", $b, ", q", $high, ", q1\n",
    ) };
}

/// Takes the steps after the sums, and stores them. Each `sum: spare` is one channel. The registers
/// of the pixels now hold the output, its pitch, the residual and the scales.
macro_rules! finish_channels {
    ($([$($sum:tt: $spare:tt),+])+) => {
        concat!(
            "ldr {a}, [{tile}, #{OUTPUT}]\n",
            "ldr {b}, [{tile}, #{OUT_PITCH}]\n",
            "ldr {constants}, [{tile}, #{CONSTANTS}]\n",
            epilogue!(
                scale: [
                    "ldr {d}, [{tile}, #{PAIRS}]",
                    $($(
                        "vld2.32 {{d0[], d2[]}}, [{d}]!",
                        "vmov d3, d2",
                        each!("vmul", [$sum], "d0[0]"),
                        each!("vadd", [$sum], "q1"),
                    )+)+
                ],
                residual: [
                    "ldr {c}, [{tile}, #{RESIDUALS}]",
                    $($(
                        concat!("vld1.32 {{q", $spare, "}}, [{c}], {b}"),
                        each!("vadd", [$sum: $spare]),
                    )+)+
                ],
                sums: $([$($sum: $spare),+])+,
            ),
            $($("\nvst1.32 {{q", $sum, "}}, [{a}], {b}",)+)+
        )
    };
}

/// Tiles of four pixels of eight channels, one tap a trip.
///
/// q8-q11 and q12-q15 the sums of the low and the high channels, a pixel each and then a channel
/// each; q2-q5 inputs; q0 and q1 weights.
pub(super) fn any(lanes: Lanes<'_>) {
    // SAFETY: the block touches only the `LaneTile` and what it promises.
    lanes.for_each(|tile| unsafe {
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
            pixel!(cells: "{a}", through: [2 3], sums: [8 12]),
            pixel!(cells: "{b}", through: [4 5], sums: [9 13]),
            pixel!(cells: "{c}", through: [2 3], sums: [10 14]),
            pixel!(cells: "{d}", through: [4 5], sums: [11 15]),
            "bne 2b",
            "vtrn.32 q8, q9",
            "vtrn.32 q10, q11",
            "vtrn.32 q12, q13",
            "vtrn.32 q14, q15",
            "vswp d17, d20",
            "vswp d19, d22",
            "vswp d25, d28",
            "vswp d27, d30",
            finish_channels!([8: 4, 9: 5, 10: 6, 11: 7] [12: 4, 13: 5, 14: 6, 15: 7]),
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
            OUTPUT = const offset_of!(LaneTile, output),
            OUT_PITCH = const offset_of!(LaneTile, out_pitch),
            RESIDUALS = const offset_of!(LaneTile, residual),
            PAIRS = const offset_of!(LaneTile, pairs),
            CONSTANTS = const offset_of!(LaneTile, constants),
        );
    });
}

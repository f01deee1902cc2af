//! Any kernel with `sdot`. Each step adds up to four neighbouring taps.
//!
//! The lanes of an accumulator are outputs whose inputs are four bytes apart. The outputs between those
//! take the inputs from two bytes further on, and at stride 1 also the weights that are moved up by
//! one.
//!
//! v0-v3 are the inputs, v4 the bytes after them, v8-v11 the inputs from two bytes further on, and
//! v5-v7 the weights.

use crate::cpu::{NeonDot, Schedule};
use crate::kernel::api::depthwise::int8::{Dot, Filters, PackedPlanes};

/// Lane 0 of the weights is the plain ones, and lane 1 those that are moved up.
#[rustfmt::skip]
macro_rules! dw_i8_sdot {
    ($acc:tt, $inputs:tt, $weights:tt, $lane:tt) => { concat!("sdot v", $acc, ".4s, v", $inputs, ".16b, v", $weights, ".4b[", $lane, "]") };
}

/// One step out of order at a stride, with the weights in `$w`. It loads the shifted inputs from `$at`
/// too.
#[rustfmt::skip]
macro_rules! dw_i8_dot_step {
    (1 $at:literal $w:tt) => { lines!(
        concat!("ldp q0, q1, [", $at, "]"),
        concat!("ldur q8, [", $at, ", #2]"),
        concat!("ldur q9, [", $at, ", #18]"),
        dw_i8_sdot!(16, 0, $w, 0), dw_i8_sdot!(18, 0, $w, 1), dw_i8_sdot!(20, 1, $w, 0), dw_i8_sdot!(22, 1, $w, 1),
        dw_i8_sdot!(17, 8, $w, 0), dw_i8_sdot!(19, 8, $w, 1), dw_i8_sdot!(21, 9, $w, 0), dw_i8_sdot!(23, 9, $w, 1),
    ) };
    (2 $at:literal $w:tt) => { lines!(
        concat!("ldp q0, q1, [", $at, "]"),
        concat!("ldp q2, q3, [", $at, ", #32]"),
        concat!("ldur q8, [", $at, ", #2]"),
        concat!("ldur q9, [", $at, ", #18]"),
        concat!("ldur q10, [", $at, ", #34]"),
        concat!("ldur q11, [", $at, ", #50]"),
        dw_i8_sdot!(16, 0, $w, 0), dw_i8_sdot!(18, 1, $w, 0), dw_i8_sdot!(20, 2, $w, 0), dw_i8_sdot!(22, 3, $w, 0),
        dw_i8_sdot!(17, 8, $w, 0), dw_i8_sdot!(19, 9, $w, 0), dw_i8_sdot!(21, 10, $w, 0), dw_i8_sdot!(23, 11, $w, 0),
    ) };
}

/// Loads the addend into a spare.
#[rustfmt::skip]
macro_rules! dw_i8_load_addend {
    ($to:tt) => { concat!("ldr q", $to, ", [{channel}, #{ADDEND}]") };
}

/// A kernel for out-of-order cores. Their loads have pipes of their own, so the start values and the
/// addends are loaded too. A filter of three steps, such as 3x3, is unrolled.
macro_rules! dw_i8_dot_out_of_order {
    ($filters:ident, $planes:ident, stride: $stride:tt, narrow: $narrow:tt) => {
        if $filters.steps().count() == 3 {
            dw_i8_planes!(
                $filters, $planes, stride: $stride,
                setup: [
                    ".arch_extension dotprod",
                    "ldp d5, d6, [{weights}]",
                    "ldr d7, [{weights}, #16]",
                    "ldp {offset:w}, {next:w}, [{offsets}, #4]",
                ],
                accumulate: [
                    ".irp n, 16, 17, 18, 19, 20, 21, 22, 23\nldr q\\n, [{channel}]\n.endr",
                    // The first tap's offset is zero.
                    dw_i8_dot_step!($stride "{input}" 5),
                    "add {at}, {input}, {offset}",
                    dw_i8_dot_step!($stride "{at}" 6),
                    "add {at}, {input}, {next}",
                    dw_i8_dot_step!($stride "{at}" 7),
                ],
                spares: [8 9 10 11 12 13 14 15], addend: dw_i8_load_addend, narrow: $narrow, beside: [],
            )
        } else {
            dw_i8_planes!(
                $filters, $planes, stride: $stride,
                setup: [".arch_extension dotprod"],
                accumulate: [
                    ".irp n, 16, 17, 18, 19, 20, 21, 22, 23\nldr q\\n, [{channel}]\n.endr",
                    "mov {step}, #0",
                    "3:",
                    "ldr {offset:w}, [{offsets}, {step}, lsl #2]",
                    "ldr d7, [{weights}, {step}, lsl #3]",
                    "add {step}, {step}, #1",
                    "add {at}, {input}, {offset}",
                    "cmp {step}, {steps}",
                    dw_i8_dot_step!($stride "{at}" 7),
                    "b.ne 3b",
                ],
                spares: [8 9 10 11 12 13 14 15], addend: dw_i8_load_addend, narrow: $narrow, beside: [],
            )
        }
    };
}

/// A kernel for the Cortex-A55. Beside each `step` it will `load` the next step's inputs, 64 bits at a
/// time, and find those of the step after. The last step loads for the next tile, whose accumulators
/// are started beside this tile's requantisation.
macro_rules! dw_i8_dot_in_order {
    (
        $filters:ident, $planes:ident, stride: $stride:literal, narrow: $narrow:tt,
        step: [$($step:expr),+ $(,)?], load: [$($load:expr),+ $(,)?] $(,)?
    ) => {
        dw_i8_planes!(
            $filters, $planes, stride: $stride,
            setup: [
                ".arch_extension dotprod",
                // The first tap's offset is zero.
                "mov {at}, {input}",
                "add {next}, {offsets}, #4",
                "ldr {start}, [{channel}]",
                dw_i8_interleave!([
                    "mov v16.16b, v27.16b", "mov v17.16b, v27.16b", "mov v18.16b, v27.16b", "mov v19.16b, v27.16b",
                    "mov v20.16b, v27.16b", "mov v21.16b, v27.16b", "mov v22.16b, v27.16b", "mov v23.16b, v27.16b",
                ], [$($load),+]),
                "mov {step}, {weights}",
                "mov {left}, {steps}",
            ],
            accumulate: [
                "3:",
                dw_i8_interleave!([$($step),+], ["ldr d7, [{step}], #8", $($load),+]),
                "b.ne 3b",
                "ldr {offset:w}, [{offsets}, #4]",
                "add {next}, {offsets}, #8",
                "mov {step}, {weights}",
                "mov {left}, {steps}",
            ],
            spares: [8 9 10 11 12 13 14 15], addend: dw_i8_copy_addend, narrow: $narrow,
            beside: [
                "ldr d16, [{channel}]", "ldr d18, [{channel}]", "ldr d20, [{channel}]", "ldr d22, [{channel}]",
                "ldr d17, [{channel}]", "ldr d19, [{channel}]", "ldr d21, [{channel}]", "ldr d23, [{channel}]",
                "ins v16.d[1], {start}", "ins v18.d[1], {start}", "ins v20.d[1], {start}", "ins v22.d[1], {start}",
                "ins v17.d[1], {start}", "ins v19.d[1], {start}", "ins v21.d[1], {start}", "ins v23.d[1], {start}",
                "add {at}, {input}, {offset}",
            ],
        )
    };
}

#[rustfmt::skip]
pub(super) fn s1(_: NeonDot, filters: &Filters<Dot>, planes: PackedPlanes<'_>) {
    match planes.core.schedule {
        Schedule::OutOfOrder => dw_i8_dot_out_of_order!(filters, planes, stride: 1, narrow: ["trn1", "trn1"]),
        _ => dw_i8_dot_in_order!(filters, planes, stride: 1, narrow: ["trn1", "trn1"],
            step: [
                "ext v8.16b, v0.16b, v1.16b, #2",
                "ext v9.16b, v1.16b, v4.16b, #2",
                "subs {left}, {left}, #1",
                dw_i8_sdot!(16, 0, 7, 0), dw_i8_sdot!(18, 0, 7, 1), dw_i8_sdot!(20, 1, 7, 0), dw_i8_sdot!(22, 1, 7, 1),
                dw_i8_sdot!(17, 8, 7, 0), dw_i8_sdot!(19, 8, 7, 1), dw_i8_sdot!(21, 9, 7, 0), dw_i8_sdot!(23, 9, 7, 1),
            ],
            load: [
                "ldr {a}, [{at}, #8]",
                "ldr {b}, [{at}, #24]",
                "ldr s4, [{at}, #32]",
                "ldr d0, [{at}]",
                "ldr {offset:w}, [{next}], #4",
                "ldr d1, [{at}, #16]",
                "ins v0.d[1], {a}",
                "add {at}, {input}, {offset}",
                "ins v1.d[1], {b}",
            ],
        ),
    }
}

#[rustfmt::skip]
pub(super) fn s2(_: NeonDot, filters: &Filters<Dot>, planes: PackedPlanes<'_>) {
    match planes.core.schedule {
        Schedule::OutOfOrder => dw_i8_dot_out_of_order!(filters, planes, stride: 2, narrow: ["trn1", "uzp1"]),
        _ => dw_i8_dot_in_order!(filters, planes, stride: 2, narrow: ["trn1", "uzp1"],
            step: [
                "ext v8.16b, v0.16b, v1.16b, #2",
                "ext v9.16b, v1.16b, v2.16b, #2",
                "ext v10.16b, v2.16b, v3.16b, #2",
                "ext v11.16b, v3.16b, v4.16b, #2",
                dw_i8_sdot!(16, 0, 7, 0), dw_i8_sdot!(18, 1, 7, 0), dw_i8_sdot!(20, 2, 7, 0), dw_i8_sdot!(22, 3, 7, 0),
                dw_i8_sdot!(17, 8, 7, 0), dw_i8_sdot!(19, 9, 7, 0), dw_i8_sdot!(21, 10, 7, 0), dw_i8_sdot!(23, 11, 7, 0),
                "subs {left}, {left}, #1",
            ],
            load: [
                "ldr {a}, [{at}, #8]",
                "ldr {b}, [{at}, #24]",
                "ldr {c}, [{at}, #40]",
                "ldr d0, [{at}]",
                "ldr d1, [{at}, #16]",
                "ldr d2, [{at}, #32]",
                "ldr {d}, [{at}, #56]",
                "ldr d3, [{at}, #48]",
                "ldr {offset:w}, [{next}], #4",
                "ldr s4, [{at}, #64]",
                "ins v0.d[1], {a}",
                "ins v1.d[1], {b}",
                "ins v2.d[1], {c}",
                "ins v3.d[1], {d}",
                "add {at}, {input}, {offset}",
            ],
        ),
    }
}

//! Any kernel with `sdot`, a quad of neighbouring taps a trip.
//!
//! The lanes of a sum are outputs whose inputs are four bytes apart. The outputs between them take the
//! inputs from two bytes further on, and at stride 1 also the weights that are moved up by one.
//!
//! v0-v3 inputs, v4 those after them, v8-v11 the same from two bytes further on, v5-v7 weights.

use crate::cpu::{NeonDot, Schedule};
use crate::kernel::api::depthwise::int8::FlatPlanes;

#[rustfmt::skip]
macro_rules! dot {
    ($sum:tt, $inputs:tt, $quad:tt) => { dot!($sum, $inputs, 7, $quad) };
    ($sum:tt, $inputs:tt, $weights:tt, $quad:tt) => {
        concat!("sdot v", $sum, ".4s, v", $inputs, ".16b, v", $weights, ".4b[", $quad, "]")
    };
}

/// One step at a stride, which loads its inputs from `$at`, shifted ones too.
#[rustfmt::skip]
macro_rules! loading_step {
    (1 $at:literal $w:tt) => { beside!([
        concat!("ldp q0, q1, [", $at, "]"),
        concat!("ldur q8, [", $at, ", #2]"),
        concat!("ldur q9, [", $at, ", #18]"),
        dot!(16, 0, $w, 0), dot!(18, 0, $w, 1), dot!(20, 1, $w, 0), dot!(22, 1, $w, 1),
        dot!(17, 8, $w, 0), dot!(19, 8, $w, 1), dot!(21, 9, $w, 0), dot!(23, 9, $w, 1),
    ], []) };
    (2 $at:literal $w:tt) => { beside!([
        concat!("ldp q0, q1, [", $at, "]"),
        concat!("ldp q2, q3, [", $at, ", #32]"),
        concat!("ldur q8, [", $at, ", #2]"),
        concat!("ldur q9, [", $at, ", #18]"),
        concat!("ldur q10, [", $at, ", #34]"),
        concat!("ldur q11, [", $at, ", #50]"),
        dot!(16, 0, $w, 0), dot!(18, 1, $w, 0), dot!(20, 2, $w, 0), dot!(22, 3, $w, 0),
        dot!(17, 8, $w, 0), dot!(19, 9, $w, 0), dot!(21, 10, $w, 0), dot!(23, 11, $w, 0),
    ], []) };
}

/// A kernel for cores that run out of order. Their loads have pipes of their own, so the starts and the
/// addends are loaded too. Three steps are unrolled, since the loop would cost more than the pipes hide.
macro_rules! wide {
    ($planes:ident, across: $across:tt, narrow: $narrow:tt) => {
        if $planes.filters.steps() == 3 {
            wide!($planes, $across, $narrow, setup: [
                "ldp d5, d6, [{weights}]",
                "ldr d7, [{weights}, #16]",
                "ldp {offset:w}, {next:w}, [{offsets}, #4]",
            ], steps: [
                // The first tap is the first staged byte.
                loading_step!($across "{input}" 5),
                "add {at}, {input}, {offset}",
                loading_step!($across "{at}" 6),
                "add {at}, {input}, {next}",
                loading_step!($across "{at}" 7),
            ])
        } else {
            wide!($planes, $across, $narrow, setup: [], steps: [
                "mov {step}, #0",
                "3:",
                "ldr {offset:w}, [{offsets}, {step}, lsl #2]",
                "ldr d7, [{weights}, {step}, lsl #3]",
                "add {step}, {step}, #1",
                "add {at}, {input}, {offset}",
                "cmp {step}, {steps}",
                loading_step!($across "{at}" 7),
                "b.ne 3b",
            ])
        }
    };
    ($planes:ident, $across:tt, $narrow:tt, setup: [$($setup:expr,)*], steps: [$($step:expr,)+]) => {
        planes!(
            $planes, across: $across, spares: load [8 9 10 11 12 13 14 15], narrow: $narrow,
            setup: [".arch_extension dotprod", $($setup),*],
            sums: [".irp n, 16, 17, 18, 19, 20, 21, 22, 23", "ldr q\\n, [{channel}]", ".endr", $($step),+],
            meanwhile: [],
        )
    };
}

/// A kernel for the A55. Beside each `step` it will `fetch` the next one's inputs in 64-bit halves, and
/// find those of the one after. The last step fetches for the next tile, whose sums start, in halves
/// too, beside the end of this one.
macro_rules! in_order {
    (
        $planes:ident, across: $across:literal, narrow: $narrow:tt,
        step: [$($step:expr),+ $(,)?], fetch: [$($fetch:expr),+ $(,)?] $(,)?
    ) => {
        planes!(
            $planes, across: $across, spares: copy [8 9 10 11 12 13 14 15], narrow: $narrow,
            setup: [
                ".arch_extension dotprod",
                // The first tap is the first staged byte.
                "mov {at}, {input}",
                "add {next}, {offsets}, #4",
                "ldr {start}, [{channel}]",
                beside!([
                    "mov v16.16b, v27.16b", "mov v17.16b, v27.16b", "mov v18.16b, v27.16b", "mov v19.16b, v27.16b",
                    "mov v20.16b, v27.16b", "mov v21.16b, v27.16b", "mov v22.16b, v27.16b", "mov v23.16b, v27.16b",
                ], [$($fetch),+]),
                "mov {step}, {weights}",
                "mov {left}, {steps}",
            ],
            sums: [
                "3:",
                beside!([$($step),+], ["ldr d7, [{step}], #8", $($fetch),+]),
                "b.ne 3b",
                "ldr {offset:w}, [{offsets}, #4]",
                "add {next}, {offsets}, #8",
                "mov {step}, {weights}",
                "mov {left}, {steps}",
            ],
            meanwhile: [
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
pub(super) fn s1(_: NeonDot, planes: FlatPlanes<'_>) {
    match planes.core.schedule {
        Schedule::OutOfOrder => wide!(planes, across: 1, narrow: ["trn1", "trn1"]),
        _ => in_order!(planes, across: 1, narrow: ["trn1", "trn1"],
            step: [
                "ext v8.16b, v0.16b, v1.16b, #2",
                "ext v9.16b, v1.16b, v4.16b, #2",
                "subs {left}, {left}, #1",
                dot!(16, 0, 0), dot!(18, 0, 1), dot!(20, 1, 0), dot!(22, 1, 1),
                dot!(17, 8, 0), dot!(19, 8, 1), dot!(21, 9, 0), dot!(23, 9, 1),
            ],
            fetch: [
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
pub(super) fn s2(_: NeonDot, planes: FlatPlanes<'_>) {
    match planes.core.schedule {
        Schedule::OutOfOrder => wide!(planes, across: 2, narrow: ["trn1", "uzp1"]),
        _ => in_order!(planes, across: 2, narrow: ["trn1", "uzp1"],
            step: [
                "ext v8.16b, v0.16b, v1.16b, #2",
                "ext v9.16b, v1.16b, v2.16b, #2",
                "ext v10.16b, v2.16b, v3.16b, #2",
                "ext v11.16b, v3.16b, v4.16b, #2",
                dot!(16, 0, 0), dot!(18, 1, 0), dot!(20, 2, 0), dot!(22, 3, 0),
                dot!(17, 8, 0), dot!(19, 9, 0), dot!(21, 10, 0), dot!(23, 11, 0),
                "subs {left}, {left}, #1",
            ],
            fetch: [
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

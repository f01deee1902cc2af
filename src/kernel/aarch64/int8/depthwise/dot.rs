//! Any kernel with `sdot`, a quad of neighbouring taps a trip.
//!
//! The lanes of a sum are outputs whose inputs are four bytes apart. The outputs between them take the
//! inputs from two bytes further on, and at stride 1 also the weights that are moved up by one.
//!
//! v0-v3 inputs, v4 those after them, v8-v11 the same from two bytes further on, v7 weights.

use crate::kernel::contract::depthwise::int8::FlatPlanes;
use crate::kernel::{NeonDot, Schedule};

#[rustfmt::skip]
macro_rules! dot {
    ($sum:tt, $inputs:tt, $quad:tt) => { concat!("sdot v", $sum, ".4s, v", $inputs, ".16b, v7.4b[", $quad, "]") };
}

/// Each of the first texts, and then the one that issues beside it.
macro_rules! beside {
    ([$first:expr $(, $firsts:expr)* $(,)?], [$second:expr $(, $seconds:expr)* $(,)?]) => {
        concat!($first, "\n", $second, "\n", beside!([$($firsts),*], [$($seconds),*]))
    };
    ([$($firsts:expr),*], [$($seconds:expr),*]) => { concat!($($firsts, "\n",)* $($seconds, "\n",)*) };
}

/// A kernel for cores that run out of order. Their loads have pipes of their own, so the starts and the
/// shifted inputs are loaded too.
macro_rules! wide {
    ($planes:ident, across: $across:literal, narrow: $narrow:tt, step: [$($step:expr),+ $(,)?]) => {
        planes!($planes, across: $across, narrow: $narrow, setup: [".arch_extension dotprod"], sums: [
            ".irp n, 16, 17, 18, 19, 20, 21, 22, 23",
            "ldr q\\n, [{channel}]",
            ".endr",
            "mov {step}, #0",
            "3:",
            "ldr {offset:w}, [{offsets}, {step}, lsl #2]",
            "ldr d7, [{weights}, {step}, lsl #3]",
            "add {step}, {step}, #1",
            "add {at}, {input}, {offset}",
            "cmp {step}, {steps}",
            $($step,)+
            "b.ne 3b",
        ])
    };
}

/// A kernel for the A55. Beside each `step` it will `fetch` the next one's inputs in 64-bit halves, and
/// find those of the one after.
macro_rules! in_order {
    (
        $planes:ident, across: $across:literal, narrow: $narrow:tt,
        step: [$($step:expr),+ $(,)?], fetch: [$($fetch:expr),+ $(,)?] $(,)?
    ) => {
        planes!($planes, across: $across, narrow: $narrow, setup: [".arch_extension dotprod"], sums: [
            // The first tap is the first staged byte.
            "mov {at}, {input}",
            "add {next}, {offsets}, #4",
            beside!([
                "mov v16.16b, v27.16b", "mov v17.16b, v27.16b", "mov v18.16b, v27.16b", "mov v19.16b, v27.16b",
                "mov v20.16b, v27.16b", "mov v21.16b, v27.16b", "mov v22.16b, v27.16b", "mov v23.16b, v27.16b",
            ], [$($fetch),+]),
            "mov {step}, {weights}",
            "mov {left}, {steps}",
            "3:",
            beside!([$($step),+], ["ldr d7, [{step}], #8", $($fetch),+]),
            "b.ne 3b",
        ])
    };
}

#[rustfmt::skip]
pub(super) fn s1(_: NeonDot, planes: FlatPlanes<'_>) {
    match planes.core.schedule {
        Schedule::Wide => wide!(planes, across: 1, narrow: ["trn1", "trn1"], step: [
            "ldp q0, q1, [{at}]",
            "ldur q8, [{at}, #2]",
            "ldur q9, [{at}, #18]",
            dot!(16, 0, 0), dot!(18, 0, 1), dot!(20, 1, 0), dot!(22, 1, 1),
            dot!(17, 8, 0), dot!(19, 8, 1), dot!(21, 9, 0), dot!(23, 9, 1),
        ]),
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
        Schedule::Wide => wide!(planes, across: 2, narrow: ["trn1", "uzp1"], step: [
            "ldp q0, q1, [{at}]",
            "ldp q2, q3, [{at}, #32]",
            "ldur q8, [{at}, #2]",
            "ldur q9, [{at}, #18]",
            "ldur q10, [{at}, #34]",
            "ldur q11, [{at}, #50]",
            dot!(16, 0, 0), dot!(18, 1, 0), dot!(20, 2, 0), dot!(22, 3, 0),
            dot!(17, 8, 0), dot!(19, 9, 0), dot!(21, 10, 0), dot!(23, 11, 0),
        ]),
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

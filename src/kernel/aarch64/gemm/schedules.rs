//! The loops over the taps of the largest tiles, in the order that suits each kind of core.
//!
//! `$mac` names the macro of one multiply-add of a vector by a lane. Within `halves!`, four weights fill
//! only half a register. Nothing else here knows the type of a cell. `$copy` is `store_inputs` or
//! `keep_inputs`.
//!
//! v0-v2 hold the inputs of a tap, v4-v7 its weights, and v8-v31 the sums,
//! channel by channel. Each line is one cycle on the core that it is written for.

/// 8 channels by 3 vectors. Each register is loaded as soon as the tap before is done with it.
#[rustfmt::skip]
macro_rules! wide_8x3 {
    (first) => { lines!(
        weights!(4 5),
        "ldr q0, [{input0}]",
        "ldr q1, [{input1}]",
        "ldr q2, [{input2}]",
    ) };
    (taps $mac:ident, $copy:ident) => { lines!(
        "2:",
        $copy!(0 1 2),
        $mac!(8 += 0 * 4[0]), "ldr {ahead}, [{table}, #8]",
        $mac!(11 += 0 * 4[1]),
        $mac!(14 += 0 * 4[2]), "prfm pldl1keep, [{weights}, #256]",
        $mac!(17 += 0 * 4[3]),
        $mac!(9 += 1 * 4[0]), "prfm pldl1keep, [{input0}, {ahead}]",
        $mac!(12 += 1 * 4[1]),
        $mac!(15 += 1 * 4[2]), "prfm pldl1keep, [{input_end}, {ahead}]",
        $mac!(18 += 1 * 4[3]),
        $mac!(10 += 2 * 4[0]), "ldr {at}, [{table}], #16",
        $mac!(13 += 2 * 4[1]),
        $mac!(16 += 2 * 4[2]),
        $mac!(19 += 2 * 4[3]), weights!(4),
        $mac!(20 += 0 * 5[0]),
        $mac!(23 += 0 * 5[1]), "prfm pldl2keep, [{weights}, {far_weights}]",
        $mac!(26 += 0 * 5[2]), "prfm pldl2keep, [{far_input}, {ahead}]",
        $mac!(29 += 0 * 5[3]), "ldr q0, [{input0}, {at}]",
        $mac!(21 += 1 * 5[0]),
        $mac!(24 += 1 * 5[1]), "subs {depth}, {depth}, #1",
        $mac!(27 += 1 * 5[2]),
        $mac!(30 += 1 * 5[3]), "ldr q1, [{input1}, {at}]",
        $mac!(22 += 2 * 5[0]),
        $mac!(25 += 2 * 5[1]),
        $mac!(28 += 2 * 5[2]),
        $mac!(31 += 2 * 5[3]), "ldr q2, [{input2}, {at}]",
        weights!(5),
        "b.ne 2b",
    ) };
}

/// The same for the Cortex-A55, in 24 cycles a tap. A load of 64 bits can issue beside a multiply-add
/// and one of 128 cannot, so the high half of each vector goes through a general register.
#[rustfmt::skip]
macro_rules! a55_8x3 {
    (first) => { lines!(
        weights!(4),
        "ldr q0, [{input0}]",
        "ldr d1, [{input1}]",
        "ldr {t1}, [{high1}]",
    ) };
    (taps $mac:ident, $copy:ident) => { lines!(
        "2:",
        $mac!(8 += 0 * 4[0]), "ldr d2, [{input2}, {at}]",
        $mac!(11 += 0 * 4[1]), "ins v1.d[1], {t1}",
        $mac!(14 += 0 * 4[2]), "ldr {t0}, [{high2}, {at}]",
        $mac!(17 += 0 * 4[3]), "ldr d5, [{weights}], #8",
        $mac!(9 += 1 * 4[0]), form!(if_single "ldr {t1}, [{weights}], #8", ""),
        $mac!(12 += 1 * 4[1]), "ins v2.d[1], {t0}",
        $mac!(15 += 1 * 4[2]), "ldr {ahead}, [{table}, #8]",
        $mac!(18 += 1 * 4[3]), form!(if_single "ins v5.d[1], {t1}", ""),
        $mac!(10 += 2 * 4[0]), "ldr {at}, [{table}], #16",
        $mac!(13 += 2 * 4[1]), "prfm pldl1keep, [{input0}, {ahead}]",
        $mac!(16 += 2 * 4[2]), "prfm pldl1keep, [{input_end}, {ahead}]",
        $mac!(19 += 2 * 4[3]), "ldr d4, [{weights}], #8",
        $copy!(0 1 2),
        $mac!(20 += 0 * 5[0]), form!(if_single "ldr {t0}, [{weights}], #8", ""),
        $mac!(23 += 0 * 5[1]), "subs {depth}, {depth}, #1",
        $mac!(26 += 0 * 5[2]), "prfm pldl1keep, [{weights}, #256]",
        $mac!(29 += 0 * 5[3]), "ldr d0, [{input0}, {at}]",
        $mac!(21 += 1 * 5[0]), "ldr {t1}, [{high0}, {at}]",
        $mac!(24 += 1 * 5[1]), form!(if_single "ins v4.d[1], {t0}", ""),
        $mac!(27 += 1 * 5[2]), $copy!(far),
        $mac!(30 += 1 * 5[3]), "ins v0.d[1], {t1}",
        $mac!(22 += 2 * 5[0]), "ldr d1, [{input1}, {at}]",
        $mac!(25 += 2 * 5[1]), "ldr {t1}, [{high1}, {at}]",
        $mac!(28 += 2 * 5[2]), "prfm pldl1keep, [{table}, #128]",
        $mac!(31 += 2 * 5[3]), "b.ne 2b",
    ) };
}

/// The same for the Cortex-A53, in 30 cycles a tap. Nothing enters a vector register beside a
/// multiply-add, or four cycles after one. So a cycle without one opens a chain of five such cycles,
/// four apart, that each move two halves. The inputs alternate between v0-v2 and v3, v6 and v7.
#[rustfmt::skip]
macro_rules! a53_8x3 {
    (first) => { lines!(
        "ldr q4, [{weights}], #16",
        "ldr q0, [{input0}]",
        "ldr q1, [{input1}]",
        "ldr d2, [{input2}]",
        "ldr {t1}, [{high2}]",
    ) };
    (taps $mac:ident, $copy:ident) => { lines!(
        "2:",
        a53_8x3!(tap $mac, $copy, inputs: 0 1 2, next: 3 6 7),
        "b.eq 3f",
        a53_8x3!(tap $mac, $copy, inputs: 3 6 7, next: 0 1 2),
        "b.ne 2b",
        "3:",
    ) };
    (tap $mac:ident, $copy:ident, inputs: $a:tt $b:tt $c:tt, next: $next_a:tt $next_b:tt $next_c:tt) => { lines!(
        "ldr {ahead}, [{table}, #8]",
        $mac!(8 += $a * 4[0]), "ldr {t0}, [{weights}, #8]",
        $mac!(11 += $a * 4[1]), "ldr {at}, [{table}], #16",
        $mac!(14 += $a * 4[2]),
        pair!(5 from "{weights}", $c with "{t1}"),
        $mac!(17 += $a * 4[3]),
        $mac!(9 += $b * 4[0]), "ldr {t1}, [{high0}, {at}]",
        $mac!(12 += $b * 4[1]),
        pair!($next_a from "{input0}, {at}", 5 with "{t0}"),
        $mac!(15 += $b * 4[2]), "ldr {t0}, [{high1}, {at}]",
        $mac!(18 += $b * 4[3]),
        $mac!(10 += $c * 4[0]),
        pair!($next_b from "{input1}, {at}", $next_a with "{t1}"),
        $mac!(13 += $c * 4[1]), "ldr {t1}, [{weights}, #24]",
        $mac!(16 += $c * 4[2]),
        $mac!(19 += $c * 4[3]),
        pair!(4 from "{weights}, #16", $next_b with "{t0}"),
        $mac!(20 += $a * 5[0]),
        $mac!(23 += $a * 5[1]),
        $mac!(26 += $a * 5[2]),
        pair!($next_c from "{input2}, {at}", 4 with "{t1}"),
        $mac!(29 += $a * 5[3]), "ldr {t1}, [{high2}, {at}]",
        $mac!(21 += $b * 5[0]), "prfm pldl1keep, [{input0}, {ahead}]",
        $mac!(24 += $b * 5[1]), "prfm pldl1keep, [{input_end}, {ahead}]",
        $mac!(27 += $b * 5[2]), "prfm pldl1keep, [{weights}, #256]",
        $mac!(30 += $b * 5[3]), $copy!(far),
        $copy!($a $b $c),
        $mac!(22 += $c * 5[0]), "prfm pldl1keep, [{table}, #128]",
        $mac!(25 += $c * 5[1]), "add {weights}, {weights}, #32",
        $mac!(28 += $c * 5[2]), "subs {depth}, {depth}, #1",
        $mac!(31 += $c * 5[3]),
    ) };
}

/// 16 channels by 1 vector, from the panels at `weights` and `t1`.
#[rustfmt::skip]
macro_rules! wide_16x1 {
    (first) => { "add {t1}, {weights}, {panel_pitch}" };
    (taps $mac:ident) => { lines!(
        "2:",
        "ldr q0, [{input0}, {at}]",
        "ldp q4, q5, [{weights}], #32",
        "ldp q6, q7, [{t1}], #32",
        $mac!(8 += 0 * 4[0]), "ldr {ahead}, [{table}, #8]",
        $mac!(9 += 0 * 4[1]), "ldr {at}, [{table}], #16",
        $mac!(10 += 0 * 4[2]), "prfm pldl1keep, [{weights}, #256]",
        $mac!(11 += 0 * 4[3]), "prfm pldl1keep, [{t1}, #256]",
        $mac!(12 += 0 * 5[0]), "prfm pldl1keep, [{input_end}, {ahead}]",
        $mac!(13 += 0 * 5[1]), "prfm pldl2keep, [{weights}, {far_weights}]",
        $mac!(14 += 0 * 5[2]), "prfm pldl2keep, [{t1}, {far_weights}]",
        $mac!(15 += 0 * 5[3]), "prfm pldl1keep, [{table}, #128]",
        $mac!(16 += 0 * 6[0]), "subs {depth}, {depth}, #1",
        $mac!(17 += 0 * 6[1]),
        $mac!(18 += 0 * 6[2]),
        $mac!(19 += 0 * 6[3]),
        $mac!(20 += 0 * 7[0]),
        $mac!(21 += 0 * 7[1]),
        $mac!(22 += 0 * 7[2]),
        $mac!(23 += 0 * 7[3]), "b.ne 2b",
    ) };
}

/// The same for the Cortex-A55, which has the spare cycles to load two of the vectors by halves.
#[rustfmt::skip]
macro_rules! a55_16x1 {
    (first) => { lines!("add {t1}, {weights}, {panel_pitch}", "ldr q4, [{weights}], #16",) };
    (taps $mac:ident) => { lines!(
        "2:",
        "ldr q0, [{input0}, {at}]",
        "ldr q5, [{weights}], #16",
        "ldr q6, [{t1}], #16",
        $mac!(8 += 0 * 4[0]), "ldr d7, [{t1}], #8",
        $mac!(9 += 0 * 4[1]), "ldr {t0}, [{t1}], #8",
        $mac!(10 += 0 * 4[2]), "ldr {ahead}, [{table}, #8]",
        $mac!(11 += 0 * 4[3]), "ldr {at}, [{table}], #16",
        $mac!(12 += 0 * 5[0]), "ins v7.d[1], {t0}",
        $mac!(13 += 0 * 5[1]), "ldr d4, [{weights}], #8",
        $mac!(14 += 0 * 5[2]), "ldr {t0}, [{weights}], #8",
        $mac!(15 += 0 * 5[3]), "prfm pldl1keep, [{weights}, #256]",
        $mac!(16 += 0 * 6[0]), "prfm pldl1keep, [{t1}, #256]",
        $mac!(17 += 0 * 6[1]), "ins v4.d[1], {t0}",
        $mac!(18 += 0 * 6[2]), "prfm pldl1keep, [{input_end}, {ahead}]",
        $mac!(19 += 0 * 6[3]), "prfm pldl2keep, [{weights}, {far_weights}]",
        $mac!(20 += 0 * 7[0]), "prfm pldl2keep, [{t1}, {far_weights}]",
        $mac!(21 += 0 * 7[1]), "prfm pldl1keep, [{table}, #128]",
        $mac!(22 += 0 * 7[2]), "subs {depth}, {depth}, #1",
        $mac!(23 += 0 * 7[3]), "b.ne 2b",
    ) };
}

/// The same for the Cortex-A53, with the chain of `a53_8x3`. The input alternates between v0 and v1.
#[rustfmt::skip]
macro_rules! a53_16x1 {
    (first) => { lines!(
        "add {t1}, {weights}, {panel_pitch}",
        "ldr q0, [{input0}]",
        "ldp q4, q5, [{weights}], #32",
        "ldr d6, [{t1}], #8",
    ) };
    (taps $mac:ident) => { lines!(
        "2:",
        a53_16x1!(tap $mac, input: 0, next: 1),
        "b.eq 3f",
        a53_16x1!(tap $mac, input: 1, next: 0),
        "b.ne 2b",
        "3:",
    ) };
    (tap $mac:ident, input: $input:tt, next: $next:tt) => { lines!(
        "prfm pldl1keep, [{weights}, #256]", "subs {depth}, {depth}, #1",
        $mac!(8 += $input * 4[0]), "ldr {t0}, [{t1}], #8",
        $mac!(9 += $input * 4[1]), "ldr {at}, [{table}], #16",
        $mac!(10 += $input * 4[2]), "ldr {ahead}, [{table}, #-8]",
        "ldr d7, [{t1}], #8", "ins v6.d[1], {t0}",
        $mac!(11 += $input * 4[3]), "ldr {t0}, [{t1}], #8",
        $mac!(12 += $input * 5[0]), "prfm pldl2keep, [{weights}, {far_weights}]",
        $mac!(13 += $input * 5[1]), "prfm pldl2keep, [{t1}, {far_weights}]",
        "ldr d4, [{weights}], #8", "ins v7.d[1], {t0}",
        $mac!(14 += $input * 5[2]), "ldr {t0}, [{weights}], #8",
        $mac!(15 += $input * 5[3]), "prfm pldl1keep, [{input_end}, {ahead}]",
        $mac!(16 += $input * 6[0]), "prfm pldl1keep, [{table}, #128]",
        "ldr d5, [{weights}], #8", "ins v4.d[1], {t0}",
        $mac!(17 += $input * 6[1]), "ldr {t0}, [{weights}], #8",
        $mac!(18 += $input * 6[2]),
        $mac!(19 += $input * 6[3]),
        pair!($next from "{input0}, {at}", 5 with "{t0}"),
        $mac!(20 += $input * 7[0]), "ldr {t0}, [{high0}, {at}]",
        $mac!(21 += $input * 7[1]), "prfm pldl1keep, [{t1}, #256]",
        $mac!(22 += $input * 7[2]),
        "ldr d6, [{t1}], #8", concat!("ins v", $next, ".d[1], {t0}"),
        $mac!(23 += $input * 7[3]),
    ) };
}

/// 8 channels by 1 vector, on any core. The loads stand together, since the A53 stalls at each group.
#[rustfmt::skip]
macro_rules! narrow_8x1 {
    ($mac:ident) => { lines!(
        "2:",
        "ldr q0, [{input0}, {at}]",
        weights!(4 5),
        "ldr {ahead}, [{table}, #8]",
        $mac!(8 += 0 * 4[0]), "prfm pldl1keep, [{weights}, #256]",
        $mac!(9 += 0 * 4[1]), "prfm pldl1keep, [{input_end}, {ahead}]",
        $mac!(10 += 0 * 4[2]), "prfm pldl2keep, [{weights}, {far_weights}]",
        $mac!(11 += 0 * 4[3]), "prfm pldl1keep, [{table}, #128]",
        $mac!(12 += 0 * 5[0]), "ldr {at}, [{table}], #16",
        $mac!(13 += 0 * 5[1]), "subs {depth}, {depth}, #1",
        $mac!(14 += 0 * 5[2]),
        $mac!(15 += 0 * 5[3]), "b.ne 2b",
    ) };
}

/// Loads the next four weights into each register.
#[rustfmt::skip]
macro_rules! weights {
    ($to:tt) => {
        concat!("ldr ", form!(if_single "q", "d"), $to, ", [{weights}], #4 * ", form!(size))
    };
    ($low:tt $high:tt) => {
        concat!(
            "ldp ", form!(if_single "q", "d"), $low, ", ", form!(if_single "q", "d"), $high,
            ", [{weights}], #8 * ", form!(size),
        )
    };
}

/// Loads the low half of one register, and inserts the high half of another.
#[rustfmt::skip]
macro_rules! pair {
    ($low:tt from $address:literal, $high:tt with $half:literal) => {
        concat!("ldr d", $low, ", [", $address, "]\n", "ins v", $high, ".d[1], ", $half)
    };
}

/// Stores a tap's inputs at `copy`, and steps on. `far` is the one fetch into L2 that an in-order
/// tile has room for: of planes while it copies them, and otherwise of weights.
#[rustfmt::skip]
macro_rules! store_inputs {
    (far) => { "prfm pldl2keep, [{far_input}, {ahead}]" };
    ($a:tt $b:tt $c:tt) => {
        concat!("stp q", $b, ", q", $c, ", [{copy}, #16]\n", "str q", $a, ", [{copy}], #48")
    };
}

#[rustfmt::skip]
macro_rules! keep_inputs {
    (far) => { "prfm pldl2keep, [{weights}, {far_weights}]" };
    ($($input:tt)+) => { "" };
}

#[rustfmt::skip]
macro_rules! fmla {
    ($sum:tt += $input:tt * $weights:tt[$lane:tt]) => {
        concat!("fmla v", $sum, form!(vector), ", v", $input, form!(vector), ", v", $weights, form!(lane), "[", $lane, "]")
    };
}

//! The K loops of the largest tiles, in the instruction order that suits each kind of core.
//!
//! v0-v2 hold the inputs of a tap, v4-v7 its weights, and v8-v31 the accumulators, channel by channel.
//! Each line is one cycle on the core that it is written for. A loop loads one tap early, so its
//! `_head` loads the first. It takes the labels 2 and 3, and the registers `offset`, `prefetch`, `t0`
//! and `t1`.
//!
//! `$T` is `f32`, `f16` or `int8`. `$pack` is `pack` for a tile that also stores its inputs at
//! `packed`, and else `plain`.

#[rustfmt::skip]
macro_rules! out_of_order_8x3_head {
    ($T:ident) => { lines!(
        load_weights!($T, 4 5),
        "ldr q0, [{input0}]",
        "ldr q1, [{input1}]",
        "ldr q2, [{input2}]",
    ) };
}

/// 8 channels by 3 vectors. Each register is loaded as soon as the tap before is done with it.
#[rustfmt::skip]
macro_rules! out_of_order_8x3 {
    ($T:ident, $pack:ident) => { lines!(
        "2:",
        pack_inputs!($pack, 0 1 2),
        mac!($T, 8 += 0 * 4[0]), "ldr {prefetch}, [{table}, #8]",
        mac!($T, 11 += 0 * 4[1]),
        mac!($T, 14 += 0 * 4[2]), "prfm pldl1keep, [{weights}, #256]",
        mac!($T, 17 += 0 * 4[3]),
        mac!($T, 9 += 1 * 4[0]), "prfm pldl1keep, [{input0}, {prefetch}]",
        mac!($T, 12 += 1 * 4[1]),
        mac!($T, 15 += 1 * 4[2]), "prfm pldl1keep, [{input_end}, {prefetch}]",
        mac!($T, 18 += 1 * 4[3]),
        mac!($T, 10 += 2 * 4[0]), "ldr {offset}, [{table}], #16",
        mac!($T, 13 += 2 * 4[1]),
        mac!($T, 16 += 2 * 4[2]),
        mac!($T, 19 += 2 * 4[3]), load_weights!($T, 4),
        mac!($T, 20 += 0 * 5[0]),
        mac!($T, 23 += 0 * 5[1]), "prfm pldl2keep, [{weights}, {l2_weights}]",
        mac!($T, 26 += 0 * 5[2]), "prfm pldl2keep, [{l2_input}, {prefetch}]",
        mac!($T, 29 += 0 * 5[3]), "ldr q0, [{input0}, {offset}]",
        mac!($T, 21 += 1 * 5[0]),
        mac!($T, 24 += 1 * 5[1]), "subs {kc}, {kc}, #1",
        mac!($T, 27 += 1 * 5[2]),
        mac!($T, 30 += 1 * 5[3]), "ldr q1, [{input1}, {offset}]",
        mac!($T, 22 += 2 * 5[0]),
        mac!($T, 25 += 2 * 5[1]),
        mac!($T, 28 += 2 * 5[2]),
        mac!($T, 31 += 2 * 5[3]), "ldr q2, [{input2}, {offset}]",
        load_weights!($T, 5),
        "b.ne 2b",
    ) };
}

#[rustfmt::skip]
macro_rules! a55_8x3_head {
    ($T:ident) => { lines!(
        load_weights!($T, 4),
        "ldr q0, [{input0}]",
        "ldr d1, [{input1}]",
        "ldr {t1}, [{high1}]",
    ) };
}

/// The same for the Cortex-A55, in 24 cycles a tap. A 64-bit load can issue beside a multiply-add and a
/// 128-bit load cannot, so the high 64 bits of each input, at `high0` to `high2`, go through a general
/// register. Four weights of f16 have no high part.
#[rustfmt::skip]
macro_rules! a55_8x3 {
    ($T:ident, $pack:ident) => { lines!(
        "2:",
        mac!($T, 8 += 0 * 4[0]), "ldr d2, [{input2}, {offset}]",
        mac!($T, 11 += 0 * 4[1]), "ins v1.d[1], {t1}",
        mac!($T, 14 += 0 * 4[2]), "ldr {t0}, [{high2}, {offset}]",
        mac!($T, 17 += 0 * 4[3]), "ldr d5, [{weights}], #8",
        mac!($T, 9 += 1 * 4[0]), unless_f16!($T, "ldr {t1}, [{weights}], #8"),
        mac!($T, 12 += 1 * 4[1]), "ins v2.d[1], {t0}",
        mac!($T, 15 += 1 * 4[2]), "ldr {prefetch}, [{table}, #8]",
        mac!($T, 18 += 1 * 4[3]), unless_f16!($T, "ins v5.d[1], {t1}"),
        mac!($T, 10 += 2 * 4[0]), "ldr {offset}, [{table}], #16",
        mac!($T, 13 += 2 * 4[1]), "prfm pldl1keep, [{input0}, {prefetch}]",
        mac!($T, 16 += 2 * 4[2]), "prfm pldl1keep, [{input_end}, {prefetch}]",
        mac!($T, 19 += 2 * 4[3]), "ldr d4, [{weights}], #8",
        pack_inputs!($pack, 0 1 2),
        mac!($T, 20 += 0 * 5[0]), unless_f16!($T, "ldr {t0}, [{weights}], #8"),
        mac!($T, 23 += 0 * 5[1]), "subs {kc}, {kc}, #1",
        mac!($T, 26 += 0 * 5[2]), "prfm pldl1keep, [{weights}, #256]",
        mac!($T, 29 += 0 * 5[3]), "ldr d0, [{input0}, {offset}]",
        mac!($T, 21 += 1 * 5[0]), "ldr {t1}, [{high0}, {offset}]",
        mac!($T, 24 += 1 * 5[1]), unless_f16!($T, "ins v4.d[1], {t0}"),
        mac!($T, 27 += 1 * 5[2]), prefetch_l2!($pack),
        mac!($T, 30 += 1 * 5[3]), "ins v0.d[1], {t1}",
        mac!($T, 22 += 2 * 5[0]), "ldr d1, [{input1}, {offset}]",
        mac!($T, 25 += 2 * 5[1]), "ldr {t1}, [{high1}, {offset}]",
        mac!($T, 28 += 2 * 5[2]), "prfm pldl1keep, [{table}, #128]",
        mac!($T, 31 += 2 * 5[3]), "b.ne 2b",
    ) };
}

#[rustfmt::skip]
macro_rules! a53_8x3_head {
    ($T:ident) => { lines!(
        "ldr q4, [{weights}], #16",
        "ldr q0, [{input0}]",
        "ldr q1, [{input1}]",
        "ldr d2, [{input2}]",
        "ldr {t1}, [{high2}]",
    ) };
}

/// The same for the Cortex-A53. The inputs alternate between v0-v2 and v3, v6 and v7.
#[rustfmt::skip]
macro_rules! a53_8x3 {
    ($T:ident, $pack:ident) => { lines!(
        "2:",
        a53_8x3_tap!($T, $pack, inputs: 0 1 2, next: 3 6 7),
        "b.eq 3f",
        a53_8x3_tap!($T, $pack, inputs: 3 6 7, next: 0 1 2),
        "b.ne 2b",
        "3:",
    ) };
}

/// One tap, in 30 cycles. Nothing can enter a vector register beside a multiply-add, or four cycles after
/// one. So a cycle without one opens a chain of five such cycles, four apart, that each move 2 x 64 bits.
#[rustfmt::skip]
macro_rules! a53_8x3_tap {
    ($T:ident, $pack:ident, inputs: $a:tt $b:tt $c:tt, next: $next_a:tt $next_b:tt $next_c:tt) => { lines!(
        "ldr {prefetch}, [{table}, #8]",
        mac!($T, 8 += $a * 4[0]), "ldr {t0}, [{weights}, #8]",
        mac!($T, 11 += $a * 4[1]), "ldr {offset}, [{table}], #16",
        mac!($T, 14 += $a * 4[2]),
        load_and_insert!(5 from "{weights}", $c with "{t1}"),
        mac!($T, 17 += $a * 4[3]),
        mac!($T, 9 += $b * 4[0]), "ldr {t1}, [{high0}, {offset}]",
        mac!($T, 12 += $b * 4[1]),
        load_and_insert!($next_a from "{input0}, {offset}", 5 with "{t0}"),
        mac!($T, 15 += $b * 4[2]), "ldr {t0}, [{high1}, {offset}]",
        mac!($T, 18 += $b * 4[3]),
        mac!($T, 10 += $c * 4[0]),
        load_and_insert!($next_b from "{input1}, {offset}", $next_a with "{t1}"),
        mac!($T, 13 += $c * 4[1]), "ldr {t1}, [{weights}, #24]",
        mac!($T, 16 += $c * 4[2]),
        mac!($T, 19 += $c * 4[3]),
        load_and_insert!(4 from "{weights}, #16", $next_b with "{t0}"),
        mac!($T, 20 += $a * 5[0]),
        mac!($T, 23 += $a * 5[1]),
        mac!($T, 26 += $a * 5[2]),
        load_and_insert!($next_c from "{input2}, {offset}", 4 with "{t1}"),
        mac!($T, 29 += $a * 5[3]), "ldr {t1}, [{high2}, {offset}]",
        mac!($T, 21 += $b * 5[0]), "prfm pldl1keep, [{input0}, {prefetch}]",
        mac!($T, 24 += $b * 5[1]), "prfm pldl1keep, [{input_end}, {prefetch}]",
        mac!($T, 27 += $b * 5[2]), "prfm pldl1keep, [{weights}, #256]",
        mac!($T, 30 += $b * 5[3]), prefetch_l2!($pack),
        pack_inputs!($pack, $a $b $c),
        mac!($T, 22 += $c * 5[0]), "prfm pldl1keep, [{table}, #128]",
        mac!($T, 25 += $c * 5[1]), "add {weights}, {weights}, #32",
        mac!($T, 28 += $c * 5[2]), "subs {kc}, {kc}, #1",
        mac!($T, 31 += $c * 5[3]),
    ) };
}

/// 8 channels by 1 vector, on any core. It needs no head. The loads stand together, since the A53
/// stalls at each group of them.
#[rustfmt::skip]
macro_rules! any_core_8x1 {
    ($T:ident) => { lines!(
        "2:",
        "ldr q0, [{input0}, {offset}]",
        load_weights!($T, 4 5),
        "ldr {prefetch}, [{table}, #8]",
        mac!($T, 8 += 0 * 4[0]), "prfm pldl1keep, [{weights}, #256]",
        mac!($T, 9 += 0 * 4[1]), "prfm pldl1keep, [{input_end}, {prefetch}]",
        mac!($T, 10 += 0 * 4[2]), "prfm pldl2keep, [{weights}, {l2_weights}]",
        mac!($T, 11 += 0 * 4[3]), "prfm pldl1keep, [{table}, #128]",
        mac!($T, 12 += 0 * 5[0]), "ldr {offset}, [{table}], #16",
        mac!($T, 13 += 0 * 5[1]), "subs {kc}, {kc}, #1",
        mac!($T, 14 += 0 * 5[2]),
        mac!($T, 15 += 0 * 5[3]), "b.ne 2b",
    ) };
}

/// One multiply-add of a vector by a lane. A lane of int8 is a cell of four bytes.
#[rustfmt::skip]
macro_rules! mac {
    (f32, $to:tt += $a:tt * $b:tt[$lane:tt]) => { concat!("fmla v", $to, ".4s, v", $a, ".4s, v", $b, ".s[", $lane, "]") };
    (f16, $to:tt += $a:tt * $b:tt[$lane:tt]) => { concat!("fmla v", $to, ".8h, v", $a, ".8h, v", $b, ".h[", $lane, "]") };
    (int8, $to:tt += $a:tt * $b:tt[$lane:tt]) => { concat!("sdot v", $to, ".4s, v", $a, ".16b, v", $b, ".4b[", $lane, "]") };
}

/// Loads the next four weights into each register.
#[rustfmt::skip]
macro_rules! load_weights {
    (f16, $to:tt) => { concat!("ldr d", $to, ", [{weights}], #8") };
    (f16, $a:tt $b:tt) => { concat!("ldp d", $a, ", d", $b, ", [{weights}], #16") };
    ($T:ident, $to:tt) => { concat!("ldr q", $to, ", [{weights}], #16") };
    ($T:ident, $a:tt $b:tt) => { concat!("ldp q", $a, ", q", $b, ", [{weights}], #32") };
}

#[rustfmt::skip]
macro_rules! unless_f16 {
    (f16, $line:literal) => { "" };
    ($T:ident, $line:literal) => { $line };
}

/// Loads the low 64 bits of one register, and inserts the high 64 bits of another.
#[rustfmt::skip]
macro_rules! load_and_insert {
    ($low:tt from $address:literal, $high:tt with $general:literal) => {
        concat!("ldr d", $low, ", [", $address, "]\n", "ins v", $high, ".d[1], ", $general)
    };
}

/// Stores a tap's inputs at `packed`, and advances that.
#[rustfmt::skip]
macro_rules! pack_inputs {
    (plain, $a:tt $b:tt $c:tt) => { "" };
    (pack, $a:tt $b:tt $c:tt) => {
        concat!("stp q", $b, ", q", $c, ", [{packed}, #16]\n", "str q", $a, ", [{packed}], #48")
    };
}

/// The one prefetch into L2 that an in-order tile has room for: the next weights, or later inputs while it packs.
#[rustfmt::skip]
macro_rules! prefetch_l2 {
    (plain) => { "prfm pldl2keep, [{weights}, {l2_weights}]" };
    (pack) => { "prfm pldl2keep, [{l2_input}, {prefetch}]" };
}

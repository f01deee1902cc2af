//! The K loops of the f32 tile of 16 channels by 1 vector, whose panels are at `weights` and `t1`. One
//! panel alone has too few multiply-adds to hide its loads. The conventions are those of `schedules.rs`.

#[rustfmt::skip]
macro_rules! out_of_order_16x1 {
    () => { lines!(
        "add {t1}, {weights}, {weights_pitch}",
        "2:",
        "ldr q0, [{input0}, {offset}]",
        "ldp q4, q5, [{weights}], #32",
        "ldp q6, q7, [{t1}], #32",
        mac!(f32, 8 += 0 * 4[0]), "ldr {prefetch}, [{table}, #8]",
        mac!(f32, 9 += 0 * 4[1]), "ldr {offset}, [{table}], #16",
        mac!(f32, 10 += 0 * 4[2]), "prfm pldl1keep, [{weights}, #256]",
        mac!(f32, 11 += 0 * 4[3]), "prfm pldl1keep, [{t1}, #256]",
        mac!(f32, 12 += 0 * 5[0]), "prfm pldl1keep, [{input_end}, {prefetch}]",
        mac!(f32, 13 += 0 * 5[1]), "prfm pldl2keep, [{weights}, {l2_weights}]",
        mac!(f32, 14 += 0 * 5[2]), "prfm pldl2keep, [{t1}, {l2_weights}]",
        mac!(f32, 15 += 0 * 5[3]), "prfm pldl1keep, [{table}, #128]",
        mac!(f32, 16 += 0 * 6[0]), "subs {kc}, {kc}, #1",
        mac!(f32, 17 += 0 * 6[1]),
        mac!(f32, 18 += 0 * 6[2]),
        mac!(f32, 19 += 0 * 6[3]),
        mac!(f32, 20 += 0 * 7[0]),
        mac!(f32, 21 += 0 * 7[1]),
        mac!(f32, 22 += 0 * 7[2]),
        mac!(f32, 23 += 0 * 7[3]), "b.ne 2b",
    ) };
}

/// The Cortex-A55 has the spare cycles to load two of the vectors 64 bits at a time.
#[rustfmt::skip]
macro_rules! a55_16x1 {
    () => { lines!(
        "add {t1}, {weights}, {weights_pitch}",
        "ldr q4, [{weights}], #16",
        "2:",
        "ldr q0, [{input0}, {offset}]",
        "ldr q5, [{weights}], #16",
        "ldr q6, [{t1}], #16",
        mac!(f32, 8 += 0 * 4[0]), "ldr d7, [{t1}], #8",
        mac!(f32, 9 += 0 * 4[1]), "ldr {t0}, [{t1}], #8",
        mac!(f32, 10 += 0 * 4[2]), "ldr {prefetch}, [{table}, #8]",
        mac!(f32, 11 += 0 * 4[3]), "ldr {offset}, [{table}], #16",
        mac!(f32, 12 += 0 * 5[0]), "ins v7.d[1], {t0}",
        mac!(f32, 13 += 0 * 5[1]), "ldr d4, [{weights}], #8",
        mac!(f32, 14 += 0 * 5[2]), "ldr {t0}, [{weights}], #8",
        mac!(f32, 15 += 0 * 5[3]), "prfm pldl1keep, [{weights}, #256]",
        mac!(f32, 16 += 0 * 6[0]), "prfm pldl1keep, [{t1}, #256]",
        mac!(f32, 17 += 0 * 6[1]), "ins v4.d[1], {t0}",
        mac!(f32, 18 += 0 * 6[2]), "prfm pldl1keep, [{input_end}, {prefetch}]",
        mac!(f32, 19 += 0 * 6[3]), "prfm pldl2keep, [{weights}, {l2_weights}]",
        mac!(f32, 20 += 0 * 7[0]), "prfm pldl2keep, [{t1}, {l2_weights}]",
        mac!(f32, 21 += 0 * 7[1]), "prfm pldl1keep, [{table}, #128]",
        mac!(f32, 22 += 0 * 7[2]), "subs {kc}, {kc}, #1",
        mac!(f32, 23 += 0 * 7[3]), "b.ne 2b",
    ) };
}

/// The input alternates between v0 and v1.
#[rustfmt::skip]
macro_rules! a53_16x1 {
    () => { lines!(
        "add {t1}, {weights}, {weights_pitch}",
        "ldr q0, [{input0}]",
        "ldp q4, q5, [{weights}], #32",
        "ldr d6, [{t1}], #8",
        "2:",
        a53_16x1_tap!(input: 0, next: 1),
        "b.eq 3f",
        a53_16x1_tap!(input: 1, next: 0),
        "b.ne 2b",
        "3:",
    ) };
}

/// One tap, with the chain of `a53_8x3_tap`.
#[rustfmt::skip]
macro_rules! a53_16x1_tap {
    (input: $input:tt, next: $next:tt) => { lines!(
        "prfm pldl1keep, [{weights}, #256]", "subs {kc}, {kc}, #1",
        mac!(f32, 8 += $input * 4[0]), "ldr {t0}, [{t1}], #8",
        mac!(f32, 9 += $input * 4[1]), "ldr {offset}, [{table}], #16",
        mac!(f32, 10 += $input * 4[2]), "ldr {prefetch}, [{table}, #-8]",
        "ldr d7, [{t1}], #8", "ins v6.d[1], {t0}",
        mac!(f32, 11 += $input * 4[3]), "ldr {t0}, [{t1}], #8",
        mac!(f32, 12 += $input * 5[0]), "prfm pldl2keep, [{weights}, {l2_weights}]",
        mac!(f32, 13 += $input * 5[1]), "prfm pldl2keep, [{t1}, {l2_weights}]",
        "ldr d4, [{weights}], #8", "ins v7.d[1], {t0}",
        mac!(f32, 14 += $input * 5[2]), "ldr {t0}, [{weights}], #8",
        mac!(f32, 15 += $input * 5[3]), "prfm pldl1keep, [{input_end}, {prefetch}]",
        mac!(f32, 16 += $input * 6[0]), "prfm pldl1keep, [{table}, #128]",
        "ldr d5, [{weights}], #8", "ins v4.d[1], {t0}",
        mac!(f32, 17 += $input * 6[1]), "ldr {t0}, [{weights}], #8",
        mac!(f32, 18 += $input * 6[2]),
        mac!(f32, 19 += $input * 6[3]),
        load_and_insert!($next from "{input0}, {offset}", 5 with "{t0}"),
        mac!(f32, 20 += $input * 7[0]), "ldr {t0}, [{high0}, {offset}]",
        mac!(f32, 21 += $input * 7[1]), "prfm pldl1keep, [{t1}, #256]",
        mac!(f32, 22 += $input * 7[2]),
        "ldr d6, [{t1}], #8", concat!("ins v", $next, ".d[1], {t0}"),
        mac!(f32, 23 += $input * 7[3]),
    ) };
}

//! How the tiles of `sdot` and of `smmla` requantise. The accumulators lie channel by channel from v8 on,
//! and the multipliers go to v6 and v7.
//!
//! A full tile has three methods to scale them, which give the same bytes. Each leaves two channels
//! in three registers of i16: the first eight pixels of each, and the last four of both. Meanwhile it
//! prefetches the next line of each row of outputs.
//!
//! | Method | Operations | Takes |
//! |---|---|---|
//! | Fused | One multiply-add | A panel whose channels are all [`Fused`](crate::quant::Fused) |
//! | By addition | Three, on either pipe of a large core | A layer whose accumulators are all small |
//! | By conversion | Three on one pipe, and a saturation | Any other |

/// Requantises and stores. `$addends` loads the addends of the fused method.
#[rustfmt::skip]
macro_rules! requantize_8x12 {
    ($addends:ident) => { lines!(
        "ldp q6, q7, [{bounds}, #{MULTIPLIERS}]",
        "mov {prefetch}, {outputs}",
        "tbnz {pass:w}, #{FUSED}, 1f",
        load_bounds!(),
        "tbnz {pass:w}, #{BY_ADDITION}, 7f",
        scale_by_conversion!(8 9 10 "v6.s[0]", 11 12 13 "v6.s[1]"),
        scale_by_conversion!(14 15 16 "v6.s[2]", 17 18 19 "v6.s[3]"),
        scale_by_conversion!(20 21 22 "v7.s[0]", 23 24 25 "v7.s[1]"),
        scale_by_conversion!(26 27 28 "v7.s[2]", 29 30 31 "v7.s[3]"),
        "b 8f",
        "7:",
        "mov {t0:w}, #{ROUNDER}",
        "dup v4.4s, {t0:w}",
        scale_by_addition!(8 9 10 "v6.s[0]", 11 12 13 "v6.s[1]"),
        scale_by_addition!(14 15 16 "v6.s[2]", 17 18 19 "v6.s[3]"),
        scale_by_addition!(20 21 22 "v7.s[0]", 23 24 25 "v7.s[1]"),
        scale_by_addition!(26 27 28 "v7.s[2]", 29 30 31 "v7.s[3]"),
        "b 8f",
        // Each result goes to the registers of its addend: the free ones, and then those of the channel
        // two before.
        "1:",
        "mov {t0}, {addends}",
        $addends!(0 1 2), $addends!(3 4 5),
        scale_fused!(0 1 2 += 8 9 10 * 6[0]), $addends!(8 9 10),
        scale_fused!(3 4 5 += 11 12 13 * 6[1]), $addends!(11 12 13),
        scale_fused!(8 9 10 += 14 15 16 * 6[2]), $addends!(14 15 16),
        scale_fused!(11 12 13 += 17 18 19 * 6[3]), $addends!(17 18 19),
        scale_fused!(14 15 16 += 20 21 22 * 7[0]), $addends!(20 21 22),
        scale_fused!(17 18 19 += 23 24 25 * 7[1]), $addends!(23 24 25),
        scale_fused!(20 21 22 += 26 27 28 * 7[2]),
        scale_fused!(23 24 25 += 29 30 31 * 7[3]),
        truncate_to_i16!(26: 20 21, 20: 14 15, 14: 8 9, 8: 0 1, 29: 23 24, 28: 22 25),
        truncate_to_i16!(23: 17 18, 22: 16 19, 17: 11 12, 16: 10 13, 11: 3 4, 10: 2 5),
        load_bounds!(),
        // Each store of the first rows issues beside an operation on the others.
        "8:",
        add_offset!(8 11 10 16 14 17 20 23 22 28 26 29),
        low_bytes!(8), "add {t0}, {outputs}, #8",
        low_bytes!(14 10 20), high_bytes!(8 11), low_bytes!(22), high_bytes!(14 17, 10 16),
        limit_range!(8), low_bytes!(26), add_lowest!(8),
        limit_range!(14), store_lane_rows!("{outputs}", "d": 8[0]),
        limit_range!(10), store_lane_rows!("{outputs}", "d": 8[1]),
        add_lowest!(14),
        add_lowest!(10),
        high_bytes!(20 23), store_lane_rows!("{outputs}", "d": 14[0]),
        high_bytes!(26 29), store_lane_rows!("{outputs}", "d": 14[1]),
        high_bytes!(22 28), store_lane_rows!("{t0}", "s": 10[0], 10[1]),
        limit_range!(20), store_lane_rows!("{t0}", "s": 10[2]),
        limit_range!(26), store_lane_rows!("{t0}", "s": 10[3]),
        add_lowest!(20),
        limit_range!(22),
        add_lowest!(26), store_lane_rows!("{outputs}", "d": 20[0]),
        add_lowest!(22), store_lane_rows!("{outputs}", "d": 20[1], 26[0], 26[1]),
        store_lane_rows!("{t0}", "s": 22[0], 22[1], 22[2], 22[3]),
    ) };
}

/// The same for a tile of one vector, by conversion.
#[rustfmt::skip]
macro_rules! requantize_8x4 {
    () => { lines!(
        "ldp q6, q7, [{bounds}, #{MULTIPLIERS}]",
        load_bounds!(),
        scale_and_round!(8 * "v6.s[0]", 9 * "v6.s[1]", 10 * "v6.s[2]", 11 * "v6.s[3]",
            12 * "v7.s[0]", 13 * "v7.s[1]", 14 * "v7.s[2]", 15 * "v7.s[3]"),
        saturate_to_i16!(8 9, 10 11, 12 13, 14 15),
        i16_to_outputs!(8 10, 12 14),
        store_lane_rows!("{outputs}", "s": 8[0], 8[1], 8[2], 8[3], 12[0], 12[1], 12[2], 12[3]),
    ) };
}

#[rustfmt::skip]
macro_rules! scale_by_conversion {
    ($a:tt $b:tt $c:tt $m:literal, $d:tt $e:tt $f:tt $n:literal) => { concat!(
        scale_and_round!($a * $m, $d * $n, $c * $m, $b * $m, $e * $n, $f * $n),
        prefetch_output_row!(), prefetch_output_row!(),
        saturate_to_i16!($a $b, $d $e, $c $f),
    ) };
}

/// The accumulators started from the bits of `ROUNDER`, which is in v4, so they are floats already.
#[rustfmt::skip]
macro_rules! scale_by_addition {
    ($a:tt $b:tt $c:tt $m:literal, $d:tt $e:tt $f:tt $n:literal) => { concat!(
        each!(f32, "fsub", [$a, $b, $c, $d, $e, $f], "v4.4s"), prefetch_output_row!(),
        each!(f32, "fmul", [$a, $b, $c], $m), prefetch_output_row!(),
        each!(f32, "fmul", [$d, $e, $f], $n),
        each!(f32, "fadd", [$a, $b, $c, $d, $e, $f], "v3.4s"),
        truncate_to_i16!($a: $a $b, $d: $d $e, $c: $c $f),
    ) };
}

#[rustfmt::skip]
macro_rules! scale_fused {
    ($a:tt $b:tt $c:tt += $x:tt $y:tt $z:tt * $by:tt[$lane:tt]) => { lines!(
        mac!(f32, $a += $x * $by[$lane]), "prfm pstl1keep, [{prefetch}, #64]",
        mac!(f32, $b += $y * $by[$lane]), "add {prefetch}, {prefetch}, {pitch}",
        mac!(f32, $c += $z * $by[$lane]),
    ) };
}

/// Gives three registers the whole vector at `t0`, for an out-of-order core.
#[rustfmt::skip]
macro_rules! load_addends {
    ($a:tt $b:tt $c:tt) => { concat!("ldr q", $a, ", [{t0}]\n", "ldr q", $b, ", [{t0}]\n", "ldr q", $c, ", [{t0}], #16") };
}

/// Gives each its own float at `t0`, for the Cortex-A55.
#[rustfmt::skip]
macro_rules! splat_addends {
    ($a:tt $b:tt $c:tt) => { concat!("ld3r {{v", $a, ".4s-v", $c, ".4s}}, [{t0}], #12") };
}

/// Gathers the low 16 bits of each lane of two registers.
#[rustfmt::skip]
macro_rules! truncate_to_i16 {
    ($($to:tt: $a:tt $b:tt),+) => { concat!($("uzp1 v", $to, ".8h, v", $a, ".8h, v", $b, ".8h\n",)+) };
}

macro_rules! prefetch_output_row {
    () => {
        "prfm pstl1keep, [{prefetch}, #64]\n add {prefetch}, {prefetch}, {pitch}\n"
    };
}

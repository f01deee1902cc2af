//! The three ways in which the widest tile of `sdot` turns its sums into bytes.

/// Fetches the next line of a row of the outputs, and steps to the next row.
macro_rules! next_line {
    () => {
        "prfm pstl1keep, [{ahead}, #64]\n add {ahead}, {ahead}, {pitch}\n"
    };
}

/// Leaves what `finish_8x12!(halves ..)` does, with one multiply-add a sum. Each goes to registers that
/// `$get` its addend: the free ones, and then those of the channel two before.
#[rustfmt::skip]
macro_rules! fused {
    ($get:ident) => { lines!(
        "mov {t0}, {addends}",
        fused!($get 0 1 2), fused!($get 3 4 5),
        fused!(0 1 2 += 8 9 10 * 6[0]), fused!($get 8 9 10),
        fused!(3 4 5 += 11 12 13 * 6[1]), fused!($get 11 12 13),
        fused!(8 9 10 += 14 15 16 * 6[2]), fused!($get 14 15 16),
        fused!(11 12 13 += 17 18 19 * 6[3]), fused!($get 17 18 19),
        fused!(14 15 16 += 20 21 22 * 7[0]), fused!($get 20 21 22),
        fused!(17 18 19 += 23 24 25 * 7[1]), fused!($get 23 24 25),
        fused!(20 21 22 += 26 27 28 * 7[2]),
        fused!(23 24 25 += 29 30 31 * 7[3]),
        fused!(low 26: 20 21, 20: 14 15, 14: 8 9, 8: 0 1, 29: 23 24, 28: 22 25),
        fused!(low 23: 17 18, 22: 16 19, 17: 11 12, 16: 10 13, 11: 3 4, 10: 2 5),
        load_bounds!(),
    ) };
    (load $a:tt $b:tt $c:tt) => {
        concat!("ldr q", $a, ", [{t0}]\n", "ldr q", $b, ", [{t0}]\n", "ldr q", $c, ", [{t0}], #16")
    };
    (spread $a:tt $b:tt $c:tt) => { concat!("ld3r {{v", $a, ".4s-v", $c, ".4s}}, [{t0}], #12") };
    (low $($to:tt: $a:tt $b:tt),+) => { concat!($("uzp1 v", $to, ".8h, v", $a, ".8h, v", $b, ".8h\n",)+) };
    ($a:tt $b:tt $c:tt += $x:tt $y:tt $z:tt * $by:tt[$lane:tt]) => { lines!(
        fmla!($a += $x * $by[$lane]), "prfm pstl1keep, [{ahead}, #64]",
        fmla!($b += $y * $by[$lane]), "add {ahead}, {ahead}, {pitch}",
        fmla!($c += $z * $by[$lane]),
    ) };
}

/// Requantises and stores. Two channels at a time become three registers of 16-bit integers, by `$how`:
/// the first eight of each, and the last four of both.
#[rustfmt::skip]
macro_rules! finish_8x12 {
    (addends by $get:ident) => {
        lines!(
            "mov {ahead}, {outputs}",
            "tbnz {pass:w}, #4, 1f",
            load_bounds!(),
            "tbnz {pass:w}, #2, 7f",
            finish_8x12!(halves any),
            "b 8f",
            "7:",
            "mov {t0:w}, #{rounder}",
            "dup v4.4s, {t0:w}",
            finish_8x12!(halves small),
            "b 8f",
            "1:",
            fused!($get),
            "8:",
            finish_8x12!(store),
        )
    };
    (halves $how:ident) => {
        lines!(
            finish_8x12!($how 8 9 10 "v6.s[0]", 11 12 13 "v6.s[1]"),
            finish_8x12!($how 14 15 16 "v6.s[2]", 17 18 19 "v6.s[3]"),
            finish_8x12!($how 20 21 22 "v7.s[0]", 23 24 25 "v7.s[1]"),
            finish_8x12!($how 26 27 28 "v7.s[2]", 29 30 31 "v7.s[3]"),
        )
    };
    (any $a:literal $b:literal $c:literal $m:literal, $d:literal $e:literal $f:literal $n:literal) => {
        concat!(
            scale!($a * $m, $d * $n, $c * $m, $b * $m, $e * $n, $f * $n),
            next_line!(), next_line!(),
            narrow!($a $b, $d $e, $c $f),
        )
    };
    (small $a:literal $b:literal $c:literal $m:literal, $d:literal $e:literal $f:literal $n:literal) => {
        concat!(
            each!(form, "fsub", [$a, $b, $c, $d, $e, $f], "v4.4s"),
            next_line!(),
            each!(form, "fmul", [$a, $b, $c], $m),
            next_line!(),
            each!(form, "fmul", [$d, $e, $f], $n),
            each!(form, "fadd", [$a, $b, $c, $d, $e, $f], "v3.4s"),
            "uzp1 v", $a, ".8h, v", $a, ".8h, v", $b, ".8h\n",
            "uzp1 v", $d, ".8h, v", $d, ".8h, v", $e, ".8h\n",
            "uzp1 v", $c, ".8h, v", $c, ".8h, v", $f, ".8h\n",
        )
    };
    // Each store of the first rows issues beside a step of the others.
    (store) => {
        lines!(
            to_bytes!(offset 8 11 10 16 14 17 20 23 22 28 26 29),
            to_bytes!(low 8), "add {t0}, {outputs}, #8",
            to_bytes!(low 14 10 20), to_bytes!(high 8 11), to_bytes!(low 22), to_bytes!(high 14 17, 10 16),
            to_bytes!(bound 8), to_bytes!(low 26), to_bytes!(lift 8),
            to_bytes!(bound 14), finish_8x12!(head 8 0),
            to_bytes!(bound 10), finish_8x12!(head 8 1),
            to_bytes!(lift 14),
            to_bytes!(lift 10),
            to_bytes!(high 20 23), finish_8x12!(head 14 0),
            to_bytes!(high 26 29), finish_8x12!(head 14 1),
            to_bytes!(high 22 28), finish_8x12!(tail 10 0),
            finish_8x12!(tail 10 1),
            to_bytes!(bound 20), finish_8x12!(tail 10 2),
            to_bytes!(bound 26), finish_8x12!(tail 10 3),
            to_bytes!(lift 20),
            to_bytes!(bound 22),
            to_bytes!(lift 26), finish_8x12!(head 20 0),
            to_bytes!(lift 22), finish_8x12!(head 20 1),
            finish_8x12!(head 26 0), finish_8x12!(head 26 1),
            finish_8x12!(tail 22 0), finish_8x12!(tail 22 1), finish_8x12!(tail 22 2), finish_8x12!(tail 22 3),
        )
    };
    (head $v:literal $half:literal) => { concat!("st1 {{v", $v, ".d}}[", $half, "], [{outputs}], {pitch}") };
    (tail $v:literal $word:literal) => { concat!("st1 {{v", $v, ".s}}[", $word, "], [{t0}], {pitch}") };
}

//! The loops of the int8 elementwise kernels, each over `{count}` tiles of 16 elements.
//!
//! | Registers | Hold |
//! |---|---|
//! | v0, v1 | The bytes of the two inputs |
//! | v2-v3, v4-v5 | Those less their zero points, as i16 |
//! | v16-v19, v20-v23 | The same as f32 |
//! | v6, v7 | The results, while they are narrowed |
//! | v24-v31 | The constants `c0` to `c7` of `kernel/neon/elementwise/int8.rs` |

/// A product with the rounded reciprocal, corrected once by its remainder, is the rounded quotient. The
/// inputs are held within 512 steps first, since the remainder of an infinity is NaN.
macro_rules! int8_quantize {
    () => {
        concat!(
            "2:
             ld1 {{v16.4s-v19.4s}}, [{from}], #64
             prfm pldl1keep, [{from}, #1024]\n",
            each!(f32, "fmax", [16, 17, 18, 19], "v30.4s"),
            each!(f32, "fmin", [16, 17, 18, 19], "v31.4s"),
            int8_by_lane!("fmul", [20 16, 21 17, 22 18, 23 19], "v24.s[1]"),
            int8_by_lane!("fmls", [16 20, 17 21, 18 22, 19 23], "v24.s[0]"),
            int8_by_lane!("fmla", [20 16, 21 17, 22 18, 23 19], "v24.s[1]"),
            "fcvtns v20.4s, v20.4s
             fcvtns v21.4s, v21.4s
             fcvtns v22.4s, v22.4s
             fcvtns v23.4s, v23.4s
             uzp1 v6.8h, v20.8h, v21.8h
             uzp1 v7.8h, v22.8h, v23.8h
             add v6.8h, v6.8h, v29.8h
             add v7.8h, v7.8h, v29.8h
             sqxtn v6.8b, v6.8h
             sqxtn2 v6.16b, v7.8h
             eor v6.16b, v6.16b, v27.16b
             subs {count}, {count}, #1
             str q6, [{to}], #16
             b.ne 2b",
        )
    };
}

/// One operation with a lane, to the first register of each pair from the second.
#[rustfmt::skip]
macro_rules! int8_by_lane {
    ($op:literal, [$($to:tt $from:tt),+], $lane:literal) => {
        concat!($($op, " v", $to, ".4s, v", $from, ".4s, ", $lane, "\n",)+)
    };
}

/// Converts the i16 in `$low` and `$high` to four vectors of f32.
#[rustfmt::skip]
macro_rules! i16_to_f32 {
    ($low:tt $high:tt => $a:tt $b:tt $c:tt $d:tt) => {
        concat!(
            "saddw v", $a, ".4s, v28.4s, v", $low, ".4h\n",
            "saddw2 v", $b, ".4s, v28.4s, v", $low, ".8h\n",
            "saddw v", $c, ".4s, v28.4s, v", $high, ".4h\n",
            "saddw2 v", $d, ".4s, v28.4s, v", $high, ".8h\n",
            each!(f32, "fsub", [$a, $b, $c, $d], "v28.4s"),
        )
    };
}

macro_rules! int8_dequantize {
    () => {
        concat!(
            "2:
             ldr q0, [{from}], #16
             eor v0.16b, v0.16b, v27.16b
             ssubl v2.8h, v0.8b, v25.8b
             ssubl2 v3.8h, v0.16b, v25.16b\n",
            i16_to_f32!(2 3 => 16 17 18 19),
            each!(f32, "fmul", [16, 17, 18, 19], "v24.s[0]"),
            "subs {count}, {count}, #1
             st1 {{v16.4s-v19.4s}}, [{to}], #64
             b.ne 2b",
        )
    };
}

/// The loop of a binary operation, whose `$arithmetic` turns v2-v5 into unrounded results in v16-v19.
///
/// Each instruction that narrows a tile waits for the one before, so they alternate with the loads of the
/// next tile.
macro_rules! int8_binary_loop {
    ($($arithmetic:expr,)+) => {
        concat!(
            "ldr q0, [{data}], #16
             ldr q1, [{from}], #16
             eor v0.16b, v0.16b, v27.16b
             eor v1.16b, v1.16b, v27.16b
             ssubl v2.8h, v0.8b, v25.8b
             ssubl2 v3.8h, v0.16b, v25.16b
             ssubl v4.8h, v1.8b, v26.8b
             ssubl2 v5.8h, v1.16b, v26.16b
             b 3f
             2:
             ldr q0, [{data}], #16
             uzp1 v6.8h, v16.8h, v17.8h
             uzp1 v7.8h, v18.8h, v19.8h
             ldr q1, [{from}], #16
             sqadd v6.8h, v6.8h, v29.8h
             sqadd v7.8h, v7.8h, v29.8h
             eor v0.16b, v0.16b, v27.16b
             sqxtn v6.8b, v6.8h
             eor v1.16b, v1.16b, v27.16b
             ssubl v2.8h, v0.8b, v25.8b
             ssubl2 v3.8h, v0.16b, v25.16b
             sqxtn2 v6.16b, v7.8h
             ssubl v4.8h, v1.8b, v26.8b
             ssubl2 v5.8h, v1.16b, v26.16b
             eor v6.16b, v6.16b, v27.16b
             str q6, [{to}], #16
             3:\n",
            $($arithmetic,)+
            each!(f32, "fadd", [16, 17, 18, 19], "v28.4s"),
            "subs {count}, {count}, #1
             b.ne 2b
             uzp1 v6.8h, v16.8h, v17.8h
             uzp1 v7.8h, v18.8h, v19.8h
             sqadd v6.8h, v6.8h, v29.8h
             sqadd v7.8h, v7.8h, v29.8h
             sqxtn v6.8b, v6.8h
             sqxtn2 v6.16b, v7.8h
             eor v6.16b, v6.16b, v27.16b
             str q6, [{to}]",
        )
    };
}

macro_rules! int8_add {
    () => {
        int8_binary_loop!(
            i16_to_f32!(2 3 => 16 17 18 19),
            i16_to_f32!(4 5 => 20 21 22 23),
            each!(f32, "fmul", [16, 17, 18, 19], "v24.s[0]"),
            each!(f32, "fmul", [20, 21, 22, 23], "v24.s[1]"),
            each!(f32, "fadd", [16: 20, 17: 21, 18: 22, 19: 23]),
        )
    };
}

macro_rules! int8_mul {
    () => {
        int8_binary_loop!(
            "smull v16.4s, v2.4h, v4.4h
             smull2 v17.4s, v2.8h, v4.8h
             smull v18.4s, v3.4h, v5.4h
             smull2 v19.4s, v3.8h, v5.8h\n",
            each!(f32, "add", [16, 17, 18, 19], "v28.4s"),
            each!(f32, "fsub", [16, 17, 18, 19], "v28.4s"),
            each!(f32, "fmul", [16, 17, 18, 19], "v24.s[0]"),
        )
    };
}

/// Looks v0-v3 up in the quarter of the table that is in the registers `$first` to `$last`. That is slow,
/// so meanwhile general registers look up the eight bytes at `$at`.
#[rustfmt::skip]
macro_rules! int8_look_up_quarter {
    ($op:literal, $first:tt $last:tt, $at:literal) => {
        concat!(
            "ldr x8, [{data}, #", $at, "]\n",
            $op, " v4.16b, {{v", $first, ".16b-v", $last, ".16b}}, v0.16b\n",
            int8_extract_indices!(0),
            $op, " v5.16b, {{v", $first, ".16b-v", $last, ".16b}}, v1.16b\n",
            int8_store_entries!($at, 0),
            $op, " v6.16b, {{v", $first, ".16b-v", $last, ".16b}}, v2.16b\n",
            int8_extract_indices!(32),
            $op, " v7.16b, {{v", $first, ".16b-v", $last, ".16b}}, v3.16b\n",
            int8_store_entries!($at, 4),
        )
    };
}

/// Loads w9-w12 with the entries for four bytes of x8, from `$bit` on.
#[rustfmt::skip]
macro_rules! int8_extract_indices {
    ($bit:literal) => {
        concat!(
            ".irp n, 9, 10, 11, 12\n ubfx x\\n, x8, #(", $bit, " + 8 * (\\n - 9)), #8\n.endr\n",
            ".irp n, 9, 10, 11, 12\n ldrb w\\n, [{table}, x\\n]\n.endr\n",
        )
    };
}

#[rustfmt::skip]
macro_rules! int8_store_entries {
    ($at:literal, $byte:literal) => {
        concat!(".irp n, 9, 10, 11, 12\n strb w\\n, [{data}, #(", $at, " + ", $byte, " + \\n - 9)]\n.endr\n")
    };
}

/// A tile has 96 elements here. v16-v31 hold the table, v0-v3 the first 64 as indices into a quarter of it,
/// and v4-v7 their entries. x8-x12 take the rest.
macro_rules! int8_look_up {
    ($($operands:tt)+) => {
        neon_asm!(
            "ldp q16, q17, [{table}]
             ldp q18, q19, [{table}, #32]
             ldp q20, q21, [{table}, #64]
             ldp q22, q23, [{table}, #96]
             ldp q24, q25, [{table}, #128]
             ldp q26, q27, [{table}, #160]
             ldp q28, q29, [{table}, #192]
             ldp q30, q31, [{table}, #224]
             movi v8.16b, #64
             2:
             ld1 {{v0.16b-v3.16b}}, [{data}]",
            int8_look_up_quarter!("tbl", 16 19, 64),
            each!(u8, "sub", [0, 1, 2, 3], "v8.16b"),
            int8_look_up_quarter!("tbx", 20 23, 72),
            each!(u8, "sub", [0, 1, 2, 3], "v8.16b"),
            int8_look_up_quarter!("tbx", 24 27, 80),
            each!(u8, "sub", [0, 1, 2, 3], "v8.16b"),
            int8_look_up_quarter!("tbx", 28 31, 88),
            "subs {count}, {count}, #1
             st1 {{v4.16b-v7.16b}}, [{data}]
             add {data}, {data}, #96
             b.ne 2b",
            $($operands)+
            out("x8") _, out("x9") _, out("x10") _, out("x11") _, out("x12") _,
        )
    };
}

//! The loops of the int8 elementwise kernels, each over `{count}` tiles of 16 elements.
//!
//! | Registers | Hold |
//! |---|---|
//! | v0, v1 | The bytes of the two inputs |
//! | v2-v3, v4-v5 | Those less their zero points, as i16 |
//! | v16-v19, v20-v23 | The same as f32 |
//! | v6, v7 | The results, while they are narrowed |
//! | v24-v29 | The constants `c0` to `c5` of `kernel/neon/elementwise/int8.rs` |

macro_rules! int8_quantize {
    () => {
        "dup v24.4s, v24.s[0]
         2:
         ld1 {{v16.4s-v19.4s}}, [{from}], #64
         fdiv v16.4s, v16.4s, v24.4s
         fdiv v17.4s, v17.4s, v24.4s
         fdiv v18.4s, v18.4s, v24.4s
         fdiv v19.4s, v19.4s, v24.4s
         fcvtns v16.4s, v16.4s
         fcvtns v17.4s, v17.4s
         fcvtns v18.4s, v18.4s
         fcvtns v19.4s, v19.4s
         sqxtn v6.4h, v16.4s
         sqxtn v7.4h, v18.4s
         sqxtn2 v6.8h, v17.4s
         sqxtn2 v7.8h, v19.4s
         sqadd v6.8h, v6.8h, v29.8h
         sqadd v7.8h, v7.8h, v29.8h
         sqxtn v6.8b, v6.8h
         sqxtn2 v6.16b, v7.8h
         eor v6.16b, v6.16b, v27.16b
         subs {count}, {count}, #1
         str q6, [{to}], #16
         b.ne 2b"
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
            "ldr q0, [{to}]
             ldr q1, [{from}], #16
             eor v0.16b, v0.16b, v27.16b
             eor v1.16b, v1.16b, v27.16b
             ssubl v2.8h, v0.8b, v25.8b
             ssubl2 v3.8h, v0.16b, v25.16b
             ssubl v4.8h, v1.8b, v26.8b
             ssubl2 v5.8h, v1.16b, v26.16b
             b 3f
             2:
             ldr q0, [{to}, #16]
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

/// Looks v0-v3 up in the quarter of the table that is in the registers `$first` to `$last`.
#[rustfmt::skip]
macro_rules! int8_look_up_quarter {
    ($op:literal, $first:tt $last:tt) => {
        concat!(
            $op, " v4.16b, {{v", $first, ".16b-v", $last, ".16b}}, v0.16b\n",
            $op, " v5.16b, {{v", $first, ".16b-v", $last, ".16b}}, v1.16b\n",
            $op, " v6.16b, {{v", $first, ".16b-v", $last, ".16b}}, v2.16b\n",
            $op, " v7.16b, {{v", $first, ".16b-v", $last, ".16b}}, v3.16b\n",
        )
    };
}

/// A tile has 64 elements here. v16-v31 hold the table, v0-v3 the indices into a quarter of it, and v4-v7
/// the entries.
macro_rules! int8_look_up {
    () => {
        concat!(
            "ld1 {{v16.16b-v19.16b}}, [{table}], #64
             ld1 {{v20.16b-v23.16b}}, [{table}], #64
             ld1 {{v24.16b-v27.16b}}, [{table}], #64
             ld1 {{v28.16b-v31.16b}}, [{table}]
             movi v8.16b, #64
             2:
             ld1 {{v0.16b-v3.16b}}, [{data}]\n",
            int8_look_up_quarter!("tbl", 16 19),
            each!(u8, "sub", [0, 1, 2, 3], "v8.16b"),
            int8_look_up_quarter!("tbx", 20 23),
            each!(u8, "sub", [0, 1, 2, 3], "v8.16b"),
            int8_look_up_quarter!("tbx", 24 27),
            each!(u8, "sub", [0, 1, 2, 3], "v8.16b"),
            int8_look_up_quarter!("tbx", 28 31),
            "subs {count}, {count}, #1
             st1 {{v4.16b-v7.16b}}, [{data}], #64
             b.ne 2b",
        )
    };
}

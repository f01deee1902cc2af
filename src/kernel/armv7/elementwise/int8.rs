//! The loops of the int8 elementwise kernels, each over `{count}` tiles of 16 elements.
//!
//! | Registers | Hold |
//! |---|---|
//! | q6-q7 | An input less its zero point, as i16; or the results, while they are narrowed |
//! | q8-q11, q12-q15 | The two inputs as f32 |
//! | q0-q5 | The constants `c0` to `c5` of `kernel/neon/elementwise/int8.rs` |

/// Loads a tile from `$at`, and leaves it less the zero point `$zero` in `$low` and `$high`.
#[rustfmt::skip]
macro_rules! int8_load_centred {
    ($at:tt, $zero:tt => $low:tt $high:tt) => {
        concat!(
            "vld1.8 {{q15}}, ", $at, "\n",
            "veor q15, q15, q3\n",
            "vsubl.s8 q", $low, ", d30, ", $zero, "\n",
            "vsubl.s8 q", $high, ", d31, ", $zero, "\n",
        )
    };
}

/// Converts the i16 in q6 and q7 to four vectors of f32.
#[rustfmt::skip]
macro_rules! i16_to_f32 {
    ($a:tt $b:tt $c:tt $d:tt) => {
        concat!(
            "vaddw.s16 q", $a, ", q4, d12\n",
            "vaddw.s16 q", $b, ", q4, d13\n",
            "vaddw.s16 q", $c, ", q4, d14\n",
            "vaddw.s16 q", $d, ", q4, d15\n",
            each!("vsub", [$a, $b, $c, $d], "q4"),
        )
    };
}

/// Narrows q8-q11 to i16 with `$narrow`, adds the zero point, stores the bytes, and closes the loop.
#[rustfmt::skip]
macro_rules! int8_store_and_loop {
    ($narrow:literal) => {
        concat!(
            $narrow, " d12, q8\n",
            $narrow, " d13, q9\n",
            $narrow, " d14, q10\n",
            $narrow, " d15, q11\n",
            "vqadd.s16 q6, q6, q5
             vqadd.s16 q7, q7, q5
             vqmovn.s16 d12, q6
             vqmovn.s16 d13, q7
             veor q6, q6, q3
             subs {count}, {count}, #1
             vst1.8 {{q6}}, [{to}]!
             bne 2b",
        )
    };
}

/// Loads eight floats, divides them by the scale and adds the rounder, into `$a` and `$b`. NEON cannot
/// divide, so the scalar unit does, which also keeps subnormals.
#[rustfmt::skip]
macro_rules! int8_divide_8 {
    ($a:tt $b:tt) => {
        concat!(
            "vld1.32 {{d12-d15}}, [{from}]!
             vdiv.f32 s24, s24, s0
             vdiv.f32 s25, s25, s0
             vdiv.f32 s26, s26, s0
             vdiv.f32 s27, s27, s0
             vdiv.f32 s28, s28, s0
             vdiv.f32 s29, s29, s0
             vdiv.f32 s30, s30, s0
             vdiv.f32 s31, s31, s0\n",
            "vadd.f32 q", $a, ", q6, q4\n",
            "vadd.f32 q", $b, ", q7, q4\n",
        )
    };
}

macro_rules! int8_quantize {
    () => {
        concat!(
            "2:\n",
            int8_divide_8!(8 9),
            int8_divide_8!(10 11),
            each!("vsub", [8, 9, 10, 11], "q4"),
            "vcvt.s32.f32 q8, q8
             vcvt.s32.f32 q9, q9
             vcvt.s32.f32 q10, q10
             vcvt.s32.f32 q11, q11\n",
            int8_store_and_loop!("vqmovn.s32"),
        )
    };
}

macro_rules! int8_dequantize {
    () => {
        concat!(
            "2:\n",
            int8_load_centred!("[{from}]!", "d2" => 6 7),
            i16_to_f32!(8 9 10 11),
            each!("vmul", [8, 9, 10, 11], "d0[0]"),
            "subs {count}, {count}, #1
             vst1.32 {{d16-d19}}, [{to}]!
             vst1.32 {{d20-d23}}, [{to}]!
             bne 2b",
        )
    };
}

macro_rules! int8_add {
    () => {
        concat!(
            "2:\n",
            int8_load_centred!("[{data}]!", "d2" => 6 7),
            i16_to_f32!(8 9 10 11),
            int8_load_centred!("[{from}]!", "d4" => 6 7),
            each!("vmul", [8, 9, 10, 11], "d0[0]"),
            i16_to_f32!(12 13 14 15),
            "vmla.f32 q8, q12, d0[1]
             vmla.f32 q9, q13, d0[1]
             vmla.f32 q10, q14, d0[1]
             vmla.f32 q11, q15, d0[1]\n",
            each!("vadd", [8, 9, 10, 11], "q4"),
            int8_store_and_loop!("vmovn.i32"),
        )
    };
}

macro_rules! int8_mul {
    () => {
        concat!(
            "2:\n",
            int8_load_centred!("[{data}]!", "d2" => 6 7),
            int8_load_centred!("[{from}]!", "d4" => 12 13),
            "vmull.s16 q8, d12, d24
             vmull.s16 q9, d13, d25
             vmull.s16 q10, d14, d26
             vmull.s16 q11, d15, d27
             vcvt.f32.s32 q8, q8
             vcvt.f32.s32 q9, q9
             vcvt.f32.s32 q10, q10
             vcvt.f32.s32 q11, q11\n",
            each!("vmul", [8, 9, 10, 11], "d0[0]"),
            each!("vadd", [8, 9, 10, 11], "q4"),
            int8_store_and_loop!("vmovn.i32"),
        )
    };
}

/// A tile has 64 elements here. The table would fill every register, so each tile loads it in eighths, to
/// d0-d3. q8-q11 hold the indices into that eighth, and q12-q15 the entries.
macro_rules! int8_look_up {
    ($($operands:tt)+) => { neon_asm!(
        "vmov.i8 q2, #32
         2:
         vld1.8 {{d16-d19}}, [{data}]!
         vld1.8 {{d20-d23}}, [{data}]
         sub {data}, {data}, #32
         .rept 8
         vld1.8 {{d0-d3}}, [{table}]!
         vtbx.8 d24, {{d0-d3}}, d16
         vtbx.8 d25, {{d0-d3}}, d17
         vtbx.8 d26, {{d0-d3}}, d18
         vtbx.8 d27, {{d0-d3}}, d19
         vtbx.8 d28, {{d0-d3}}, d20
         vtbx.8 d29, {{d0-d3}}, d21
         vtbx.8 d30, {{d0-d3}}, d22
         vtbx.8 d31, {{d0-d3}}, d23
         vsub.i8 q8, q8, q2
         vsub.i8 q9, q9, q2
         vsub.i8 q10, q10, q2
         vsub.i8 q11, q11, q2
         .endr
         sub {table}, {table}, #256
         subs {count}, {count}, #1
         vst1.8 {{d24-d27}}, [{data}]!
         vst1.8 {{d28-d31}}, [{data}]!
         bne 2b",
        $($operands)+
    ) };
}

//! The steps on quantised bytes. `kernel/neon/elementwise/int8.rs` has the constants, which are q0-q5.

/// The loop of a kernel, over `{count}` tiles. q6-q7 steps from a zero point, q8-q11 and q12-q15 floats.
macro_rules! quantized_asm {
    // NEON cannot divide, so the scalar unit does, in q6-q7. It keeps subnormals, too.
    (quantize) => {
        concat!(
            "2:\n",
            quantized_asm!(@divide 8 9),
            quantized_asm!(@divide 10 11),
            quantized_asm!(@each "vsub.f32" 8 9 10 11, "q4"),
            "vcvt.s32.f32 q8, q8
             vcvt.s32.f32 q9, q9
             vcvt.s32.f32 q10, q10
             vcvt.s32.f32 q11, q11\n",
            quantized_asm!(@store "vqmovn.s32"),
        )
    };
    (@divide $a:tt $b:tt) => {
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
    (dequantize) => {
        concat!(
            "2:\n",
            quantized_asm!(@steps "[{from}]!" 6 7, "d2"),
            quantized_asm!(@floats 8 9 10 11),
            quantized_asm!(@each "vmul.f32" 8 9 10 11, "d0[0]"),
            "subs {count}, {count}, #1
             vst1.32 {{d16-d19}}, [{to}]!
             vst1.32 {{d20-d23}}, [{to}]!
             bne 2b",
        )
    };
    (sum) => {
        concat!(
            "2:\n",
            quantized_asm!(@steps "[{to}]" 6 7, "d2"),
            quantized_asm!(@floats 8 9 10 11),
            quantized_asm!(@steps "[{from}]!" 6 7, "d4"),
            quantized_asm!(@each "vmul.f32" 8 9 10 11, "d0[0]"),
            quantized_asm!(@floats 12 13 14 15),
            "vmla.f32 q8, q12, d0[1]
             vmla.f32 q9, q13, d0[1]
             vmla.f32 q10, q14, d0[1]
             vmla.f32 q11, q15, d0[1]\n",
            quantized_asm!(@each "vadd.f32" 8 9 10 11, "q4"),
            quantized_asm!(@store "vmovn.i32"),
        )
    };
    (product) => {
        concat!(
            "2:\n",
            quantized_asm!(@steps "[{to}]" 6 7, "d2"),
            quantized_asm!(@steps "[{from}]!" 12 13, "d4"),
            "vmull.s16 q8, d12, d24
             vmull.s16 q9, d13, d25
             vmull.s16 q10, d14, d26
             vmull.s16 q11, d15, d27
             vcvt.f32.s32 q8, q8
             vcvt.f32.s32 q9, q9
             vcvt.f32.s32 q10, q10
             vcvt.f32.s32 q11, q11\n",
            quantized_asm!(@each "vmul.f32" 8 9 10 11, "d0[0]"),
            quantized_asm!(@each "vadd.f32" 8 9 10 11, "q4"),
            quantized_asm!(@store "vmovn.i32"),
        )
    };
    (@steps $at:tt $low:tt $high:tt, $zero:tt) => {
        concat!(
            "vld1.8 {{q15}}, ", $at, "\n",
            "veor q15, q15, q3\n",
            "vsubl.s8 q", $low, ", d30, ", $zero, "\n",
            "vsubl.s8 q", $high, ", d31, ", $zero, "\n",
        )
    };
    (@floats $a:tt $b:tt $c:tt $d:tt) => {
        concat!(
            "vaddw.s16 q", $a, ", q4, d12\n",
            "vaddw.s16 q", $b, ", q4, d13\n",
            "vaddw.s16 q", $c, ", q4, d14\n",
            "vaddw.s16 q", $d, ", q4, d15\n",
            quantized_asm!(@each "vsub.f32" $a $b $c $d, "q4"),
        )
    };
    (@each $op:tt $($q:literal)+, $operand:tt) => {
        concat!($($op, " q", $q, ", q", $q, ", ", $operand, "\n",)+)
    };
    // Narrows q8-q11, and ends the loop.
    (@store $narrow:tt) => {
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
    // The table would fill every register, so each tile loads it in eighths, to d0-d3. q8-q11 places in
    // that eighth, q12-q15 entries.
    (look_up) => {
        concat!(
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
             vtbx.8 d31, {{d0-d3}}, d23\n",
            quantized_asm!(@each "vsub.i8" 8 9 10 11, "q2"),
            ".endr
             sub {table}, {table}, #256
             subs {count}, {count}, #1
             vst1.8 {{d24-d27}}, [{data}]!
             vst1.8 {{d28-d31}}, [{data}]!
             bne 2b",
        )
    };
}

//! The asm of `kernel/neon/resize_int8.rs`.

/// q0 holds a vector of a row, q1 its lanes and q2 the result.
macro_rules! int8_shuffle_rows {
    () => {
        "vld1.8 {{q1}}, [{lanes}]
         2:
         ldr {at}, [{offsets}], #4
         add {at}, {at}, {from}
         vld1.8 {{q0}}, [{at}]
         subs {count}, {count}, #1
         vtbl.8 d4, {{d0, d1}}, d2
         vtbl.8 d5, {{d0, d1}}, d3
         vst1.8 {{q2}}, [{to}], {pitch}
         bne 2b"
    };
}

/// Sixteen outputs. q8-q11 and q12-q15 hold the two rows, d0 their weights and q1 the rounder.
macro_rules! int8_blend_tile {
    () => {
        concat!(
            "vld1.32 {{d0-d3}}, [{constants}]
             vldm {a}, {{d16-d23}}
             vldm {b}, {{d24-d31}}\n",
            each!("vmul", [8, 9, 10, 11], "d0[0]"),
            "vmla.f32 q8, q12, d0[1]
             vmla.f32 q9, q13, d0[1]
             vmla.f32 q10, q14, d0[1]
             vmla.f32 q11, q15, d0[1]\n",
            each!("vadd", [8, 9, 10, 11], "q1"),
            "vmovn.i32 d4, q8
             vmovn.i32 d5, q9
             vmovn.i32 d6, q10
             vmovn.i32 d7, q11
             vmovn.i16 d4, q2
             vmovn.i16 d5, q3
             vst1.8 {{q2}}, [{to}]",
        )
    };
}

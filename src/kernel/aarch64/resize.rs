//! The asm of `kernel/neon/resize_int8.rs`.

/// v0 holds a vector of a row, and v1 its lanes.
macro_rules! int8_shuffle_rows {
    () => {
        "ldr q1, [{lanes}]
         2:
         ldr {at}, [{offsets}], #8
         subs {count}, {count}, #1
         ldr q0, [{from}, {at}]
         tbl v0.16b, {{v0.16b}}, v1.16b
         st1 {{v0.16b}}, [{to}], {pitch}
         b.ne 2b"
    };
}

/// Sixteen outputs. v0-v3 and v4-v7 hold the two rows, v16 their weights and v17 the rounder.
macro_rules! int8_blend_tile {
    () => {
        concat!(
            "ldp q16, q17, [{constants}]
             ld1 {{v0.4s-v3.4s}}, [{a}]
             ld1 {{v4.4s-v7.4s}}, [{b}]\n",
            each!(f32, "fmul", [0, 1, 2, 3], "v16.s[0]"),
            each!(f32, "fmul", [4, 5, 6, 7], "v16.s[1]"),
            each!(f32, "fadd", [0: 4, 1: 5, 2: 6, 3: 7]),
            each!(f32, "fadd", [0, 1, 2, 3], "v17.4s"),
            "uzp1 v0.8h, v0.8h, v1.8h
             uzp1 v2.8h, v2.8h, v3.8h
             uzp1 v0.16b, v0.16b, v2.16b
             str q0, [{to}]",
        )
    };
}

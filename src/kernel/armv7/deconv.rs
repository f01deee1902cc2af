//! Joining the phases of a transposed convolution.

/// Moves a vector of columns, of so many bits, from the rows `a`, `b`, ... to `to`, and advances the
/// pointers. The columns of `fours` are `step` bytes apart.
#[rustfmt::skip]
macro_rules! interleave_asm {
    (pairs $bits:tt) => {
        concat!(
            "vld1.", $bits, " {{d0-d1}}, [{a}]!\n",
            "vld1.", $bits, " {{d2-d3}}, [{b}]!\n",
            "vst2.", $bits, " {{d0-d3}}, [{to}]!\n",
        )
    };
    (triples $bits:tt) => {
        concat!(
            "vld1.", $bits, " {{d0-d1}}, [{a}]!\n",
            "vld1.", $bits, " {{d2-d3}}, [{b}]!\n",
            "vld1.", $bits, " {{d4-d5}}, [{c}]!\n",
            "vst3.", $bits, " {{d0, d2, d4}}, [{to}]!\n",
            "vst3.", $bits, " {{d1, d3, d5}}, [{to}]!\n",
        )
    };
    (fours $bits:tt) => {
        concat!(
            "vld1.", $bits, " {{d0-d1}}, [{a}]!\n",
            "vld1.", $bits, " {{d4-d5}}, [{c}]!\n",
            "vld1.", $bits, " {{d2-d3}}, [{b}]!\n",
            "vld1.", $bits, " {{d6-d7}}, [{d}]!\n",
            "vzip.", $bits, " q0, q2\n",
            "vzip.", $bits, " q1, q3\n",
            "vzip.", $bits, " q0, q1\n",
            "vzip.", $bits, " q2, q3\n",
            interleave_asm!(@store $bits, d0 d1, d2 d3, d4 d5, d6 d7),
        )
    };

    (@store 8, $($($d:ident)+),+) => {
        concat!($($(
            "vst1.32 {{", stringify!($d), "[0]}}, [{to}], {step}\n",
            "vst1.32 {{", stringify!($d), "[1]}}, [{to}], {step}\n",
        )+)+)
    };
    (@store 16, $($($d:ident)+),+) => {
        concat!($($("vst1.16 {{", stringify!($d), "}}, [{to}], {step}\n",)+)+)
    };
    (@store 32, $($low:ident $high:ident),+) => {
        concat!($("vst1.32 {{", stringify!($low), "-", stringify!($high), "}}, [{to}], {step}\n",)+)
    };
}

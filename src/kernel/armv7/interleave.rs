//! Joining the phases of a transposed convolution.

/// Moves four columns from the rows `a`, `b`, ... to `to`, and advances the pointers. The columns of
/// `fours` are `step` bytes apart.
macro_rules! interleave_asm {
    (pairs) => {
        concat!(
            "vld1.32 {{d0-d1}}, [{a}]!\n",
            "vld1.32 {{d2-d3}}, [{b}]!\n",
            "vst2.32 {{d0-d3}}, [{to}]!\n",
        )
    };
    (triples) => {
        concat!(
            "vld1.32 {{d0-d1}}, [{a}]!\n",
            "vld1.32 {{d2-d3}}, [{b}]!\n",
            "vld1.32 {{d4-d5}}, [{c}]!\n",
            "vst3.32 {{d0, d2, d4}}, [{to}]!\n",
            "vst3.32 {{d1, d3, d5}}, [{to}]!\n",
        )
    };
    (fours) => {
        concat!(
            "vld1.32 {{d0-d1}}, [{a}]!\n",
            "vld1.32 {{d4-d5}}, [{c}]!\n",
            "vld1.32 {{d2-d3}}, [{b}]!\n",
            "vld1.32 {{d6-d7}}, [{d}]!\n",
            "vzip.32 q0, q2\n",
            "vzip.32 q1, q3\n",
            "vzip.32 q0, q1\n",
            "vzip.32 q2, q3\n",
            "vst1.32 {{d0-d1}}, [{to}], {step}\n",
            "vst1.32 {{d2-d3}}, [{to}], {step}\n",
            "vst1.32 {{d4-d5}}, [{to}], {step}\n",
            "vst1.32 {{d6-d7}}, [{to}], {step}\n",
        )
    };
}

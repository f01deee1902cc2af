//! Joining the phases of a transposed convolution.

/// Moves a vector of columns from the rows `a`, `b`, ... to `to`, and advances the pointers. The columns of
/// `fours` are `step` bytes apart, and f32.
#[rustfmt::skip]
macro_rules! interleave_asm {
    (pairs) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q1, [{b}], #16\n",
            "zip1 v2", form!(vector), ", v0", form!(vector), ", v1", form!(vector), "\n",
            "zip2 v3", form!(vector), ", v0", form!(vector), ", v1", form!(vector), "\n",
            "st1 {{v2.4s, v3.4s}}, [{to}], #32\n",
        )
    };
    (triples) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q1, [{b}], #16\n",
            "ldr q2, [{c}], #16\n",
            "st3 {{v0", form!(vector), "-v2", form!(vector), "}}, [{to}], #48\n",
        )
    };
    (fours) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q2, [{c}], #16\n",
            "ldr q1, [{b}], #16\n",
            "ldr q3, [{d}], #16\n",
            "zip1 v4.4s, v0.4s, v2.4s\n",
            "zip2 v6.4s, v0.4s, v2.4s\n",
            "zip1 v5.4s, v1.4s, v3.4s\n",
            "zip2 v7.4s, v1.4s, v3.4s\n",
            "zip1 v0.4s, v4.4s, v5.4s\n",
            "zip2 v1.4s, v4.4s, v5.4s\n",
            "zip1 v2.4s, v6.4s, v7.4s\n",
            "zip2 v3.4s, v6.4s, v7.4s\n",
            "st1 {{v0.4s}}, [{to}], {step}\n",
            "st1 {{v1.4s}}, [{to}], {step}\n",
            "st1 {{v2.4s}}, [{to}], {step}\n",
            "st1 {{v3.4s}}, [{to}], {step}\n",
        )
    };
}

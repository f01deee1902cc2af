//! Joining the phases of a transposed convolution.

/// Moves a vector of columns, of so many bits, from the rows `a`, `b`, ... to `to`, and advances the
/// pointers. The columns of `fours` are `step` bytes apart.
#[rustfmt::skip]
macro_rules! interleave_asm {
    (pairs $bits:tt) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q1, [{b}], #16\n",
            interleave_asm!(@zip $bits, 2 3 = 0 1),
            "st1 {{v2.4s, v3.4s}}, [{to}], #32\n",
        )
    };
    (triples $bits:tt) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q1, [{b}], #16\n",
            "ldr q2, [{c}], #16\n",
            "st3 {{", interleave_asm!(@v 0 $bits), "-", interleave_asm!(@v 2 $bits), "}}, [{to}], #48\n",
        )
    };
    (fours $bits:tt) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q2, [{c}], #16\n",
            "ldr q1, [{b}], #16\n",
            "ldr q3, [{d}], #16\n",
            interleave_asm!(@zip $bits, 4 6 = 0 2),
            interleave_asm!(@zip $bits, 5 7 = 1 3),
            interleave_asm!(@zip $bits, 0 1 = 4 5),
            interleave_asm!(@zip $bits, 2 3 = 6 7),
            interleave_asm!(@store $bits, 0 1 2 3),
        )
    };

    (@v $v:tt 8) => { concat!("v", $v, ".16b") };
    (@v $v:tt 16) => { concat!("v", $v, ".8h") };
    (@v $v:tt 32) => { concat!("v", $v, ".4s") };
    (@zip $bits:tt, $low:tt $high:tt = $a:tt $b:tt) => {
        concat!(
            "zip1 ", interleave_asm!(@v $low $bits), ", ", interleave_asm!(@v $a $bits), ", ", interleave_asm!(@v $b $bits), "\n",
            "zip2 ", interleave_asm!(@v $high $bits), ", ", interleave_asm!(@v $a $bits), ", ", interleave_asm!(@v $b $bits), "\n",
        )
    };
    (@store 8, $($v:tt)+) => { concat!($(interleave_asm!(@lanes $v ".s", 0 1 2 3),)+) };
    (@store 16, $($v:tt)+) => { concat!($(interleave_asm!(@lanes $v ".d", 0 1),)+) };
    (@store 32, $($v:tt)+) => { concat!($("st1 {{v", $v, ".4s}}, [{to}], {step}\n",)+) };
    (@lanes $v:tt $form:tt, $($lane:tt)+) => {
        concat!($("st1 {{v", $v, $form, "}}[", $lane, "], [{to}], {step}\n",)+)
    };
}

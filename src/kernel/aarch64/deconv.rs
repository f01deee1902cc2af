//! Interleaving the phases of a deconvolution. `kernel/neon/deconv.rs` has the loops.
//!
//! Each `interleave_N!` moves one vector of columns from the `N` rows `{a}`, `{b}` and so on to `{to}`,
//! and advances the pointers.

/// Interleaves the registers `$a` and `$b` into `$low` and `$high`.
#[rustfmt::skip]
macro_rules! interleave_zip {
    ($T:ident, $low:tt $high:tt = $a:tt $b:tt) => {
        concat!(
            "zip1 v", $low, arrangement!($T), ", v", $a, arrangement!($T), ", v", $b, arrangement!($T), "\n",
            "zip2 v", $high, arrangement!($T), ", v", $a, arrangement!($T), ", v", $b, arrangement!($T), "\n",
        )
    };
}

#[rustfmt::skip]
macro_rules! interleave_2 {
    ($T:ident) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q1, [{b}], #16\n",
            interleave_zip!($T, 2 3 = 0 1),
            "st1 {{v2.4s, v3.4s}}, [{to}], #32\n",
        )
    };
}

#[rustfmt::skip]
macro_rules! interleave_3 {
    ($T:ident) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q1, [{b}], #16\n",
            "ldr q2, [{c}], #16\n",
            "st3 {{v0", arrangement!($T), "-v2", arrangement!($T), "}}, [{to}], #48\n",
        )
    };
}

/// The columns are `{step}` bytes apart in the output.
#[rustfmt::skip]
macro_rules! interleave_4 {
    ($T:ident) => {
        concat!(
            "ldr q0, [{a}], #16\n",
            "ldr q2, [{c}], #16\n",
            "ldr q1, [{b}], #16\n",
            "ldr q3, [{d}], #16\n",
            interleave_zip!($T, 4 6 = 0 2),
            interleave_zip!($T, 5 7 = 1 3),
            interleave_zip!($T, 0 1 = 4 5),
            interleave_zip!($T, 2 3 = 6 7),
            interleave_store!($T, 0 1 2 3),
        )
    };
}

/// Stores each group of four elements in the registers to its own column.
#[rustfmt::skip]
macro_rules! interleave_store {
    (f32, $($v:tt)+) => { concat!($("st1 {{v", $v, ".4s}}, [{to}], {step}\n",)+) };
    (f16, $($v:tt)+) => { interleave_store!(u16, $($v)+) };
    (u16, $($v:tt)+) => {
        concat!($(
            "st1 {{v", $v, ".d}}[0], [{to}], {step}\n",
            "st1 {{v", $v, ".d}}[1], [{to}], {step}\n",
        )+)
    };
    (u8, $($v:tt)+) => {
        concat!($(
            "st1 {{v", $v, ".s}}[0], [{to}], {step}\n",
            "st1 {{v", $v, ".s}}[1], [{to}], {step}\n",
            "st1 {{v", $v, ".s}}[2], [{to}], {step}\n",
            "st1 {{v", $v, ".s}}[3], [{to}], {step}\n",
        )+)
    };
}

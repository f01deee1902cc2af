//! How aarch64 spells the kernels of `kernel/neon`, which take each step on four vectors in turn.
//!
//! `x`, `r`, `m` and `t` name one register for each way. `c0` to `c7` are constants, and `[n]` is
//! their float number `n`.

impl super::Neon {
    pub(in crate::kernel) const WAYS: usize = 4;
}

#[rustfmt::skip]
macro_rules! register {
    (x 0) => { "v0" };  (x 1) => { "v1" };  (x 2) => { "v2" };  (x 3) => { "v3" };
    (r 0) => { "v4" };  (r 1) => { "v5" };  (r 2) => { "v6" };  (r 3) => { "v7" };
    (m 0) => { "v16" }; (m 1) => { "v17" }; (m 2) => { "v18" }; (m 3) => { "v19" };
    (t 0) => { "v20" }; (t 1) => { "v21" }; (t 2) => { "v22" }; (t 3) => { "v23" };
    (c0 $_:tt) => { "v24" }; (c1 $_:tt) => { "v25" }; (c2 $_:tt) => { "v26" }; (c3 $_:tt) => { "v27" };
    (c4 $_:tt) => { "v28" }; (c5 $_:tt) => { "v29" }; (c6 $_:tt) => { "v30" }; (c7 $_:tt) => { "v31" };
}

#[rustfmt::skip]
macro_rules! operand {
    ([way] $way:tt $_:tt) => { concat!("v24.s[", $way, "]") };
    ([0] $($_:tt)+) => { "v24.s[0]" }; ([1] $($_:tt)+) => { "v24.s[1]" }; ([2] $($_:tt)+) => { "v24.s[2]" };
    ([3] $($_:tt)+) => { "v24.s[3]" }; ([4] $($_:tt)+) => { "v25.s[0]" }; ([5] $($_:tt)+) => { "v25.s[1]" };
    ([6] $($_:tt)+) => { "v25.s[2]" }; ([7] $($_:tt)+) => { "v25.s[3]" }; ([8] $($_:tt)+) => { "v26.s[0]" };
    ($name:ident $way:tt $form:tt) => { concat!(register!($name $way), $form) };
    ($text:literal $($_:tt)+) => { $text };
}

/// The text of one step on every way. `select` picks by the mask in its first operand, and `insert`
/// copies the bits that its last operand masks.
#[rustfmt::skip]
macro_rules! all {
    (negative $($operand:tt),+) => { all!("fcmlt" ".4s" $($operand,)+ "#0.0") };
    (to_exponent $($operand:tt),+) => { all!("shl" ".4s" $($operand,)+ "#23") };
    (select $($operand:tt),+) => { all!("bsl" ".16b" $($operand),+) };
    (insert $($operand:tt),+) => { all!("bit" ".16b" $($operand),+) };
    (splat $($operand:tt),+) => { all!("dup" ".4s" $($operand),+) };
    ($float:ident $($operand:tt),+) => { all!((concat!("f", stringify!($float))) ".4s" $($operand),+) };
    (@$way:tt ($op:expr) $form:tt $to:tt $(, $from:tt)+) => {
        concat!($op, " ", operand!($to $way $form), $(", ", operand!($from $way $form),)+ "\n")
    };
    ($op:literal $($rest:tt)+) => { all!(($op) $($rest)+) };
    ($($step:tt)+) => { concat!(all!(@0 $($step)+), all!(@1 $($step)+), all!(@2 $($step)+), all!(@3 $($step)+)) };
}

/// `t` over `m`, as `arith::fraction`.
macro_rules! fraction {
    () => {
        all!(div t, t, m)
    };
}

/// Loads one constant float for each way.
macro_rules! load_lanes {
    () => {
        "ldr q24, [{constants}]"
    };
}

macro_rules! load_constants {
    (4) => {
        "ld1 {{v24.4s-v27.4s}}, [{constants}]"
    };
    (8) => {
        concat!(load_constants!(4), "\nldp q28, q29, [{constants}, #64]\nldp q30, q31, [{constants}, #96]")
    };
}

/// Replaces each tile of a `Walk`, which `$step`s find in `x`, by what they leave in `t`. `$load`
/// reads the `$constants`.
macro_rules! walk_asm {
    ($walk:ident, $load:expr, $constants:expr, [$($step:expr,)+]) => {
        neon_asm!(
            "ldr q0, [{p0}]",
            "ldr q1, [{p1}]",
            "ldr q2, [{p2}]",
            "ldr q3, [{p3}]",
            $load,
            "2:",
            "add {next}, {at}, {step}",
            "cmp {next}, {last}",
            "csel {next}, {next}, {last}, lo",
            $($step,)+
            "ldr q0, [{p0}, {next}]",
            "ldr q1, [{p1}, {next}]",
            "ldr q2, [{p2}, {next}]",
            "ldr q3, [{p3}, {next}]",
            "cmp {at}, {last}",
            "str q20, [{p0}, {at}]",
            "str q21, [{p1}, {at}]",
            "str q22, [{p2}, {at}]",
            "str q23, [{p3}, {at}]",
            "mov {at}, {next}",
            "b.ne 2b",
            p0 = in(reg) $walk.first,
            p1 = in(reg) $walk.first.wrapping_byte_add($walk.gap),
            p2 = in(reg) $walk.first.wrapping_byte_add(2 * $walk.gap),
            p3 = in(reg) $walk.first.wrapping_byte_add(3 * $walk.gap),
            step = in(reg) $walk.step,
            last = in(reg) $walk.last,
            constants = in(reg) $constants,
            at = inout(reg) 0usize => _,
            next = out(reg) _,
        )
    };
}

//! How armv7 spells the kernels of `kernel/neon`, which take each step on two vectors in turn.
//!
//! `x`, `r`, `m` and `t` name one register for each way. `c0` to `c7` are constants, and `[n]` is
//! their float number `n`.

impl super::Neon {
    pub(in crate::kernel) const WAYS: usize = 2;
}

#[rustfmt::skip]
macro_rules! operand {
    (x 0) => { "q8" };  (x 1) => { "q9" };  (r 0) => { "q10" }; (r 1) => { "q11" };
    (m 0) => { "q12" }; (m 1) => { "q13" }; (t 0) => { "q14" }; (t 1) => { "q15" };
    (c0 $_:tt) => { "q0" }; (c1 $_:tt) => { "q1" }; (c2 $_:tt) => { "q2" }; (c3 $_:tt) => { "q3" };
    (c4 $_:tt) => { "q4" }; (c5 $_:tt) => { "q5" }; (c6 $_:tt) => { "q6" }; (c7 $_:tt) => { "q7" };
    ([way] $way:tt) => { operand!([$way] $way) };
    ([0] $_:tt) => { "d0[0]" }; ([1] $_:tt) => { "d0[1]" }; ([2] $_:tt) => { "d1[0]" };
    ([3] $_:tt) => { "d1[1]" }; ([4] $_:tt) => { "d2[0]" }; ([5] $_:tt) => { "d2[1]" };
    ([6] $_:tt) => { "d3[0]" }; ([7] $_:tt) => { "d3[1]" }; ([8] $_:tt) => { "d4[0]" };
    ($text:literal $_:tt) => { $text };
}

/// The text of one step on every way. `select` picks by the mask in its first operand, and `insert`
/// copies the bits that its last operand masks.
#[rustfmt::skip]
macro_rules! all {
    (negative $($operand:tt),+) => { all!(("vclt.f32") $($operand,)+ "#0") };
    (to_exponent $($operand:tt),+) => { all!(("vshl.i32") $($operand,)+ "#23") };
    (select $($operand:tt),+) => { all!(("vbsl") $($operand),+) };
    (insert $($operand:tt),+) => { all!(("vbit") $($operand),+) };
    (splat $($operand:tt),+) => { all!(("vdup.32") $($operand),+) };
    ($float:ident $($operand:tt),+) => { all!((concat!("v", stringify!($float), ".f32")) $($operand),+) };
    (@$way:tt ($op:expr) $to:tt $(, $from:tt)+) => {
        concat!($op, " ", operand!($to $way), $(", ", operand!($from $way),)+ "\n")
    };
    ($($step:tt)+) => { concat!(all!(@0 $($step)+), all!(@1 $($step)+)) };
}

/// `t` over `m`, as `arith::fraction`. It overwrites `r` and `m`.
macro_rules! fraction {
    () => {
        concat!(
            all!(recpe r, m),
            all!(mul t, t, r),
            all!(recps m, m, r),
            all!(mov r, "#1.0"),
            all!(mul t, t, m),
            all!(sub m, m, r),
            all!(mul m, m, m),
            all!(mla t, t, m),
            all!(min t, t, r),
        )
    };
}

/// Loads one constant float for each way.
macro_rules! load_lanes {
    () => {
        "vld1.32 {{d0}}, [{constants}]"
    };
}

macro_rules! load_constants {
    (4) => {
        "vldm {constants}, {{d0-d7}}"
    };
    (8) => {
        "vldm {constants}, {{d0-d15}}"
    };
}

/// Replaces each tile of a `Walk`, which `$step`s find in `x`, by what they leave in `t`. `$load`
/// reads the `$constants`.
macro_rules! walk_asm {
    ($walk:ident, $load:expr, $constants:expr, [$($step:expr,)+]) => {
        neon_asm!(
            "add {second}, {at}, {gap}",
            "vld1.32 {{d16-d17}}, [{at}]",
            "vld1.32 {{d18-d19}}, [{second}]",
            $load,
            "2:",
            "add {next}, {at}, {step}",
            "cmp {next}, {last}",
            "it hi",
            "movhi {next}, {last}",
            "add {second}, {next}, {gap}",
            $($step,)+
            "vld1.32 {{d16-d17}}, [{next}]",
            "vld1.32 {{d18-d19}}, [{second}]",
            "cmp {at}, {last}",
            "vst1.32 {{d28-d29}}, [{at}], {gap}",
            "vst1.32 {{d30-d31}}, [{at}]",
            "mov {at}, {next}",
            "bne 2b",
            at = inout(reg) $walk.first => _,
            gap = in(reg) $walk.gap,
            step = in(reg) $walk.step,
            last = in(reg) $walk.first.wrapping_byte_add($walk.last),
            constants = in(reg) $constants,
            next = out(reg) _,
            second = out(reg) _,
        )
    };
}

//! How armv7 spells the kernels of `kernel/neon`, which take each step on two vectors in turn.

impl crate::cpu::Neon {
    pub(in crate::kernel) const WAYS: usize = 2;
}

/// aarch64 has these to spell a text for f16 too. Here every float is f32.
macro_rules! by_float {
    ($T:ty $(as $how:ident)?, $body:expr) => {{
        const { assert!(size_of::<$T>() == 4) };
        $body
    }};
}

macro_rules! form {
    (extension) => {
        ""
    };
}

#[rustfmt::skip]
macro_rules! operand {
    (x 0) => { "q8" };  (x 1) => { "q9" };  (r 0) => { "q10" }; (r 1) => { "q11" };
    (m 0) => { "q12" }; (m 1) => { "q13" }; (t 0) => { "q14" }; (t 1) => { "q15" };
    (c_way 0) => { "q0" }; (c_way 1) => { "q1" };
    (c0 $_:tt) => { "q0" }; (c1 $_:tt) => { "q1" }; (c2 $_:tt) => { "q2" }; (c3 $_:tt) => { "q3" };
    (c4 $_:tt) => { "q4" }; (c5 $_:tt) => { "q5" }; (c6 $_:tt) => { "q6" }; (c7 $_:tt) => { "q7" };
    ([way] $way:tt) => { operand!([$way] $way) };
    ([0] $_:tt) => { "d0[0]" }; ([1] $_:tt) => { "d0[1]" }; ([2] $_:tt) => { "d1[0]" };
    ([3] $_:tt) => { "d1[1]" }; ([4] $_:tt) => { "d2[0]" }; ([5] $_:tt) => { "d2[1]" };
    ([6] $_:tt) => { "d3[0]" }; ([7] $_:tt) => { "d3[1]" }; ([8] $_:tt) => { "d4[0]" };
    ($text:literal $_:tt) => { $text };
}

/// The text of one step on one way. `kernel/neon/mod.rs` lists the steps.
#[rustfmt::skip]
macro_rules! step {
    ($way:tt (negative $($operand:tt),+)) => { step!(@$way "vclt.f32", $($operand)+ "#0") };
    ($way:tt (is_zero $($operand:tt),+)) => { step!(@$way "vceq.f32", $($operand)+ "#0") };
    ($way:tt (to_exponent $($operand:tt),+)) => { step!(@$way "vshl.i32", $($operand)+ "#23") };
    ($way:tt (select $($operand:tt),+)) => { step!(@$way "vbsl", $($operand)+) };
    ($way:tt (insert $($operand:tt),+)) => { step!(@$way "vbit", $($operand)+) };
    ($way:tt (splat $($operand:tt),+)) => { step!(@$way "vdup.32", $($operand)+) };
    ($way:tt (splat_byte $to:tt, $from:tt)) => {
        concat!("vdup.8 ", operand!($to $way), ", {", stringify!($from), "}\n")
    };
    ($way:tt (above $($operand:tt),+)) => { step!(@$way "vcgt.s8", $($operand)+) };
    ($way:tt (copy $($operand:tt),+)) => { step!(@$way "vmov", $($operand)+) };
    ($_:tt (load_splat c4, $at:tt)) => { concat!("vld1.32 {{d8[], d9[]}}, [", $at, "]!\n") };
    ($_:tt (load_splat c5, $at:tt)) => { concat!("vld1.32 {{d10[], d11[]}}, [", $at, "]!\n") };
    ($_:tt (narrow $vector:tt)) => { "" };
    ($way:tt (store_lanes $at:tt, $by:tt)) => { step!($way (store t, $at, $by)) };
    (0 (lookup)) => { "vtbx.8 d20, {{d16, d17}}, d0\n vtbx.8 d21, {{d16, d17}}, d1\n" };
    (1 (lookup)) => { "vtbx.8 d22, {{d18, d19}}, d0\n vtbx.8 d23, {{d18, d19}}, d1\n" };
    ($way:tt (load $($rest:tt)+)) => { step!(move $way "vld1.32" $($rest)+) };
    ($way:tt (load_bytes $($rest:tt)+)) => { step!(move $way "vld1.8" $($rest)+) };
    ($way:tt (store $($rest:tt)+)) => { step!(move $way "vst1.32" $($rest)+) };
    ($way:tt (load_lane $lane:tt, $at:tt, $by:tt)) => {
        concat!("vld1.32 {{", lane_of_t!($way $lane), "}}, [", $at, "], ", $by, "\n")
    };
    ($way:tt (store_zipped $even:tt, $odd:tt, $($at:tt),+)) => {
        concat!(
            step!(@$way "vmov", x $even),
            step!(@$way "vzip.32", x $odd),
            $(step!($way (store x, $at)), step!($way (store $odd, $at)),)+
        )
    };
    ($way:tt (split 2)) => {
        "vld2.32 {{d0-d3}}, [{pixels}]!\n vst1.32 {{q0}}, [{a}]!\n vst1.32 {{q1}}, [{b}]!\n"
    };
    ($way:tt (split 3)) => {
        "vld3.32 {{d0, d2, d4}}, [{pixels}]!\n vld3.32 {{d1, d3, d5}}, [{pixels}]!
         vst1.32 {{q0}}, [{a}]!\n vst1.32 {{q1}}, [{b}]!\n vst1.32 {{q2}}, [{c}]!\n"
    };
    ($way:tt ($float:ident $($operand:tt),+)) => {
        step!(@$way concat!("v", stringify!($float), ".f32"), $($operand)+)
    };
    (move $way:tt $op:tt $vector:tt, $at:tt) => {
        concat!($op, " {{", operand!($vector $way), "}}, [", $at, "]!\n")
    };
    (move $way:tt $op:tt $vector:tt, $at:tt, $by:tt) => {
        concat!($op, " {{", operand!($vector $way), "}}, [", $at, "], ", $by, "\n")
    };
    (@$way:tt $op:expr, $to:tt $($from:tt)+) => {
        concat!($op, " ", operand!($to $way), $(", ", operand!($from $way),)+ "\n")
    };
}

#[rustfmt::skip]
macro_rules! lane_of_t {
    (0 0) => { "d28[0]" }; (0 1) => { "d28[1]" }; (0 2) => { "d29[0]" }; (0 3) => { "d29[1]" };
    (1 0) => { "d30[0]" }; (1 1) => { "d30[1]" }; (1 2) => { "d31[0]" }; (1 3) => { "d31[1]" };
}

/// The text of one step on every way.
macro_rules! all {
    ($($step:tt)+) => {
        concat!(step!(0 ($($step)+)), step!(1 ($($step)+)))
    };
}

/// The text of the steps on `{count}` ways at once: at least one, but not all.
macro_rules! some {
    ($($step:tt),+) => {
        concat!($(step!(0 $step),)+)
    };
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

/// Loads the first floats of the constants, such as one for each way, or their first vectors.
macro_rules! load_constants {
    (2 floats) => {
        "vld1.32 {{d0}}, [{constants}]"
    };
    (1) => {
        "vld1.32 {{d0-d1}}, [{constants}]"
    };
    (way floats) => {
        load_constants!(2 floats)
    };
    (4) => {
        "vldm {constants}, {{d0-d7}}"
    };
    (8) => {
        "vldm {constants}, {{d0-d15}}"
    };
}

/// Replaces each tile of a `Walk`, which `$step`s find in `x`, by what they leave in `t`. `$load`
/// reads the `$constants`. Or the steps find in `r` the same tile of `$other`, whose vectors are `$gap`
/// bytes apart.
macro_rules! walk_asm {
    ($walk:ident, $load:expr, $constants:expr, [$($step:expr,)+]) => {
        walk_asm!(@$walk, $load, [$($step,)+], constants = in(reg) $constants,)
    };
    ($walk:ident, other: $other:expr, gap: $gap:expr, [$($step:expr,)+]) => {
        walk_asm!(
            @$walk,
            "",
            ["add {other}, {at}, {distance}", all!(load r, "{other}", "{other_gap}"), $($step,)+],
            distance = in(reg) $other.expose_provenance().wrapping_sub($walk.first.addr()),
            other_gap = in(reg) $gap,
            other = out(reg) _,
        )
    };
    (@$walk:ident, $load:expr, [$($step:expr,)+], $($operands:tt)+) => {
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
            $($operands)+
            next = out(reg) _,
            second = out(reg) _,
        )
    };
}

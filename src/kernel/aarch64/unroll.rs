//! How aarch64 spells the kernels of `kernel/neon`, which take each step on four vectors in turn.

impl crate::cpu::Neon {
    pub(in crate::kernel) const WAYS: usize = 4;
}

#[rustfmt::skip]
macro_rules! register {
    (x 0) => { "v0" };  (x 1) => { "v1" };  (x 2) => { "v2" };  (x 3) => { "v3" };
    (r 0) => { "v4" };  (r 1) => { "v5" };  (r 2) => { "v6" };  (r 3) => { "v7" };
    (m 0) => { "v16" }; (m 1) => { "v17" }; (m 2) => { "v18" }; (m 3) => { "v19" };
    (t 0) => { "v20" }; (t 1) => { "v21" }; (t 2) => { "v22" }; (t 3) => { "v23" };
    (ahead 0) => { "v8" }; (ahead 1) => { "v9" }; (ahead 2) => { "v10" }; (ahead 3) => { "v11" };
    (c_way 0) => { "v24" }; (c_way 1) => { "v25" }; (c_way 2) => { "v26" }; (c_way 3) => { "v27" };
    (c0 $_:tt) => { "v24" }; (c1 $_:tt) => { "v25" }; (c2 $_:tt) => { "v26" }; (c3 $_:tt) => { "v27" };
    (c4 $_:tt) => { "v28" }; (c5 $_:tt) => { "v29" }; (c6 $_:tt) => { "v30" }; (c7 $_:tt) => { "v31" };
}

#[rustfmt::skip]
macro_rules! quad {
    (x $way:tt) => { concat!("q", $way) };
    (r 0) => { "q4" }; (r 1) => { "q5" }; (r 2) => { "q6" }; (r 3) => { "q7" };
}

#[rustfmt::skip]
macro_rules! operand {
    (@lane $lane:tt) => { concat!(form!(scalars), form!(lane), "[", $lane, "]") };
    ([way] $way:tt $_:tt) => { operand!(@lane $way) };
    ([0] $($_:tt)+) => { operand!(@lane 0) }; ([1] $($_:tt)+) => { operand!(@lane 1) };
    ([2] $($_:tt)+) => { "v24.s[2]" };
    ([3] $($_:tt)+) => { "v24.s[3]" }; ([4] $($_:tt)+) => { "v25.s[0]" }; ([5] $($_:tt)+) => { "v25.s[1]" };
    ([6] $($_:tt)+) => { "v25.s[2]" }; ([7] $($_:tt)+) => { "v25.s[3]" }; ([8] $($_:tt)+) => { "v26.s[0]" };
    ($name:ident $way:tt floats) => { concat!(register!($name $way), form!(vector)) };
    ($name:ident $way:tt $form:tt) => { concat!(register!($name $way), $form) };
    ($text:literal $($_:tt)+) => { $text };
}

/// The text of one step on one way. `kernel/neon/mod.rs` lists the steps.
#[rustfmt::skip]
macro_rules! step {
    ($way:tt (negative $($operand:tt),+)) => { step!(@$way "fcmlt", floats $($operand)+ "#0.0") };
    ($way:tt (is_zero $($operand:tt),+)) => { step!(@$way "fcmeq", floats $($operand)+ "#0.0") };
    ($way:tt (to_exponent $($operand:tt),+)) => { step!(@$way "shl", floats $($operand)+ "#23") };
    ($way:tt (select $($operand:tt),+)) => { step!(@$way "bsl", ".16b" $($operand)+) };
    ($way:tt (insert $($operand:tt),+)) => { step!(@$way "bit", ".16b" $($operand)+) };
    ($way:tt (splat $($operand:tt),+)) => { step!(@$way "dup", floats $($operand)+) };
    ($way:tt (splat_byte $to:tt, $from:tt)) => {
        concat!("dup ", register!($to $way), ".16b, {", stringify!($from), ":w}\n")
    };
    ($way:tt (above $($operand:tt),+)) => { step!(@$way "cmgt", ".16b" $($operand)+) };
    ($way:tt (copy $($operand:tt),+)) => { step!(@$way "mov", ".16b" $($operand)+) };
    ($way:tt (load_splat $to:tt, $at:tt)) => { 
        concat!("ld1r {{", operand!($to $way floats), "}}, [", $at, "], #", form!(size), "\n")
    };
    ($way:tt (narrow $vector:tt)) => { form!(narrow register!($vector $way)) };
    ($way:tt (lookup)) => {
        concat!("tbx ", register!(r $way), ".16b, {{", register!(x $way), ".16b}}, v24.16b\n")
    };
    ($way:tt (shuffle $to:tt, $from:tt, $by:tt)) => {
        concat!("tbl ", register!($to $way), ".16b, {{", register!($from $way), ".16b}}, ", register!($by $way), ".16b\n")
    };
    ($way:tt (load $($rest:tt)+)) => { step!(move $way "ld1" $($rest)+) };
    ($way:tt (load_bytes $to:tt, $at:tt, $by:tt)) => {
        concat!("ld1 {{", register!($to $way), ".16b}}, [", $at, "], ", $by, "\n")
    };
    ($way:tt (store $($rest:tt)+)) => { step!(move $way "st1" $($rest)+) };
    ($way:tt (load_lane $lane:tt, $at:tt, $by:tt)) => {
        concat!("ld1 {{", register!(t $way), form!(lane), "}}[", $lane, "], [", $at, "], ", $by, "\n")
    };
    ($way:tt (store_lanes $at:tt, $by:tt)) => {
        concat!("st1 {{", register!(t $way), form!(lanes), "}}, [", $at, "], ", $by, "\n")
    };
    ($way:tt (store_zipped $even:tt, $odd:tt, $($at:tt),+)) => {
        concat!(
            step!(@$way "zip1", floats x $even $odd),
            step!(@$way "zip2", floats r $even $odd),
            $("stp ", quad!(x $way), ", ", quad!(r $way), ", [", $at, "], #32\n",)+
        )
    };
    ($way:tt (split 2)) => {
        concat!(
            "ld2 {{v0", form!(vector), ", v1", form!(vector), "}}, [{pixels}], #32\n",
            "str q0, [{a}], #16\n str q1, [{b}], #16\n",
        )
    };
    ($way:tt (split 3)) => {
        concat!(
            "ld3 {{v0", form!(vector), "-v2", form!(vector), "}}, [{pixels}], #48\n",
            "str q0, [{a}], #16\n str q1, [{b}], #16\n str q2, [{c}], #16\n",
        )
    };
    ($way:tt ($float:ident $($operand:tt),+)) => {
        step!(@$way concat!("f", stringify!($float)), floats $($operand)+)
    };
    (move $way:tt $op:tt $vector:tt, $at:tt) => { step!(move $way $op $vector, $at, concat!("#", form!(bytes))) };
    (move $way:tt $op:tt $vector:tt, $at:tt, $by:expr) => {
        concat!($op, " {{", register!($vector $way), form!(moved), "}}, [", $at, "], ", $by, "\n")
    };
    (@$way:tt $op:expr, $form:tt $to:tt $($from:tt)+) => {
        concat!($op, " ", operand!($to $way $form), $(", ", operand!($from $way $form),)+ "\n")
    };
}

/// The text of one step on every way.
macro_rules! all {
    ($($step:tt)+) => {
        concat!(step!(0 ($($step)+)), step!(1 ($($step)+)), step!(2 ($($step)+)), step!(3 ($($step)+)))
    };
}

/// The text of the steps on `{count}` ways at once: at least one, but not all. It ends at the label 5.
macro_rules! some {
    ($($step:tt),+) => {
        concat!(
            "cmp {count}, #2\n blo 4f\n beq 8f\n",
            $(step!(0 $step), step!(1 $step), step!(2 $step),)+
            "b 5f\n 8:\n",
            $(step!(0 $step), step!(1 $step),)+
            "b 5f\n 4:\n",
            $(step!(0 $step),)+
        )
    };
}

/// `t` over `m`, as `arith::fraction`.
macro_rules! fraction {
    () => {
        all!(div t, t, m)
    };
}

/// Loads the first floats of the constants, such as one for each way, or their first vectors.
macro_rules! load_constants {
    (2 floats) => {
        concat!("ldr ", form!(two), ", [{constants}]")
    };
    (way floats) => {
        concat!("ldr ", form!(four), ", [{constants}]")
    };
    (1) => {
        "ldr q24, [{constants}]"
    };
    (4) => {
        "ld1 {{v24.4s-v27.4s}}, [{constants}]"
    };
    (8) => {
        concat!(
            load_constants!(4),
            "\nldp q28, q29, [{constants}, #64]\nldp q30, q31, [{constants}, #96]"
        )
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
            ["ldr q4, [{o0}, {at}]", "ldr q5, [{o1}, {at}]", "ldr q6, [{o2}, {at}]", "ldr q7, [{o3}, {at}]", $($step,)+],
            o0 = in(reg) $other,
            o1 = in(reg) $other.wrapping_byte_add($gap),
            o2 = in(reg) $other.wrapping_byte_add(2 * $gap),
            o3 = in(reg) $other.wrapping_byte_add(3 * $gap),
        )
    };
    (@load $at:literal) => {
        concat!(
            "ldr q0, [{p0}", $at, "]\n ldr q1, [{p1}", $at, "]\n",
            "ldr q2, [{p2}", $at, "]\n ldr q3, [{p3}", $at, "]\n",
        )
    };
    // A tile is widened a turn early, or it would wait for the pipe that the divisions before it hold.
    (@widen $at:literal) => {
        concat!(
            "ldr d8, [{p0}", $at, "]\n ldr d9, [{p1}", $at, "]\n",
            "ldr d10, [{p2}", $at, "]\n ldr d11, [{p3}", $at, "]\n",
            "fcvtl v8.4s, v8.4h\n fcvtl v9.4s, v9.4h\n fcvtl v10.4s, v10.4h\n fcvtl v11.4s, v11.4h\n",
        )
    };
    (@$walk:ident, $load:expr, [$($step:expr,)+], $($operands:tt)+) => {
        neon_asm!(
            form!(extension),
            form!(if_plain walk_asm!(@load ""), walk_asm!(@widen "")),
            $load,
            "2:",
            "add {next}, {at}, {step}",
            "cmp {next}, {last}",
            "csel {next}, {next}, {last}, lo",
            form!(if_plain "", concat!(all!(copy x, ahead), walk_asm!(@widen ", {next}"))),
            $($step,)+
            all!(narrow t),
            form!(if_plain walk_asm!(@load ", {next}"), ""),
            "cmp {at}, {last}",
            concat!("str ", form!(letter), "20, [{p0}, {at}]"),
            concat!("str ", form!(letter), "21, [{p1}, {at}]"),
            concat!("str ", form!(letter), "22, [{p2}, {at}]"),
            concat!("str ", form!(letter), "23, [{p3}, {at}]"),
            "mov {at}, {next}",
            "b.ne 2b",
            p0 = in(reg) $walk.first,
            p1 = in(reg) $walk.first.wrapping_byte_add($walk.gap),
            p2 = in(reg) $walk.first.wrapping_byte_add(2 * $walk.gap),
            p3 = in(reg) $walk.first.wrapping_byte_add(3 * $walk.gap),
            step = in(reg) $walk.step,
            last = in(reg) $walk.last,
            $($operands)+
            at = inout(reg) 0usize => _,
            next = out(reg) _,
        )
    };
}

//! The fused pass of f32, on four filters. v7 holds [`FACTORS`].

mod a55;

use self::a55::pass_4x4_a55;
use crate::cpu::{Neon, Schedule};
use crate::kernel::api::winograd::FusedPass;

static FACTORS: [f32; 4] = [0.25, 0.5, -1.5, -6.0];

/// Transforms the taps at `weights` for the row of points at 0 or infinity, at ±1, or at ±2.
#[rustfmt::skip]
macro_rules! fused_columns {
    (outer $offset:literal $lane:literal) => { lines!(
        concat!("ldp q0, q1, [{weights}, #", $offset, "]"),
        concat!("ldr q2, [{weights}, #", $offset, "+32]"),
        concat!("fmul v0.4s, v0.4s, v7.s[", $lane, "]"),
        concat!("fmul v1.4s, v1.4s, v7.s[", $lane, "]"),
        concat!("fmul v2.4s, v2.4s, v7.s[", $lane, "]"),
    ) };
    (near $op:literal) => { fused_columns!(
        "fadd v0.4s, v0.4s, v3.4s", "fadd v1.4s, v1.4s, v4.4s", "fadd v2.4s, v2.4s, v5.4s",
        concat!($op, " v0.4s, v0.4s, v3.4s"), concat!($op, " v2.4s, v2.4s, v5.4s"), concat!($op, " v1.4s, v1.4s, v4.4s")
    ) };
    (far $op:literal) => { fused_columns!(
        mac!(f32, 0 += 3 * 7[0]), mac!(f32, 1 += 4 * 7[0]), mac!(f32, 2 += 5 * 7[0]),
        concat!($op, " v0.4s, v3.4s, v7.s[1]"), concat!($op, " v2.4s, v5.4s, v7.s[1]"), concat!($op, " v1.4s, v4.4s, v7.s[1]")
    ) };
    ($a:expr, $b:expr, $c:expr, $d:expr, $e:expr, $f:expr) => { lines!(
        "ldp q0, q1, [{weights}, #96]",
        "ldr q2, [{weights}, #128]",
        "ldp q3, q4, [{weights}]",
        "ldr q5, [{weights}, #32]",
        $a, $b, $c,
        "ldp q3, q4, [{weights}, #48]",
        "ldr q5, [{weights}, #80]",
        $d, $e, $f,
    ) };
}

/// Adds or subtracts the weights `$w` times one point's inputs in `$x`, and then loads those of the point `$later`
/// there. `$a` and `$b` issue beside it.
#[rustfmt::skip]
macro_rules! fused_point {
    ($op:literal [$t0:tt $t1:tt $t2:tt $t3:tt] $w:tt * $x:tt, [$($later:literal)?], $a:expr, $b:expr) => { lines!(
        concat!($op, " v", $t0, ".4s, v", $w, ".4s, v", $x, ".s[0]"), $a,
        concat!($op, " v", $t1, ".4s, v", $w, ".4s, v", $x, ".s[1]"), $b,
        concat!($op, " v", $t2, ".4s, v", $w, ".4s, v", $x, ".s[2]"),
        concat!($op, " v", $t3, ".4s, v", $w, ".4s, v", $x, ".s[3]"),
        $(concat!("ldr q", $x, ", [{inputs}, #16*", $later, "]"),)?
    ) };
}

/// A prefetch that an out-of-order core does without.
#[rustfmt::skip]
macro_rules! in_order_prefetch {
    (out_of_order, $address:literal) => { "" };
    ($core:ident, $address:literal) => { concat!("prfm pldl1keep, [", $address, "]") };
}

/// One row of points. The weights at ±2 are left negated, so products are added by `$same` where both axes
/// or neither are there, and else by `$negated`.
#[rustfmt::skip]
macro_rules! f32_fused_row {
    ($core:ident, $pass:ident, $kc:ident, row: $row:literal, $columns:expr, $same:literal, $negated:literal) => {
        fused_row!($pass, $kc, row: $row, ".4s", head: "", lines!(
            $columns,
            "ldr q5, [{inputs}]",
            "ldr q6, [{inputs}, #80]",
            "fmul v3.4s, v0.4s, v7.s[2]", "prfm pldl2keep, [{next_weights}]",
            "fadd v4.4s, v0.4s, v2.4s", "add {next_weights}, {next_weights}, #24",
            "add {weights}, {weights}, #144",
            fused_point!($same [8 9 10 11] 3 * 5, [1],
                "prfm pldl1keep, [{inputs}, #384]", "prfm pldl1keep, [{inputs}, #432]"),
            "fmul v3.4s, v2.4s, v7.s[3]",
            mac!(f32, 2 += 0 * 7[0]),
            "fadd v0.4s, v4.4s, v1.4s",
            "fsub v4.4s, v4.4s, v1.4s",
            fused_point!($same [28 29 30 31] 3 * 6, [2], "", ""),
            mac!(f32, 2 += 1 * 7[1]),
            fused_point!($same [12 13 14 15] 0 * 5, [3], "", ""),
            "fsub v1.4s, v2.4s, v1.4s",
            fused_point!($same [16 17 18 19] 4 * 6, [4],
                in_order_prefetch!($core, "{weights}, #288"), in_order_prefetch!($core, "{weights}, #336")),
            fused_point!($negated [20 21 22 23] 2 * 5, [],
                in_order_prefetch!($core, "{weights}, #384"), "subs {kc}, {kc}, #1"),
            fused_point!($negated [24 25 26 27] 1 * 6, [], "add {inputs}, {inputs}, #96", ""),
        ),)
    };
}

/// Defines a pass in the schedule of one kind of core.
macro_rules! fused_pass {
    ($name:ident, $core:ident) => {
        #[rustfmt::skip]
        fn $name(_: Neon, pass: &FusedPass<'_, f32>) {
            let kc = pass.checked_kc();
            // SAFETY: the check covers `kc` channels of the weights and of each row's inputs, and its
            // products. A prefetch cannot fault.
            unsafe {
                f32_fused_row!($core, pass, kc, row: 0, fused_columns!(outer "0" "2"), "fmla", "fmls");
                f32_fused_row!($core, pass, kc, row: 1, fused_columns!(near "fadd"), "fmla", "fmls");
                f32_fused_row!($core, pass, kc, row: 2, fused_columns!(near "fsub"), "fmla", "fmls");
                f32_fused_row!($core, pass, kc, row: 3, fused_columns!(far "fmla"), "fmls", "fmla");
                f32_fused_row!($core, pass, kc, row: 4, fused_columns!(far "fmls"), "fmls", "fmla");
                f32_fused_row!($core, pass, kc, row: 5, fused_columns!(outer "96" "3"), "fmla", "fmls");
            }
        }
    };
}

fused_pass!(pass_4x4, out_of_order);
fused_pass!(pass_4x4_a53, a53);

pub(in super::super) fn pass(isa: Neon, pass: FusedPass<'_, f32>) {
    match pass.core.schedule {
        Schedule::OutOfOrder => pass_4x4(isa, &pass),
        Schedule::A55 => pass_4x4_a55(isa, &pass),
        Schedule::A53 => pass_4x4_a53(isa, &pass),
    }
}

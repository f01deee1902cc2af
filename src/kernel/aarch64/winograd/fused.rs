//! The products of four filters and four tiles at one row of six points, in f32.
//!
//! v8-v31 are the accumulators, point by point and then tile by tile, with vectors along the filters. For
//! each input channel the taps are transformed down their columns into v0-v2, and then along that row, in
//! the order of `Transform::weight_points`. v5 and v6 hold the inputs, and v7 [`FACTORS`].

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

/// Loads the inputs of the first point. The Cortex-A55 takes every point's in two halves, since it can
/// load only 64 bits beside a multiply-add.
#[rustfmt::skip]
macro_rules! fused_first_inputs {
    (a55) => { "ldp d5, d6, [{inputs}]" };
    ($core:ident) => { "ldr q5, [{inputs}]\nldr q6, [{inputs}, #80]" };
}

/// Adds or subtracts the weights `$w` times one point's inputs, which are `$x` unless they are in halves.
/// It loads those of a later point: `$next` in halves, or else `$later` into `$x`. `$a` and `$b` issue beside it.
#[rustfmt::skip]
macro_rules! fused_point {
    (a55, $op:literal [$t0:tt $t1:tt $t2:tt $t3:tt] $w:tt * $x:tt, [$($next:literal)?] [$($later:literal)?], $a:expr, $b:expr) => { lines!(
        concat!($op, " v", $t0, ".4s, v", $w, ".4s, v5.s[0]"), $a,
        concat!($op, " v", $t1, ".4s, v", $w, ".4s, v5.s[1]"), $(concat!("ldr d5, [{inputs}, #16*", $next, "]"),)?
        concat!($op, " v", $t2, ".4s, v", $w, ".4s, v6.s[0]"), $b,
        concat!($op, " v", $t3, ".4s, v", $w, ".4s, v6.s[1]"), $(concat!("ldr d6, [{inputs}, #16*", $next, "+8]"),)?
    ) };
    ($core:ident, $op:literal [$t0:tt $t1:tt $t2:tt $t3:tt] $w:tt * $x:tt, [$($next:literal)?] [$($later:literal)?], $a:expr, $b:expr) => { lines!(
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

/// Loads or stores the accumulators at `products`.
#[rustfmt::skip]
macro_rules! fused_accumulators {
    ($op:literal) => { lines!(
        "mov {at}, {products}",
        concat!($op, " {{v8.4s-v11.4s}}, [{at}], {pitch}"),
        concat!($op, " {{v12.4s-v15.4s}}, [{at}], {pitch}"),
        concat!($op, " {{v16.4s-v19.4s}}, [{at}], {pitch}"),
        concat!($op, " {{v20.4s-v23.4s}}, [{at}], {pitch}"),
        concat!($op, " {{v24.4s-v27.4s}}, [{at}], {pitch}"),
        concat!($op, " {{v28.4s-v31.4s}}, [{at}]"),
    ) };
}

/// One row of points. The weights at ±2 are left negated, so products are added by `$same` where both axes
/// or neither are there, and else by `$negated`. Each row prefetches the first inputs of the next, and a sixth of
/// the next pass's weights.
#[rustfmt::skip]
macro_rules! fused_row {
    ($core:ident, $pass:ident, $kc:ident, row: $row:literal, $columns:expr, $same:literal, $negated:literal) => {{
        let (inputs, first) = ($pass.inputs, 6 * $row);
        let next = match $row {
            5 => inputs.row_ptr(0).wrapping_add($pass.next),
            _ => inputs.row_ptr($row + 1),
        };
        neon_asm!(
            "ldr q7, [{at}]",
            "cbnz {first:w}, 3f",
            fused_accumulators!("ld1"),
            "b 2f",
            "3:",
            ".irp v, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31",
            "movi d\\v, #0",
            ".endr",
            "2:",
            $columns,
            fused_first_inputs!($core),
            "fmul v3.4s, v0.4s, v7.s[2]", "prfm pldl2keep, [{next_weights}]",
            "fadd v4.4s, v0.4s, v2.4s", "add {next_weights}, {next_weights}, #24",
            "add {weights}, {weights}, #144",
            fused_point!($core, $same [8 9 10 11] 3 * 5, [5] [1],
                "prfm pldl1keep, [{inputs}, #384]", "prfm pldl1keep, [{inputs}, #432]"),
            "fmul v3.4s, v2.4s, v7.s[3]",
            mac!(f32, 2 += 0 * 7[0]),
            "fadd v0.4s, v4.4s, v1.4s",
            "fsub v4.4s, v4.4s, v1.4s",
            fused_point!($core, $same [28 29 30 31] 3 * 6, [1] [2],
                "", ""),
            mac!(f32, 2 += 1 * 7[1]),
            fused_point!($core, $same [12 13 14 15] 0 * 5, [2] [3],
                "", ""),
            "fsub v1.4s, v2.4s, v1.4s",
            fused_point!($core, $same [16 17 18 19] 4 * 6, [3] [4],
                in_order_prefetch!($core, "{weights}, #288"), in_order_prefetch!($core, "{weights}, #336")),
            fused_point!($core, $negated [20 21 22 23] 2 * 5, [4] [],
                in_order_prefetch!($core, "{weights}, #384"), "subs {kc}, {kc}, #1"),
            fused_point!($core, $negated [24 25 26 27] 1 * 6, [] [], "add {inputs}, {inputs}, #96", ""),
            "b.ne 2b",
            ".irp line, 0, 64, 128, 192, 256, 320",
            "prfm pldl1keep, [{next}, #\\line]",
            ".endr",
            "cbnz {last:w}, 4f",
            fused_accumulators!("st1"),
            "b 5f",
            "4:",
            fused_accumulators!("st4"),
            "5:",
            at = inout(reg) FACTORS.as_ptr() => _,
            weights = inout(reg) $pass.weights.as_ptr() => _,
            next_weights = inout(reg) $pass.weights.as_ptr().wrapping_add((36 + first) * $kc) => _,
            inputs = inout(reg) inputs.row_ptr($row) => _,
            next = in(reg) next,
            products = in(reg) $pass.products.row_ptr(first),
            pitch = in(reg) $pass.products.pitch_bytes(),
            first = in(reg) u32::from($pass.first),
            last = in(reg) u32::from($pass.last),
            kc = inout(reg) $kc => _,
        );
    }};
}

/// Defines a pass in the schedule of one kind of core.
macro_rules! fused_pass {
    ($name:ident, $core:ident) => {
        #[rustfmt::skip]
        fn $name(_: Neon, pass: &FusedPass<'_, f32>) {
            let kc = pass.checked_kc();
            // SAFETY: the check covers `kc` channels of the weights and of each point's inputs, and its
            // products. A prefetch cannot fault.
            unsafe {
                fused_row!($core, pass, kc, row: 0, fused_columns!(outer "0" "2"), "fmla", "fmls");
                fused_row!($core, pass, kc, row: 1, fused_columns!(near "fadd"), "fmla", "fmls");
                fused_row!($core, pass, kc, row: 2, fused_columns!(near "fsub"), "fmla", "fmls");
                fused_row!($core, pass, kc, row: 3, fused_columns!(far "fmla"), "fmls", "fmla");
                fused_row!($core, pass, kc, row: 4, fused_columns!(far "fmls"), "fmls", "fmla");
                fused_row!($core, pass, kc, row: 5, fused_columns!(outer "96" "3"), "fmla", "fmls");
            }
        }
    };
}

fused_pass!(pass_4x4, out_of_order);
fused_pass!(pass_4x4_a55, a55);
fused_pass!(pass_4x4_a53, a53);

pub(super) fn pass(isa: Neon, pass: FusedPass<'_, f32>) {
    match pass.core.schedule {
        Schedule::OutOfOrder => pass_4x4(isa, &pass),
        Schedule::A55 => pass_4x4_a55(isa, &pass),
        Schedule::A53 => pass_4x4_a53(isa, &pass),
    }
}

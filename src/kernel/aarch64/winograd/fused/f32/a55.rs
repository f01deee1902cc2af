//! The fused pass of f32 for the Cortex-A55, in 43 cycles for a channel of a row.
//!
//! Only a 64-bit load can issue beside arithmetic. So v5 and v6 hold two tiles' inputs each, and most taps
//! come in halves, the high one through a general register. That takes long enough for the loop to work
//! ahead: it finishes the left column of the next channel, and begins its right one.
//!
//! | Register | Holds |
//! |---|---|
//! | v0, v1, v2 | The left, middle and right column, and later the weights at +2 in v2 and at -2 in v1 |
//! | v3, v4 | Taps on their way, and the weights of the other points |

use super::FACTORS;
use crate::cpu::Neon;
use crate::kernel::api::winograd::FusedPass;

/// One step in transforming a column of taps, which starts from its `first` tap in `$to`. The rows at 0 and
/// at infinity only scale that. The others add the `top` tap and the `middle` one.
///
/// The bracket describes a row of points: its kind, the offset of its first taps, and the lane of its factor or
/// the instruction for its middle taps.
#[rustfmt::skip]
macro_rules! column_step {
    ([outer $first:tt $lane:tt] top $to:tt, $tap:tt) => { "" };
    ([outer $first:tt $lane:tt] middle $to:tt, $tap:tt) => { concat!("fmul v", $to, ".4s, v", $to, ".4s, v7.s[", $lane, "]") };
    ([near $first:tt $op:tt] top $to:tt, $tap:tt) => { concat!("fadd v", $to, ".4s, v", $to, ".4s, v", $tap, ".4s") };
    ([near $first:tt $op:tt] middle $to:tt, $tap:tt) => { concat!($op, " v", $to, ".4s, v", $to, ".4s, v", $tap, ".4s") };
    ([far $first:tt $op:tt] top $to:tt, $tap:tt) => { mac!(f32, $to += $tap * 7[0]) };
    ([far $first:tt $op:tt] middle $to:tt, $tap:tt) => { concat!($op, " v", $to, ".4s, v", $tap, ".4s, v7.s[1]") };
}

/// Loads a tap of a column into `$to`: `whole`, or its `low` half. The `high` half goes to a general register, and
/// from there `into` the vector. A row does nothing for a tap that it does not need.
#[rustfmt::skip]
macro_rules! tap {
    ([$kind:tt $first:tt $other:tt] first $($rest:tt)+) => { tap!($first $($rest)+) };
    ([outer $($row:tt)+] $($rest:tt)+) => { "" };
    ([$($row:tt)+] top $($rest:tt)+) => { tap!(0 $($rest)+) };
    ([$($row:tt)+] middle $($rest:tt)+) => { tap!(48 $($rest)+) };
    ($at:tt $column:tt whole $to:tt) => { concat!("ldr q", $to, ", [{weights}, #", $at, "+16*", $column, "]") };
    ($at:tt $column:tt low $to:tt) => { concat!("ldr d", $to, ", [{weights}, #", $at, "+16*", $column, "]") };
    ($at:tt $column:tt high $to:tt) => { concat!("ldr ", $to, ", [{weights}, #", $at, "+16*", $column, "+8]") };
    ($at:tt $column:tt $from:tt into $to:tt) => { concat!("ins v", $to, ".d[1], ", $from) };
}

/// Adds or subtracts some weights times the inputs of tile 0, 1, 2 or 3.
#[rustfmt::skip]
macro_rules! product {
    ($op:literal $to:tt, $weights:tt * 0) => { concat!($op, " v", $to, ".4s, v", $weights, ".4s, v5.s[0]") };
    ($op:literal $to:tt, $weights:tt * 1) => { concat!($op, " v", $to, ".4s, v", $weights, ".4s, v5.s[1]") };
    ($op:literal $to:tt, $weights:tt * 2) => { concat!($op, " v", $to, ".4s, v", $weights, ".4s, v6.s[0]") };
    ($op:literal $to:tt, $weights:tt * 3) => { concat!($op, " v", $to, ".4s, v", $weights, ".4s, v6.s[1]") };
}

/// One row of points, with `$same` and `$negated` as in `f32_fused_row!`. Each line of the loop is one cycle, or two if it
/// loads a whole vector. It takes the points in the order 0, 5, 3, 2, 1, 4.
#[rustfmt::skip]
macro_rules! a55_row {
    ($pass:ident, $kc:ident, row: $row:literal, $r:tt, $same:literal, $negated:literal) => {
        fused_row!($pass, $kc, row: $row, ".4s",
            head: lines!(
                "/* The outer rows leave out {t1}, {t2} and {t4}. */",
                tap!($r first 0 whole 0), tap!($r top 0 whole 3), tap!($r middle 0 whole 1),
                tap!($r first 2 whole 2), column_step!($r top 0, 3),
                tap!($r top 2 whole 4), tap!($r middle 2 low 3), tap!($r middle 2 high "{t4}"),
                column_step!($r middle 0, 1), column_step!($r top 2, 4),
                "sub {inputs}, {inputs}, #96",
            ),
            lines!(
                tap!($r first 1 whole 1), tap!($r middle 2 "{t4}" into 3),
                "fmul v4.4s, v0.4s, v7.s[2]", "ldr d5, [{inputs}, #96]!",
                column_step!($r middle 2, 3), "ldr d6, [{inputs}, #8]",
                tap!($r top 1 whole 3), "subs {kc}, {kc}, #1",
                product!($same 8, 4 * 0), tap!($r middle 1 high "{t0}"),
                product!($same 9, 4 * 1), "ldr d5, [{inputs}, #80]",
                column_step!($r top 1, 3), tap!($r middle 1 low 3),
                product!($same 10, 4 * 2), "add {weights}, {weights}, #144",
                product!($same 11, 4 * 3), "ldr d6, [{inputs}, #88]",
                "fmul v4.4s, v2.4s, v7.s[3]", tap!($r middle 1 "{t0}" into 3),
                "prfm pldl2keep, [{next_weights}]", "add {next_weights}, {next_weights}, #24",
                column_step!($r middle 1, 3), tap!($r first 0 high "{t0}"),
                "fadd v3.4s, v0.4s, v2.4s", tap!($r top 0 high "{t1}"),
                mac!(f32, 2 += 0 * 7[0]), tap!($r first 0 low 0),
                product!($same 28, 4 * 0), tap!($r middle 0 high "{t2}"),
                product!($same 29, 4 * 1), "ldr d5, [{inputs}, #48]",
                product!($same 30, 4 * 2), tap!($r first 0 "{t0}" into 0),
                mac!(f32, 2 += 1 * 7[1]), tap!($r top 2 high "{t0}"),
                product!($same 31, 4 * 3), "ldr d6, [{inputs}, #56]",
                "fadd v4.4s, v3.4s, v1.4s", tap!($r first 2 high "{t3}"),
                "fsub v3.4s, v3.4s, v1.4s", tap!($r middle 2 high "{t4}"),
                "fsub v1.4s, v2.4s, v1.4s", "prfm pldl1keep, [{inputs}, #384]",
                product!($negated 20, 2 * 0), "prfm pldl1keep, [{inputs}, #432]",
                product!($negated 21, 2 * 1), "ldr d5, [{inputs}, #32]",
                product!($negated 22, 2 * 2), "prfm pldl1keep, [{weights}, #288]",
                product!($negated 23, 2 * 3), "ldr d6, [{inputs}, #40]",
                product!($same 16, 3 * 0), tap!($r top 0 low 2),
                product!($same 17, 3 * 1), "ldr d5, [{inputs}, #16]",
                product!($same 18, 3 * 2), "prfm pldl1keep, [{weights}, #352]",
                product!($same 19, 3 * 3), "ldr d6, [{inputs}, #24]",
                product!($same 12, 4 * 0), tap!($r top 0 "{t1}" into 2),
                product!($same 13, 4 * 1), "ldr d5, [{inputs}, #64]",
                product!($same 14, 4 * 2), tap!($r middle 0 low 3),
                column_step!($r top 0, 2), tap!($r first 2 low 2),
                product!($same 15, 4 * 3), "ldr d6, [{inputs}, #72]",
                product!($negated 24, 1 * 0), tap!($r top 2 low 4),
                product!($negated 25, 1 * 1), tap!($r middle 0 "{t2}" into 3),
                product!($negated 26, 1 * 2), tap!($r first 2 "{t3}" into 2),
                column_step!($r middle 0, 3), tap!($r top 2 "{t0}" into 4),
                product!($negated 27, 1 * 3), tap!($r middle 2 low 3),
                column_step!($r top 2, 4),
            ),
            t0 = out(reg) _, t1 = out(reg) _, t2 = out(reg) _, t3 = out(reg) _, t4 = out(reg) _,
        )
    };
}

#[rustfmt::skip]
pub(super) fn pass_4x4_a55(_: Neon, pass: &FusedPass<'_, f32>) {
    let kc = pass.checked_kc();
    // SAFETY: the check covers `kc` channels of each row's inputs, one more of the weights, and the products. A
    // prefetch cannot fault.
    unsafe {
        a55_row!(pass, kc, row: 0, [outer 0 2], "fmla", "fmls");
        a55_row!(pass, kc, row: 1, [near 96 "fadd"], "fmla", "fmls");
        a55_row!(pass, kc, row: 2, [near 96 "fsub"], "fmla", "fmls");
        a55_row!(pass, kc, row: 3, [far 96 "fmla"], "fmls", "fmla");
        a55_row!(pass, kc, row: 4, [far 96 "fmls"], "fmls", "fmla");
        a55_row!(pass, kc, row: 5, [outer 96 3], "fmla", "fmls");
    }
}

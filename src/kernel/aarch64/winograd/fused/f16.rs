//! The fused pass of f16, on eight filters. v7 holds [`WEIGHT_FACTORS`]. Four tiles take only 64 bits, which
//! the Cortex-A55 loads beside a multiply-add, so one schedule serves every core.

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::api::winograd::FusedPass;
use crate::kernel::api::winograd::transform::in_f16::WEIGHT_FACTORS;

static FACTORS: [f16; 8] = WEIGHT_FACTORS;

/// Applies `$op` to the three taps of a row at `$offset`, with a lane of the factors.
#[rustfmt::skip]
macro_rules! f16_fused_taps {
    ($op:literal $offset:literal $lane:literal) => { lines!(
        concat!("ldp q3, q4, [{weights}, #", $offset, "]"),
        concat!("ldr q5, [{weights}, #", $offset, "+32]"),
        concat!($op, " v0.8h, v3.8h, v7.h[", $lane, "]"),
        concat!($op, " v1.8h, v4.8h, v7.h[", $lane, "]"),
        concat!($op, " v2.8h, v5.8h, v7.h[", $lane, "]"),
    ) };
}

/// Adds the weights `$w` times the inputs `$x`, and then loads those of the point `$later`.
#[rustfmt::skip]
macro_rules! f16_fused_point {
    ([$t0:tt $t1:tt $t2:tt $t3:tt] $w:tt * $x:tt, [$($later:literal)?], $a:literal, $b:literal) => { lines!(
        mac!(f16, $t0 += $w * $x[0]), $a,
        mac!(f16, $t1 += $w * $x[1]), $b,
        mac!(f16, $t2 += $w * $x[2]),
        mac!(f16, $t3 += $w * $x[3]), $(concat!("ldr d", $x, ", [{inputs}, #8*", $later, "]"),)?
    ) };
}

#[rustfmt::skip]
macro_rules! f16_fused_row {
    ($pass:ident, $kc:ident, row: $row:literal, $($columns:expr),+) => {
        fused_row!($pass, $kc, row: $row, ".8h", head: "", lines!(
            arch_extension!(f16),
            $($columns,)+
            "ldr d6, [{inputs}, #40]",
            "fmul v4.8h, v0.8h, v7.h[1]", "ldr d5, [{inputs}]",
            "fmul v3.8h, v0.8h, v7.h[0]", "prfm pldl2keep, [{next_weights}]",
            "fmul v0.8h, v0.8h, v7.h[4]", "add {next_weights}, {next_weights}, #24",
            f16_fused_point!([28 29 30 31] 2 * 6, [1], "add {weights}, {weights}, #144", "prfm pldl1keep, [{inputs}, #256]"),
            mac!(f16, 4 += 2 * 7[3]),
            mac!(f16, 0 += 2 * 7[6]),
            f16_fused_point!([8 9 10 11] 3 * 5, [2], "prfm pldl1keep, [{weights}, #288]", "prfm pldl1keep, [{weights}, #336]"),
            "mov v3.16b, v4.16b",
            "mov v2.16b, v0.16b",
            mac!(f16, 4 += 1 * 7[2]),
            "fmls v3.8h, v1.8h, v7.h[2]",
            mac!(f16, 0 += 1 * 7[5]),
            "fmls v2.8h, v1.8h, v7.h[5]",
            f16_fused_point!([12 13 14 15] 4 * 6, [3], "prfm pldl1keep, [{weights}, #384]", ""),
            f16_fused_point!([16 17 18 19] 3 * 5, [4], "", ""),
            f16_fused_point!([20 21 22 23] 0 * 6, [], "subs {kc}, {kc}, #1", ""),
            f16_fused_point!([24 25 26 27] 2 * 5, [], "add {inputs}, {inputs}, #48", ""),
        ),)
    };
}

#[rustfmt::skip]
pub(in super::super) fn pass_8x4(_: NeonF16, pass: FusedPass<'_, f16>) {
    let kc = pass.checked_kc();
    // SAFETY: the check covers `kc` channels of the weights and of each row's inputs, and its products. A
    // prefetch cannot fault.
    unsafe {
        f16_fused_row!(pass, kc, row: 0, f16_fused_taps!("fmul" 0 0));
        f16_fused_row!(pass, kc, row: 1, f16_fused_taps!("fmul" 0 1), f16_fused_taps!("fmla" 96 3), f16_fused_taps!("fmla" 48 2));
        f16_fused_row!(pass, kc, row: 2, f16_fused_taps!("fmul" 0 1), f16_fused_taps!("fmla" 96 3), f16_fused_taps!("fmls" 48 2));
        f16_fused_row!(pass, kc, row: 3, f16_fused_taps!("fmul" 0 4), f16_fused_taps!("fmla" 96 6), f16_fused_taps!("fmla" 48 5));
        f16_fused_row!(pass, kc, row: 4, f16_fused_taps!("fmul" 0 4), f16_fused_taps!("fmla" 96 6), f16_fused_taps!("fmls" 48 5));
        f16_fused_row!(pass, kc, row: 5, "ldp q0, q1, [{weights}, #96]", "ldr q2, [{weights}, #128]");
    }
}

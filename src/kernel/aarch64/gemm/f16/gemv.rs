//! The GEMV of f16: one pixel of 32 channels, four taps an iteration. v4 holds the taps, v16-v31 their
//! weights, and v0-v3 the accumulators.

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::Matrix;
use crate::kernel::api::gemm::check_gemv;

/// One tap of the four panels, which may also prefetch each panel `$bytes` further on.
#[rustfmt::skip]
macro_rules! f16_gemv_tap {
    ($lane:tt: $a:tt $b:tt $c:tt $d:tt $(, $level:literal $bytes:literal)?) => { lines!(
        mac!(f16, 0 += $a * 4[$lane]), $(concat!("prfm pld", $level, "keep, [{panel0}, #", $bytes, "]"),)?
        mac!(f16, 1 += $b * 4[$lane]), $(concat!("prfm pld", $level, "keep, [{panel1}, #", $bytes, "]"),)?
        mac!(f16, 2 += $c * 4[$lane]), $(concat!("prfm pld", $level, "keep, [{panel2}, #", $bytes, "]"),)?
        mac!(f16, 3 += $d * 4[$lane]), $(concat!("prfm pld", $level, "keep, [{panel3}, #", $bytes, "]"),)?
    ) };
}

#[inline]
#[rustfmt::skip]
pub(super) fn gemv(_: NeonF16, column: &[f16], weights: Matrix<'_, f16>, accumulators: &mut [f16]) {
    let panels = check_gemv(8, column, weights, accumulators);
    // SAFETY: the token proves f16 arithmetic. By the check there are 32 accumulators, and each panel
    // has a weight for every tap.
    unsafe {
        neon_asm!(
            arch_extension!(f16),
            "ld1 {{v0.8h-v3.8h}}, [{accumulators}]",
            prefetch_panel_starts!(),
            "cbz {iterations}, 3f",
            "2:",
            "ldr d4, [{column}], #8",
            "ld1 {{v16.8h-v19.8h}}, [{panel0}], #64",
            "ld1 {{v20.8h-v23.8h}}, [{panel1}], #64",
            "ld1 {{v24.8h-v27.8h}}, [{panel2}], #64",
            "ld1 {{v28.8h-v31.8h}}, [{panel3}], #64",
            "subs {iterations}, {iterations}, #1",
            f16_gemv_tap!(0: 16 20 24 28, "l1" 128),
            f16_gemv_tap!(1: 17 21 25 29),
            f16_gemv_tap!(2: 18 22 26 30, "l2" 768),
            f16_gemv_tap!(3: 19 23 27 31),
            "b.ne 2b",
            "3:",
            "cbz {rest}, 5f",
            "4:",
            "ldr h4, [{column}], #2",
            "ldr q16, [{panel0}], #16",
            "ldr q17, [{panel1}], #16",
            "ldr q18, [{panel2}], #16",
            "ldr q19, [{panel3}], #16",
            "subs {rest}, {rest}, #1",
            f16_gemv_tap!(0: 16 17 18 19),
            "b.ne 4b",
            "5:",
            "st1 {{v0.8h-v3.8h}}, [{accumulators}]",
            accumulators = in(reg) accumulators.as_mut_ptr(),
            column = inout(reg) column.as_ptr() => _,
            panel0 = inout(reg) panels[0] => _,
            panel1 = inout(reg) panels[1] => _,
            panel2 = inout(reg) panels[2] => _,
            panel3 = inout(reg) panels[3] => _,
            kc = in(reg) column.len(),
            offset = out(reg) _,
            iterations = inout(reg) column.len() / 4 => _,
            rest = inout(reg) column.len() % 4 => _,
        );
    }
}

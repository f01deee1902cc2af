//! One pixel of 32 channels, four taps a trip: v4 the taps, v16-v31 their weights, v0-v3 the sums.

use half::f16;

use crate::cpu::{Core, Schedule};
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{DOT, check_dot};

#[inline]
#[rustfmt::skip]
pub(super) fn dot(core: &Core, taps: &[f16], weights: Matrix<'_, f16>, sums: &mut [f16; DOT]) {
    macro_rules! tap {
        ($lane:tt: $a:tt $b:tt $c:tt $d:tt $(, $level:literal $lead:literal)?) => { lines!(
            fmla!(0 += $a * 4[$lane]), $(concat!("prfm pld", $level, "keep, [{panel0}, #", $lead, "]"),)?
            fmla!(1 += $b * 4[$lane]), $(concat!("prfm pld", $level, "keep, [{panel1}, #", $lead, "]"),)?
            fmla!(2 += $c * 4[$lane]), $(concat!("prfm pld", $level, "keep, [{panel2}, #", $lead, "]"),)?
            fmla!(3 += $d * 4[$lane]), $(concat!("prfm pld", $level, "keep, [{panel3}, #", $lead, "]"),)?
        ) };
    }
    let panels = check_dot(taps, weights);
    // SAFETY: by `check_dot` each panel has a weight for every tap.
    unsafe {
        halves!(neon_asm!(
            form!(extension),
            "ld1 {{v0.8h-v3.8h}}, [{sums}]",
            "cbz {in_order:w}, 6f",
            fetch!(heads),
            "cbz {trips}, 3f",
            "2:",
            "ldr d4, [{taps}], #8",
            "ld1 {{v16.8h-v19.8h}}, [{panel0}], #64",
            "ld1 {{v20.8h-v23.8h}}, [{panel1}], #64",
            "ld1 {{v24.8h-v27.8h}}, [{panel2}], #64",
            "ld1 {{v28.8h-v31.8h}}, [{panel3}], #64",
            "subs {trips}, {trips}, #1",
            tap!(0: 16 20 24 28, "l1" 128),
            tap!(1: 17 21 25 29),
            tap!(2: 18 22 26 30, "l2" 768),
            tap!(3: 19 23 27 31),
            "b.ne 2b",
            "3:",
            "cbz {rest}, 5f",
            "4:",
            "ldr h4, [{taps}], #2",
            "ldr q16, [{panel0}], #16",
            "ldr q17, [{panel1}], #16",
            "ldr q18, [{panel2}], #16",
            "ldr q19, [{panel3}], #16",
            "subs {rest}, {rest}, #1",
            tap!(0: 16 17 18 19),
            "b.ne 4b",
            "5:",
            "st1 {{v0.8h-v3.8h}}, [{sums}]",
            sums = in(reg) sums.as_mut_ptr(),
            taps = inout(reg) taps.as_ptr() => _,
            panel0 = inout(reg) panels[0] => _,
            panel1 = inout(reg) panels[1] => _,
            panel2 = inout(reg) panels[2] => _,
            panel3 = inout(reg) panels[3] => _,
            in_order = in(reg) u32::from(core.schedule != Schedule::OutOfOrder),
            depth = in(reg) taps.len(),
            at = out(reg) _,
            trips = inout(reg) taps.len() / 4 => _,
            rest = inout(reg) taps.len() % 4 => _,
        ));
    }
}

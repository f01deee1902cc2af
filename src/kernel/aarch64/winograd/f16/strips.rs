//! Winograd's product in f16, for 16 tiles and for 4, a panel at a time.

use core::ops::Range;
use core::ptr::null_mut;

use half::f16;

use crate::cpu::Schedule;
use crate::kernel::api::winograd::strips::{NARROW_STRIP, Strips, WIDE_STRIP};
use crate::layer::weights::{PANEL, SPARE_TAPS};

/// # Safety
///
/// The CPU has f16 arithmetic, and the strips are checked.
#[inline(always)]
pub(in crate::kernel::aarch64) unsafe fn multiply(strips: Strips<'_, f16>) {
    let tiles = strips.sums.columns();
    let (wide, narrow) = (0..tiles - tiles % WIDE_STRIP, tiles - tiles % WIDE_STRIP..tiles);
    // SAFETY: the caller's contract, and both ranges are whole strips among the columns.
    unsafe {
        if strips.core.schedule == Schedule::OutOfOrder {
            sixteen(&strips, wide);
            four(&strips, narrow);
        } else {
            sixteen_a55(&strips, wide);
            four_a55(&strips, narrow);
        }
    }
}

/// Defines the strips of one `width`: for each panel clear the `sums`, add the `taps`, join them to the
/// totals and `store`. Every second tap may fetch at `later_sums` and `later_inputs`, whose steps lead
/// through the next panel's results and, over all panels, through the next call's inputs.
macro_rules! strips {
    ($name:ident, width: $width:expr, sums: $([$($sum:tt)+])+, taps: $taps:expr, store: $store:expr $(,)?) => {
        #[inline(always)]
        unsafe fn $name(strips: &Strips<'_, f16>, columns: Range<usize>) {
            let Strips { inputs, next, weights, sums, first, waiting, .. } = strips;
            let (last, twice) = waiting.as_ref().map_or((true, false), |waiting| (waiting.last, waiting.twice));
            let (totals, totals_pitch) = waiting.as_ref().map_or((null_mut(), 0), |waiting| {
                (waiting.totals.row_ptr(0), waiting.totals.pitch_bytes())
            });
            let (depth, panels) = (inputs.rows() - SPARE_TAPS, weights.rows());
            let results = if last { PANEL * sums.pitch_bytes() } else { totals_pitch >> u32::from(twice) };
            let (sums_step, inputs_step) = ((2 * results).div_ceil(depth), (2 * inputs.pitch_bytes()).div_ceil(panels));
            for column in (0..columns.len() / $width).map(|strip| columns.start + strip * $width) {
                let from = inputs.row_ptr(0).wrapping_add(column);
                // What an earlier strip fetched would be gone again.
                let (mut later_inputs, inputs_step) = match column + $width == columns.end {
                    true => (inputs.row_ptr(0).wrapping_add(*next).addr(), inputs_step),
                    false => (from.addr(), 0),
                };
                for panel in 0..panels {
                    let to = sums.row_ptr(panel * PANEL).wrapping_add(column);
                    let totals = totals.wrapping_byte_add(panel * totals_pitch).wrapping_add(column * PANEL);
                    let later_sums = if last { to.addr() + results } else { totals.addr() + totals_pitch };
                    // SAFETY: the check covers the panel's taps, sums and totals. The loads after the
                    // last tap take the spare ones. A prefetch cannot fault.
                    unsafe {
                        halves!(neon_asm!(
                            "/* Some leave out {t0}, {t1}, {t2}, {later_sums}, {sums_step}, {later_inputs}, {inputs_step}. */",
                            form!(extension),
                            // Two of these issue together, and each clears a whole vector.
                            $($(concat!("movi d", $sum, ", #0"),)+)+
                            $taps,
                            join!(pass $([$($sum)+])+),
                            $store,
                            "9:",
                            pass = in(reg) u32::from(*first) | u32::from(last) << 1 | u32::from(twice) << 2,
                            inputs = inout(reg) from => _,
                            step = in(reg) inputs.pitch_bytes(),
                            weights = inout(reg) weights.row_ptr(panel) => _,
                            depth = inout(reg) depth => _,
                            totals = inout(reg) totals => _,
                            sums = inout(reg) to => _,
                            pitch = in(reg) sums.pitch_bytes(),
                            later_sums = inout(reg) later_sums => _,
                            sums_step = in(reg) sums_step,
                            later_inputs = inout(reg) later_inputs,
                            inputs_step = in(reg) inputs_step,
                            t0 = out(reg) _, t1 = out(reg) _, t2 = out(reg) _,
                        ));
                    }
                }
            }
        }
    };
}

/// Fetches the weights: from memory a long way ahead, and then into L1.
#[rustfmt::skip]
macro_rules! fetch_weights {
    (far) => { "prfm pldl2keep, [{weights}, #2048]" };
    (near) => { "prfm pldl1keep, [{weights}, #256]" };
}

/// 16 tiles: v16-v31 the sums, channel by channel. The inputs and the weights of a tap alternate
/// between v0-v2 and v3-v5. The A55 loads them in halves, beside the multiply-adds.
#[rustfmt::skip]
macro_rules! sixteen {
    (taps $schedule:ident) => { lines!(
        "ld1 {{v0.8h, v1.8h}}, [{inputs}], {step}",
        "ldr q2, [{weights}], #16",
        "2:",
        sixteen!($schedule 0 1 2, next: 3 4 5, fetch: near "{later_sums}" "{sums_step}"),
        "b.eq 3f",
        sixteen!($schedule 3 4 5, next: 0 1 2, fetch: far "{later_inputs}" "{inputs_step}"),
        "b.ne 2b",
        "3:",
    ) };
    (wide $a:tt $b:tt $w:tt, next: $x:tt $y:tt $z:tt, fetch: $($fetch:tt)+) => { sixteen!($a $b $w, $($fetch)+, beside: [
        concat!("ldp q", $x, ", q", $y, ", [{inputs}]"), concat!("ldr q", $z, ", [{weights}], #16"),
        "", "", "", "", "", "", "",
    ]) };
    (a55 $a:tt $b:tt $w:tt, next: $x:tt $y:tt $z:tt, fetch: $($fetch:tt)+) => { sixteen!($a $b $w, $($fetch)+, beside: [
        concat!("ldr d", $x, ", [{inputs}]"), "ldr {t0}, [{inputs}, #8]",
        concat!("ldr d", $y, ", [{inputs}, #16]"), "ldr {t1}, [{inputs}, #24]",
        concat!("ldr d", $z, ", [{weights}], #8"), "ldr {t2}, [{weights}], #8",
        concat!("ins v", $x, ".d[1], {t0}"), concat!("ins v", $y, ".d[1], {t1}"),
        concat!("ins v", $z, ".d[1], {t2}"),
    ]) };
    (
        $a:tt $b:tt $w:tt, $lead:ident $later:literal $step:literal,
        beside: [$s0:expr, $s1:expr, $s2:expr, $s3:expr, $s4:expr, $s5:expr, $s6:expr, $s7:expr, $s8:expr,]
    ) => { lines!(
        fmla!(16 += $a * $w[0]), $s0,
        fmla!(17 += $b * $w[0]), $s1,
        fmla!(18 += $a * $w[1]), $s2,
        fmla!(19 += $b * $w[1]), $s3,
        fmla!(20 += $a * $w[2]), $s4,
        fmla!(21 += $b * $w[2]), $s5,
        fmla!(22 += $a * $w[3]), $s6,
        fmla!(23 += $b * $w[3]), $s7,
        fmla!(24 += $a * $w[4]), "add {inputs}, {inputs}, {step}",
        fmla!(25 += $b * $w[4]), $s8,
        fmla!(26 += $a * $w[5]), "subs {depth}, {depth}, #1",
        fmla!(27 += $b * $w[5]), fetch_weights!($lead),
        fmla!(28 += $a * $w[6]), concat!("prfm pldl1keep, [", $later, "]"),
        fmla!(29 += $b * $w[6]), concat!("add ", $later, ", ", $later, ", ", $step),
        fmla!(30 += $a * $w[7]),
        fmla!(31 += $b * $w[7]),
    ) };
    ($name:ident, $schedule:ident) => {
        strips!($name,
            width: WIDE_STRIP,
            sums: [16 17 18 19] [20 21 22 23] [24 25 26 27] [28 29 30 31],
            taps: sixteen!(taps $schedule),
            store: sixteen!(store [16 17] [18 19] [20 21] [22 23] [24 25] [26 27] [28 29] [30 31]),
        );
    };
    (store $([$a:tt $b:tt])+) => {
        concat!($("st1 {{v", $a, ".8h, v", $b, ".8h}}, [{sums}], {pitch}\n",)+)
    };
}

sixteen!(sixteen, wide);
sixteen!(sixteen_a55, a55);

/// 4 tiles, with vectors along channels: v16-v19 the sums, tile by tile. After the odd taps it takes
/// four a trip, with weights in v0-v3 and inputs in v4-v7, each loaded two taps ahead.
#[rustfmt::skip]
macro_rules! four {
    (taps $schedule:ident) => { lines!(
        "prfm pstl1keep, [{later_sums}]",
        "2:",
        "tst {depth}, #3",
        "b.eq 3f",
        "ldr q0, [{weights}], #16",
        "ld1 {{v4.4h}}, [{inputs}], {step}",
        four!(0 4, beside: ["sub {depth}, {depth}, #1", "", "", "",]),
        "b 2b",
        "3:",
        "cbz {depth}, 5f",
        "ldp q0, q1, [{weights}], #32",
        "ld1 {{v4.4h}}, [{inputs}], {step}",
        "ld1 {{v5.4h}}, [{inputs}], {step}",
        "ldur {t0}, [{weights}, #-8]",
        "4:",
        four!($schedule 0 4, next: 1, then: 2 6),
        fetch_weights!(near), "subs {depth}, {depth}, #4",
        four!($schedule 1 5, next: 2, then: 3 7),
        four!($schedule 2 6, next: 3, then: 0 4),
        four!($schedule 3 7, next: 0, then: 1 5),
        fetch_weights!(far),
        "b.ne 4b",
        "5:",
    ) };
    (wide $w:tt $a:tt, next: $_:tt, then: $y:tt $b:tt) => { four!($w $a, beside: [
        concat!("ldr q", $y, ", [{weights}], #16"), concat!("ld1 {{v", $b, ".4h}}, [{inputs}], {step}"), "", "",
    ]) };
    (a55 $w:tt $a:tt, next: $x:tt, then: $y:tt $b:tt) => { four!($w $a, beside: [
        concat!("ins v", $x, ".d[1], {t0}"), "ldr {t0}, [{weights}, #8]",
        concat!("ldr d", $y, ", [{weights}], #16"), concat!("ld1 {{v", $b, ".4h}}, [{inputs}], {step}"),
    ]) };
    ($w:tt $a:tt, beside: [$s0:expr, $s1:expr, $s2:expr, $s3:expr,]) => { lines!(
        fmla!(16 += $w * $a[0]), $s0,
        fmla!(17 += $w * $a[1]), $s1,
        fmla!(18 += $w * $a[2]), $s2,
        fmla!(19 += $w * $a[3]), $s3,
    ) };
    ($name:ident, $schedule:ident) => {
        strips!($name,
            width: NARROW_STRIP,
            sums: [16 17 18 19],
            taps: four!(taps $schedule),
            store: four!(store 0 1 2 3 4 5 6 7),
        );
    };
    (store $($lane:tt)+) => {
        concat!($("st4 {{v16.h-v19.h}}[", $lane, "], [{sums}], {pitch}\n",)+)
    };
}

four!(four, wide);
four!(four_a55, a55);

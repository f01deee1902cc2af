//! Winograd's product in f16, for 16 tiles and for 4, a panel at a time.

use half::f16;

use crate::kernel::Schedule;
use crate::kernel::contract::winograd::{Strip, WIDE_STRIP};
use crate::weights::{PANEL, SPARE_TAPS};

/// # Safety
///
/// The CPU has f16 arithmetic, and the strip is checked.
#[inline(always)]
pub(in crate::kernel::aarch64) unsafe fn multiply(strip: Strip<'_, f16>) {
    // SAFETY: the caller's contract.
    unsafe {
        match (strip.sums.columns(), strip.core.schedule) {
            (WIDE_STRIP, Schedule::Wide) => sixteen(&strip),
            (WIDE_STRIP, _) => sixteen_a55(&strip),
            (_, Schedule::Wide) => four(&strip),
            _ => four_a55(&strip),
        }
    }
}

/// Defines a strip: for each panel clear the `sums`, add the `taps`, join them to the totals and `store`.
macro_rules! strip {
    ($name:ident, sums: $([$($sum:tt)+])+, taps: $taps:expr, store: $store:expr $(,)?) => {
        #[inline(never)]
        unsafe fn $name(strip: &Strip<'_, f16>) {
            let Strip { inputs, weights, sums, first, waiting, .. } = strip;
            let (last, twice) = waiting.as_ref().map_or((true, false), |waiting| (waiting.last, waiting.twice));
            for panel in 0..weights.rows() {
                let to = sums.row_ptr(panel * PANEL);
                let totals = waiting.as_ref().map_or(to.cast(), |waiting| waiting.totals.row_ptr(panel));
                // SAFETY: the check covers the panel's taps, sums and totals. The loads after the last
                // tap take the spare ones.
                unsafe {
                    halves!(neon_asm!(
                        "/* Some strips leave out {t1} and {t2}. */",
                        form!(extension),
                        "mov {t0}, {totals}",
                        $(join!(zero [$($sum)+]),)+
                        $taps,
                        join!(pass $([$($sum)+])+),
                        $store,
                        "9:",
                        pass = in(reg) u32::from(*first) | u32::from(last) << 1 | u32::from(twice) << 2,
                        inputs = inout(reg) inputs.row_ptr(0) => _,
                        step = in(reg) inputs.pitch_bytes(),
                        weights = inout(reg) weights.row_ptr(panel) => _,
                        depth = inout(reg) inputs.rows() - SPARE_TAPS => _,
                        totals = inout(reg) totals => _,
                        sums = inout(reg) to => _,
                        pitch = in(reg) sums.pitch_bytes(),
                        t0 = out(reg) _, t1 = out(reg) _, t2 = out(reg) _,
                    ));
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
        sixteen!($schedule 0 1 2, next: 3 4 5),
        "b.eq 3f",
        sixteen!($schedule 3 4 5, next: 0 1 2),
        "b.ne 2b",
        "3:",
    ) };
    (wide $a:tt $b:tt $w:tt, next: $x:tt $y:tt $z:tt) => { sixteen!($a $b $w, beside: [
        concat!("ldp q", $x, ", q", $y, ", [{inputs}]"), concat!("ldr q", $z, ", [{weights}], #16"),
        "", "", "", "", "", "", "",
    ]) };
    (a55 $a:tt $b:tt $w:tt, next: $x:tt $y:tt $z:tt) => { sixteen!($a $b $w, beside: [
        concat!("ldr d", $x, ", [{inputs}]"), "ldr {t0}, [{inputs}, #8]",
        concat!("ldr d", $y, ", [{inputs}, #16]"), "ldr {t1}, [{inputs}, #24]",
        concat!("ldr d", $z, ", [{weights}], #8"), "ldr {t2}, [{weights}], #8",
        concat!("ins v", $x, ".d[1], {t0}"), concat!("ins v", $y, ".d[1], {t1}"),
        concat!("ins v", $z, ".d[1], {t2}"),
    ]) };
    ($a:tt $b:tt $w:tt, beside: [$s0:expr, $s1:expr, $s2:expr, $s3:expr, $s4:expr, $s5:expr, $s6:expr, $s7:expr, $s8:expr,]) => { lines!(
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
        fmla!(27 += $b * $w[5]), fetch_weights!(near),
        fmla!(28 += $a * $w[6]), fetch_weights!(far),
        fmla!(29 += $b * $w[6]),
        fmla!(30 += $a * $w[7]),
        fmla!(31 += $b * $w[7]),
    ) };
    ($name:ident, $schedule:ident) => {
        strip!($name,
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
        strip!($name, sums: [16 17 18 19], taps: four!(taps $schedule), store: four!(store 0 1 2 3 4 5 6 7));
    };
    (store $($lane:tt)+) => {
        concat!($("st4 {{v16.h-v19.h}}[", $lane, "], [{sums}], {pitch}\n",)+)
    };
}

four!(four, wide);
four!(four_a55, a55);

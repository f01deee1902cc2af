//! Winograd's products in f16, for strips of 16 tiles and of 4, a panel at a time. The GEMM's tile of 24
//! would be mostly empty on a plane of 14x14 or 7x7, and these need neither a table nor an epilogue.

use core::ops::Range;
use core::ptr::null_mut;

use half::f16;

use crate::cpu::blocking::winograd::MAX_STRIP_CHANNELS;
use crate::cpu::{NeonF16, Schedule};
use crate::kernel::aarch64::gemm::{FIRST_PASS, LAST_PASS, TWO_PASSES};
use crate::kernel::api::gemm::Microkernel;
use crate::kernel::api::winograd::Edge;
use crate::layer::SPARE_TAPS;

const MR: usize = <NeonF16 as Microkernel<f16>>::MR;
const NR: usize = <NeonF16 as Microkernel<f16>>::NR;

/// The tiles of the two kinds of strip.
const WIDE: usize = 16;
pub(super) const NARROW: usize = 4;

/// How many of Winograd's `tiles` go through the GEMM, and how many through strips. The GEMM gets
/// only multiples of `NR` that they nearly fill.
#[inline]
pub(super) fn split(tiles: usize, in_channels: usize) -> [usize; 2] {
    let full = if in_channels > MAX_STRIP_CHANNELS { (tiles + NARROW - 1) / NR * NR } else { 0 };
    let rest = tiles.saturating_sub(full);
    // A wide strip is cheaper than three narrow ones.
    [full, rest.next_multiple_of(if rest % WIDE > 2 * NARROW { WIDE } else { NARROW })]
}

/// Panics unless there are whole strips and a tap, and the operands agree.
#[inline]
pub(super) fn gemm(isa: NeonF16, edge: &Edge<'_, f16>) {
    let (tiles, taps, panels) = (edge.outputs.columns(), edge.inputs.rows(), edge.weights.rows());
    assert!(tiles.is_multiple_of(NARROW) && edge.inputs.columns() == tiles);
    assert!(taps > SPARE_TAPS && edge.weights.columns() / MR >= taps);
    assert!(panels > 0 && edge.outputs.rows() / MR == panels);
    assert!(edge.partials.as_ref().map_or(edge.first && edge.last, |partials| {
        partials.sums.rows() == panels && partials.sums.columns() / MR >= tiles
    }));
    let (wide, narrow) = (0..tiles - tiles % WIDE, tiles - tiles % WIDE..tiles);
    // SAFETY: those assertions check the edge, and both ranges are whole strips among the columns.
    unsafe {
        if edge.core.schedule == Schedule::OutOfOrder {
            strips_8x16(isa, edge, wide);
            strips_8x4(isa, edge, narrow);
        } else {
            strips_8x16_a55(isa, edge, wide);
            strips_8x4_a55(isa, edge, narrow);
        }
    }
}

/// Defines the strips of one `width`. For each panel it clears the accumulators, runs the K loop, joins the
/// partial sums and stores. The loop may prefetch at `next_outputs` and `next_inputs`, whose steps lead
/// through the next panel's results and, over all panels, through the next call's inputs.
macro_rules! winograd_strips {
    ($name:ident, width: $width:expr, accumulators: $([$($v:tt)+])+, k_loop: $k_loop:expr, store: $store:expr $(,)?) => {
        /// # Safety
        ///
        /// The edge has passed the checks of [`gemm`], and has these columns.
        #[inline(always)]
        unsafe fn $name(_: NeonF16, edge: &Edge<'_, f16>, columns: Range<usize>) {
            let &Edge { inputs, next, weights, ref outputs, first, last, .. } = edge;
            let (partials, partials_pitch, two_passes) = edge.partials.as_ref().map_or((null_mut(), 0, false), |partials| {
                (partials.sums.row_ptr(0), partials.sums.pitch_bytes(), partials.two_passes)
            });
            let pass = u32::from(first) << FIRST_PASS | u32::from(last) << LAST_PASS | u32::from(two_passes) << TWO_PASSES;
            let (kc, panels) = (inputs.rows() - SPARE_TAPS, weights.rows());
            let results = if last { MR * outputs.pitch_bytes() } else { partials_pitch >> u32::from(two_passes) };
            let (outputs_step, inputs_step) = ((2 * results).div_ceil(kc), (2 * inputs.pitch_bytes()).div_ceil(panels));
            for column in (0..columns.len() / $width).map(|strip| columns.start + strip * $width) {
                let from = inputs.row_ptr(0).wrapping_add(column);
                // What an earlier strip prefetched would be evicted again.
                let (mut next_inputs, inputs_step) = match column + $width == columns.end {
                    true => (inputs.row_ptr(0).wrapping_add(next).addr(), inputs_step),
                    false => (from.addr(), 0),
                };
                for panel in 0..panels {
                    let to = outputs.row_ptr(panel * MR).wrapping_add(column);
                    let partials = partials.wrapping_byte_add(panel * partials_pitch).wrapping_add(column * MR);
                    let next_outputs = if last { to.addr() + results } else { partials.addr() + partials_pitch };
                    // SAFETY: the check covers the panel's taps, outputs and partial sums. The loads after
                    // the last tap take the spare ones. A prefetch cannot fault.
                    unsafe {
                        neon_asm!(
                            "/* Some leave out {t0}, {t1}, {t2}, {outputs_step}, {next_inputs} and {inputs_step}. */",
                            arch_extension!(f16),
                            // Two of these issue together, and each clears a whole vector.
                            $($(concat!("movi d", $v, ", #0"),)+)+
                            $k_loop,
                            join_partials!($([$($v)+])+),
                            $store,
                            "9:",
                            pass = in(reg) pass,
                            inputs = inout(reg) from => _,
                            step = in(reg) inputs.pitch_bytes(),
                            weights = inout(reg) weights.row_ptr(panel) => _,
                            kc = inout(reg) kc => _,
                            partials = inout(reg) partials => _,
                            outputs = inout(reg) to => _,
                            pitch = in(reg) outputs.pitch_bytes(),
                            next_outputs = inout(reg) next_outputs => _,
                            outputs_step = in(reg) outputs_step,
                            next_inputs = inout(reg) next_inputs,
                            inputs_step = in(reg) inputs_step,
                            t0 = out(reg) _, t1 = out(reg) _, t2 = out(reg) _,
                            FIRST_PASS = const FIRST_PASS,
                            LAST_PASS = const LAST_PASS,
                            TWO_PASSES = const TWO_PASSES,
                        );
                    }
                }
            }
        }
    };
}

/// 16 tiles: v16-v31 are the accumulators, channel by channel. A tap's inputs and weights alternate between
/// v0-v2 and v3-v5. The weights come from memory, so they are prefetched into L2 long before L1.
macro_rules! wide_strips {
    ($name:ident, $tap:ident) => {
        winograd_strips!($name,
            width: WIDE,
            accumulators: [16 17 18 19] [20 21 22 23] [24 25 26 27] [28 29 30 31],
            k_loop: lines!(
                "ld1 {{v0.8h, v1.8h}}, [{inputs}], {step}",
                "ldr q2, [{weights}], #16",
                "2:",
                $tap!(0 1 2, next: 3 4 5, "prfm pldl1keep, [{weights}, #256]", "{next_outputs}" += "{outputs_step}"),
                "b.eq 3f",
                $tap!(3 4 5, next: 0 1 2, "prfm pldl2keep, [{weights}, #2048]", "{next_inputs}" += "{inputs_step}"),
                "b.ne 2b",
                "3:",
            ),
            store: lines!(
                "st1 {{v16.8h, v17.8h}}, [{outputs}], {pitch}",
                "st1 {{v18.8h, v19.8h}}, [{outputs}], {pitch}",
                "st1 {{v20.8h, v21.8h}}, [{outputs}], {pitch}",
                "st1 {{v22.8h, v23.8h}}, [{outputs}], {pitch}",
                "st1 {{v24.8h, v25.8h}}, [{outputs}], {pitch}",
                "st1 {{v26.8h, v27.8h}}, [{outputs}], {pitch}",
                "st1 {{v28.8h, v29.8h}}, [{outputs}], {pitch}",
                "st1 {{v30.8h, v31.8h}}, [{outputs}], {pitch}",
            ),
        );
    };
}

/// One tap, beside the loads of the next.
#[rustfmt::skip]
macro_rules! wide_strip_tap {
    ($a:tt $b:tt $w:tt, next: $x:tt $y:tt $z:tt, $prefetch_weights:literal, $next:literal += $next_step:literal) => { lines!(
        mac!(f16, 16 += $a * $w[0]), concat!("ldp q", $x, ", q", $y, ", [{inputs}]"),
        mac!(f16, 17 += $b * $w[0]), concat!("ldr q", $z, ", [{weights}], #16"),
        mac!(f16, 18 += $a * $w[1]),
        mac!(f16, 19 += $b * $w[1]),
        mac!(f16, 20 += $a * $w[2]),
        mac!(f16, 21 += $b * $w[2]),
        mac!(f16, 22 += $a * $w[3]),
        mac!(f16, 23 += $b * $w[3]),
        mac!(f16, 24 += $a * $w[4]), "add {inputs}, {inputs}, {step}",
        mac!(f16, 25 += $b * $w[4]),
        mac!(f16, 26 += $a * $w[5]), "subs {kc}, {kc}, #1",
        mac!(f16, 27 += $b * $w[5]), $prefetch_weights,
        mac!(f16, 28 += $a * $w[6]), concat!("prfm pldl1keep, [", $next, "]"),
        mac!(f16, 29 += $b * $w[6]), concat!("add ", $next, ", ", $next, ", ", $next_step),
        mac!(f16, 30 += $a * $w[7]),
        mac!(f16, 31 += $b * $w[7]),
    ) };
}

/// The same for the Cortex-A55, which can load only 64 bits beside a multiply-add.
#[rustfmt::skip]
macro_rules! wide_strip_tap_a55 {
    ($a:tt $b:tt $w:tt, next: $x:tt $y:tt $z:tt, $prefetch_weights:literal, $next:literal += $next_step:literal) => { lines!(
        mac!(f16, 16 += $a * $w[0]), concat!("ldr d", $x, ", [{inputs}]"),
        mac!(f16, 17 += $b * $w[0]), "ldr {t0}, [{inputs}, #8]",
        mac!(f16, 18 += $a * $w[1]), concat!("ldr d", $y, ", [{inputs}, #16]"),
        mac!(f16, 19 += $b * $w[1]), "ldr {t1}, [{inputs}, #24]",
        mac!(f16, 20 += $a * $w[2]), concat!("ldr d", $z, ", [{weights}], #8"),
        mac!(f16, 21 += $b * $w[2]), "ldr {t2}, [{weights}], #8",
        mac!(f16, 22 += $a * $w[3]), concat!("ins v", $x, ".d[1], {t0}"),
        mac!(f16, 23 += $b * $w[3]), concat!("ins v", $y, ".d[1], {t1}"),
        mac!(f16, 24 += $a * $w[4]), "add {inputs}, {inputs}, {step}",
        mac!(f16, 25 += $b * $w[4]), concat!("ins v", $z, ".d[1], {t2}"),
        mac!(f16, 26 += $a * $w[5]), "subs {kc}, {kc}, #1",
        mac!(f16, 27 += $b * $w[5]), $prefetch_weights,
        mac!(f16, 28 += $a * $w[6]), concat!("prfm pldl1keep, [", $next, "]"),
        mac!(f16, 29 += $b * $w[6]), concat!("add ", $next, ", ", $next, ", ", $next_step),
        mac!(f16, 30 += $a * $w[7]),
        mac!(f16, 31 += $b * $w[7]),
    ) };
}

wide_strips!(strips_8x16, wide_strip_tap);
wide_strips!(strips_8x16_a55, wide_strip_tap_a55);

/// 4 tiles, with vectors along the channels: v16-v19 are the accumulators, tile by tile. After the odd taps
/// it takes four an iteration, with weights in v0-v3 and inputs in v4-v7, each loaded two taps early.
macro_rules! narrow_strips {
    ($name:ident, $tap:ident) => {
        winograd_strips!($name,
            width: NARROW,
            accumulators: [16 17 18 19],
            k_loop: lines!(
                "prfm pstl1keep, [{next_outputs}]",
                "2:",
                "tst {kc}, #3",
                "b.eq 3f",
                "ldr q0, [{weights}], #16",
                "ld1 {{v4.4h}}, [{inputs}], {step}",
                mac!(f16, 16 += 0 * 4[0]), "sub {kc}, {kc}, #1",
                mac!(f16, 17 += 0 * 4[1]),
                mac!(f16, 18 += 0 * 4[2]),
                mac!(f16, 19 += 0 * 4[3]),
                "b 2b",
                "3:",
                "cbz {kc}, 5f",
                "ldp q0, q1, [{weights}], #32",
                "ld1 {{v4.4h}}, [{inputs}], {step}",
                "ld1 {{v5.4h}}, [{inputs}], {step}",
                "ldur {t0}, [{weights}, #-8]",
                "4:",
                $tap!(0 4, next: 1, then: 2 6),
                "prfm pldl1keep, [{weights}, #256]", "subs {kc}, {kc}, #4",
                $tap!(1 5, next: 2, then: 3 7),
                $tap!(2 6, next: 3, then: 0 4),
                $tap!(3 7, next: 0, then: 1 5),
                "prfm pldl2keep, [{weights}, #2048]",
                "b.ne 4b",
                "5:",
            ),
            store: lines!(
                ".irp channel, 0, 1, 2, 3, 4, 5, 6, 7",
                "st4 {{v16.h-v19.h}}[\\channel], [{outputs}], {pitch}",
                ".endr",
            ),
        );
    };
}

#[rustfmt::skip]
macro_rules! narrow_strip_tap {
    ($w:tt $a:tt, next: $x:tt, then: $y:tt $b:tt) => { lines!(
        mac!(f16, 16 += $w * $a[0]), concat!("ldr q", $y, ", [{weights}], #16"),
        mac!(f16, 17 += $w * $a[1]), concat!("ld1 {{v", $b, ".4h}}, [{inputs}], {step}"),
        mac!(f16, 18 += $w * $a[2]),
        mac!(f16, 19 += $w * $a[3]),
    ) };
}

#[rustfmt::skip]
macro_rules! narrow_strip_tap_a55 {
    ($w:tt $a:tt, next: $x:tt, then: $y:tt $b:tt) => { lines!(
        mac!(f16, 16 += $w * $a[0]), concat!("ins v", $x, ".d[1], {t0}"),
        mac!(f16, 17 += $w * $a[1]), "ldr {t0}, [{weights}, #8]",
        mac!(f16, 18 += $w * $a[2]), concat!("ldr d", $y, ", [{weights}], #16"),
        mac!(f16, 19 += $w * $a[3]), concat!("ld1 {{v", $b, ".4h}}, [{inputs}], {step}"),
    ) };
}

narrow_strips!(strips_8x4, narrow_strip_tap);
narrow_strips!(strips_8x4_a55, narrow_strip_tap_a55);

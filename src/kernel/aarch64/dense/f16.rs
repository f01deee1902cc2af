//! The tiles of f32 on vectors of eight f16, which join their runs in f32.

use core::mem::offset_of;

use half::f16;

use crate::kernel::contract::dense::{
    DOT, DenseKernels, HalfEnding, Panel, PanelTile, PanelTiles, Product, check_dot,
};
use crate::kernel::{Core, Matrix, MatrixMut, NeonHalf, Schedule};
use crate::weights::PANEL;

type HalfPanel = Panel<f16, f16, HalfEnding>;

impl DenseKernels<f16> for NeonHalf {
    type Cell = f16;
    const LANES: usize = 8;
    const TILE: usize = 24;
    const COPIES: bool = true;

    fn multiply(self, product: Product<'_, f16>) {
        // Apart, so that each keeps its own values in registers.
        #[inline(never)]
        fn run<const WIDE: bool>(isa: NeonHalf, product: Product<'_, f16>) {
            product.run(isa, Tiles::<WIDE> { starts: [f16::ZERO; _] }, true);
        }
        match product.core.schedule {
            Schedule::Wide => run::<true>(self, product),
            _ => run::<false>(self, product),
        }
    }

    #[inline]
    fn dot(self, _: &Core, taps: &[f16], weights: Matrix<'_, f16>, sums: &mut [f16; DOT]) {
        dot(taps, weights, sums);
    }

    #[inline]
    fn join(self, sums: &mut [f16], totals: MatrixMut<'_, f32>, first: bool) {
        join(sums, totals, first);
    }
}

/// The tiles for a core that runs out of order, or else for the Cortex-A55.
struct Tiles<const WIDE: bool> {
    /// For `start!`: a vector of each bias for a wide core, and else 32 bits.
    starts: [f16; 8 * PANEL],
}

impl<const WIDE: bool> PanelTiles<f16, f16, HalfEnding> for Tiles<WIDE> {
    const LANES: usize = 8;
    const VECTORS: usize = 3;
    const COPIES: bool = true;

    #[inline(always)]
    unsafe fn begin(&mut self, panel: &mut HalfPanel) {
        let copies = self.starts.chunks_exact_mut(if WIDE { 8 } else { 2 });
        copies.zip(panel.bias).for_each(|(copies, bias)| copies.fill(bias));
    }

    #[inline(always)]
    unsafe fn tile<const VECTORS: usize>(
        &self,
        panel: &HalfPanel,
        tile: PanelTile<f16, f16, VECTORS>,
    ) {
        let starts = self.starts.as_ptr();
        // SAFETY: the caller's contract is that of the tile with these vectors.
        unsafe {
            match (VECTORS, WIDE, tile.copy.is_null()) {
                (3, true, true) => tile_8x24(starts, panel, tile),
                (3, true, false) => copying_8x24(starts, panel, tile),
                (3, false, true) => tile_8x24_a55(starts, panel, tile),
                (3, false, false) => copying_8x24_a55(starts, panel, tile),
                _ => tile_8x8(panel.bias.as_ptr(), panel, tile),
            }
        }
    }
}

/// Defines a tile: `start` the sums from the bias at `t0`, or else from zero, add the `taps`, join
/// them to the totals, and finish. `fours` lists the `sums` again. The rest is as in `tile!`.
macro_rules! half_tile {
    (
        $name:ident<$vectors:literal>($tile:ident $(, $copy:ident)?),
        sums: $([$sum:literal: $spare:literal $(, $sums:literal: $spares:literal)*])+,
        fours: $([$($four:tt)+])+,
        bias: $bias:ident,
        operands: [$($operand:ident: $value:expr),+ $(,)?],
        first: $first:expr,
        taps: $taps:expr $(,)?
    ) => {
        #[inline(always)]
        unsafe fn $name<const VECTORS: usize>(starts: *const f16, panel: &HalfPanel, $tile: PanelTile<f16, f16, VECTORS>) {
            assert!(VECTORS == $vectors);
            // SAFETY: the product's check covers the tile's taps, outputs, totals and copy. The loads
            // after the last tap return to the first input, and take the weights' spare taps. A
            // prefetch cannot fault.
            unsafe {
                halves!(finishing_asm!(
                    "/* Some tiles leave out {t1}, {far_weights} and {far_input}. */",
                    form!(extension),
                    $first,
                    "tbz {pass:w}, #0, 4f",
                    start!($bias $([$sum $($sums)*])+),
                    "b 5f",
                    "4:",
                    "mov {t0}, {totals}",
                    $(join!(zero [$($four)+]),)+
                    "5:",
                    $taps,
                    join!(pass $([$($four)+])+),
                    finish_rows!($bias $([$sum: $spare $(, $sums: $spares)*])+),
                    $($operand = in(reg) $value,)+
                    $($copy = inout(reg) $tile.$copy => _,)?
                    band = in(reg) panel,
                    constants_at = const offset_of!(HalfPanel, ending.constants),
                    scale_shift = const offset_of!(HalfPanel, ending.scale_shift),
                    to_residual = const offset_of!(HalfPanel, ending.to_residual),
                    pass = in(reg) u32::from(panel.first) | u32::from(panel.last) << 1 | u32::from(panel.twice) << 2,
                    weights = inout(reg) panel.weights => _,
                    table = inout(reg) panel.table => _,
                    depth = inout(reg) panel.depth => _,
                    t0 = inout(reg) starts => _,
                    t1 = out(reg) _,
                    at = inout(reg) 0usize => _,
                    ahead = inout(reg) $tile.outputs => _,
                    next_sums = in(reg) $tile.outputs.wrapping_add(16 * $vectors - 1),
                    far_weights = in(reg) $tile.far_weights,
                    far_input = in(reg) $tile.far_input,
                    totals = inout(reg) $tile.totals => _,
                    sums = inout(reg) $tile.outputs => _,
                    pitch = in(reg) panel.pitch,
                    flags = in(reg) panel.ending.flags,
                    constants = out(reg) _,
                ));
            }
        }
    };
}

/// What a pass does with four sums and their totals, by way of v0-v7. Of just two passes, the first
/// can `keep` its f16 for the second to `add`.
#[rustfmt::skip]
macro_rules! join {
    // All of them, as the bits of `pass` say: first, last, twice. Any pass but the last leaves for label 9.
    (pass $([$($four:tt)+])+) => { lines!(
        "cmp {pass:w}, #3",
        "b.eq 59f",
        "tbz {pass:w}, #2, 52f",
        "tbz {pass:w}, #0, 51f",
        $(join!(keep [$($four)+]),)+
        "b 9f",
        "51:",
        $(join!(add [$($four)+]),)+
        "b 59f",
        "52:",
        "tbz {pass:w}, #0, 53f",
        $(join!(first [$($four)+]),)+
        "b 9f",
        "53:",
        "tbnz {pass:w}, #1, 54f",
        $(join!(middle [$($four)+]),)+
        "b 9f",
        "54:",
        $(join!(last [$($four)+]),)+
        "59:",
    ) };
    (zero [$a:tt $b:tt $c:tt $d:tt]) => { concat!(
        "movi v", $a, ".2d, #0\n", "prfm pstl1keep, [{t0}]\n",
        "movi v", $b, ".2d, #0\n", "prfm pstl1keep, [{t0}, #64]\n",
        "movi v", $c, ".2d, #0\n", "add {t0}, {t0}, #128\n",
        "movi v", $d, ".2d, #0",
    ) };
    (keep [$a:tt $b:tt $c:tt $d:tt]) => {
        concat!("st1 {{v", $a, ".8h-v", $d, ".8h}}, [{totals}], #64")
    };
    (add [$a:tt $b:tt $c:tt $d:tt]) => {
        concat!("ld1 {{v0.8h-v3.8h}}, [{totals}], #64\n", each!("fadd", [$a: 0, $b: 1, $c: 2, $d: 3]))
    };
    (first [$a:tt $b:tt $c:tt $d:tt]) => { lines!(
        join!(widen $a $b into 0 1 2 3), join!(widen $c $d into 4 5 6 7),
        "st1 {{v0.4s-v3.4s}}, [{totals}], #64",
        "st1 {{v4.4s-v7.4s}}, [{totals}], #64",
    ) };
    (middle [$a:tt $b:tt $c:tt $d:tt]) => { lines!(
        join!(total $a $b, ""), "st1 {{v0.4s-v3.4s}}, [{totals}], #64",
        join!(total $c $d, ""), "st1 {{v0.4s-v3.4s}}, [{totals}], #64",
    ) };
    (last [$a:tt $b:tt $c:tt $d:tt]) => { lines!(
        join!(total $a $b, ", #64"), join!(narrow $a $b),
        join!(total $c $d, ", #64"), join!(narrow $c $d),
    ) };
    (widen $a:tt $b:tt into $w:tt $x:tt $y:tt $z:tt) => { concat!(
        "fcvtl v", $w, ".4s, v", $a, ".4h\n", "fcvtl v", $x, ".4s, v", $b, ".4h\n",
        "fcvtl2 v", $y, ".4s, v", $a, ".8h\n", "fcvtl2 v", $z, ".4s, v", $b, ".8h",
    ) };
    (total $a:tt $b:tt, $step:literal) => { lines!(
        concat!("ld1 {{v4.4s-v7.4s}}, [{totals}]", $step),
        join!(widen $a $b into 0 1 2 3),
        "fadd v0.4s, v4.4s, v0.4s", "fadd v1.4s, v5.4s, v1.4s",
        "fadd v2.4s, v6.4s, v2.4s", "fadd v3.4s, v7.4s, v3.4s",
    ) };
    (narrow $a:tt $b:tt) => { concat!(
        "fcvtn v", $a, ".4h, v0.4s\n", "fcvtn v", $b, ".4h, v1.4s\n",
        "fcvtn2 v", $a, ".8h, v2.4s\n", "fcvtn2 v", $b, ".8h, v3.4s",
    ) };
}

/// The two tiles of 8 channels by 24 pixels in one of the `schedules`. `high` is the address of the
/// high half of each input.
macro_rules! tile_8x24 {
    ($plain:ident and $copying:ident, $($settings:tt)+) => {
        tile_8x24!($plain() keep_inputs, $($settings)+);
        tile_8x24!($copying(copy) store_inputs, $($settings)+);
    };
    (
        $name:ident($($to:ident)?) $copy:ident,
        taps: $schedule:ident, bias: $bias:ident $(, $high:ident: $vector:literal)*
    ) => {
        half_tile!($name<3>(tile $(, $to)?),
            sums: [8: 4, 9: 5, 10: 6] [11: 4, 12: 5, 13: 6] [14: 4, 15: 5, 16: 6] [17: 4, 18: 5, 19: 6]
                [20: 4, 21: 5, 22: 6] [23: 4, 24: 5, 25: 6] [26: 4, 27: 5, 28: 6] [29: 4, 30: 5, 31: 6],
            fours: [8 9 10 11] [12 13 14 15] [16 17 18 19] [20 21 22 23] [24 25 26 27] [28 29 30 31],
            bias: $bias,
            operands: [
                input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2],
                input_end: tile.inputs[2].wrapping_add(7),
                $($high: tile.inputs[$vector].wrapping_add(4),)*
            ],
            first: $schedule!(first),
            taps: $schedule!(taps fmla, $copy),
        );
    };
}

tile_8x24!(tile_8x24 and copying_8x24, taps: wide_8x3, bias: copies);
tile_8x24!(tile_8x24_a55 and copying_8x24_a55, taps: a55_8x3, bias: lanes, high0: 0, high1: 1, high2: 2);

half_tile!(tile_8x8<1>(tile),
    sums: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7],
    fours: [8 9 10 11] [12 13 14 15],
    bias: spread,
    operands: [input0: tile.inputs[0], input_end: tile.inputs[0].wrapping_add(7)],
    first: "",
    taps: narrow_8x1!(fmla),
);

/// One pixel of 32 channels, four taps a trip: v4 the taps, v16-v31 their weights, v0-v3 the sums.
#[inline]
#[rustfmt::skip]
fn dot(taps: &[f16], weights: Matrix<'_, f16>, sums: &mut [f16; DOT]) {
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
            trips = inout(reg) taps.len() / 4 => _,
            rest = inout(reg) taps.len() % 4 => _,
        ));
    }
}

/// [`DenseKernels::join`], a panel at a time.
#[inline]
fn join(sums: &mut [f16], totals: MatrixMut<'_, f32>, first: bool) {
    assert!(totals.rows() > 0 && totals.columns() == PANEL && sums.len() / PANEL >= totals.rows());
    // SAFETY: by the check each row of totals has its panel of sums.
    unsafe {
        neon_asm!(
            "2:",
            "ldr q0, [{sums}]",
            "fcvtl v2.4s, v0.4h",
            "fcvtl2 v3.4s, v0.8h",
            "cbnz {first:w}, 3f",
            "ldp q4, q5, [{totals}]",
            "fadd v2.4s, v4.4s, v2.4s",
            "fadd v3.4s, v5.4s, v3.4s",
            "fcvtn v0.4h, v2.4s",
            "fcvtn2 v0.8h, v3.4s",
            "3:",
            "st1 {{v2.4s, v3.4s}}, [{totals}], {pitch}",
            "str q0, [{sums}], #16",
            "subs {rows}, {rows}, #1",
            "b.ne 2b",
            sums = inout(reg) sums.as_mut_ptr() => _,
            totals = inout(reg) totals.row_ptr(0) => _,
            pitch = in(reg) totals.pitch_bytes(),
            rows = inout(reg) totals.rows() => _,
            first = in(reg) u32::from(first),
        );
    }
}

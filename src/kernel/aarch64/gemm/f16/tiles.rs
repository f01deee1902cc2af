//! The tiles of f32, on vectors of eight f16.

use core::mem::offset_of;
use core::ops::Range;

use half::f16;

use crate::kernel::api::gemm::{HalfEnding, Panel, PanelTile, PanelTiles};
use crate::layer::weights::PANEL;

type HalfPanel = Panel<f16, f16, HalfEnding>;

/// The tiles for a core that runs out of order, or else for the Cortex-A55.
pub(super) struct Tiles<const WIDE: bool> {
    /// A vector of each bias for a wide core, and else a copy for each vector of sums.
    pub starts: [f16; 8 * PANEL],
}

impl<const WIDE: bool> PanelTiles<f16, f16, HalfEnding> for Tiles<WIDE> {
    const LANES: usize = 8;
    const VECTORS: usize = 3;
    const COPIES: bool = true;
    const HALVES: bool = true;

    #[inline(always)]
    unsafe fn begin(&mut self, panel: &HalfPanel, _: Range<usize>) {
        for (row, bias) in panel.bias.into_iter().enumerate() {
            self.starts[row * if WIDE { 8 } else { 3 }..][..if WIDE { 8 } else { 4 }].fill(bias);
        }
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
                _ if tile.half => tile_8x4(panel.bias.as_ptr(), panel, tile),
                _ => tile_8x8(panel.bias.as_ptr(), panel, tile),
            }
        }
    }
}

/// Defines a tile: `start` the sums from the bias at `t0`, or else from zero, add the `taps`, join
/// them to the totals, and finish. `fours` lists the sums until they `turn` into the rows of `sums`.
/// The rest is as in `tile!`.
macro_rules! f16_tile {
    (
        $name:ident<$vectors:literal>($tile:ident $(, $copy:ident)?),
        sums: $([$sum:literal: $spare:literal $(, $sums:literal: $spares:literal)*])+,
        fours: $([$($four:tt)+])+,
        form: $form:ident, bias: $bias:ident, start: $start:expr, turn: $turn:expr,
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
                $form!(epilogue_asm!(
                    "/* Some tiles leave out {t1}, {far_weights} and {far_input}. */",
                    form!(extension),
                    $first,
                    "tbz {pass:w}, #0, 4f",
                    $start,
                    "b 5f",
                    "4:",
                    "mov {t0}, {totals}",
                    $(join!(zero [$($four)+]),)+
                    "tbz {pass:w}, #1, 5f",
                    ".rept 8",
                    "prfm pstl2keep, [{ahead}, #40]",
                    "prfm pstl2keep, [{ahead}, #104]",
                    "add {ahead}, {ahead}, {pitch}",
                    ".endr",
                    "5:",
                    $taps,
                    join!(pass $([$($four)+])+),
                    $turn,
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

/// The two tiles of 8 channels by 24 pixels in one of the `schedules`. `high` is the address of the
/// high half of each input.
macro_rules! tile_8x24 {
    ($plain:ident and $copying:ident, $($settings:tt)+) => {
        tile_8x24!($plain() keep_inputs, $($settings)+);
        tile_8x24!($copying(copy) store_inputs, $($settings)+);
    };
    (
        $name:ident($($to:ident)?) $copy:ident,
        taps: $schedule:ident, bias: $bias:ident, start: $start:expr $(, $high:ident: $vector:literal)*
    ) => {
        f16_tile!($name<3>(tile $(, $to)?),
            sums: [8: 4, 9: 5, 10: 6] [11: 4, 12: 5, 13: 6] [14: 4, 15: 5, 16: 6] [17: 4, 18: 5, 19: 6]
                [20: 4, 21: 5, 22: 6] [23: 4, 24: 5, 25: 6] [26: 4, 27: 5, 28: 6] [29: 4, 30: 5, 31: 6],
            fours: [8 9 10 11] [12 13 14 15] [16 17 18 19] [20 21 22 23] [24 25 26 27] [28 29 30 31],
            form: halves, bias: $bias, start: $start, turn: "",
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

/// Starts four sums at a time from their numbers at `t0`. For each of some `rows` it fetches the
/// outputs' last line into L1, and a later one into L2.
#[rustfmt::skip]
macro_rules! spread_fours {
    ($([$first:literal $last:literal, rows: $rows:literal])+) => {
        concat!($(
            "ld4r {{v", $first, ".8h-v", $last, ".8h}}, [{t0}], #8\n",
            ".rept ", $rows, "\n",
            "prfm pstl1keep, [{ahead}, #40]\n",
            "prfm pstl2keep, [{ahead}, #384]\n",
            "add {ahead}, {ahead}, {pitch}\n",
            ".endr\n",
        )+)
    };
}

tile_8x24!(tile_8x24 and copying_8x24, taps: wide_8x3, bias: copies,
    start: start!(copies [8 9 10] [11 12 13] [14 15 16] [17 18 19] [20 21 22] [23 24 25] [26 27 28] [29 30 31]));
tile_8x24!(tile_8x24_a55 and copying_8x24_a55, taps: a55_8x3, bias: lanes,
    start: spread_fours!([8 11, rows: 2] [12 15, rows: 2] [16 19, rows: 1] [20 23, rows: 1] [24 27, rows: 1] [28 31, rows: 1]),
    high0: 0, high1: 1, high2: 2);

f16_tile!(tile_8x8<1>(tile),
    sums: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7],
    fours: [8 9 10 11] [12 13 14 15],
    form: halves, bias: spread, start: spread_fours!([8 11, rows: 0] [12 15, rows: 0]), turn: "",
    operands: [input0: tile.inputs[0], input_end: tile.inputs[0].wrapping_add(7)],
    first: "",
    taps: narrow_8x1!(fmla),
);

/// One tap of four pixels, beside the loads of the next.
#[rustfmt::skip]
macro_rules! four_pixels {
    ($weights:tt * $input:tt, next: $next_weights:tt * $next_input:tt) => { lines!(
        concat!("ldr q", $next_weights, ", [{weights}], #16"), "ldr {at}, [{table}], #16",
        fmla!(8 += $weights * $input[0]), "subs {depth}, {depth}, #1",
        fmla!(9 += $weights * $input[1]), "prfm pldl1keep, [{weights}, #256]",
        fmla!(10 += $weights * $input[2]), concat!("ldr d", $next_input, ", [{input0}, {at}]"),
        fmla!(11 += $weights * $input[3]),
    ) };
}

// Its vectors run along the channels, so that no lane is idle.
f16_tile!(tile_8x4<1>(tile),
    sums: [8: 4] [9: 5] [10: 6] [11: 7] [12: 4] [13: 5] [14: 6] [15: 7],
    fours: [8 9 10 11],
    form: four_halves, bias: spread,
    start: lines!("ldr q8, [{t0}]", "ldr q9, [{t0}]", "ldr q10, [{t0}]", "ldr q11, [{t0}]",),
    turn: lines!(
        "zip1 v0.8h, v8.8h, v9.8h", "zip1 v2.8h, v10.8h, v11.8h",
        "zip2 v1.8h, v8.8h, v9.8h", "zip2 v3.8h, v10.8h, v11.8h",
        "zip1 v8.4s, v0.4s, v2.4s", "zip2 v10.4s, v0.4s, v2.4s",
        "zip1 v12.4s, v1.4s, v3.4s", "zip2 v14.4s, v1.4s, v3.4s",
        "dup v9.2d, v8.d[1]", "dup v11.2d, v10.d[1]", "dup v13.2d, v12.d[1]", "dup v15.2d, v14.d[1]",
    ),
    operands: [input0: tile.inputs[0]],
    first: lines!("ldr q4, [{weights}], #16", "ldr d0, [{input0}]",),
    taps: lines!(
        "2:",
        four_pixels!(4 * 0, next: 5 * 1),
        "b.eq 3f",
        four_pixels!(5 * 1, next: 4 * 0),
        "b.ne 2b",
        "3:",
    ),
);

//! The tiles of f32, with `sdot` by lane in place of `fmla`.

use core::mem::offset_of;
use core::ops::Range;

use super::requantize::Bounds;
use crate::cpu::{Core, NeonDot, Schedule};
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{
    DOT, DenseKernels, Int8Ending, Panel, PanelTile, PanelTiles, Product, Requantizing, check_dot,
};
use crate::layer::weights::PANEL;
use crate::quant::params::ROUNDER;

/// The signed values of four input channels.
pub(super) type Quad = [i8; 4];

macro_rules! sdot {
    ($sum:tt += $input:tt * $weights:tt[$lane:tt]) => {
        concat!(
            ".arch_extension dotprod\n",
            "sdot v",
            $sum,
            ".4s, v",
            $input,
            ".16b, v",
            $weights,
            ".4b[",
            $lane,
            "]"
        )
    };
}

impl DenseKernels<u8> for NeonDot {
    type Cell = Quad;
    const LANES: usize = 4;
    const TILE: usize = 12;

    fn multiply(self, product: Product<'_, u8, Quad>) {
        // Apart, so that each keeps its own values in registers.
        #[inline(never)]
        fn run<const WIDE: bool>(product: Product<'_, u8, Quad>) {
            let steps = product.epilogue;
            let [plain, small] = [false, steps.quant.small].map(|small| Ways::new(steps, small));
            product.run(Tiles::<WIDE> {
                steps,
                plain,
                wide: small,
                starts: [0; _],
                addends: [0.0; _],
            });
        }
        if product.core.schedule == Schedule::OutOfOrder {
            run::<true>(product)
        } else {
            run::<false>(product)
        }
    }

    #[inline]
    fn dot(self, core: &Core, taps: &[Quad], weights: Matrix<'_, Quad>, sums: &mut [i32; DOT]) {
        match core.schedule {
            Schedule::OutOfOrder => dot(taps, weights, sums),
            _ => dot_a55(taps, weights, sums),
        }
    }
}

dot!(dot, leave, sdot, Quad => i32);
dot!(dot_a55, fetch, sdot, Quad => i32);

/// The tiles for a core that runs out of order, or else for the Cortex-A55.
struct Tiles<'a, const WIDE: bool> {
    steps: Requantizing<'a>,
    /// For the narrow tile, which has plain sums, and for the wide one.
    plain: Ways,
    wide: Ways,
    /// Four copies of each number for a wide core, which loads them, and else one for each vector of sums.
    starts: [i32; 4 * PANEL],
    addends: [f32; 4 * PANEL],
}

/// How a tile ends.
#[repr(C)]
struct Ways {
    bounds: Bounds,
    multipliers: [f32; PANEL],
    /// Bit 0 is the first pass and bit 1 the last. With bit 2 the sums carry the bits of [`ROUNDER`],
    /// which spares them a conversion and a saturation. Bit 3 is that of the bounds. With bit 4 each
    /// channel is [`Fused`](crate::quant::fused::Fused).
    pass: u32,
}

impl Ways {
    #[inline]
    fn new(steps: Requantizing<'_>, small: bool) -> Self {
        Self { bounds: Bounds::new(steps.quant, small), multipliers: [0.0; _], pass: 0 }
    }
}

/// Fetches the numbers of the panel that starts at `row`, which a core that runs in order would wait for.
#[inline(always)]
fn fetch_numbers(steps: &Requantizing<'_>, row: usize) {
    let multipliers = steps.multipliers.as_ptr().wrapping_add(row);
    let offset = multipliers.addr().wrapping_sub(steps.quant.multipliers.as_ptr().addr());
    let fused = if steps.fused.is_empty() {
        multipliers.cast()
    } else {
        steps.fused.as_ptr().wrapping_add(row)
    };
    // SAFETY: a prefetch takes any address.
    unsafe {
        core::arch::asm!(
            "prfm pldl1keep, [{multipliers}, #24]",
            "prfm pldl1keep, [{starts}, #24]",
            "prfm pldl1keep, [{fused}, #56]",
            "prfm pldl1keep, [{fused}, #120]",
            multipliers = in(reg) multipliers,
            starts = in(reg) steps.quant.starts.as_ptr().wrapping_byte_add(offset),
            fused = in(reg) fused,
            options(nostack, readonly, preserves_flags),
        );
    }
}

impl<const WIDE: bool> PanelTiles<u8, Quad, Int8Ending> for Tiles<'_, WIDE> {
    const LANES: usize = 4;
    const VECTORS: usize = 3;

    #[inline(always)]
    unsafe fn begin(&mut self, panel: &Panel<u8, Quad, Int8Ending>, rows: Range<usize>) {
        let (quant, copies) = (self.steps.quant, if WIDE { 4 } else { 3 });
        let pass = u32::from(panel.first) | u32::from(panel.last) << 1;
        (self.plain.multipliers, self.plain.pass) = (panel.ending, pass | self.plain.bounds.flag());
        if !WIDE {
            fetch_numbers(&self.steps, rows.end);
        }
        let fused = self.steps.fused.get(rows).and_then(|all| all.as_array::<PANEL>());
        if let Some(all) = fused.filter(|all| all.iter().all(Option::is_some)) {
            // No fused sum is a tie, so the addend can take an odd offset too.
            let offset = f32::from(quant.output.zero) - f32::from(quant.lower);
            for (row, fused) in all.iter().enumerate() {
                let Some(fused) = fused else { continue };
                let start = panel.bias[row].wrapping_add(ROUNDER.to_bits() as i32 + fused.lift);
                self.starts[row * copies..][..4].fill(start);
                self.addends[row * copies..][..4].fill(fused.addend + offset);
                self.wide.multipliers[row] = fused.multiplier;
            }
            self.wide.pass = pass | 1 << 4;
            return;
        }
        let offset = if quant.small { ROUNDER.to_bits() as i32 } else { 0 };
        for (row, bias) in panel.bias.iter().enumerate() {
            self.starts[row * copies..][..4].fill(bias.wrapping_add(offset));
        }
        self.wide.multipliers = panel.ending;
        self.wide.pass = pass | u32::from(quant.small) << 2 | self.wide.bounds.flag();
    }

    #[inline(always)]
    unsafe fn tile<const VECTORS: usize>(
        &self,
        panel: &Panel<u8, Quad, Int8Ending>,
        tile: PanelTile<u8, Quad, VECTORS>,
    ) {
        // SAFETY: the caller's contract is that of the tile with these vectors.
        unsafe {
            match (VECTORS, WIDE) {
                (3, true) => tile_8x12(self, panel, tile),
                (3, false) => tile_8x12_a55(self, panel, tile),
                _ => tile_8x4(self, panel, tile),
            }
        }
    }
}

/// Defines a tile: `start` the sums or load their `totals`, add the `taps`, and `finish` or store them.
/// The loops of `schedules.rs` say which registers they take.
macro_rules! dot_tile {
    (
        $name:ident<$vectors:literal>($tiles:ident.$ways:ident, $panel:ident, $tile:ident),
        operands: [$($operand:ident: $value:expr),+ $(,)?],
        totals: [$($totals:tt)+],
        start: $start:expr, first: $first:expr, taps: $taps:expr, finish: $finish:expr $(,)?
    ) => {
        #[inline(always)]
        unsafe fn $name<const WIDE: bool, const VECTORS: usize>(
            $tiles: &Tiles<'_, WIDE>,
            $panel: &Panel<u8, Quad, Int8Ending>,
            $tile: PanelTile<u8, Quad, VECTORS>,
        ) {
            assert!(VECTORS == $vectors);
            // SAFETY: the product's check covers the tile's taps, outputs and totals. The loads after
            // the last tap return to the first input, and take the weights' spare taps. A prefetch
            // cannot fault.
            unsafe {
                neon_asm!(
                    "/* Some tiles leave out {t1}, {far_input} and {rounder}. */",
                    $first,
                    "tbz {pass:w}, #0, 4f",
                    $start,
                    "b 5f",
                    "4:",
                    "mov {t0}, {totals}",
                    totals!("ld1" $($totals)+),
                    "5:",
                    $taps,
                    "tbnz {pass:w}, #1, 6f",
                    "mov {t0}, {totals}",
                    totals!("st1" $($totals)+),
                    "b 9f",
                    "6:",
                    "ldp q6, q7, [{bounds}, #{multipliers}]",
                    $finish,
                    "9:",
                    $($operand = in(reg) $value,)+
                    multipliers = const offset_of!(Ways, multipliers),
                    rounder = const ROUNDER.to_bits(),
                    bounds = in(reg) &$tiles.$ways,
                    pass = in(reg) $tiles.$ways.pass,
                    weights = inout(reg) $panel.weights => _,
                    table = inout(reg) $panel.table => _,
                    depth = inout(reg) $panel.depth => _,
                    pitch = in(reg) $panel.pitch,
                    outputs = inout(reg) $tile.outputs => _,
                    totals = in(reg) $tile.totals,
                    far_weights = in(reg) $tile.far_weights,
                    far_input = in(reg) $tile.far_input,
                    at = inout(reg) 0usize => _,
                    ahead = out(reg) _,
                    t0 = out(reg) _,
                    t1 = out(reg) _,
                );
            }
        }
    };
}

/// Starts each channel's three sums from its copies.
macro_rules! copies {
    ($([$at:literal: $($sum:literal)+])+) => {
        concat!($($("ldr q", $sum, ", [{starts}, #", $at, "]\n",)+)+)
    };
}

/// Starts four sums at a time, from their numbers at `t0`.
macro_rules! spread {
    ($([$first:literal $last:literal])+) => {
        concat!($("ld4r {{v", $first, ".4s-v", $last, ".4s}}, [{t0}], #16\n",)+)
    };
}

dot_tile!(tile_8x12<3>(tiles.wide, panel, tile),
    operands: [
        input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2],
        input_end: tile.inputs[2].wrapping_add(3), starts: &tiles.starts, addends: &tiles.addends,
    ],
    totals: [8 11, 12 15, 16 19, 20 23, 24 27, 28 31],
    start: copies!([0: 8 9 10] [16: 11 12 13] [32: 14 15 16] [48: 17 18 19]
        [64: 20 21 22] [80: 23 24 25] [96: 26 27 28] [112: 29 30 31]),
    first: wide_8x3!(first),
    taps: wide_8x3!(taps sdot, keep_inputs),
    finish: finish_8x12!(addends by load),
);

dot_tile!(tile_8x12_a55<3>(tiles.wide, panel, tile),
    operands: [
        input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2],
        input_end: tile.inputs[2].wrapping_add(3), high0: tile.inputs[0].wrapping_add(2),
        high1: tile.inputs[1].wrapping_add(2), high2: tile.inputs[2].wrapping_add(2), starts: &tiles.starts, addends: &tiles.addends,
    ],
    totals: [8 11, 12 15, 16 19, 20 23, 24 27, 28 31],
    start: lines!(
        "ld4r {{v8.4s-v11.4s}}, [{starts}]", "add {t0}, {starts}, #16",
        spread!([12 15] [16 19] [20 23] [24 27] [28 31]),
    ),
    first: a55_8x3!(first),
    taps: a55_8x3!(taps sdot, keep_inputs),
    finish: finish_8x12!(addends by spread),
);

dot_tile!(tile_8x4<1>(tiles.plain, panel, tile),
    operands: [input0: tile.inputs[0], input_end: tile.inputs[0].wrapping_add(3), starts: &panel.bias],
    totals: [8 11, 12 15],
    start: lines!(
        "mov {t0}, {starts}",
        "ld4r {{v8.4s-v11.4s}}, [{t0}], #16",
        "ld4r {{v12.4s-v15.4s}}, [{t0}]",
    ),
    first: "",
    taps: narrow_8x1!(sdot),
    finish: lines!(
        load_bounds!(),
        scale!(8 * "v6.s[0]", 9 * "v6.s[1]", 10 * "v6.s[2]", 11 * "v6.s[3]",
            12 * "v7.s[0]", 13 * "v7.s[1]", 14 * "v7.s[2]", 15 * "v7.s[3]"),
        narrow!(8 9, 10 11, 12 13, 14 15),
        to_bytes!(8 10, 12 14),
        store_rows!("s": 8 0, 8 1, 8 2, 8 3, 12 0, 12 1, 12 2, 12 3),
    ),
);

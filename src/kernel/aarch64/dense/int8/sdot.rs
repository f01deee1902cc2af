//! The tiles of f32, with `sdot` by lane in place of `fmla`.

use core::mem::offset_of;

use super::requantize::Bounds;
use crate::kernel::contract::dense::{
    DOT, DenseKernels, Int8Ending, Panel, PanelTile, PanelTiles, Product, check_dot,
};
use crate::kernel::{Core, Matrix, NeonDot, Schedule};
use crate::requantizer::ROUNDER;
use crate::weights::PANEL;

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
            let scaling = product.epilogue.scaling;
            let (small, bounds) = (scaling.small, Bounds::new(scaling, scaling.small));
            product.run(Tiles::<WIDE> { bounds, starts: [0; _], small, pass: 0 });
        }
        if product.core.schedule == Schedule::Wide {
            run::<true>(product)
        } else {
            run::<false>(product)
        }
    }

    #[inline]
    fn dot(self, core: &Core, taps: &[Quad], weights: Matrix<'_, Quad>, sums: &mut [i32; DOT]) {
        match core.schedule {
            Schedule::Wide => dot(taps, weights, sums),
            _ => dot_a55(taps, weights, sums),
        }
    }
}

dot!(dot, leave, sdot, Quad => i32);
dot!(dot_a55, fetch, sdot, Quad => i32);

/// The tiles for a core that runs out of order, or else for the Cortex-A55.
struct Tiles<const WIDE: bool> {
    bounds: Bounds,
    /// Four copies of each bias for a wide core, which loads them, and else one for each vector of sums.
    starts: [i32; 4 * PANEL],
    /// Whether sums carry the bits of [`ROUNDER`], which spares them a conversion and a saturation.
    small: bool,
    /// The bits that tiles test: the first pass, the last, `small`, and that of the bounds.
    pass: u32,
}

impl<const WIDE: bool> PanelTiles<u8, Quad, Int8Ending> for Tiles<WIDE> {
    const LANES: usize = 4;
    const VECTORS: usize = 3;

    #[inline(always)]
    unsafe fn begin(&mut self, panel: &mut Panel<u8, Quad, Int8Ending>) {
        let offset = if self.small { ROUNDER.to_bits() as i32 } else { 0 };
        self.pass = u32::from(panel.first)
            | u32::from(panel.last) << 1
            | u32::from(self.small) << 2
            | self.bounds.flag();
        let copies = if WIDE { 4 } else { 3 };
        for (row, bias) in panel.bias.iter_mut().enumerate() {
            *bias = bias.wrapping_add(offset);
            self.starts[row * copies..][..4].fill(*bias);
        }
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
        $name:ident<$vectors:literal>($tiles:ident, $tile:ident),
        operands: [$($operand:ident: $value:expr),+ $(,)?],
        totals: [$($totals:tt)+],
        start: $start:expr, first: $first:expr, taps: $taps:expr, finish: $finish:expr $(,)?
    ) => {
        #[inline(always)]
        unsafe fn $name<const WIDE: bool, const VECTORS: usize>(
            $tiles: &Tiles<WIDE>,
            panel: &Panel<u8, Quad, Int8Ending>,
            $tile: PanelTile<u8, Quad, VECTORS>,
        ) {
            assert!(VECTORS == $vectors);
            // SAFETY: the product's check covers the tile's taps, outputs and totals. The loads after
            // the last tap return to the first input, and take the weights' spare taps. A prefetch
            // cannot fault.
            unsafe {
                neon_asm!(
                    "/* Some tiles leave out {t1} and {far_input}. */",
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
                    load_scaling!(),
                    $finish,
                    "9:",
                    $($operand = in(reg) $value,)+
                    panel = in(reg) panel,
                    multipliers = const offset_of!(Panel<u8, Quad, Int8Ending>, ending),
                    rounder = const ROUNDER.to_bits(),
                    bounds = in(reg) &$tiles.bounds,
                    pass = in(reg) $tiles.pass,
                    weights = inout(reg) panel.weights => _,
                    table = inout(reg) panel.table => _,
                    depth = inout(reg) panel.depth => _,
                    pitch = in(reg) panel.pitch,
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

/// Fetches the next line of a row of the outputs, and steps to the next row.
macro_rules! next_line {
    () => {
        "prfm pstl1keep, [{ahead}, #64]\n add {ahead}, {ahead}, {pitch}\n"
    };
}

/// Requantises and stores. Two channels at a time become three registers of 16-bit integers, by `$how`:
/// the first eight of each, and the last four of both.
macro_rules! finish_8x12 {
    () => {
        lines!(
            "mov {ahead}, {outputs}",
            "tbnz {pass:w}, #2, 7f",
            finish_8x12!(halves any),
            "b 8f",
            "7:",
            "mov {t0:w}, #{rounder}",
            "dup v4.4s, {t0:w}",
            finish_8x12!(halves small),
            "8:",
            finish_8x12!(store),
        )
    };
    (halves $how:ident) => {
        lines!(
            finish_8x12!($how 8 9 10 "v6.s[0]", 11 12 13 "v6.s[1]"),
            finish_8x12!($how 14 15 16 "v6.s[2]", 17 18 19 "v6.s[3]"),
            finish_8x12!($how 20 21 22 "v7.s[0]", 23 24 25 "v7.s[1]"),
            finish_8x12!($how 26 27 28 "v7.s[2]", 29 30 31 "v7.s[3]"),
        )
    };
    (any $a:literal $b:literal $c:literal $m:literal, $d:literal $e:literal $f:literal $n:literal) => {
        concat!(
            scale!($a * $m, $d * $n, $c * $m, $b * $m, $e * $n, $f * $n),
            next_line!(), next_line!(),
            narrow!($a $b, $d $e, $c $f),
        )
    };
    (small $a:literal $b:literal $c:literal $m:literal, $d:literal $e:literal $f:literal $n:literal) => {
        concat!(
            each!("fsub", [$a, $b, $c, $d, $e, $f], "v4.4s"),
            next_line!(),
            each!("fmul", [$a, $b, $c], $m),
            next_line!(),
            each!("fmul", [$d, $e, $f], $n),
            each!("fadd", [$a, $b, $c, $d, $e, $f], "v3.4s"),
            "uzp1 v", $a, ".8h, v", $a, ".8h, v", $b, ".8h\n",
            "uzp1 v", $d, ".8h, v", $d, ".8h, v", $e, ".8h\n",
            "uzp1 v", $c, ".8h, v", $c, ".8h, v", $f, ".8h\n",
        )
    };
    (store) => {
        lines!(
            "add {t0}, {outputs}, #8",
            to_bytes!(8 11, 10 16, 14 17, 20 23, 22 28, 26 29),
            finish_8x12!(rows [8 0, 10 0] [8 1, 10 1] [14 0, 10 2] [14 1, 10 3]
                [20 0, 22 0] [20 1, 22 1] [26 0, 22 2] [26 1, 22 3]),
        )
    };
    (rows $([$head:literal $half:literal, $tail:literal $word:literal])+) => {
        concat!($(
            "st1 {{v", $head, ".d}}[", $half, "], [{outputs}], {pitch}\n",
            "st1 {{v", $tail, ".s}}[", $word, "], [{t0}], {pitch}\n",
        )+)
    };
}

dot_tile!(tile_8x12<3>(tiles, tile),
    operands: [
        input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2],
        input_end: tile.inputs[2].wrapping_add(3), starts: &tiles.starts,
    ],
    totals: [8 11, 12 15, 16 19, 20 23, 24 27, 28 31],
    start: copies!([0: 8 9 10] [16: 11 12 13] [32: 14 15 16] [48: 17 18 19]
        [64: 20 21 22] [80: 23 24 25] [96: 26 27 28] [112: 29 30 31]),
    first: wide_8x3!(first),
    taps: wide_8x3!(taps sdot, keep_inputs),
    finish: finish_8x12!(),
);

dot_tile!(tile_8x12_a55<3>(tiles, tile),
    operands: [
        input0: tile.inputs[0], input1: tile.inputs[1], input2: tile.inputs[2],
        input_end: tile.inputs[2].wrapping_add(3), high0: tile.inputs[0].wrapping_add(2),
        high1: tile.inputs[1].wrapping_add(2), high2: tile.inputs[2].wrapping_add(2), starts: &tiles.starts,
    ],
    totals: [8 11, 12 15, 16 19, 20 23, 24 27, 28 31],
    start: lines!(
        "ld4r {{v8.4s-v11.4s}}, [{starts}]", "add {t0}, {starts}, #16",
        spread!([12 15] [16 19] [20 23] [24 27] [28 31]),
    ),
    first: a55_8x3!(first),
    taps: a55_8x3!(taps sdot, keep_inputs),
    finish: finish_8x12!(),
);

dot_tile!(tile_8x4<1>(tiles, tile),
    operands: [input0: tile.inputs[0], input_end: tile.inputs[0].wrapping_add(3)],
    totals: [8 11, 12 15],
    start: lines!(
        "mov {t0}, {panel}",
        "ld4r {{v8.4s-v11.4s}}, [{t0}], #16",
        "ld4r {{v12.4s-v15.4s}}, [{t0}]",
    ),
    first: "",
    taps: narrow_8x1!(sdot),
    finish: lines!(
        "tbz {pass:w}, #2, 7f",
        "mov {t0:w}, #{rounder}",
        "dup v4.4s, {t0:w}",
        each!("sub", [8, 9, 10, 11, 12, 13, 14, 15], "v4.4s"),
        "sub v3.4s, v3.4s, v4.4s",
        "uzp1 v3.8h, v3.8h, v3.8h",
        "add v0.8h, v0.8h, v3.8h",
        "7:",
        scale!(8 * "v6.s[0]", 9 * "v6.s[1]", 10 * "v6.s[2]", 11 * "v6.s[3]",
            12 * "v7.s[0]", 13 * "v7.s[1]", 14 * "v7.s[2]", 15 * "v7.s[3]"),
        narrow!(8 9, 10 11, 12 13, 14 15),
        to_bytes!(offset 8 10, 12 14),
        store_rows!("s": 8 0, 8 1, 8 2, 8 3, 12 0, 12 1, 12 2, 12 3),
    ),
);

//! The microkernel with `sdot`: 8 channels by 12 pixels, or by 4. It runs the K loops of f32 in
//! `schedules.rs`, which has the registers, with a cell of four input channels in each lane.

use core::mem::offset_of;

use super::pack::{Quad, pack_quad_tiles, pack_quads};
use super::requantize::{ADDS_OFFSET, Bounds};
use super::sums::sum_quads;
use crate::cpu::blocking::gemm::Packing;
use crate::cpu::{Core, NeonDot, Schedule};
use crate::kernel::aarch64::gemm::{FIRST_PASS, LAST_PASS, pass_bits};
use crate::kernel::api::gemm::{Indirection, Microkernel, Panel, Planes, Tile, Tiles, Width};
use crate::kernel::{Matrix, MatrixMut};
use crate::quant::ROUNDER;

/// The bits of `pass` that choose among the methods of `sdot_epilogue.rs`.
const BY_ADDITION: u32 = 3;
const FUSED: u32 = 4;

// SAFETY: `compute` picks the tile of the panel's width.
unsafe impl Microkernel<u8> for NeonDot {
    type Cell = Quad;
    const MR: usize = 8;
    const NR: usize = 12;
    const KR: usize = 4;
    const LANES: usize = 4;
    const PACKING: Packing = Packing::Tiles;
    const FUSES: bool = true;

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, u8, Quad>, tiles: impl Tiles<u8, Quad>) {
        // SAFETY: each tile has the panel's width and its own constants. The rest is the caller's contract.
        unsafe {
            match (panel.width, panel.core.schedule) {
                (Width::Full, Schedule::OutOfOrder) => {
                    tile_8x12(self, panel, &Constants::full(panel), tiles)
                }
                (Width::Full, _) => tile_8x12_a55(self, panel, &Constants::full(panel), tiles),
                _ => tile_8x4(self, panel, &Constants::plain(panel), tiles),
            }
        }
    }

    #[inline(always)]
    fn lifts(panel: &Panel<'_, '_, u8, Quad>) -> [i32; 8] {
        match panel.width {
            Width::Full => bytemuck::cast(Constants::<1>::full(panel).bias),
            _ => [0; _],
        }
    }

    #[inline(always)]
    unsafe fn sum_taps(self, vector: *const Quad, table: &Indirection<Quad>, sums: &mut [i32]) {
        // SAFETY: the caller's contract.
        unsafe { sum_quads(vector, table, sums) }
    }

    #[inline]
    fn gemv(
        self,
        core: &Core,
        column: &[Quad],
        weights: Matrix<'_, Quad>,
        accumulators: &mut [i32],
    ) {
        match core.schedule {
            Schedule::OutOfOrder => gemv::<0>(self, column, weights, accumulators),
            _ => gemv::<1>(self, column, weights, accumulators),
        }
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_, Quad>, from: Planes<'_, u8>) {
        pack_quads(to, from);
    }

    #[inline]
    fn pack_tiles(self, to: MatrixMut<'_, Quad>, from: Planes<'_, u8>) {
        if to.rows() < 4 { self.pack_each_tile(to, from) } else { pack_quad_tiles(to, from) }
    }
}

gemv_of_words!(int8, NeonDot, ".arch_extension dotprod", Quad => i32);

/// What the tiles of one panel load. An out-of-order core loads whole vectors faster than it splats, so
/// it has 4 `COPIES` of each channel's numbers. The Cortex-A55 has one for each accumulator.
#[repr(C)]
struct Constants<const COPIES: usize> {
    bounds: Bounds,
    multipliers: [f32; 8],
    bias: [[i32; COPIES]; 8],
    addends: [[f32; COPIES]; 8],
    pass: u32,
}

impl<const COPIES: usize> Constants<COPIES> {
    /// For scaling by conversion, or else by addition.
    #[inline(always)]
    fn new(panel: &Panel<'_, '_, u8, Quad>, by_addition: bool) -> Self {
        let bounds = Bounds::new(panel.epilogue.quant, by_addition);
        let rounder = if by_addition { ROUNDER.to_bits() as i32 } else { 0 };
        let bias = panel.padded_bias::<8>();
        Self {
            pass: pass_bits(panel) | bounds.pass_bit() | u32::from(by_addition) << BY_ADDITION,
            bounds,
            multipliers: panel.padded_multipliers(),
            bias: core::array::from_fn(|row| [bias[row].wrapping_add(rounder); _]),
            addends: [[0.0; _]; _],
        }
    }

    /// For the tile of one vector, which only converts.
    #[inline(always)]
    fn plain(panel: &Panel<'_, '_, u8, Quad>) -> Self {
        Self::new(panel, false)
    }

    /// For the cheapest method that the panel allows.
    #[inline(always)]
    fn full(panel: &Panel<'_, '_, u8, Quad>) -> Self {
        let quant = panel.epilogue.quant;
        let fused = panel.epilogue.fused.get(panel.rows.clone()).and_then(<[_]>::as_array::<8>);
        let Some(fused) = fused.filter(|all| all.iter().all(Option::is_some)) else {
            return Self::new(panel, quant.small);
        };
        let (fused, bias) = (|row: usize| fused[row].unwrap_or_default(), panel.padded_bias::<8>());
        // No fused result is a tie, so the addend can take an odd offset too.
        let offset = f32::from(quant.output.zero) - f32::from(quant.lower);
        Self {
            pass: pass_bits(panel) | 1 << FUSED,
            bounds: Bounds::new(quant, true),
            multipliers: core::array::from_fn(|row| fused(row).multiplier),
            bias: core::array::from_fn(|row| {
                [bias[row].wrapping_add(ROUNDER.to_bits() as i32 + fused(row).lift); _]
            }),
            addends: core::array::from_fn(|row| [fused(row).addend + offset; _]),
        }
    }
}

/// Defines a function that computes a panel's tiles. It starts the accumulators from the bias at `t0`
/// or loads their partial sums, runs the K loop, and requantises or stores the partial sums.
macro_rules! sdot_tile {
    (
        $name:ident<$vectors:literal>($tile:ident, $constants:ident: Constants<$copies:literal>),
        accumulators: [$($runs:tt)+],
        start: $start:expr, head: $head:expr, k_loop: $k_loop:expr, requantize: $requantize:expr,
        $($operands:tt)*
    ) => {
        /// # Safety
        ///
        /// As `Microkernel::compute`, for a panel of this width.
        #[inline(always)]
        unsafe fn $name(_: NeonDot, panel: &Panel<'_, '_, u8, Quad>, $constants: &Constants<$copies>, tiles: impl Tiles<u8, Quad>) {
            let (table, kc) = (panel.table.entries(), panel.table.kc());
            // SAFETY: `Gemm::check` covers the tile's taps, outputs and partial sums. The loads after the
            // last tap return to the first input, and take the weights' spare taps. A prefetch cannot fault.
            tiles.for_each(#[inline(always)] |$tile: Tile<u8, Quad, $vectors>| unsafe {
                neon_asm!(
                    "/* Some tiles leave out {t1}, {l2_input}, {ROUNDER}, {BY_ADDITION} and {FUSED}. */",
                    ".arch_extension dotprod",
                    $head,
                    "tbz {pass:w}, #{FIRST_PASS}, 4f",
                    $start,
                    "b 5f",
                    "4:",
                    move_partials!("ld1" $($runs)+),
                    "5:",
                    $k_loop,
                    "tbnz {pass:w}, #{LAST_PASS}, 6f",
                    move_partials!("st1" $($runs)+),
                    "b 9f",
                    "6:",
                    "ldp q6, q7, [{bounds}, #{MULTIPLIERS}]",
                    $requantize,
                    "9:",
                    $($operands)*
                    input0 = in(reg) $tile.inputs[0],
                    input_end = in(reg) $tile.inputs[$vectors - 1].wrapping_add(3),
                    weights = inout(reg) panel.weights => _,
                    table = inout(reg) table => _,
                    kc = inout(reg) kc => _,
                    pass = in(reg) $constants.pass,
                    bounds = in(reg) $constants,
                    partials = in(reg) $tile.partials,
                    outputs = inout(reg) $tile.outputs => _,
                    pitch = in(reg) panel.output_pitch,
                    l2_weights = in(reg) $tile.l2_weights,
                    l2_input = in(reg) $tile.l2_input,
                    t0 = inout(reg) &$constants.bias => _,
                    t1 = out(reg) _,
                    offset = inout(reg) 0usize => _,
                    prefetch = out(reg) _,
                    FIRST_PASS = const FIRST_PASS,
                    LAST_PASS = const LAST_PASS,
                    ADDS_OFFSET = const ADDS_OFFSET,
                    BY_ADDITION = const BY_ADDITION,
                    FUSED = const FUSED,
                    MULTIPLIERS = const offset_of!(Constants<$copies>, multipliers),
                    ROUNDER = const ROUNDER.to_bits(),
                );
            });
        }
    };
}

/// Starts each channel's accumulators from the vector that lies so many bytes from `t0`.
macro_rules! load_i32_bias {
    ($([$bytes:tt: $($v:tt)+])+) => {
        concat!($($("ldr q", $v, ", [{t0}, #", $bytes, "]\n",)+)+)
    };
}

/// Starts runs of four accumulators, each from its own number at `t0`.
macro_rules! splat_i32_bias {
    ($($first:tt $last:tt),+) => {
        concat!($("ld4r {{v", $first, ".4s-v", $last, ".4s}}, [{t0}], #16\n",)+)
    };
}

sdot_tile!(tile_8x12<3>(tile, constants: Constants<4>),
    accumulators: [8 11, 12 15, 16 19, 20 23, 24 27, 28 31],
    start: load_i32_bias!([0: 8 9 10] [16: 11 12 13] [32: 14 15 16] [48: 17 18 19]
        [64: 20 21 22] [80: 23 24 25] [96: 26 27 28] [112: 29 30 31]),
    head: out_of_order_8x3_head!(int8),
    k_loop: out_of_order_8x3!(int8, plain),
    requantize: requantize_8x12!(load_addends),
    input1 = in(reg) tile.inputs[1],
    input2 = in(reg) tile.inputs[2],
    addends = in(reg) &constants.addends,
);

sdot_tile!(tile_8x12_a55<3>(tile, constants: Constants<3>),
    accumulators: [8 11, 12 15, 16 19, 20 23, 24 27, 28 31],
    start: splat_i32_bias!(8 11, 12 15, 16 19, 20 23, 24 27, 28 31),
    head: a55_8x3_head!(int8),
    k_loop: a55_8x3!(int8, plain),
    requantize: requantize_8x12!(splat_addends),
    input1 = in(reg) tile.inputs[1],
    input2 = in(reg) tile.inputs[2],
    high0 = in(reg) tile.inputs[0].wrapping_add(2),
    high1 = in(reg) tile.inputs[1].wrapping_add(2),
    high2 = in(reg) tile.inputs[2].wrapping_add(2),
    addends = in(reg) &constants.addends,
);

sdot_tile!(tile_8x4<1>(tile, constants: Constants<1>),
    accumulators: [8 11, 12 15],
    start: splat_i32_bias!(8 11, 12 15),
    head: "",
    k_loop: any_core_8x1!(int8),
    requantize: lines!(
        load_bounds!(),
        scale_and_round!(8 * "v6.s[0]", 9 * "v6.s[1]", 10 * "v6.s[2]", 11 * "v6.s[3]",
            12 * "v7.s[0]", 13 * "v7.s[1]", 14 * "v7.s[2]", 15 * "v7.s[3]"),
        saturate_to_i16!(8 9, 10 11, 12 13, 14 15),
        i16_to_outputs!(8 10, 12 14),
        store_lane_rows!("{outputs}", "s": 8[0], 8[1], 8[2], 8[3], 12[0], 12[1], 12[2], 12[3]),
    ),
);

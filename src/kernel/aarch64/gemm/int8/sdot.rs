//! The microkernel with `sdot`: 8 channels by 12 pixels, or by 4. It runs the K loops of f32 in
//! `schedules.rs`, which has the registers, with a cell of four input channels in each lane.

use super::dot_tile::Constants;
use super::pack::{Quad, pack_quad_tiles, pack_quads};
use super::sums::sum_quads;
use crate::cpu::blocking::gemm::Packing;
use crate::cpu::{Core, NeonDot, Schedule};
use crate::kernel::api::gemm::{Indirection, Microkernel, Panel, Planes, Tile, Tiles, Width};
use crate::kernel::{Matrix, MatrixMut};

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
        Constants::lifts(panel)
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

/// Starts runs of four accumulators, each from its own number at `t0`.
macro_rules! splat_i32_bias {
    ($($first:tt $last:tt),+) => {
        concat!($("ld4r {{v", $first, ".4s-v", $last, ".4s}}, [{t0}], #16\n",)+)
    };
}

dot_tile!(tile_8x12<3>(NeonDot "dotprod", tile: Quad, constants: Constants<4>),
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

dot_tile!(tile_8x12_a55<3>(NeonDot "dotprod", tile: Quad, constants: Constants<3>),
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

dot_tile!(tile_8x4<1>(NeonDot "dotprod", tile: Quad, constants: Constants<1>),
    accumulators: [8 11, 12 15],
    start: splat_i32_bias!(8 11, 12 15),
    head: "",
    k_loop: any_core_8x1!(int8),
    requantize: requantize_8x4!(),
);

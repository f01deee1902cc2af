//! The microkernel of f32: 8 channels by 12 pixels, with smaller tiles for the edges.

#[macro_use]
mod tall;
mod tiles;

use core::ptr::null;

use self::tiles::*;
use crate::cpu::blocking::gemm::Packing;
use crate::cpu::{Core, Neon, Schedule};
use crate::kernel::api::gemm::{
    EpilogueArgs, Microkernel, Panel, Planes, Stored, Tiles, Width, copy_tiles,
};
use crate::kernel::{Matrix, MatrixMut};

// SAFETY: `compute` picks the tile of the panel's rows and width. A tile of fewer than eight channels
// loads four weights from its lane on, which the spare taps cover.
unsafe impl Microkernel<f32> for Neon {
    type Cell = f32;
    const MR: usize = 8;
    const NR: usize = 12;
    const KR: usize = 1;
    const LANES: usize = 4;
    const WHOLE_PANELS: bool = false;
    const PACKING: Packing = Packing::InFirstPanel;

    #[inline(always)]
    fn tile_rows(width: Width, lane: usize, left: usize) -> usize {
        match left.min(8 - lane) {
            8 if width == Width::Vector && left >= 16 => 16,
            8 => 8,
            fewer => fewer.min(4),
        }
    }

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, f32, f32>, tiles: impl Tiles<f32, f32>) {
        use Schedule::{A53, A55, OutOfOrder};

        let (epilogue, schedule) = (&EpilogueArgs::of(panel), panel.core.schedule);
        let weights = panel.weights.wrapping_add(panel.lane);
        let mut bias = panel.bias.map_or(null(), <[f32]>::as_ptr);
        let bias_vectors: [[f32; 4]; 8];
        if let (Width::Full, OutOfOrder, Some(Ok(all))) =
            (panel.width, schedule, panel.bias.map(<&[f32; 8]>::try_from))
        {
            bias_vectors = core::array::from_fn(|row| [all[row]; 4]);
            bias = bias_vectors.as_ptr().cast();
        }
        let args = Args {
            weights,
            bias,
            epilogue,
            table: panel.table,
            pitch: panel.output_pitch,
            weights_pitch: panel.weights_pitch,
        };
        // SAFETY: each tile has the panel's rows and width, and the rest is the caller's contract.
        unsafe {
            match (panel.width, panel.rows.len(), schedule) {
                (Width::Full, 8, OutOfOrder) if tiles.packs() => packing_8x12(args, tiles),
                (Width::Full, 8, A53) if tiles.packs() => packing_8x12_a53(args, tiles),
                (Width::Full, 8, A55) if tiles.packs() => packing_8x12_a55(args, tiles),
                (Width::Full, 8, OutOfOrder) => tile_8x12(args, tiles),
                (Width::Full, 8, A53) => tile_8x12_a53(args, tiles),
                (Width::Full, 8, A55) => tile_8x12_a55(args, tiles),
                (Width::Full, 4, _) => tile_4x12(args, tiles),
                (Width::Full, 3, _) => tile_3x12(args, tiles),
                (Width::Full, 2, _) => tile_2x12(args, tiles),
                (Width::Full, _, _) => tile_1x12(args, tiles),
                (_, 16, OutOfOrder) => tile_16x4(args, tiles),
                (_, 16, A53) => tile_16x4_a53(args, tiles),
                (_, 16, A55) => tile_16x4_a55(args, tiles),
                (_, 8, _) => tile_8x4(args, tiles),
                (_, 4, _) => tile_4x4(args, tiles),
                (_, 3, _) => tile_3x4(args, tiles),
                (_, 2, _) => tile_2x4(args, tiles),
                _ => tile_1x4(args, tiles),
            }
        }
    }

    #[inline(always)]
    fn after_tiles(self, stored: Stored<'_, '_, f32>) {
        stored.second_pass(self);
    }

    #[inline]
    fn gemv(self, core: &Core, column: &[f32], weights: Matrix<'_>, accumulators: &mut [f32]) {
        match core.schedule {
            Schedule::OutOfOrder => gemv::<0>(self, column, weights, accumulators),
            _ => gemv::<1>(self, column, weights, accumulators),
        }
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_>, from: Planes<'_, f32>) {
        from.gather(self, to);
    }

    #[inline]
    fn pack_tiles(self, to: MatrixMut<'_>, from: Planes<'_, f32>) {
        copy_tiles(to, from, 12);
    }
}

gemv_of_words!(f32, Neon, "", f32 => f32);

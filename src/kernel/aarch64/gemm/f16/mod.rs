//! The microkernel of f16: 8 channels by 24 pixels, with smaller tiles for the edges.

#[macro_use]
mod partials;

mod gemv;
mod pack;
mod tiles;

use half::f16;

use self::tiles::*;
use super::{TWO_PASSES, pass_bits};
use crate::cpu::blocking::gemm::Packing;
use crate::cpu::{Core, NeonF16, Schedule};
use crate::kernel::api::gemm::{EpilogueArgs, Microkernel, Panel, Planes, Stored, Tiles, Width};
use crate::kernel::{Matrix, MatrixMut};

// SAFETY: `compute` picks the tile of the panel's width.
unsafe impl Microkernel<f16> for NeonF16 {
    type Cell = f16;
    const MR: usize = 8;
    const NR: usize = 24;
    const KR: usize = 1;
    const LANES: usize = 8;
    const HALF_VECTOR: bool = true;
    const PACKING: Packing = Packing::InFirstPanel;

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, f16, f16>, tiles: impl Tiles<f16, f16>) {
        let mut epilogue = EpilogueArgs::of(panel);
        // The epilogue has no operands for the channels that a short panel lacks, so `after_tiles` applies it.
        if panel.rows.len() < 8 {
            epilogue.flags = 0;
        }
        let (bias, out_of_order) =
            (panel.padded_bias::<8>(), panel.core.schedule == Schedule::OutOfOrder);
        let args = |bias: &[f16]| Args {
            isa: self,
            weights: panel.weights,
            table: panel.table,
            bias: bias.as_ptr(),
            pass: pass_bits(panel) | u32::from(panel.two_passes) << TWO_PASSES,
            pitch: panel.output_pitch,
            epilogue: &epilogue,
        };
        // SAFETY: each tile has the panel's width and the bias in the form that it takes. The rest is
        // the caller's contract.
        unsafe {
            match panel.width {
                Width::Full if out_of_order => {
                    let vectors: [[f16; 8]; 8] = core::array::from_fn(|row| [bias[row]; 8]);
                    let args = args(vectors.as_flattened());
                    if tiles.packs() { packing_8x24(args, tiles) } else { tile_8x24(args, tiles) }
                }
                Width::Full => {
                    let each: [[f16; 3]; 8] = core::array::from_fn(|row| [bias[row]; 3]);
                    let args = args(each.as_flattened());
                    if tiles.packs() {
                        packing_8x24_a55(args, tiles)
                    } else {
                        tile_8x24_a55(args, tiles)
                    }
                }
                Width::Vector => tile_8x8(args(&bias), tiles),
                Width::HalfVector => tile_8x4(args(&bias), tiles),
            }
        }
    }

    #[inline(always)]
    fn after_tiles(self, stored: Stored<'_, '_, f16>) {
        match stored.rows.len() {
            8 => stored.second_pass(self),
            _ => stored.whole_epilogue(self),
        }
    }

    #[inline]
    fn gemv(self, _: &Core, column: &[f16], weights: Matrix<'_, f16>, accumulators: &mut [f16]) {
        gemv::gemv(self, column, weights, accumulators);
    }

    #[inline]
    fn join(self, accumulators: &mut [f16], partials: MatrixMut<'_, f32>, first: bool) {
        partials::join(accumulators, partials, first);
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_, f16>, from: Planes<'_, f16>) {
        from.gather(self, to);
    }

    #[inline]
    fn pack_tiles(self, to: MatrixMut<'_, f16>, from: Planes<'_, f16>) {
        pack::pack_tiles(to, from);
    }
}

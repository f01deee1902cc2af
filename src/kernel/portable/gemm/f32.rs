//! The microkernel of f32: one row of 4 pixels for each channel.

use crate::cpu::{Core, Portable};
use crate::kernel::api::gemm::{
    EpilogueArgs, Microkernel, Panel, Planes, Stored, Tile, Tiles, check_gemv,
};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::arith;

const MR: usize = 8;
const NR: usize = 4;

// SAFETY: a tile touches just the panel's rows.
unsafe impl Microkernel<f32> for Portable {
    type Cell = f32;
    const MR: usize = MR;
    const NR: usize = NR;
    const KR: usize = 1;
    const LANES: usize = NR;
    const WHOLE_PANELS: bool = false;

    unsafe fn compute(self, panel: &Panel<'_, '_, f32, f32>, tiles: impl Tiles<f32, f32>) {
        // SAFETY: the caller's contract.
        tiles.for_each(|tile| unsafe { tile_8x4(panel, tile) });
    }

    fn after_tiles(self, stored: Stored<'_, '_, f32>) {
        stored.second_pass(self);
    }

    fn gemv(self, _: &Core, column: &[f32], weights: Matrix<'_>, accumulators: &mut [f32]) {
        check_gemv(MR, column, weights, accumulators);
        for (panel, accumulators) in accumulators.chunks_mut(MR).take(weights.rows()).enumerate() {
            for (&input, weights) in column.iter().zip(weights.row(panel).chunks(MR)) {
                for (accumulator, &weight) in accumulators.iter_mut().zip(weights) {
                    *accumulator = arith::mla(*accumulator, input, weight);
                }
            }
        }
    }

    fn pack(self, to: MatrixMut<'_>, from: Planes<'_, f32>) {
        from.gather(self, to);
    }
}

/// # Safety
///
/// As `Microkernel::compute`.
unsafe fn tile_8x4(panel: &Panel<'_, '_, f32, f32>, tile: Tile<f32, f32, 1>) {
    let row_of = |row: usize| tile.outputs.wrapping_byte_add(row * panel.output_pitch);
    let (accumulators, args) = (&mut [[0.0; NR]; MR][..panel.rows.len()], EpilogueArgs::of(panel));
    // SAFETY: by the contract each pointer covers the panel's rows, and the table's taps where it has taps.
    unsafe {
        for (row, accumulators) in accumulators.iter_mut().enumerate() {
            *accumulators = panel.bias.map_or_else(|| *row_of(row).cast(), |bias| [bias[row]; NR]);
        }
        for (tap, offset) in panel.table.offsets().enumerate() {
            let inputs = *tile.inputs[0].byte_offset(offset).cast::<[f32; NR]>();
            let weights = panel.weights.add(tap * MR + panel.lane);
            for (row, accumulators) in accumulators.iter_mut().enumerate() {
                for (accumulator, input) in accumulators.iter_mut().zip(inputs) {
                    *accumulator = arith::mla(*accumulator, input, *weights.add(row));
                }
            }
        }
        for (row, accumulators) in accumulators.iter().enumerate() {
            for (pixel, mut value) in accumulators.iter().copied().enumerate() {
                let to = row_of(row).add(pixel);
                if panel.last {
                    value = panel.epilogue.scale_and_add(
                        value,
                        || *args.scale_shift.add(row),
                        || *args.residual_of(to),
                    );
                    value = panel.epilogue.activation().apply(value);
                }
                *to = value;
            }
        }
    }
}

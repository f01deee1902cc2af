//! The microkernel with the bits of f16: 8 channels by 8 pixels, in loops over f64 that compilers
//! vectorise. Its tiles store bare accumulators.

use half::f16;

use crate::cpu::{Core, Portable};
use crate::kernel::api::gemm::{
    GemmElement, Microkernel, Panel, Planes, Stored, Tile, Tiles, check_gemv,
};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::arith::float16::{round, widen};

// SAFETY: there is one tile, of this size.
unsafe impl Microkernel<f16> for Portable {
    type Cell = f16;
    const MR: usize = 8;
    const NR: usize = 8;
    const KR: usize = 1;
    const LANES: usize = 8;

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, f16, f16>, tiles: impl Tiles<f16, f16>) {
        let bias = to_f64(&panel.padded_bias());
        // SAFETY: the caller's contract.
        tiles.for_each(
            #[inline(always)]
            |tile| unsafe { tile_8x8(panel, &bias, tile) },
        );
    }

    fn after_tiles(self, stored: Stored<'_, '_, f16>) {
        stored.whole_epilogue(self);
    }

    #[inline(always)]
    fn gemv(self, _: &Core, column: &[f16], weights: Matrix<'_, f16>, accumulators: &mut [f16]) {
        check_gemv(8, column, weights, accumulators);
        for (panel, accumulators) in
            accumulators.as_chunks_mut().0.iter_mut().take(weights.rows()).enumerate()
        {
            let mut wide = to_f64(accumulators);
            for (&input, weights) in column.iter().zip(weights.row(panel).as_chunks().0) {
                multiply_add(&mut wide, &to_f64(weights), widen(input).into());
            }
            *accumulators = wide.map(|value| f16::from_f32(value as f32));
        }
    }

    fn pack(self, to: MatrixMut<'_, f16>, from: Planes<'_, f16>) {
        from.gather(self, to);
    }
}

#[inline(always)]
fn to_f64(values: &[f16; 8]) -> [f64; 8] {
    let mut wide = [0.0; 8];
    wide.iter_mut().zip(values).for_each(|(wide, &value)| *wide = widen(value).into());
    wide
}

/// Adds the products of eight numbers with one, and rounds to f16.
#[inline(always)]
fn multiply_add(accumulators: &mut [f64; 8], many: &[f64; 8], one: f64) {
    accumulators.iter_mut().zip(many).for_each(|(sum, each)| *sum = round(*sum + each * one));
}

/// # Safety
///
/// As `Microkernel::compute`.
#[inline(always)]
unsafe fn tile_8x8(panel: &Panel<'_, '_, f16, f16>, bias: &[f64; 8], tile: Tile<f16, f16, 1>) {
    let mut accumulators = bias.map(|bias| [bias; 8]);
    // SAFETY: by the contract each pointer covers a panel, and the table's taps where it has taps.
    unsafe {
        for (tap, offset) in panel.table.offsets().enumerate() {
            let inputs = to_f64(&*tile.inputs[0].byte_offset(offset).cast());
            let weights = to_f64(&*panel.weights.add(tap * 8).cast());
            for (accumulators, weight) in accumulators.iter_mut().zip(weights) {
                multiply_add(accumulators, &inputs, weight);
            }
        }
        for (index, &pass) in accumulators.as_flattened().iter().enumerate() {
            let partial = tile.partials.wrapping_add(index);
            let (sum, output) =
                f16::join(panel.bias.is_none().then(|| *partial), f16::from_f32(pass as f32));
            match panel.last {
                true => {
                    *tile.outputs.byte_add(index / 8 * panel.output_pitch).add(index % 8) = output
                }
                false => *partial = sum,
            }
        }
    }
}

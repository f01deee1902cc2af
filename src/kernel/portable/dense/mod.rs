//! The matrix product of dense convolutions.

use super::Portable;
use crate::arith;
use crate::kernel::Matrix;
use crate::kernel::contract::dense::{
    DOT, DenseKernels, PANEL, Product, Tile, Tiles, check_dot, check_scatter,
};

impl DenseKernels for Portable {
    const LANES: usize = 4;
    const TILE: usize = 4;
    const BIAS_COPIES: usize = 4;

    fn multiply(self, product: Product<'_>) {
        product.run(self);
    }

    fn dot(self, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
        check_dot(taps, weights);
        for (panel, sums) in sums.chunks_mut(PANEL).take(weights.rows()).enumerate() {
            for (&input, weights) in taps.iter().zip(weights.row(panel).chunks(PANEL)) {
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum = arith::mla(*sum, input, weight);
                }
            }
        }
    }

    fn scatter(self, to: &mut [f32], from: Matrix<'_>) {
        scatter::<4>(to, from);
    }
}

#[inline(always)]
pub(in crate::kernel) fn scatter<const TILE: usize>(to: &mut [f32], from: Matrix<'_>) {
    check_scatter(to, from, TILE);
    let (to, _) = to.as_chunks_mut::<TILE>();
    for row in 0..from.rows() {
        for (tile, floats) in from.row(row).as_chunks().0.iter().enumerate() {
            to[tile * from.rows() + row] = *floats;
        }
    }
}

impl Tiles for Portable {
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(self, tile: &Tile) {
        // SAFETY: by the contract each pointer covers `ROWS` channels, and `depth` taps where it has
        // taps, of one vector, which is the only width that `TILE` lets through.
        unsafe {
            let vector = |first: *const f32, row: usize, pitch: usize| {
                *first.byte_add(row * pitch).cast::<[f32; 4]>()
            };
            let mut sums: [_; ROWS] =
                core::array::from_fn(|row| vector(tile.start, row, tile.start_pitch));
            let mut input = tile.inputs[0];
            for tap in 0..tile.depth {
                let (inputs, weights) = (vector(input, 0, 0), tile.weights.add(tap * PANEL));
                for (row, sums) in sums.iter_mut().enumerate() {
                    for (sum, input) in sums.iter_mut().zip(inputs) {
                        *sum = arith::mla(*sum, input, *weights.add(row));
                    }
                }
                input = input.byte_offset(*tile.steps.add(tap));
            }
            for (row, sums) in sums.into_iter().enumerate() {
                let results: [f32; 4] = core::array::from_fn(|lane| {
                    let residual = || vector(tile.residual, row, tile.sums_pitch)[lane];
                    let sum =
                        tile.epilogue.adjust(sums[lane], || *tile.scale_shift.add(row), residual);
                    tile.epilogue.activation().apply(sum)
                });
                *tile.sums.byte_add(row * tile.sums_pitch).cast() = results;
            }
        }
    }
}

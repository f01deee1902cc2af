//! The matrix product of dense convolutions.

#[cfg(feature = "f16")]
pub(in crate::kernel) mod f16;
pub(in crate::kernel) mod int8;

use crate::cpu::Core;
use crate::cpu::Portable;
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{Band, DOT, DenseKernels, Offsets, Product, Tile, Tiles, check_dot};
use crate::layer::weights::PANEL;
use crate::numeric::arith;

impl DenseKernels for Portable {
    type Cell = f32;
    const LANES: usize = 4;
    const TILE: usize = 4;

    fn multiply(self, product: Product<'_>) {
        product.run(self, self);
    }

    fn dot(self, _: &Core, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
        check_dot(taps, weights);
        for (panel, sums) in sums.chunks_mut(PANEL).take(weights.rows()).enumerate() {
            for (&input, weights) in taps.iter().zip(weights.row(panel).chunks(PANEL)) {
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum = arith::mla(*sum, input, weight);
                }
            }
        }
    }
}

impl Tiles for Portable {
    const LANES: usize = 4;
    const VECTORS: usize = 1;

    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(
        self,
        band: &Band,
        tile: Tile<VECTORS>,
    ) {
        let row_of = |row: usize| tile.sums.wrapping_byte_add(row * band.sums_pitch);
        // SAFETY: by the contract each pointer covers `ROWS` channels, and `depth` taps where it has
        // taps, of one vector.
        unsafe {
            let mut sums: [[f32; 4]; ROWS] =
                core::array::from_fn(|row| match band.bias.is_null() {
                    true => *row_of(row).cast(),
                    false => [*band.bias.add(row); 4],
                });
            let mut at = 0;
            for tap in 0..band.depth {
                let (inputs, weights) = (
                    *tile.inputs[0].byte_offset(at).cast::<[f32; 4]>(),
                    band.weights.add(tap * PANEL),
                );
                for (row, sums) in sums.iter_mut().enumerate() {
                    for (sum, input) in sums.iter_mut().zip(inputs) {
                        *sum = arith::mla(*sum, input, *weights.add(row));
                    }
                }
                at = <Offsets>::follow(at, *band.table.add(tap));
            }
            for (row, sums) in sums.into_iter().enumerate() {
                for (lane, sum) in sums.into_iter().enumerate() {
                    let (to, pair) = (row_of(row).add(lane), || *band.scale_shift.add(row));
                    let sum = band.epilogue.adjust(sum, pair, || *band.residual_of(to));
                    *to = band.epilogue.activation().apply(sum);
                }
            }
        }
    }
}

//! The matrix product with the bits of f16, in loops over f64 that compilers turn into vectors.

use half::f16;

use crate::cpu::{Core, Portable};
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{
    DOT, DenseKernels, HalfEnding, Offsets, Panel, PanelTile, PanelTiles, Product, Summand,
    check_dot,
};
use crate::layer::weights::PANEL;
use crate::numeric::arith::half::{round, widen};

const LANES: usize = 8;

impl DenseKernels<f16> for Portable {
    type Cell = f16;
    const LANES: usize = LANES;
    const TILE: usize = LANES;

    fn multiply(self, product: Product<'_, f16>) {
        product.run(self, self, false);
    }

    #[inline(always)]
    fn dot(self, _: &Core, taps: &[f16], weights: Matrix<'_, f16>, sums: &mut [f16; DOT]) {
        check_dot(taps, weights);
        for (panel, sums) in sums.as_chunks_mut().0.iter_mut().take(weights.rows()).enumerate() {
            let mut wide = wide(sums);
            for (&input, weights) in taps.iter().zip(weights.row(panel).as_chunks().0) {
                add(&mut wide, &self::wide(weights), widen(input).into());
            }
            *sums = wide.map(|sum| f16::from_f32(sum as f32));
        }
    }
}

#[inline(always)]
fn wide(halves: &[f16; 8]) -> [f64; 8] {
    let mut wide = [0.0; 8];
    wide.iter_mut().zip(halves).for_each(|(wide, &half)| *wide = widen(half).into());
    wide
}

/// Adds the products of eight numbers with one.
#[inline(always)]
fn add(sums: &mut [f64; 8], many: &[f64; 8], one: f64) {
    sums.iter_mut().zip(many).for_each(|(sum, each)| *sum = round(*sum + each * one));
}

impl PanelTiles<f16, f16, HalfEnding> for Portable {
    const LANES: usize = LANES;
    const VECTORS: usize = 1;

    #[inline(always)]
    unsafe fn tile<const VECTORS: usize>(
        &self,
        panel: &Panel<f16, f16, HalfEnding>,
        tile: PanelTile<f16, f16, VECTORS>,
    ) {
        let mut sums = wide(&panel.bias).map(|bias| [bias; LANES]);
        // SAFETY: by the contract each pointer covers a panel, and `depth` taps where it has taps, of
        // one vector.
        unsafe {
            let mut at = 0;
            for tap in 0..panel.depth {
                let inputs = wide(&*tile.inputs[0].byte_offset(at).cast());
                for (sums, weight) in
                    sums.iter_mut().zip(wide(&*panel.weights.add(tap * PANEL).cast()))
                {
                    add(sums, &inputs, weight);
                }
                at = <Offsets>::follow(at, *panel.table.add(tap));
            }
            for (index, &sum) in sums.as_flattened().iter().enumerate() {
                let waiting = tile.totals.wrapping_add(index);
                let (total, sum) =
                    f16::join((!panel.first).then(|| *waiting), f16::from_f32(sum as f32));
                match panel.last {
                    true => {
                        *tile.outputs.byte_add(index / LANES * panel.pitch).add(index % LANES) = sum
                    }
                    false => *waiting = total,
                }
            }
        }
    }
}

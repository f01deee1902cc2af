//! The matrix product in f16, which joins its runs in f32.

#[macro_use]
mod join;

mod dot;
mod scatter;
mod tiles;

use half::f16;

use self::dot::dot;
use self::tiles::Tiles;
use crate::cpu::{Core, NeonF16, Schedule};
use crate::kernel::api::gemm::{DOT, DenseKernels, Product};
use crate::kernel::{Matrix, MatrixMut};

impl DenseKernels<f16> for NeonF16 {
    type Cell = f16;
    const LANES: usize = 8;
    const TILE: usize = 24;
    const COPIES: bool = true;
    const HALVES: bool = true;

    fn multiply(self, product: Product<'_, f16>) {
        // Apart, so that each keeps its own values in registers.
        #[inline(never)]
        fn run<const WIDE: bool>(isa: NeonF16, product: Product<'_, f16>) {
            product.run(isa, Tiles::<WIDE> { starts: [f16::ZERO; _] }, true);
        }
        match product.core.schedule {
            Schedule::OutOfOrder => run::<true>(self, product),
            _ => run::<false>(self, product),
        }
    }

    #[inline]
    fn dot(self, core: &Core, taps: &[f16], weights: Matrix<'_, f16>, sums: &mut [f16; DOT]) {
        dot(core, taps, weights, sums);
    }

    #[inline]
    fn scatter(self, to: &mut [f16], from: Matrix<'_, f16>) {
        scatter::scatter(to, from);
    }

    #[inline]
    fn join(self, sums: &mut [f16], totals: MatrixMut<'_, f32>, first: bool) {
        join::panels(sums, totals, first);
    }
}

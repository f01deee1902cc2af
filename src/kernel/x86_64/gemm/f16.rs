//! The product with the bits of f16: the portable loops, compiled for wider vectors.

use half::f16;

use crate::cpu::{Avx2, Core, Portable};
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{DOT, DenseKernels, Product};

impl DenseKernels<f16> for Avx2 {
    type Cell = f16;
    const LANES: usize = <Portable as DenseKernels<f16>>::LANES;
    const TILE: usize = <Portable as DenseKernels<f16>>::TILE;

    fn multiply(self, product: Product<'_, f16>) {
        self.enabled(
            #[inline(always)]
            || product.run(self, Portable, false),
        );
    }

    fn dot(self, core: &Core, taps: &[f16], weights: Matrix<'_, f16>, sums: &mut [f16; DOT]) {
        self.enabled(
            #[inline(always)]
            || DenseKernels::<f16>::dot(Portable, core, taps, weights, sums),
        );
    }
}

//! The matrix product of dense convolutions.

#[cfg(feature = "f16")]
mod f16;
mod int8;
mod tiles;

use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::cpu::Core;
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{DOT, DenseKernels, Product, check_dot, scatter};
use crate::kernel::x86_64::lane::{load, store};
use crate::layer::weights::PANEL;

impl DenseKernels for Avx2 {
    type Cell = f32;
    const LANES: usize = 8;
    const TILE: usize = 24;

    fn multiply(self, product: Product<'_>) {
        self.enabled(
            #[inline(always)]
            || product.run(self, self),
        );
    }

    fn dot(self, _: &Core, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { dot(taps, weights, sums) }
    }

    fn scatter(self, to: &mut [f32], from: Matrix<'_>) {
        self.enabled(
            #[inline(always)]
            || scatter(to, from, 24),
        );
    }
}

#[target_feature(enable = "avx2,fma")]
fn dot(taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
    let panels = check_dot(taps, weights);
    let (sums, _) = sums.as_chunks_mut();
    let mut vectors = [load(&sums[0]), load(&sums[1]), load(&sums[2]), load(&sums[3])];
    for (tap, &input) in taps.iter().enumerate() {
        for (sum, panel) in vectors.iter_mut().zip(panels) {
            // SAFETY: by `check_dot` each panel has this tap.
            let weights = unsafe { _mm256_loadu_ps(panel.add(tap * PANEL)) };
            *sum = _mm256_fmadd_ps(_mm256_set1_ps(input), weights, *sum);
        }
    }
    for (sums, vector) in sums.iter_mut().zip(vectors) {
        store(sums, vector);
    }
}

//! The matrix product of dense convolutions.

use core::arch::x86_64::*;

use super::Avx2;
use super::common::{activate, load, scale_shift, store};
use crate::kernel::contract::common::Steps;
use crate::kernel::contract::dense::{DOT, DenseKernels, PANEL, Product, Tile, Tiles, check_dot};
use crate::kernel::portable::dense::scatter;
use crate::kernel::{Matrix, MatrixMut};

impl DenseKernels for Avx2 {
    const LANES: usize = 8;
    const TILE: usize = 24;
    const BIAS_COPIES: usize = 24;

    fn multiply(self, product: Product<'_>) {
        self.enabled(
            #[inline(always)]
            || product.run(self),
        );
    }

    fn dot(self, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { dot(taps, weights, sums) }
    }

    fn scatter(self, to: MatrixMut<'_>, from: &[f32]) {
        self.enabled(
            #[inline(always)]
            || scatter::<24>(to, from),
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

impl Tiles for Avx2 {
    #[inline(always)]
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(self, tile: &Tile) {
        // SAFETY: the token proves AVX2 and FMA, and the rows are the tile's.
        unsafe {
            if ROWS * VECTORS > 12 {
                // Sixteen registers hold half of the widest tile.
                rows::<4, VECTORS>(tile, 0);
                rows::<4, VECTORS>(tile, 4);
            } else {
                rows::<ROWS, VECTORS>(tile, 0);
            }
        }
    }
}

/// # Safety
///
/// The tile has `VECTORS` vectors, and `ROWS` channels from its channel `first`.
#[inline]
#[target_feature(enable = "avx2,fma")]
unsafe fn rows<const ROWS: usize, const VECTORS: usize>(tile: &Tile, first: usize) {
    let mut sums = [[_mm256_setzero_ps(); VECTORS]; ROWS];
    let offset = |row: usize, pitch: usize, vector: usize| {
        (first + row) * pitch + vector * size_of::<__m256>()
    };
    // SAFETY: by the contract each pointer covers those rows and vectors, and `depth` taps.
    unsafe {
        for (row, sums) in sums.iter_mut().enumerate() {
            for (vector, sum) in sums.iter_mut().enumerate() {
                *sum = _mm256_loadu_ps(tile.start.byte_add(offset(row, tile.start_pitch, vector)));
            }
        }
        let mut at = 0;
        for tap in 0..tile.depth {
            let mut inputs = [_mm256_setzero_ps(); VECTORS];
            for (input, first_tap) in inputs.iter_mut().zip(tile.inputs) {
                *input = _mm256_loadu_ps(first_tap.byte_offset(at));
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                let weight = _mm256_set1_ps(*tile.weights.add(tap * PANEL + first + row));
                for (sum, input) in sums.iter_mut().zip(inputs) {
                    *sum = _mm256_fmadd_ps(input, weight, *sum);
                }
            }
            at += *tile.steps.add(tap);
        }
        let flags = (*tile.finish).flags;
        if flags & Steps::SCALE != 0 {
            for (row, sums) in sums.iter_mut().enumerate() {
                for sum in sums {
                    *sum = scale_shift(*sum, *tile.scale_shift.add(first + row));
                }
            }
        }
        if flags & Steps::RESIDUAL != 0 {
            for (row, sums) in sums.iter_mut().enumerate() {
                for (vector, sum) in sums.iter_mut().enumerate() {
                    let residual = tile.residual.byte_add(offset(row, tile.sums_pitch, vector));
                    *sum = _mm256_add_ps(*sum, _mm256_loadu_ps(residual));
                }
            }
        }
        for (row, mut sums) in sums.into_iter().enumerate() {
            activate(&mut sums, tile.activation);
            for (vector, sum) in sums.into_iter().enumerate() {
                _mm256_storeu_ps(tile.sums.byte_add(offset(row, tile.sums_pitch, vector)), sum);
            }
        }
    }
}

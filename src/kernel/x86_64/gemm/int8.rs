//! The product in int8. Cells are widened to 16 bits for `vpmaddwd`, which cannot saturate.

use core::arch::x86_64::*;
use core::mem::MaybeUninit;
use core::ops::Range;

use crate::cpu::{Avx2, Core};
use crate::kernel::api::gemm::{
    DOT, DenseKernels, Int8Ending, MAX_DEPTH, PackKernel, Pair, Panel, PanelTile, PanelTiles,
    Product, check_dot,
};
use crate::kernel::portable::gemm::int8::pack;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::weights::PANEL;
use crate::quant::requantizer::Requantizer;

impl DenseKernels<u8> for Avx2 {
    type Cell = Pair;
    const LANES: usize = 8;
    const TILE: usize = 24;

    fn multiply(self, product: Product<'_, u8, Pair>) {
        let weights = &mut [MaybeUninit::uninit(); MAX_DEPTH];
        let tiles = Tiles { quant: product.epilogue.quant, weights };
        self.enabled(
            #[inline(always)]
            || product.run(tiles),
        );
    }

    fn dot(self, _: &Core, taps: &[Pair], weights: Matrix<'_, Pair>, sums: &mut [i32; DOT]) {
        // SAFETY: the token proves AVX2.
        unsafe { dot(taps, weights, sums) }
    }
}

impl PackKernel for Avx2 {
    fn pack(self, to: MatrixMut<'_, Pair>, from: &[Matrix<'_, u8>; 4], step: usize, flip: u8) {
        self.enabled(
            #[inline(always)]
            || pack(to, from, step, flip),
        );
    }
}

/// # Safety
///
/// `cells` has eight.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn widen(cells: *const Pair) -> __m256i {
    // SAFETY: the caller's contract.
    _mm256_cvtepi8_epi16(unsafe { _mm_loadu_si128(cells.cast()) })
}

#[target_feature(enable = "avx2")]
fn dot(taps: &[Pair], weights: Matrix<'_, Pair>, sums: &mut [i32; DOT]) {
    let panels = check_dot(taps, weights);
    let mut vectors: [__m256i; 4] = bytemuck::cast(*sums);
    for (tap, &input) in taps.iter().enumerate() {
        let input = _mm256_cvtepi8_epi16(_mm_set1_epi16(bytemuck::cast(input)));
        for (sum, panel) in vectors.iter_mut().zip(panels) {
            // SAFETY: by `check_dot` each panel has this tap.
            let weights = unsafe { widen(panel.add(tap * PANEL)) };
            *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(input, weights));
        }
    }
    *sums = bytemuck::cast(vectors);
}

/// Only a token makes these, so they prove AVX2.
struct Tiles<'a> {
    quant: &'a Requantizer,
    /// Those of the panel that has begun, widened, so that a load can spread a cell.
    weights: &'a mut [MaybeUninit<__m256i>; MAX_DEPTH],
}

impl PanelTiles<u8, Pair, Int8Ending> for Tiles<'_> {
    const LANES: usize = 8;
    const VECTORS: usize = 3;

    #[inline(always)]
    unsafe fn begin(&mut self, panel: &Panel<u8, Pair, Int8Ending>, _: Range<usize>) {
        for (tap, wide) in self.weights[..panel.depth].iter_mut().enumerate() {
            // SAFETY: the panel has this tap.
            wide.write(unsafe { widen(panel.weights.add(tap * PANEL)) });
        }
    }

    #[inline(always)]
    unsafe fn tile<const VECTORS: usize>(
        &self,
        panel: &Panel<u8, Pair, Int8Ending>,
        tile: PanelTile<u8, Pair, VECTORS>,
    ) {
        // SAFETY: the rows are the tile's.
        unsafe {
            if VECTORS == 1 {
                return self.rows::<8, VECTORS>(panel, &tile, 0);
            }
            // Sixteen registers hold three rows of the widest tile.
            self.rows::<3, VECTORS>(panel, &tile, 0);
            self.rows::<3, VECTORS>(panel, &tile, 3);
            self.rows::<2, VECTORS>(panel, &tile, 6);
        }
    }
}

impl Tiles<'_> {
    /// # Safety
    ///
    /// As [`PanelTiles::tile`], for `ROWS` of the panel's channels from `first`.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn rows<const ROWS: usize, const VECTORS: usize>(
        &self,
        panel: &Panel<u8, Pair, Int8Ending>,
        tile: &PanelTile<u8, Pair, VECTORS>,
        first: usize,
    ) {
        let totals = tile.totals.cast::<[__m256i; VECTORS]>().wrapping_add(first);
        let mut sums = [[_mm256_setzero_si256(); VECTORS]; ROWS];
        // SAFETY: by the contract each pointer covers those rows and vectors, and `depth` taps.
        unsafe {
            for (row, sums) in sums.iter_mut().enumerate() {
                *sums = match panel.first {
                    true => [_mm256_set1_epi32(panel.bias[first + row]); VECTORS],
                    false => totals.add(row).read_unaligned(),
                };
            }
            let (weights, mut at) = (self.weights.as_ptr().cast::<i32>().add(first), 0);
            for tap in 0..panel.depth {
                let mut inputs = [_mm256_setzero_si256(); VECTORS];
                for (input, first_tap) in inputs.iter_mut().zip(tile.inputs) {
                    *input = widen(first_tap.byte_offset(at));
                }
                for (row, sums) in sums.iter_mut().enumerate() {
                    let weight = _mm256_set1_epi32(*weights.add(tap * PANEL + row));
                    for (sum, input) in sums.iter_mut().zip(inputs) {
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(input, weight));
                    }
                }
                at = (*panel.table.add(tap)).next;
            }
            for (row, sums) in sums.into_iter().enumerate() {
                if !panel.last {
                    totals.add(row).write_unaligned(sums);
                    continue;
                }
                let bytes: [u8; 32] = bytemuck::cast(self.bytes(sums, panel.ending[first + row]));
                tile.outputs
                    .add((first + row) * panel.pitch)
                    .copy_from_nonoverlapping(bytes.as_ptr(), 8 * VECTORS);
            }
        }
    }

    /// The outputs of up to four vectors of sums.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn bytes<const VECTORS: usize>(&self, sums: [__m256i; VECTORS], multiplier: f32) -> __m256i {
        let Requantizer { output, lower, upper, .. } = *self.quant;
        let (output_zero, flip) = (output.zero, output.flip);
        let mut rounded = [_mm256_setzero_si256(); 4];
        for (rounded, sum) in rounded.iter_mut().zip(sums) {
            let scaled = _mm256_mul_ps(_mm256_cvtepi32_ps(sum), _mm256_set1_ps(multiplier));
            // Whatever is too large to convert would become the least integer.
            *rounded = _mm256_cvtps_epi32(_mm256_min_ps(scaled, _mm256_set1_ps(512.0)));
        }
        let ([a, b, c, d], zero) = (rounded, _mm256_set1_epi16(output_zero.into()));
        let low = _mm256_adds_epi16(_mm256_packs_epi32(a, b), zero);
        let high = _mm256_adds_epi16(_mm256_packs_epi32(c, d), zero);
        let bytes = _mm256_max_epi8(_mm256_packs_epi16(low, high), _mm256_set1_epi8(lower));
        let bytes = _mm256_min_epi8(bytes, _mm256_set1_epi8(upper));
        let bytes = _mm256_xor_si256(bytes, _mm256_set1_epi8(flip as i8));
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
    }
}

//! The microkernel of int8: 8 channels by 24 pixels, on cells of two input channels. Cells are widened to
//! i16 for `vpmaddwd`, which cannot saturate.

use core::arch::x86_64::*;
use core::mem::MaybeUninit;

use crate::cpu::blocking::gemm::MAX_KC;
use crate::cpu::{Avx2, Core};
use crate::kernel::api::gemm::{Microkernel, Panel, Planes, Tile, Tiles, Width, check_gemv};
use crate::kernel::portable::gemm::int8::pack;
use crate::kernel::{Matrix, MatrixMut};
use crate::quant::Requantizer;

/// The signed values of two input channels.
type Pair = [i8; 2];

const MR: usize = 8;

// SAFETY: `compute` picks the tile of the panel's width.
unsafe impl Microkernel<u8> for Avx2 {
    type Cell = Pair;
    const MR: usize = MR;
    const NR: usize = 24;
    const KR: usize = 2;
    const LANES: usize = 8;

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, u8, Pair>, tiles: impl Tiles<u8, Pair>) {
        // SAFETY: the token proves AVX2, the panel has the table's taps, and the rest is the caller's contract.
        self.enabled(
            #[inline(always)]
            || unsafe {
                let mut weights = [MaybeUninit::uninit(); MAX_KC];
                for (tap, wide) in weights[..panel.table.kc()].iter_mut().enumerate() {
                    wide.write(widen(panel.weights.add(tap * MR)));
                }
                let args = &Args {
                    weights: weights.as_ptr().cast(),
                    bias: panel.padded_bias(),
                    multipliers: panel.padded_multipliers(),
                };
                match panel.width {
                    // Sixteen registers hold three rows of a full tile.
                    Width::Full => tiles.for_each(
                        #[inline(always)]
                        |tile| {
                            rows::<3, 3>(panel, args, &tile, 0);
                            rows::<3, 3>(panel, args, &tile, 3);
                            rows::<2, 3>(panel, args, &tile, 6);
                        },
                    ),
                    _ => tiles.for_each(|tile| rows::<8, 1>(panel, args, &tile, 0)),
                }
            },
        );
    }

    fn gemv(self, _: &Core, column: &[Pair], weights: Matrix<'_, Pair>, accumulators: &mut [i32]) {
        // SAFETY: the token proves AVX2.
        unsafe { gemv(column, weights, accumulators) }
    }

    fn pack(self, to: MatrixMut<'_, Pair>, from: Planes<'_, u8>) {
        self.enabled(
            #[inline(always)]
            || pack(to, from),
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
fn gemv(column: &[Pair], weights: Matrix<'_, Pair>, accumulators: &mut [i32]) {
    let panels = check_gemv(MR, column, weights, accumulators);
    let mut vectors: [__m256i; 4] =
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(accumulators));
    for (tap, &input) in column.iter().enumerate() {
        let input = _mm256_cvtepi8_epi16(_mm_set1_epi16(bytemuck::cast(input)));
        for (vector, panel) in vectors.iter_mut().zip(panels) {
            // SAFETY: by the check each panel has this tap.
            let weights = unsafe { widen(panel.add(tap * MR)) };
            *vector = _mm256_add_epi32(*vector, _mm256_madd_epi16(input, weights));
        }
    }
    accumulators.copy_from_slice(bytemuck::cast_slice(&vectors));
}

/// What the tiles of one panel share.
struct Args {
    /// The panel's cells as pairs of i16, so that a load can splat one.
    weights: *const i32,
    bias: [i32; MR],
    multipliers: [f32; MR],
}

/// Computes `ROWS` of a tile's channels, from its channel `first`.
///
/// # Safety
///
/// As `Microkernel::compute`, and the weights have the table's taps.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn rows<const ROWS: usize, const VECTORS: usize>(
    panel: &Panel<'_, '_, u8, Pair>,
    args: &Args,
    tile: &Tile<u8, Pair, VECTORS>,
    first: usize,
) {
    let partials = tile.partials.cast::<[__m256i; VECTORS]>().wrapping_add(first);
    let mut accumulators = [[_mm256_setzero_si256(); VECTORS]; ROWS];
    // SAFETY: by the contract each pointer covers those rows and vectors, and the table's taps.
    unsafe {
        for (row, accumulators) in accumulators.iter_mut().enumerate() {
            *accumulators = match panel.bias {
                Some(_) => [_mm256_set1_epi32(args.bias[first + row]); VECTORS],
                None => partials.add(row).read_unaligned(),
            };
        }
        for (tap, offset) in panel.table.offsets().enumerate() {
            let mut inputs = [_mm256_setzero_si256(); VECTORS];
            for (input, first_tap) in inputs.iter_mut().zip(tile.inputs) {
                *input = widen(first_tap.byte_offset(offset));
            }
            for (row, accumulators) in accumulators.iter_mut().enumerate() {
                let weight = _mm256_set1_epi32(*args.weights.add(tap * MR + first + row));
                for (accumulator, input) in accumulators.iter_mut().zip(inputs) {
                    *accumulator = _mm256_add_epi32(*accumulator, _mm256_madd_epi16(input, weight));
                }
            }
        }
        for (row, accumulators) in accumulators.into_iter().enumerate() {
            if !panel.last {
                partials.add(row).write_unaligned(accumulators);
                continue;
            }
            let bytes =
                requantize(panel.epilogue.quant, accumulators, args.multipliers[first + row]);
            let to = tile.outputs.add((first + row) * panel.output_pitch);
            to.copy_from_nonoverlapping((&raw const bytes).cast(), 8 * VECTORS);
        }
    }
}

/// The outputs of up to four vectors of accumulators.
#[inline]
#[target_feature(enable = "avx2")]
fn requantize<const VECTORS: usize>(
    quant: &Requantizer,
    accumulators: [__m256i; VECTORS],
    multiplier: f32,
) -> __m256i {
    let Requantizer { output, lower, upper, .. } = *quant;
    let (output_zero, flip) = (output.zero, output.flip);
    let mut rounded = [_mm256_setzero_si256(); 4];
    for (rounded, sum) in rounded.iter_mut().zip(accumulators) {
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

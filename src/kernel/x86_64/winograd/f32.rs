//! Winograd's transforms.

use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gather;
use crate::kernel::api::winograd::{OutputLine, WinogradKernels};
use crate::kernel::x86_64::epilogue::epilogue_in_registers;
use crate::kernel::x86_64::lane::load_each;

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn points([d0, d1, d2, d3, d4, d5]: [__m256; 6]) -> [__m256; 6] {
    let four = _mm256_set1_ps(4.0);
    let (even, odd) = (_mm256_sub_ps(d4, d2), _mm256_sub_ps(d3, d1));
    let (a, b, twice) =
        (_mm256_fnmadd_ps(d2, four, d4), _mm256_fnmadd_ps(d1, four, d3), _mm256_add_ps(odd, odd));
    [
        _mm256_fmadd_ps(_mm256_sub_ps(d0, d2), four, even),
        _mm256_add_ps(a, b),
        _mm256_sub_ps(a, b),
        _mm256_add_ps(even, twice),
        _mm256_sub_ps(even, twice),
        _mm256_fnmadd_ps(odd, four, _mm256_sub_ps(d5, d3)),
    ]
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn outputs([m0, m1, m2, m3, m4, m5]: [__m256; 6]) -> [__m256; 4] {
    let (p, q) = (_mm256_add_ps(m1, m2), _mm256_sub_ps(m1, m2));
    let (r, s) = (_mm256_add_ps(m3, m4), _mm256_sub_ps(m3, m4));
    [
        _mm256_add_ps(_mm256_add_ps(m0, p), r),
        _mm256_fmadd_ps(s, _mm256_set1_ps(2.0), q),
        _mm256_fmadd_ps(r, _mm256_set1_ps(4.0), p),
        _mm256_fmadd_ps(s, _mm256_set1_ps(8.0), _mm256_add_ps(m5, q)),
    ]
}

/// Transposes the 4x4 floats in the low 128 bits, and those in the high 128 bits.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn transpose([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
    let (ab0, ab1) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
    let (cd0, cd1) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
    [
        _mm256_shuffle_ps::<0x44>(ab0, cd0),
        _mm256_shuffle_ps::<0xee>(ab0, cd0),
        _mm256_shuffle_ps::<0x44>(ab1, cd1),
        _mm256_shuffle_ps::<0xee>(ab1, cd1),
    ]
}

/// # Safety
///
/// The CPU has AVX, and six rows `pitch` bytes apart have eight floats from `first`.
#[inline(always)]
unsafe fn load_six(first: *const f32, pitch: usize) -> [__m256; 6] {
    // SAFETY: the caller's contract.
    unsafe { load_each([0, 1, 2, 3, 4, 5].map(|row| first.wrapping_byte_add(row * pitch))) }
}

/// # Safety
///
/// As [`load_six`].
#[inline(always)]
unsafe fn store_six(first: *mut f32, pitch: usize, rows: [__m256; 6]) {
    for (row, vector) in rows.into_iter().enumerate() {
        // SAFETY: the caller's contract.
        unsafe { _mm256_storeu_ps(first.byte_add(row * pitch), vector) };
    }
}

// SAFETY: each loop takes whole vectors, as the defaults promise.
unsafe impl WinogradKernels for Avx2 {
    #[inline(always)]
    unsafe fn inputs_down(
        self,
        from: [*const f32; 6],
        _: usize,
        to: *mut f32,
        to_pitch: usize,
        len: usize,
    ) {
        for x in gather::tiles(len, 8) {
            // SAFETY: the token proves AVX2 and FMA, and by the contract each row has this vector.
            unsafe {
                store_six(
                    to.add(x),
                    to_pitch,
                    points(load_each(from.map(|row| row.wrapping_add(x)))),
                )
            };
        }
    }

    #[inline(always)]
    unsafe fn inputs_along(self, from: *const f32, to: *mut f32, to_pitch: usize, tiles: usize) {
        for first in (0..tiles).step_by(8) {
            // SAFETY: the token proves AVX2 and FMA, and the line has these eight tiles and the next.
            unsafe {
                let from = from.add(4 * first);
                let mut fours = [_mm256_setzero_ps(); 5];
                for (index, four) in fours.iter_mut().enumerate() {
                    *four = _mm256_loadu2_m128(from.add(4 * index + 16), from.add(4 * index));
                }
                let [a, b, c, d, e] = fours;
                let ([d0, d1, d2, d3], [d4, d5, _, _]) =
                    (transpose([a, b, c, d]), transpose([b, c, d, e]));
                store_six(to.add(first), to_pitch, points([d0, d1, d2, d3, d4, d5]));
            }
        }
    }

    #[inline(always)]
    unsafe fn outputs_along(
        self,
        from: *const f32,
        from_pitch: usize,
        _: usize,
        to: *mut f32,
        tiles: usize,
    ) {
        for first in (0..tiles).step_by(8) {
            // SAFETY: the token proves AVX2 and FMA, and both sides have these eight tiles.
            unsafe {
                for (tile, pair) in transpose(outputs(load_six(from.add(first), from_pitch)))
                    .into_iter()
                    .enumerate()
                {
                    _mm256_storeu2_m128(
                        to.add(4 * (first + tile + 4)),
                        to.add(4 * (first + tile)),
                        pair,
                    );
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine, epilogue: &Epilogue<'_>) {
        let [bias, scale, shift, _] = line.values;
        for x in gather::tiles(line.len, 8) {
            // SAFETY: the token proves AVX2 and FMA, and by the contract each row has this vector.
            unsafe {
                let mut products = load_six(line.from.add(x), line.from_pitch);
                products[1] = _mm256_add_ps(products[1], _mm256_set1_ps(bias));
                let mut results = outputs(products);
                let residual = |row: usize| _mm256_loadu_ps(line.residual[row].add(x));
                epilogue_in_registers(&mut results, epilogue, |_| [scale, shift], residual);
                for row in (0..4).rev() {
                    _mm256_storeu_ps(line.to[row].add(x), results[row]);
                }
            }
        }
    }

    #[inline(always)]
    fn with_features(self, work: impl FnOnce()) {
        self.enabled(work);
    }
}

//! Winograd's transforms. Those of f16 are scalar.

use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gather;
use crate::kernel::api::winograd::{OutputLine, Rows, WinogradKernels};
use crate::kernel::x86_64::epilogue::epilogue_in_registers;
use crate::kernel::x86_64::lane::{load_each, transpose_4x4s};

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

/// # Safety
///
/// The CPU has AVX, and each row has eight floats from column `x`.
#[inline(always)]
unsafe fn load_six(from: Rows, x: usize) -> [__m256; 6] {
    // SAFETY: the caller's contract.
    unsafe { load_each(from.column(x).map(|from| from.cast_const())) }
}

/// # Safety
///
/// As [`load_six`], and the rows are writable.
#[inline(always)]
unsafe fn store_six(to: Rows, x: usize, points: [__m256; 6]) {
    for (to, vector) in to.column(x).into_iter().zip(points) {
        // SAFETY: the caller's contract.
        unsafe { _mm256_storeu_ps(to, vector) };
    }
}

// SAFETY: it has only the scalar loops.
#[cfg(feature = "f16")]
unsafe impl WinogradKernels<half::f16> for Avx2 {}

// SAFETY: each loop takes whole vectors, as the defaults promise.
unsafe impl WinogradKernels for Avx2 {
    #[inline(always)]
    unsafe fn inputs_down(self, from: [*const f32; 6], _: usize, to: Rows, len: usize) {
        for x in gather::tiles(len, 8) {
            // SAFETY: the token proves AVX2 and FMA, and by the contract each row has this vector.
            unsafe { store_six(to, x, points(load_each(from.map(|row| row.wrapping_add(x))))) };
        }
    }

    #[inline(always)]
    unsafe fn inputs_along(self, from: *const f32, to: Rows, tiles: usize) {
        for first in (0..tiles).step_by(8) {
            // SAFETY: the token proves AVX2 and FMA, and the line has these eight tiles and the next.
            unsafe {
                let from = from.add(4 * first);
                let mut fours = [_mm256_setzero_ps(); 5];
                for (index, four) in fours.iter_mut().enumerate() {
                    *four = _mm256_loadu2_m128(from.add(4 * index + 16), from.add(4 * index));
                }
                let [a, b, c, d, e] = fours;
                let [d0, d1, d2, d3] = transpose_4x4s([a, b, c, d]);
                let [d4, d5, _, _] = transpose_4x4s([b, c, d, e]);
                store_six(to, first, points([d0, d1, d2, d3, d4, d5]));
            }
        }
    }

    #[inline(always)]
    unsafe fn outputs_along(self, from: Rows, _: usize, to: *mut f32, tiles: usize) {
        for first in (0..tiles).step_by(8) {
            // SAFETY: the token proves AVX2 and FMA, and both sides have these eight tiles.
            unsafe {
                let pairs = transpose_4x4s(outputs(load_six(from, first)));
                for (tile, pair) in (first..).zip(pairs) {
                    _mm256_storeu2_m128(to.add(4 * (tile + 4)), to.add(4 * tile), pair);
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
                let mut products = load_six(line.from, x);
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

//! Floats of either type as vectors of eight f32.

use core::arch::x86_64::*;

use bytemuck::cast;

use crate::numeric::Real;

/// A float that AVX2 computes as f32. That gives the bits of f16 arithmetic, because a sum or a product of
/// f16 that is rounded to f32 and then to f16 equals one that is rounded once.
///
/// # Safety
///
/// Each function needs AVX2, FMA and F16C.
pub(crate) trait Lane: Real {
    unsafe fn load(from: &[Self; 8]) -> __m256;

    unsafe fn stored(vector: __m256) -> [Self; 8];

    /// `sum + a * b` of values of this type, rounded once to it.
    unsafe fn mla_vectors(sum: __m256, a: __m256, b: __m256) -> __m256;
}

impl Lane for f32 {
    #[inline(always)]
    unsafe fn load(from: &[Self; 8]) -> __m256 {
        cast(*from)
    }

    #[inline(always)]
    unsafe fn stored(vector: __m256) -> [Self; 8] {
        cast(vector)
    }

    #[inline(always)]
    unsafe fn mla_vectors(sum: __m256, a: __m256, b: __m256) -> __m256 {
        // SAFETY: as the caller promises.
        unsafe { _mm256_fmadd_ps(a, b, sum) }
    }
}

#[cfg(feature = "f16")]
impl Lane for half::f16 {
    #[inline(always)]
    unsafe fn load(from: &[Self; 8]) -> __m256 {
        // SAFETY: as the caller promises.
        unsafe { _mm256_cvtph_ps(cast(*from)) }
    }

    #[inline(always)]
    unsafe fn stored(vector: __m256) -> [Self; 8] {
        // SAFETY: as the caller promises.
        cast(unsafe { _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(vector) })
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe fn mla_vectors(sum: __m256, a: __m256, b: __m256) -> __m256 {
        let near = _mm256_fmadd_ps(a, b, sum);
        // A product of f16 is exact in f32, so Knuth's two-sum finds what `near` lost. Rounded to odd
        // instead, it cannot land on a tie of f16.
        let taken = _mm256_sub_ps(near, sum);
        let lost = _mm256_sub_ps(sum, _mm256_sub_ps(near, taken));
        let lost = _mm256_add_ps(lost, _mm256_fmsub_ps(a, b, taken));
        let inexact = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_NEQ_OQ>(lost, _mm256_setzero_ps()));
        let last = _mm256_srli_epi32::<31>(inexact);
        let beyond = _mm256_srli_epi32::<31>(_mm256_castps_si256(_mm256_xor_ps(near, lost)));
        let truncated = _mm256_sub_epi32(_mm256_castps_si256(near), _mm256_and_si256(beyond, last));
        round::<Self>(_mm256_castsi256_ps(_mm256_or_si256(truncated, last)))
    }
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn widen<T: Lane>(from: &[T; 8]) -> __m256 {
    // SAFETY: the features are enabled.
    unsafe { T::load(from) }
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn narrow<T: Lane>(vector: __m256) -> [T; 8] {
    // SAFETY: the features are enabled.
    unsafe { T::stored(vector) }
}

/// `sum + a * b` of values of `T`, rounded once to `T`.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn mla<T: Lane>(sum: __m256, a: __m256, b: __m256) -> __m256 {
    // SAFETY: the features are enabled.
    unsafe { T::mla_vectors(sum, a, b) }
}

/// `value` in every lane.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn splat<T: Lane>(value: T) -> __m256 {
    widen(&[value; 8])
}

/// The nearest values of `T`.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn round<T: Lane>(vector: __m256) -> __m256 {
    widen(&narrow::<T>(vector))
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn load(from: &[f32; 8]) -> __m256 {
    // SAFETY: the array holds the eight floats.
    unsafe { _mm256_loadu_ps(from.as_ptr()) }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn store(to: &mut [f32; 8], vector: __m256) {
    // SAFETY: the array holds the eight floats.
    unsafe { _mm256_storeu_ps(to.as_mut_ptr(), vector) }
}

/// Loads a vector from each pointer. `map` has no target features, so it might not inline the intrinsic.
///
/// # Safety
///
/// Each pointer is valid for eight floats.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) unsafe fn load_each<const N: usize>(pointers: [*const f32; N]) -> [__m256; N] {
    let mut vectors = [_mm256_setzero_ps(); N];
    for (vector, pointer) in vectors.iter_mut().zip(pointers) {
        // SAFETY: the caller's contract.
        *vector = unsafe { _mm256_loadu_ps(pointer) };
    }
    vectors
}

/// Transposes the 4x4 floats in the low 128 bits, and those in the high 128 bits.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn transpose_4x4s([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
    let (ab0, ab1) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
    let (cd0, cd1) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
    [
        _mm256_shuffle_ps::<0x44>(ab0, cd0),
        _mm256_shuffle_ps::<0xee>(ab0, cd0),
        _mm256_shuffle_ps::<0x44>(ab1, cd1),
        _mm256_shuffle_ps::<0xee>(ab1, cd1),
    ]
}

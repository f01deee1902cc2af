//! Floats of either type as vectors of eight f32.

use core::arch::x86_64::*;

use bytemuck::cast;

use crate::element::Real;

/// A sum or a product of f16 that is rounded to f32 and then to f16 has the bits of one rounding.
///
/// # Safety
///
/// Each function needs AVX2 and F16C.
pub(crate) trait Lane: Real {
    unsafe fn load(from: &[Self; 8]) -> __m256;

    unsafe fn stored(vector: __m256) -> [Self; 8];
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
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
pub(super) fn widen<T: Lane>(from: &[T; 8]) -> __m256 {
    // SAFETY: the features are enabled.
    unsafe { T::load(from) }
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
pub(super) fn narrow<T: Lane>(vector: __m256) -> [T; 8] {
    // SAFETY: the features are enabled.
    unsafe { T::stored(vector) }
}

/// The nearest values of `T`.
#[inline]
#[target_feature(enable = "avx2,f16c")]
pub(super) fn round<T: Lane>(vector: __m256) -> __m256 {
    widen(&narrow::<T>(vector))
}

//! Interleaving the phases of a deconvolution.

use core::arch::x86_64::*;

#[cfg(feature = "f16")]
use half::f16;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::deconv::{InterleaveKernels, check_interleave, interleave_scalar};
use crate::kernel::x86_64::lane::load_each;

impl InterleaveKernels<f32> for Avx2 {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [f32], from: [&[f32]; N], step: usize) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { interleave(to, from, step) }
    }
}

#[cfg(feature = "f16")]
impl InterleaveKernels<f16> for Avx2 {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [f16], from: [&[f16]; N], step: usize) {
        Portable.interleave(to, from, step);
    }
}

impl InterleaveKernels<u16> for Avx2 {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [u16], from: [&[u16]; N], step: usize) {
        Portable.interleave(to, from, step);
    }
}

impl InterleaveKernels<u8> for Avx2 {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [u8], from: [&[u8]; N], step: usize) {
        Portable.interleave(to, from, step);
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn interleave<const N: usize>(to: &mut [f32], from: [&[f32]; N], step: usize) {
    let vectors = check_interleave(to, from, step) / 8;
    for column in (0..vectors).map(|vector| vector * 8) {
        // SAFETY: by the check, the eight columns lie in each row and their outputs in `to`.
        unsafe {
            let at = to.as_mut_ptr().add(column * step);
            match load_each(from.map(|row| row.as_ptr().wrapping_add(column)))[..] {
                [a, b] if step == 2 => {
                    let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                    _mm256_storeu_ps(at, _mm256_permute2f128_ps::<0x20>(low, high));
                    _mm256_storeu_ps(at.add(8), _mm256_permute2f128_ps::<0x31>(low, high));
                }
                [a, b, c] if step == 3 => {
                    // Each float moves to the lane that it has in its own vector of outputs.
                    let a = _mm256_permutevar8x32_ps(a, _mm256_setr_epi32(0, 3, 6, 1, 4, 7, 2, 5));
                    let b = _mm256_permutevar8x32_ps(b, _mm256_setr_epi32(5, 0, 3, 6, 1, 4, 7, 2));
                    let c = _mm256_permutevar8x32_ps(c, _mm256_setr_epi32(2, 5, 0, 3, 6, 1, 4, 7));
                    let thirds =
                        |a, b, c| _mm256_blend_ps::<0x24>(_mm256_blend_ps::<0x92>(a, b), c);
                    _mm256_storeu_ps(at, thirds(a, b, c));
                    _mm256_storeu_ps(at.add(8), thirds(c, a, b));
                    _mm256_storeu_ps(at.add(16), thirds(b, c, a));
                }
                [a, b, c, d] => {
                    let low = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
                    let high = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
                    let store = |index: usize, columns| {
                        let first = at.add(index * step);
                        _mm256_storeu2_m128(first.add(4 * step), first, columns);
                    };
                    store(0, _mm256_shuffle_ps::<0x44>(low.0, low.1));
                    store(1, _mm256_shuffle_ps::<0xee>(low.0, low.1));
                    store(2, _mm256_shuffle_ps::<0x44>(high.0, high.1));
                    store(3, _mm256_shuffle_ps::<0xee>(high.0, high.1));
                }
                _ => return interleave_scalar(0, to, from, step),
            }
        }
    }
    interleave_scalar(vectors * 8, to, from, step);
}

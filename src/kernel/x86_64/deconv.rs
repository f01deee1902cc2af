//! Joining the phases of a transposed convolution.

use core::arch::x86_64::*;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::cpu::Avx2;
use crate::cpu::Portable;
use crate::kernel::api::deconv::{InterleaveKernels, check_interleave, interleave_from};
use crate::kernel::x86_64::lane::load_each;

impl<T: Pod> InterleaveKernels<T> for Avx2 {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [T], from: [&[T]; N], step: usize) {
        if size_of::<T>() < size_of::<f32>() {
            return Portable.interleave(to, from, step);
        }
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { interleave(cast_slice_mut(to), from.map(cast_slice), step) }
    }
}

#[target_feature(enable = "avx2,fma")]
fn interleave<const N: usize>(to: &mut [f32], from: [&[f32]; N], step: usize) {
    let columns = check_interleave(to, from, step);
    let vectors = if matches!((N, step), (2, 2) | (3, 3) | (4, _)) { columns / 8 } else { 0 };
    for column in (0..vectors).map(|vector| vector * 8) {
        // SAFETY: by the check, the eight columns lie in each row and their places in `to`.
        unsafe {
            let to = to.as_mut_ptr().add(column * step);
            match load_each(from.map(|row| row.as_ptr().wrapping_add(column)))[..] {
                [a, b] => {
                    let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                    _mm256_storeu_ps(to, _mm256_permute2f128_ps::<0x20>(low, high));
                    _mm256_storeu_ps(to.add(8), _mm256_permute2f128_ps::<0x31>(low, high));
                }
                [a, b, c] => {
                    // Each float moves to the lane that it has in its own vector of outputs.
                    let a = _mm256_permutevar8x32_ps(a, _mm256_setr_epi32(0, 3, 6, 1, 4, 7, 2, 5));
                    let b = _mm256_permutevar8x32_ps(b, _mm256_setr_epi32(5, 0, 3, 6, 1, 4, 7, 2));
                    let c = _mm256_permutevar8x32_ps(c, _mm256_setr_epi32(2, 5, 0, 3, 6, 1, 4, 7));
                    let thirds =
                        |a, b, c| _mm256_blend_ps::<0x24>(_mm256_blend_ps::<0x92>(a, b), c);
                    _mm256_storeu_ps(to, thirds(a, b, c));
                    _mm256_storeu_ps(to.add(8), thirds(c, a, b));
                    _mm256_storeu_ps(to.add(16), thirds(b, c, a));
                }
                [a, b, c, d] => {
                    let low = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
                    let high = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
                    let store = |index: usize, fours| {
                        _mm256_storeu2_m128(
                            to.add((index + 4) * step),
                            to.add(index * step),
                            fours,
                        );
                    };
                    store(0, _mm256_shuffle_ps::<0x44>(low.0, low.1));
                    store(1, _mm256_shuffle_ps::<0xee>(low.0, low.1));
                    store(2, _mm256_shuffle_ps::<0x44>(high.0, high.1));
                    store(3, _mm256_shuffle_ps::<0xee>(high.0, high.1));
                }
                _ => unreachable!(),
            }
        }
    }
    interleave_from(vectors * 8, to, from, step);
}

//! Converting between channels-last pixels and planes.

use core::arch::x86_64::*;

use crate::cpu::{Avx2, Portable};
use crate::kernel::MatrixMut;
use crate::kernel::api::deconv::InterleaveKernels;
use crate::kernel::api::layout::{Channel, LayoutKernels, MoveKernels};
use crate::kernel::api::transpose::TransposeKernel;

impl<T: Copy> MoveKernels<T> for Avx2
where
    Self: InterleaveKernels<T> + TransposeKernel<T>,
{
    fn deinterleave(self, planes: MatrixMut<'_, T>, pixels: &[T]) {
        self.enabled(
            #[inline(always)]
            || Portable.deinterleave(planes, pixels),
        );
    }
}

impl LayoutKernels for Avx2 {
    fn normalize(self, plane: &mut [f32], pixels: &[u8], channel: Channel) {
        let (Channel { step, scale, shift, .. }, indices) = (channel, channel.widening_shuffle());
        let (vectors, rest) = plane.split_at_mut(channel.vector_len(plane.len(), pixels) / 8 * 8);
        Portable.normalize(rest, &pixels[vectors.len() * step..], channel);
        if vectors.is_empty() {
            return;
        }
        // SAFETY: the token proves AVX2, and by `vector_len` both loads lie within `pixels`.
        self.cover(vectors.len(), move |x| unsafe {
            let first = pixels.as_ptr().add(x * step);
            let bytes = _mm256_loadu2_m128i(first.add(4 * step).cast(), first.cast());
            let indices = _mm256_broadcastsi128_si256(_mm_loadu_si128(indices.as_ptr().cast()));
            let floats = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, indices));
            let scaled = _mm256_mul_ps(floats, _mm256_set1_ps(scale));
            let shifted = _mm256_add_ps(scaled, _mm256_set1_ps(shift));
            _mm256_storeu_ps(vectors.as_mut_ptr().add(x), shifted);
        });
    }
}

#[cfg(feature = "f16")]
impl LayoutKernels<half::f16> for Avx2 {
    portable! {
        normalize(plane: &mut [half::f16], pixels: &[u8], channel: Channel);
    }
}

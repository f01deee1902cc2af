//! The kernels of a resize. Rows shorter than a vector go to the portable ones.

use core::arch::x86_64::*;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::resize::{
    BYTE_LANES, Int8ResizeKernels, ResizeKernels, check_gather_columns, check_same_len,
    check_shuffle_rows, source_vector,
};
use crate::kernel::{Matrix, MatrixMut};

impl ResizeKernels for Avx2 {
    #[inline]
    fn copy(self, to: &mut [f32], from: &[f32]) {
        to.copy_from_slice(from);
    }

    #[inline]
    fn nearest_x2(self, to: &mut [f32], from: &[f32]) {
        assert!(to.len() == 2 * from.len());
        if from.len() < 8 {
            return Portable.nearest_x2(to, from);
        }
        // SAFETY: the token proves AVX2. Each vector lies within `from`, and twice it within `to`.
        self.cover(from.len(), move |x| unsafe {
            let floats = _mm256_loadu_ps(from.as_ptr().add(x));
            store_zipped(to.as_mut_ptr().add(2 * x), floats, floats);
        });
    }

    #[inline]
    fn bilinear_x2(self, to: &mut [f32], from: &[f32]) {
        assert!(to.len() + 2 == 2 * from.len());
        if from.len() < 9 {
            return Portable.bilinear_x2(to, from);
        }
        // SAFETY: as in `nearest_x2`, and the float after each vector lies within `from` too.
        self.cover(from.len() - 1, move |x| unsafe {
            let (a, b) =
                (_mm256_loadu_ps(from.as_ptr().add(x)), _mm256_loadu_ps(from.as_ptr().add(x + 1)));
            let (near, far) = (_mm256_set1_ps(0.75), _mm256_set1_ps(0.25));
            let (even, odd) = (blend(a, near, b, far), blend(a, far, b, near));
            store_zipped(to.as_mut_ptr().add(2 * x), even, odd);
        });
    }

    #[inline]
    fn blend_rows(self, to: &mut [f32], [a, b]: [&[f32]; 2], weights: &[f32; 2]) {
        check_same_len(to, [a, b]);
        if to.len() < 8 {
            return Portable.blend_rows(to, [a, b], weights);
        }
        let [of_a, of_b] = *weights;
        // SAFETY: the token proves AVX2 and FMA, and each vector lies within all three rows.
        self.cover(to.len(), move |x| unsafe {
            let (a, b) = (_mm256_loadu_ps(a.as_ptr().add(x)), _mm256_loadu_ps(b.as_ptr().add(x)));
            let blended = blend(a, _mm256_set1_ps(of_a), b, _mm256_set1_ps(of_b));
            _mm256_storeu_ps(to.as_mut_ptr().add(x), blended);
        });
    }

    #[inline]
    fn blend_columns(self, to: &mut [f32], [a, b]: [&[f32]; 2], [of_a, of_b]: [&[f32]; 2]) {
        check_same_len(to, [a, b, of_a, of_b]);
        if to.len() < 8 {
            return Portable.blend_columns(to, [a, b], [of_a, of_b]);
        }
        // SAFETY: the token proves AVX2 and FMA, and each vector lies within all five rows.
        self.cover(to.len(), move |x| unsafe {
            let (a, of_a) =
                (_mm256_loadu_ps(a.as_ptr().add(x)), _mm256_loadu_ps(of_a.as_ptr().add(x)));
            let (b, of_b) =
                (_mm256_loadu_ps(b.as_ptr().add(x)), _mm256_loadu_ps(of_b.as_ptr().add(x)));
            let on_a = _mm256_cmp_ps::<_CMP_EQ_OQ>(of_b, _mm256_setzero_ps());
            let blended = _mm256_blendv_ps(blend(a, of_a, b, of_b), a, on_a);
            _mm256_storeu_ps(to.as_mut_ptr().add(x), blended);
        });
    }

    #[inline]
    fn gather_columns(self, to: MatrixMut<'_>, from: Matrix<'_>, columns: &[u32]) {
        match columns.len() {
            // SAFETY: the token proves AVX2 and FMA.
            8.. => unsafe { gather_columns(to, from, columns) },
            _ => Portable.gather_columns(to, from, columns),
        }
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn blend(a: __m256, of_a: __m256, b: __m256, of_b: __m256) -> __m256 {
    _mm256_fmadd_ps(b, of_b, _mm256_mul_ps(a, of_a))
}

/// Stores the lanes of both vectors, interleaved.
///
/// # Safety
///
/// `to` is valid for sixteen floats.
#[inline]
#[target_feature(enable = "avx2,fma")]
unsafe fn store_zipped(to: *mut f32, even: __m256, odd: __m256) {
    let (low, high) = (_mm256_unpacklo_ps(even, odd), _mm256_unpackhi_ps(even, odd));
    // SAFETY: as the caller promises.
    unsafe {
        _mm256_storeu_ps(to, _mm256_permute2f128_ps::<0x20>(low, high));
        _mm256_storeu_ps(to.add(8), _mm256_permute2f128_ps::<0x31>(low, high));
    }
}

/// Goes down the rows with eight columns at a time, which are shuffled if one vector holds them.
#[target_feature(enable = "avx2,fma")]
fn gather_columns(mut to: MatrixMut<'_>, from: Matrix<'_>, columns: &[u32]) {
    check_gather_columns(&to, &from, columns);
    for x in tiles(columns.len(), 8) {
        let eight = columns[x..].first_chunk::<8>().expect("a whole tile");
        let Some(first) = source_vector(eight, from.columns()) else {
            Portable.gather_columns(to.block(0..from.rows(), x..x + 8), from, eight);
            continue;
        };
        // SAFETY: the tile lies within each row of `to`, and the source vector within each of `from`.
        unsafe {
            let lanes = _mm256_loadu_si256(eight.as_ptr().cast());
            let lanes = _mm256_sub_epi32(lanes, _mm256_set1_epi32(first.cast_signed()));
            for row in 0..to.rows() {
                let floats = _mm256_loadu_ps(from.row_ptr(row).add(first as usize));
                _mm256_storeu_ps(to.row_ptr(row).add(x), _mm256_permutevar8x32_ps(floats, lanes));
            }
        }
    }
}

impl Int8ResizeKernels for Avx2 {
    #[inline]
    fn shuffle_rows(
        self,
        (to, pitch): (&mut [u8], usize),
        from: &[u8],
        offsets: &[usize],
        lanes: &[u8; BYTE_LANES],
    ) {
        check_shuffle_rows((to, pitch), from, offsets);
        // SAFETY: the token proves AVX2, and the check covers each vector.
        self.enabled(move || unsafe {
            for (row, &offset) in offsets.iter().enumerate() {
                let bytes = _mm_loadu_si128(from.as_ptr().add(offset).cast());
                let shuffled = _mm_shuffle_epi8(bytes, bytemuck::cast(*lanes));
                _mm_storeu_si128(to.as_mut_ptr().add(row * pitch).cast(), shuffled);
            }
        });
    }

    #[inline]
    fn blend_to_bytes(self, to: &mut [u8], from: [&[f32]; 2], weights: [f32; 2], flip: u8) {
        self.enabled(move || Portable.blend_to_bytes(to, from, weights, flip));
    }
}

#[cfg(feature = "f16")]
impl ResizeKernels<half::f16> for Avx2 {
    portable! {
        copy(to: &mut [half::f16], from: &[half::f16]);
        nearest_x2(to: &mut [half::f16], from: &[half::f16]);
        bilinear_x2(to: &mut [half::f16], from: &[half::f16]);
        blend_rows(to: &mut [half::f16], from: [&[half::f16]; 2], weights: &[half::f16; 2]);
        blend_columns(to: &mut [half::f16], from: [&[half::f16]; 2], weights: [&[half::f16]; 2]);
        gather_columns(to: MatrixMut<'_, half::f16>, from: Matrix<'_, half::f16>, columns: &[u32]);
    }
}

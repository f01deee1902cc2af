//! Maxima of int8 and of f16, down a strip.

use core::arch::x86_64::*;

use crate::kernel::tiling::pool::Strip;

/// The maxima of a strip of `BYTES` a lane. `enter` gives each lane a key whose order as a signed integer
/// is that of the cells, and `leave` the cell of a key.
///
/// # Safety
///
/// The strip comes from `Sweep::strips` for this window.
#[inline]
#[target_feature(enable = "avx2")]
pub(in crate::kernel) unsafe fn maxima<const SIZE: usize, const STRIDE: usize, const BYTES: i32>(
    strip: Strip<'_>,
    enter: impl Fn(__m256i) -> __m256i,
    leave: impl Fn(__m128i) -> __m128i,
) {
    let max = |a, b| if BYTES == 1 { _mm_max_epi8(a, b) } else { _mm_max_epi16(a, b) };
    let max_both = |a, b| if BYTES == 1 { _mm256_max_epi8(a, b) } else { _mm256_max_epi16(a, b) };
    let next = |lanes| _mm_srli_si128::<BYTES>(lanes);
    let evens_first = _mm256_broadcastsi128_si256(match BYTES {
        1 => _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15),
        _ => _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15),
    });
    let lowest = enter(bytemuck::cast(strip.lanes.identities));
    let last = _mm_set1_epi64x(i64::from_le_bytes(strip.lanes.last));
    // SAFETY: the padding is a vector, and each row has the bytes that are loaded and stored.
    unsafe {
        let padding = _mm256_loadu_si256(strip.lanes.padding.as_ptr().cast());
        for row in 0..strip.rows {
            let load = |index: usize| {
                let from = strip.from[index].add(row * strip.pitch);
                enter(match STRIDE {
                    1 => _mm256_zextsi128_si256(_mm_loadu_si128(from.cast())),
                    _ => _mm256_loadu_si256(from.cast()),
                })
            };
            let upper = if SIZE == 3 { max_both(load(0), load(1)) } else { load(0) };
            let columns = _mm256_blendv_epi8(max_both(upper, load(2)), lowest, padding);
            let (first, second, third) = if STRIDE == 1 {
                let first = _mm256_castsi256_si128(columns);
                (first, next(first), next(next(first)))
            } else {
                let unzipped = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_shuffle_epi8(
                    columns,
                    evens_first,
                ));
                let evens = _mm256_castsi256_si128(unzipped);
                (evens, _mm256_extracti128_si256::<1>(unzipped), next(evens))
            };
            let outputs = leave(max(if SIZE == 3 { max(first, third) } else { first }, second));
            let to = strip.to.add(row * strip.to_pitch);
            _mm_storeu_si64(to, outputs);
            _mm_storeu_si64(to.add(strip.second), _mm_shuffle_epi8(outputs, last));
        }
    }
}

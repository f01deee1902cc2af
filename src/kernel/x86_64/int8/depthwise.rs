//! Depthwise kernels.

use core::arch::x86_64::*;

use crate::kernel::Avx2;
use crate::kernel::contract::depthwise::int8::{ByteRows, FlatKernels, FlatPlanes, Form};

impl FlatKernels for Avx2 {
    const FORM: Form = Form::Quads;
    const COMPLEMENTS: bool = true;

    fn copy(self, rows: ByteRows<'_>) {
        // SAFETY: the token proves AVX2.
        unsafe { strips(rows) }
    }

    fn planes(self, planes: FlatPlanes<'_>) {
        assert!(planes.filters.form() == Form::Quads);
        // SAFETY: the token proves AVX2.
        unsafe {
            if planes.filters.across() == 1 { quads::<1>(planes) } else { quads::<2>(planes) }
        }
    }
}

#[target_feature(enable = "avx2")]
fn strips(rows: ByteRows<'_>) {
    // SAFETY: every access is to bytes that a `Strip` promises.
    rows.for_each(1, |strip| unsafe {
        let mask = _mm_loadu_si128(strip.mask.as_ptr().cast());
        let flips =
            _mm_blendv_epi8(_mm_set1_epi8(strip.fill as i8), _mm_set1_epi8(strip.flip as i8), mask);
        for plane in 0..strip.planes {
            let from = strip.from.add(plane * strip.from_pitches[0]);
            let to = strip.to.add(plane * strip.to_pitches[0]);
            for row in 0..strip.rows {
                let bytes = _mm_loadu_si128(from.add(row * strip.from_pitches[1]).cast());
                let bytes = _mm_xor_si128(_mm_and_si128(bytes, mask), flips);
                _mm_storeu_si128(to.add(row * strip.to_pitches[1]).cast(), bytes);
            }
        }
    });
}

/// Tiles of four vectors, whose lanes are outputs four bytes apart.
///
/// `pmaddubsw` cannot saturate when its unsigned operand is a weight's magnitude, which is at most
/// 128. The sign moves to the input as a complement, and the start makes up for that being one short.
#[target_feature(enable = "avx2")]
fn quads<const ACROSS: usize>(planes: FlatPlanes<'_>) {
    // The first input of each vector; and the order of the packed outputs, and of their stores.
    let (firsts, order, stores) = match ACROSS {
        1 => ([0, 1, 2, 3], [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15u8], [0, 1, 2, 3]),
        _ => ([0, 2, 32, 34], [0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15], [0, 2, 1, 3]),
    };
    // SAFETY: every access is to bytes that a `FlatPlane` promises.
    planes.for_each_tile(
        #[inline(always)]
        |tile| unsafe {
            let mut sums = [_mm256_set1_epi32(tile.channel.plain_start()); 4];
            for line in 0..ACROSS {
                _mm_prefetch::<_MM_HINT_T0>(tile.ahead.wrapping_add(64 * line).cast());
            }
            for step in 0..tile.steps {
                let input = tile.input.add(*tile.offsets.add(step) as usize);
                let weights =
                    _mm256_set1_epi32(tile.weights.add(8 * step).cast::<i32>().read_unaligned());
                let (sizes, signs) =
                    (_mm256_abs_epi8(weights), _mm256_cmpgt_epi8(_mm256_setzero_si256(), weights));
                for (sum, first) in sums.iter_mut().zip(firsts) {
                    let values =
                        _mm256_xor_si256(_mm256_loadu_si256(input.add(first).cast()), signs);
                    let pairs = _mm256_maddubs_epi16(sizes, values);
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
                }
            }
            // A float beyond i32 converts to the least integer, which is right only below zero.
            let (multiplier, most) =
                (_mm256_set1_ps(tile.channel.multiplier), _mm256_set1_ps(512.0));
            for sum in &mut sums {
                *sum = _mm256_cvtps_epi32(_mm256_min_ps(
                    _mm256_mul_ps(_mm256_cvtepi32_ps(*sum), multiplier),
                    most,
                ));
            }
            let words = |pair: [i16; 2]| _mm256_set1_epi32(bytemuck::cast(pair));
            let (lower, upper) = (words(tile.bounds.lower), words(tile.bounds.upper));
            let narrow = |a, b| {
                let held =
                    _mm256_min_epi16(_mm256_max_epi16(_mm256_packs_epi32(a, b), lower), upper);
                _mm256_and_si256(held, _mm256_set1_epi16(0xff))
            };
            let bytes = _mm256_packus_epi16(narrow(sums[0], sums[1]), narrow(sums[2], sums[3]));
            let bytes =
                _mm256_add_epi8(bytes, _mm256_set1_epi32(i32::from_ne_bytes(tile.bounds.zero)));
            let order = _mm256_broadcastsi128_si256(_mm_loadu_si128(order.as_ptr().cast()));
            let outputs: [u64; 4] = core::mem::transmute(_mm256_shuffle_epi8(bytes, order));
            for (store, target) in stores.into_iter().zip(*tile.targets) {
                tile.output.add(target as usize).cast::<u64>().write_unaligned(outputs[store]);
            }
        },
    );
}

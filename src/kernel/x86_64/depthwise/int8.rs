//! The depthwise kernel of int8, which builds a dot product of four bytes from `pmaddubsw`.

use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::cpu::blocking::CACHE_LINE;
use crate::kernel::api::depthwise::PACKED_TILE;
use crate::kernel::api::depthwise::int8::{
    Dot, Filters, Int8DepthwiseKernels, PackedPlanes, RowCopy, Shortcut,
};
use crate::kernel::tiling::depthwise::copy::for_each_strip;
use crate::kernel::tiling::depthwise::int8::for_each_plane;

impl Int8DepthwiseKernels for Avx2 {
    type Packing = Dot;
    const COMPLEMENTS_INPUT: bool = true;
    const FUSES: bool = true;

    fn copy_rows(self, copy: RowCopy<'_>) {
        // SAFETY: the token proves AVX2.
        unsafe { copy_rows(copy) }
    }

    fn convolve(self, filters: &Filters<Dot>, planes: PackedPlanes<'_>) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe {
            match (filters.steps().stride(), filters.steps().count()) {
                (1, 3) => dot::<1, 3>(filters, planes),
                (1, _) => dot::<1, 1>(filters, planes),
                (_, 3) => dot::<2, 3>(filters, planes),
                _ => dot::<2, 1>(filters, planes),
            }
        }
    }
}

#[target_feature(enable = "avx2")]
fn copy_rows(copy: RowCopy<'_>) {
    // SAFETY: every access is to bytes that a `Strip` promises.
    for_each_strip(copy, 1, |strip| unsafe {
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
///
/// The weights of the first `HELD` steps stay in registers over a plane. `HELD` is 1, or all the steps.
#[target_feature(enable = "avx2,fma")]
fn dot<const STRIDE: usize, const HELD: usize>(filters: &Filters<Dot>, planes: PackedPlanes<'_>) {
    assert!(HELD == 1 || HELD == filters.steps().count());
    // The first input of each vector.
    let firsts = if STRIDE == 1 { [0, 2, 1, 3] } else { [0, 2, 32, 34] };
    // With `inline(always)` the closure, and those within it, would not inherit the features.
    // SAFETY: every access is to bytes that the `Tiles` promise.
    for_each_plane(filters, planes, |plane| unsafe {
        let step = |index: usize| {
            let weights = plane.weights.add(8 * index).cast::<i32>().read_unaligned();
            let weights = _mm256_set1_epi32(weights);
            let signs = _mm256_cmpgt_epi8(_mm256_setzero_si256(), weights);
            (*plane.offsets.add(index) as usize, _mm256_abs_epi8(weights), signs)
        };
        let mut held = [step(0); HELD];
        for (index, held) in held.iter_mut().enumerate().skip(1) {
            *held = step(index);
        }
        let channel = plane.channel;
        let fused = channel.has(Shortcut::Fused);
        let start =
            _mm256_set1_epi32(if fused { channel.start[0] } else { channel.integer_start() });
        let (multiplier, addend) =
            (_mm256_set1_ps(channel.multiplier), _mm256_set1_ps(channel.addend[0]));
        let words = |pair: [i16; 2]| _mm256_set1_epi32(bytemuck::cast(pair));
        let (lower, upper) = (words(plane.bounds.lower), words(plane.bounds.upper));
        let zero = _mm256_set1_epi32(i32::from_ne_bytes(plane.bounds.zero));
        for tile in 0..plane.count {
            let (input, mut accs) = (plane.input.add(tile * PACKED_TILE * STRIDE), [start; 4]);
            for line in 0..STRIDE {
                let next =
                    plane.prefetch.wrapping_add(tile * plane.prefetch_step + CACHE_LINE * line);
                _mm_prefetch::<_MM_HINT_T0>(next.cast());
            }
            let mut add = |(offset, magnitudes, signs): (usize, _, _)| {
                for (acc, first) in accs.iter_mut().zip(firsts) {
                    let values = _mm256_loadu_si256(input.add(offset + first).cast());
                    let pairs = _mm256_maddubs_epi16(magnitudes, _mm256_xor_si256(values, signs));
                    *acc = _mm256_add_epi32(*acc, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
                }
            };
            for step in held {
                add(step);
            }
            for index in 1..if HELD == 1 { plane.steps } else { 0 } {
                add(step(index));
            }
            // The low 16 bits of each lane become its scaled sum.
            for acc in &mut accs {
                *acc = _mm256_castps_si256(if fused {
                    _mm256_fmadd_ps(_mm256_castsi256_ps(*acc), multiplier, addend)
                } else {
                    let scaled = _mm256_mul_ps(_mm256_cvtepi32_ps(*acc), multiplier);
                    let raised = _mm256_max_ps(scaled, _mm256_set1_ps(-512.0));
                    _mm256_add_ps(_mm256_min_ps(raised, _mm256_set1_ps(512.0)), addend)
                });
            }
            let to_i16 = |even, odd| {
                let both = _mm256_blend_epi16::<0b1010_1010>(even, _mm256_slli_epi32::<16>(odd));
                _mm256_min_epi16(_mm256_max_epi16(both, lower), upper)
            };
            let (a, b) = (to_i16(accs[0], accs[1]), to_i16(accs[2], accs[3]));
            let low = |words| _mm256_and_si256(words, _mm256_set1_epi16(0xff));
            let (bytes, stores) = match STRIDE {
                1 => (_mm256_or_si256(low(a), _mm256_slli_epi16::<8>(b)), [0, 1, 2, 3]),
                _ => (_mm256_packus_epi16(low(a), low(b)), [0, 2, 1, 3]),
            };
            // As doubles, the high ones need no move to a general register.
            let outputs: [f64; 4] = bytemuck::cast(_mm256_add_epi8(bytes, zero));
            for (store, offset) in stores.into_iter().zip(*plane.stores.add(tile)) {
                plane.output.add(offset as usize).cast::<f64>().write_unaligned(outputs[store]);
            }
        }
    });
}

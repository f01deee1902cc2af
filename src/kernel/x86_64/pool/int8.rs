//! Pooling of int8.

use core::arch::x86_64::*;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::pool::{ConvertingKernels, Planes, Sweep};
use crate::kernel::tiling::pool::{BytePlanes, Strip, in_eights, sweep_strips};
use crate::kernel::x86_64::pool::strip::maxima;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;
use crate::layer::pool::Reduction::Max;
use crate::quant::{QuantParams, Rescaling};

impl ConvertingKernels<u8> for Avx2 {
    type F32 = Self;

    fn decode(self, rescaling: &Rescaling, to: MatrixMut<'_>, from: Matrix<'_, u8>) {
        // SAFETY: the token proves AVX2, and the runs are those of `in_eights`.
        let run = |to, from, groups| unsafe { decode(rescaling, to, from, groups) };
        in_eights(to, from, run, |to, from| Portable.decode(rescaling, to, from));
    }

    fn encode(self, rescaling: &Rescaling, to: MatrixMut<'_, u8>, from: Matrix<'_>, factor: f32) {
        // SAFETY: the token proves AVX2, and the runs are those of `in_eights`.
        let run = |to, from, groups| unsafe { encode(rescaling, factor, to, from, groups) };
        in_eights(to, from, run, |to, from| Portable.encode(rescaling, to, from, factor));
    }

    fn max_sweep(self, rescaling: &Rescaling, sweep: Sweep<'_, u8>) {
        sweep_strips!(
            sweep,
            Reduction::Max,
            rescaling.input.flip ^ 0x80,
            strip,
            rescaling.input.flip
        );
    }

    fn try_global(self, rescaling: &Rescaling, planes: Planes<'_, u8>) -> bool {
        // The bytes are made unsigned as they are loaded.
        let (flip, unsigned) =
            (rescaling.input.flip ^ 0x80, QuantParams { flip: 0x80, ..rescaling.input });
        let kernel = if planes.reduction == Max { global::<true> } else { global::<false> };
        // SAFETY: the token proves AVX2, and the groups are those of `BytePlanes::run`.
        BytePlanes::run(unsigned, planes, |bytes, to, from, fours| unsafe {
            kernel(bytes, flip, to, from, fours)
        })
    }
}

/// # Safety
///
/// Both pointers have `groups` of eight.
#[target_feature(enable = "avx2")]
unsafe fn decode(rescaling: &Rescaling, to: *mut f32, from: *const u8, groups: usize) {
    let flip = _mm_set1_epi8(rescaling.input.flip as i8);
    let zero = _mm256_set1_epi32(rescaling.input.zero.into());
    for at in (0..groups).map(|group| 8 * group) {
        // SAFETY: as the caller promises.
        unsafe {
            let signed = _mm256_cvtepi8_epi32(_mm_xor_si128(_mm_loadu_si64(from.add(at)), flip));
            _mm256_storeu_ps(to.add(at), _mm256_cvtepi32_ps(_mm256_sub_epi32(signed, zero)));
        }
    }
}

/// # Safety
///
/// Both pointers have `groups` of eight.
#[target_feature(enable = "avx2")]
unsafe fn encode(rescaling: &Rescaling, factor: f32, to: *mut u8, from: *const f32, groups: usize) {
    let (flip, zero) =
        (_mm_set1_epi8(rescaling.output.flip as i8), _mm_set1_epi16(rescaling.output.zero.into()));
    for at in (0..groups).map(|group| 8 * group) {
        // SAFETY: as the caller promises.
        let steps = _mm256_mul_ps(unsafe { _mm256_loadu_ps(from.add(at)) }, _mm256_set1_ps(factor));
        // NaN and all that overflows would become the least integer.
        let steps = _mm256_and_ps(steps, _mm256_cmp_ps::<_CMP_ORD_Q>(steps, steps));
        let steps = _mm256_cvtps_epi32(_mm256_min_ps(steps, _mm256_set1_ps(512.0)));
        let steps =
            _mm_packs_epi32(_mm256_castsi256_si128(steps), _mm256_extracti128_si256::<1>(steps));
        let signed = _mm_adds_epi16(steps, zero);
        // SAFETY: as the caller promises.
        unsafe {
            _mm_storeu_si64(to.add(at), _mm_xor_si128(_mm_packs_epi16(signed, signed), flip))
        };
    }
}

/// # Safety
///
/// As [`maxima`].
#[target_feature(enable = "avx2")]
unsafe fn strip<const SIZE: usize, const STRIDE: usize>(strip: Strip<'_>, flip: u8) {
    let enter = |bytes| _mm256_xor_si256(bytes, _mm256_set1_epi8(flip as i8));
    let leave = |signed| _mm_xor_si128(signed, _mm_set1_epi8(flip as i8));
    // SAFETY: as the caller promises.
    unsafe { maxima::<SIZE, STRIDE, 1>(strip, enter, leave) }
}

/// Reduces planes four at a time, with two in each vector.
///
/// # Safety
///
/// The arguments come from `BytePlanes::run`.
#[target_feature(enable = "avx2")]
unsafe fn global<const MAX: bool>(
    planes: &BytePlanes,
    flip: u8,
    to: *mut f32,
    from: *const u8,
    fours: usize,
) {
    let &BytePlanes { tail_mask, zero, scale, len, pitch } = planes;
    let (tail_mask, none) =
        (_mm256_broadcastsi128_si256(bytemuck::cast(tail_mask)), _mm256_setzero_si256());
    let join = |a, b| if MAX { _mm256_max_epu8(a, b) } else { _mm256_add_epi32(a, b) };
    let lanes = |bytes| if MAX { bytes } else { _mm256_sad_epu8(bytes, none) };
    for first in (0..fours).map(|four| 4 * four) {
        // SAFETY: every vector starts at or before the last, which ends with its plane.
        let load = |plane: usize, at: usize| unsafe {
            let low = from.add((first + plane) * pitch + at);
            let bytes = _mm256_loadu2_m128i(low.add(2 * pitch).cast(), low.cast());
            _mm256_xor_si256(bytes, _mm256_set1_epi8(flip as i8))
        };
        let last = |plane| lanes(_mm256_and_si256(load(plane, len - 16), tail_mask));
        let (mut a, mut b) = (last(0), last(1));
        for at in (0..len - 16).step_by(16) {
            (a, b) = (join(a, lanes(load(0, at))), join(b, lanes(load(1, at))));
        }
        // Each plane has 64 bits from here on.
        let mut all = join(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
        if MAX {
            all = join(all, _mm256_srli_epi64::<32>(all));
            all = join(all, _mm256_srli_epi64::<16>(all));
            all =
                _mm256_and_si256(join(all, _mm256_srli_epi64::<8>(all)), _mm256_set1_epi64x(0xff));
        }
        let all = _mm256_permutevar8x32_epi32(all, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
        let steps =
            _mm_cvtepi32_ps(_mm_sub_epi32(_mm256_castsi256_si128(all), _mm_set1_epi32(zero)));
        // SAFETY: each plane has a result.
        unsafe { _mm_storeu_ps(to.add(first), _mm_mul_ps(steps, _mm_set1_ps(scale))) };
    }
}

//! Pooling of f16.

use core::arch::x86_64::*;

use half::f16;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::pool::{ConvertingKernels, Sweep};
use crate::kernel::tiling::pool::{Strip, in_eights, sweep_strips};
use crate::kernel::x86_64::lane::{Lane, narrow, widen};
use crate::kernel::x86_64::pool::strip::maxima;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;

impl ConvertingKernels<f16> for Avx2 {
    type F32 = Self;

    fn decode(self, _: &(), to: MatrixMut<'_>, from: Matrix<'_, f16>) {
        // SAFETY: the token proves the features, and the runs are those of `in_eights`.
        let run = |to, from, groups| unsafe { convert(to, from, groups) };
        in_eights(to, from, run, |to, from| Portable.decode(&(), to, from));
    }

    fn encode(self, _: &(), to: MatrixMut<'_, f16>, from: Matrix<'_>, _: f32) {
        // SAFETY: the token proves the features, and the runs are those of `in_eights`.
        let run = |to, from, groups| unsafe { convert(to, from, groups) };
        in_eights(to, from, run, |to, from| Portable.encode(&(), to, from, 1.0));
    }

    fn max_sweep(self, _: &(), sweep: Sweep<'_, f16>) {
        sweep_strips!(sweep, Reduction::Max, f16::NEG_INFINITY, strip);
    }
}

/// # Safety
///
/// Both pointers have `groups` of eight.
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn convert<A: Lane, B: Lane>(to: *mut A, from: *const B, groups: usize) {
    let (to, from) = (to.cast::<[A; 8]>(), from.cast::<[B; 8]>());
    for group in 0..groups {
        // SAFETY: as the caller promises.
        unsafe { *to.add(group) = narrow(widen(&*from.add(group))) };
    }
}

/// A negative f16's key has its magnitude inverted. NaN loses its sign, which puts it above all else.
///
/// # Safety
///
/// As [`maxima`].
#[target_feature(enable = "avx2")]
unsafe fn strip<const SIZE: usize, const STRIDE: usize>(strip: Strip<'_>) {
    let enter = |cells| {
        let magnitude = _mm256_and_si256(cells, _mm256_set1_epi16(0x7fff));
        let is_nan = _mm256_cmpgt_epi16(magnitude, _mm256_set1_epi16(0x7c00));
        _mm256_xor_si256(magnitude, _mm256_andnot_si256(is_nan, _mm256_srai_epi16::<15>(cells)))
    };
    let leave = |keys| _mm_xor_si128(keys, _mm_srli_epi16::<1>(_mm_srai_epi16::<15>(keys)));
    // SAFETY: as the caller promises.
    unsafe { maxima::<SIZE, STRIDE, 2>(strip, enter, leave) }
}

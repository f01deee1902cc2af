//! Copies and the steps after the sum.

use core::arch::x86_64::*;

use super::Avx2;
use super::lane::{Lane, narrow, round, splat, widen};
use crate::activation::Activation;
use crate::kernel::contract::common::{CommonKernels, GatherKernel, check_gather};
use crate::kernel::contract::elementwise::ElementwiseKernels;
use crate::kernel::contract::epilogue::{Epilogue, Step};
use crate::kernel::{Matrix, MatrixMut, Portable};

impl GatherKernel for Avx2 {
    #[inline]
    fn gather(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { gather(to, from, step) }
    }
}

impl<T: Lane> CommonKernels<T> for Avx2
where
    Self: GatherKernel<T> + ElementwiseKernels<T>,
{
    fn finish(self, sums: &mut [T], epilogue: &Epilogue<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { finish_vectors(sums, epilogue) }
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn load(from: &[f32; 8]) -> __m256 {
    // SAFETY: the array holds the eight floats.
    unsafe { _mm256_loadu_ps(from.as_ptr()) }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn store(to: &mut [f32; 8], vector: __m256) {
    // SAFETY: the array holds the eight floats.
    unsafe { _mm256_storeu_ps(to.as_mut_ptr(), vector) }
}

/// `x * factor + term`, with each step rounded to `T`.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn line<T: Lane>(x: __m256, factor: __m256, term: __m256) -> __m256 {
    round::<T>(_mm256_add_ps(round::<T>(_mm256_mul_ps(x, factor)), term))
}

/// Applies the activation with the results of `fmax` and `fmin`. Its last rounding is left to the store.
///
/// x86's maximum and minimum give their second operand for a NaN, which keeps it, and for equal
/// zeros. Bounds are never -0, so only -0 against a lower bound of +0 needs its sign cleared.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn activate<T: Lane>(vectors: &mut [__m256], activation: Activation) {
    let raise = |x, min: f32| {
        let sign = _mm256_set1_ps(if min == 0.0 { -0.0 } else { 0.0 });
        _mm256_andnot_ps(sign, _mm256_max_ps(_mm256_set1_ps(min), x))
    };
    let clamp = |x, min, max| _mm256_min_ps(_mm256_set1_ps(max), raise(x, min));
    match activation {
        Activation::Relu => {
            for x in vectors {
                *x = raise(*x, 0.0);
            }
        }
        Activation::Clamp { min, max } => {
            for x in vectors {
                *x = clamp(*x, min, max);
            }
        }
        Activation::HardSwish => {
            for x in vectors {
                let gate =
                    line::<T>(*x, round::<T>(_mm256_set1_ps(1.0 / 6.0)), _mm256_set1_ps(0.5));
                *x = _mm256_mul_ps(*x, clamp(gate, 0.0, 1.0));
            }
        }
        _ => {}
    }
}

/// Takes the steps after the sums. `pair` and `residual` give the operands of each by its index,
/// and are called only for the steps that exist.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn finish<T: Lane>(
    sums: &mut [__m256],
    epilogue: &Epilogue<'_, T>,
    pair: impl Fn(usize) -> [T; 2],
    residual: impl Fn(usize) -> __m256,
) {
    if epilogue.has(Step::Scale) {
        for (index, sum) in sums.iter_mut().enumerate() {
            let [scale, shift] = pair(index);
            *sum = line::<T>(*sum, splat(scale), splat(shift));
        }
    }
    if epilogue.has(Step::Residual) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = round::<T>(_mm256_add_ps(*sum, residual(index)));
        }
    }
    activate::<T>(sums, epilogue.activation());
}

#[target_feature(enable = "avx2,fma,f16c")]
fn finish_vectors<T: Lane>(sums: &mut [T], epilogue: &Epilogue<'_, T>) {
    let (len, (vectors, rest)) = (sums.len(), sums.as_chunks_mut());
    let pair = epilogue.pair(0).unwrap_or_default();
    let (residual, _) = epilogue.residual(0).unwrap_or_default().as_chunks();
    for (index, sums) in vectors.iter_mut().enumerate() {
        let mut sum = [widen(sums)];
        finish(&mut sum, epilogue, |_| pair, |_| widen(&residual[index]));
        *sums = narrow(sum[0]);
    }
    Portable.finish(rest, &epilogue.block(0..1, len - rest.len()..len));
}

#[target_feature(enable = "avx2,fma")]
fn gather(to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
    check_gather(&to, &from, step);
    // SAFETY: `chunks` passes pointers to the floats of one chunk and to all that it is made from.
    unsafe {
        match (step, to.columns()) {
            (1, 8..) => {
                chunks::<8, 1>(to, from, |to, from| _mm256_storeu_ps(to, _mm256_loadu_ps(from)))
            }
            (1, 4..) => chunks::<4, 1>(to, from, |to, from| _mm_storeu_ps(to, _mm_loadu_ps(from))),
            (2, 8..) => chunks::<8, 2>(to, from, |to, from| {
                let pairs = _mm256_shuffle_ps::<0b11_01_10_00>(
                    _mm256_loadu_ps(from),
                    _mm256_loadu_ps(from.add(7)),
                );
                _mm256_storeu_ps(
                    to,
                    _mm256_castpd_ps(_mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(
                        pairs,
                    ))),
                );
            }),
            (2, 4..) => chunks::<4, 2>(to, from, |to, from| {
                _mm_storeu_ps(
                    to,
                    _mm_shuffle_ps::<0b11_01_10_00>(_mm_loadu_ps(from), _mm_loadu_ps(from.add(3))),
                );
            }),
            _ => Portable.gather(to, from, step),
        }
    }
}

/// Calls `copy` on each chunk of `WIDTH` columns of checked matrices that have at least as many.
/// The last chunk of a row overlaps the one before.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn chunks<const WIDTH: usize, const STEP: usize>(
    to: MatrixMut<'_>,
    from: Matrix<'_>,
    copy: impl Fn(*mut f32, *const f32),
) {
    let last = to.columns() - WIDTH;
    for row in 0..to.rows() {
        let at = |x: usize| {
            copy(to.row_ptr(row).wrapping_add(x), from.row_ptr(row).wrapping_add(x * STEP))
        };
        let mut x = 0;
        while x < last {
            at(x);
            x += WIDTH;
        }
        at(last);
    }
}

/// A loop, since `map` has no target features and would call the intrinsic unless it is inlined.
///
/// # Safety
///
/// Each place has eight floats.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) unsafe fn load_each<const N: usize>(places: [*const f32; N]) -> [__m256; N] {
    let mut vectors = [_mm256_setzero_ps(); N];
    for (vector, place) in vectors.iter_mut().zip(places) {
        // SAFETY: the caller's contract.
        *vector = unsafe { _mm256_loadu_ps(place) };
    }
    vectors
}

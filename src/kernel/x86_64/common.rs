//! Copies and the steps after the sum.

use core::arch::x86_64::*;

use super::Avx2;
use crate::activation::Activation;
use crate::kernel::contract::common::{CommonKernels, GatherKernel, check_gather};
use crate::kernel::contract::epilogue::{Epilogue, Step};
use crate::kernel::{Matrix, MatrixMut, Portable};

impl GatherKernel for Avx2 {
    #[inline]
    fn gather(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { gather(to, from, step) }
    }
}

impl CommonKernels for Avx2 {
    fn finish(self, sums: &mut [f32], epilogue: &Epilogue<'_>) {
        // SAFETY: the token proves AVX2 and FMA.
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

/// Applies the activation with the results of `fmax` and `fmin`.
///
/// x86's maximum and minimum give their second operand for a NaN, which keeps it, and for equal
/// zeros. Bounds are never -0, so only -0 against a lower bound of +0 needs its sign cleared.
#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn activate(vectors: &mut [__m256], activation: Activation) {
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
                let gate = _mm256_add_ps(
                    _mm256_mul_ps(*x, _mm256_set1_ps(1.0 / 6.0)),
                    _mm256_set1_ps(0.5),
                );
                *x = _mm256_mul_ps(*x, clamp(gate, 0.0, 1.0));
            }
        }
        _ => {}
    }
}

/// Takes the steps after the sums. `pair` and `residual` give the operands of each by its index,
/// and are called only for the steps that exist.
#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn finish(
    sums: &mut [__m256],
    epilogue: &Epilogue<'_>,
    pair: impl Fn(usize) -> [f32; 2],
    residual: impl Fn(usize) -> __m256,
) {
    if epilogue.has(Step::Scale) {
        for (index, sum) in sums.iter_mut().enumerate() {
            let [scale, shift] = pair(index);
            *sum = _mm256_add_ps(_mm256_mul_ps(*sum, _mm256_set1_ps(scale)), _mm256_set1_ps(shift));
        }
    }
    if epilogue.has(Step::Residual) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = _mm256_add_ps(*sum, residual(index));
        }
    }
    activate(sums, epilogue.activation());
}

#[target_feature(enable = "avx2,fma")]
fn finish_vectors(sums: &mut [f32], epilogue: &Epilogue<'_>) {
    let (len, (vectors, rest)) = (sums.len(), sums.as_chunks_mut());
    let pair = epilogue.pair(0).unwrap_or_default();
    let (residual, _) = epilogue.residual(0).unwrap_or_default().as_chunks();
    for (index, sums) in vectors.iter_mut().enumerate() {
        let mut sum = [load(sums)];
        finish(&mut sum, epilogue, |_| pair, |_| load(&residual[index]));
        store(sums, sum[0]);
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

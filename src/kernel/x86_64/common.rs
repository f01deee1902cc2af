//! Copies and the steps after the sum.

use core::arch::x86_64::*;

use super::Avx2;
use crate::activation::Activation;
use crate::kernel::contract::common::{CommonKernels, Finish, check_gather};
use crate::kernel::{Matrix, MatrixMut, Portable};

impl CommonKernels for Avx2 {
    #[inline]
    fn gather(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { gather(to, from, step) }
    }

    fn finish(self, sums: &mut [f32], finish: Finish<'_>) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { finish_vectors(sums, finish) }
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
        Activation::None => {}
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
    }
}

/// Scale and shift, each rounded.
#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn scale_shift(sum: __m256, [scale, shift]: [f32; 2]) -> __m256 {
    _mm256_add_ps(_mm256_mul_ps(sum, _mm256_set1_ps(scale)), _mm256_set1_ps(shift))
}

#[target_feature(enable = "avx2,fma")]
fn finish_vectors(sums: &mut [f32], finish: Finish<'_>) {
    let (vectors, rest) = sums.as_chunks_mut();
    let residual = finish.residual.map(<[f32]>::as_chunks);
    for (index, sums) in vectors.iter_mut().enumerate() {
        let mut sum = [load(sums)];
        if let Some(pair) = finish.scale_shift {
            sum[0] = scale_shift(sum[0], pair);
        }
        if let Some((residual, _)) = residual {
            sum[0] = _mm256_add_ps(sum[0], load(&residual[index]));
        }
        activate(&mut sum, finish.activation);
        store(sums, sum[0]);
    }
    Portable.finish(rest, Finish { residual: residual.map(|(_, rest)| rest), ..finish });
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

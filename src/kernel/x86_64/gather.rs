//! Strided copies.

use core::arch::x86_64::*;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::gather::{GatherKernel, check_gather};
use crate::kernel::{Matrix, MatrixMut};

impl GatherKernel for Avx2 {
    #[inline]
    fn gather(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { gather(to, from, step) }
    }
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
                let (low, high) = (_mm256_loadu_ps(from), _mm256_loadu_ps(from.add(7)));
                let pairs = _mm256_castps_pd(_mm256_shuffle_ps::<0b11_01_10_00>(low, high));
                let evens = _mm256_permute4x64_pd::<0b11_01_10_00>(pairs);
                _mm256_storeu_ps(to, _mm256_castpd_ps(evens));
            }),
            (2, 4..) => chunks::<4, 2>(to, from, |to, from| {
                let (low, high) = (_mm_loadu_ps(from), _mm_loadu_ps(from.add(3)));
                _mm_storeu_ps(to, _mm_shuffle_ps::<0b11_01_10_00>(low, high));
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

#[cfg(feature = "f16")]
impl GatherKernel<half::f16> for Avx2 {
    portable! {
        gather(to: MatrixMut<'_, half::f16>, from: Matrix<'_, half::f16>, step: usize);
    }
}

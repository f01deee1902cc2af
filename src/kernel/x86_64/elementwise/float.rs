//! Binary operations on matrices of floats.

use core::arch::x86_64::*;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::elementwise::{ElementwiseKernels, Operand};
use crate::kernel::x86_64::activation::{leaky, map_row};
use crate::kernel::x86_64::lane::{Lane, splat, widen};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::Binary;

impl<T: Lane> ElementwiseKernels<T> for Avx2 {
    #[inline]
    fn binary(
        self,
        op: Binary,
        to: MatrixMut<'_, T>,
        left: Option<Operand<'_, T>>,
        right: Operand<'_, T>,
    ) {
        if to.columns() < 8 {
            return Portable.binary(op, to, left, right);
        }
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { binary(op, to, left, right) }
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn binary<T: Lane>(
    op: Binary,
    to: MatrixMut<'_, T>,
    left: Option<Operand<'_, T>>,
    right: Operand<'_, T>,
) {
    match op {
        Binary::Add => zip(to, left, right, |a, b| _mm256_add_ps(a, b)),
        Binary::Sub => zip(to, left, right, |a, b| _mm256_sub_ps(a, b)),
        Binary::Mul => zip(to, left, right, |a, b| _mm256_mul_ps(a, b)),
        Binary::Div => zip(to, left, right, |a, b| _mm256_div_ps(a, b)),
        // x86 gives the second operand for NaN and for two zeros, so these take both orders.
        Binary::Min => {
            zip(to, left, right, |a, b| _mm256_or_ps(_mm256_min_ps(a, b), _mm256_min_ps(b, a)))
        }
        Binary::Max => zip(to, left, right, |a, b| {
            let greater = _mm256_and_ps(_mm256_max_ps(a, b), _mm256_max_ps(b, a));
            _mm256_or_ps(greater, _mm256_cmp_ps::<_CMP_UNORD_Q>(a, b))
        }),
        Binary::Prelu => zip(to, left, right, |a, b| leaky(a, b)),
    }
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn zip<T: Lane>(
    mut to: MatrixMut<'_, T>,
    left: Option<Operand<'_, T>>,
    right: Operand<'_, T>,
    function: impl Fn(__m256, __m256) -> __m256,
) {
    use Operand::{Rows, Scalars};
    left.iter().chain([&right]).for_each(|operand| operand.check(&to));
    for row in 0..to.rows() {
        let load = |rows: Matrix<'_, T>, column: usize| {
            // SAFETY: by the check, each operand has the vector's row and columns.
            widen::<T>(unsafe { &*rows.row_ptr(row).add(column).cast() })
        };
        let to = to.row(row);
        match (left, right) {
            (None, Rows(b)) => map_row(to, |a, at| function(a, load(b, at))),
            (Some(Rows(a)), Rows(b)) => map_row(to, |_, at| function(load(a, at), load(b, at))),
            (Some(Scalars(a)), Rows(b)) => {
                let a = splat(a[row]);
                map_row(to, |_, at| function(a, load(b, at)));
            }
            (_, Scalars(b)) => {
                let b = splat(b[row]);
                match left {
                    None => map_row(to, |a, _| function(a, b)),
                    Some(Rows(a)) => map_row(to, |_, at| function(load(a, at), b)),
                    Some(Scalars(a)) => map_row(to, |_, _| function(splat(a[row]), b)),
                }
            }
        }
    }
}

//! Binary operations on a matrix of floats, in place.

use core::arch::x86_64::*;

use crate::cpu::{Avx2, Portable};
use crate::kernel::MatrixMut;
use crate::kernel::api::elementwise::{BinaryOp, ElementwiseKernels, Operand};
use crate::kernel::x86_64::activation::{leaky, map_row};
use crate::kernel::x86_64::lane::{Lane, widen};

impl<T: Lane> ElementwiseKernels<T> for Avx2 {
    #[inline]
    fn binary(self, op: BinaryOp, data: MatrixMut<'_, T>, operand: Operand<'_, T>) {
        if data.columns() < 8 {
            return Portable.binary(op, data, operand);
        }
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { binary(op, data, operand) }
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn binary<T: Lane>(op: BinaryOp, data: MatrixMut<'_, T>, operand: Operand<'_, T>) {
    match op {
        BinaryOp::Add => zip(data, operand, |x, y| _mm256_add_ps(x, y)),
        BinaryOp::Mul => zip(data, operand, |x, y| _mm256_mul_ps(x, y)),
        BinaryOp::Prelu => zip(data, operand, |x, y| leaky(x, y)),
    }
}

#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn zip<T: Lane>(
    mut data: MatrixMut<'_, T>,
    operand: Operand<'_, T>,
    function: impl Fn(__m256, __m256) -> __m256,
) {
    operand.check(&data);
    for row in 0..data.rows() {
        match operand {
            Operand::Rows(rows) => map_row(data.row(row), |x, column| {
                // SAFETY: by the check, the operand has the vector's row and columns.
                function(x, widen::<T>(unsafe { &*rows.row_ptr(row).add(column).cast() }))
            }),
            Operand::Scalars(scalars) => {
                let scalar = _mm256_set1_ps(scalars[row].widen());
                map_row(data.row(row), |x, _| function(x, scalar));
            }
        }
    }
}

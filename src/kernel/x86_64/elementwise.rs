//! Combining a matrix in place with a second operand.

use core::arch::x86_64::*;

use super::Avx2;
use super::activation::{leaky, map_row};
use crate::kernel::contract::elementwise::{ElementwiseKernels, Operand, Operation};
use crate::kernel::{MatrixMut, Portable};

impl ElementwiseKernels for Avx2 {
    #[inline]
    fn combine(self, operation: Operation, data: MatrixMut<'_>, operand: Operand<'_>) {
        if data.columns() < 8 {
            return Portable.combine(operation, data, operand);
        }
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { combine(operation, data, operand) }
    }
}

#[target_feature(enable = "avx2,fma")]
fn combine(operation: Operation, data: MatrixMut<'_>, operand: Operand<'_>) {
    match operation {
        Operation::Add => zip(data, operand, |x, y| _mm256_add_ps(x, y)),
        Operation::Mul => zip(data, operand, |x, y| _mm256_mul_ps(x, y)),
        Operation::Prelu => zip(data, operand, |x, y| leaky(x, y)),
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn zip(mut data: MatrixMut<'_>, operand: Operand<'_>, function: impl Fn(__m256, __m256) -> __m256) {
    operand.check(&data);
    for row in 0..data.rows() {
        match operand {
            Operand::Rows(rows) => map_row(data.row(row), |x, column| {
                // SAFETY: by the check, the operand has the vector's row and columns.
                function(x, unsafe { _mm256_loadu_ps(rows.row_ptr(row).add(column)) })
            }),
            Operand::Scalars(scalars) => {
                let scalar = _mm256_set1_ps(scalars[row]);
                map_row(data.row(row), |x, _| function(x, scalar));
            }
        }
    }
}

//! Combining a matrix in place with a second operand.

use core::arch::x86_64::*;

use crate::cpu::Avx2;
use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::api::elementwise::{ElementwiseKernels, Operand, Operation};
use crate::kernel::x86_64::activation::{leaky, map_row};
use crate::kernel::x86_64::lane::{Lane, widen};

impl<T: Lane> ElementwiseKernels<T> for Avx2 {
    #[inline]
    fn combine(self, operation: Operation, data: MatrixMut<'_, T>, operand: Operand<'_, T>) {
        if data.columns() < 8 {
            return Portable.combine(operation, data, operand);
        }
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { combine(operation, data, operand) }
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn combine<T: Lane>(operation: Operation, data: MatrixMut<'_, T>, operand: Operand<'_, T>) {
    match operation {
        Operation::Add => zip(data, operand, |x, y| _mm256_add_ps(x, y)),
        Operation::Mul => zip(data, operand, |x, y| _mm256_mul_ps(x, y)),
        Operation::Prelu => zip(data, operand, |x, y| leaky(x, y)),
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

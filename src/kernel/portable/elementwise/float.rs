//! Binary operations on a matrix of floats, in place.

use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::api::elementwise::{BinaryOp, ElementwiseKernels, Operand};
use crate::numeric::Real;

impl<T: Real> ElementwiseKernels<T> for Portable {
    fn binary(self, op: BinaryOp, mut data: MatrixMut<'_, T>, operand: Operand<'_, T>) {
        operand.check(&data);
        for row in 0..data.rows() {
            let floats = data.row(row).iter_mut();
            match operand {
                Operand::Rows(rows) => {
                    floats.zip(rows.row(row)).for_each(|(x, &y)| *x = op.apply(*x, y));
                }
                Operand::Scalars(scalars) => {
                    floats.for_each(|x| *x = op.apply(*x, scalars[row]));
                }
            }
        }
    }
}

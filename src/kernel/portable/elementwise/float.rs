//! Combining a matrix in place with a second operand.

use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::api::elementwise::{ElementwiseKernels, Operand, Operation};
use crate::numeric::element::Real;

impl<T: Real> ElementwiseKernels<T> for Portable {
    fn combine(self, operation: Operation, mut data: MatrixMut<'_, T>, operand: Operand<'_, T>) {
        operand.check(&data);
        for row in 0..data.rows() {
            let floats = data.row(row).iter_mut();
            match operand {
                Operand::Rows(rows) => {
                    floats.zip(rows.row(row)).for_each(|(x, &y)| *x = operation.apply(*x, y));
                }
                Operand::Scalars(scalars) => {
                    floats.for_each(|x| *x = operation.apply(*x, scalars[row]));
                }
            }
        }
    }
}

//! Combining a matrix in place with a second operand.

use super::Portable;
use crate::element::Real;
use crate::kernel::MatrixMut;
use crate::kernel::contract::elementwise::{ElementwiseKernels, Operand, Operation};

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

//! Transposing.

use crate::cpu::Portable;
use crate::kernel::api::transpose::{TransposeKernel, check_transpose};
use crate::kernel::{Matrix, MatrixMut};

impl<T: Copy> TransposeKernel<T> for Portable {
    fn transpose(self, mut to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
        check_transpose(&to, &from, 1);
        for column in 0..from.columns() {
            for (row, to) in to.row(column).iter_mut().enumerate() {
                *to = from.row(row)[column];
            }
        }
    }
}

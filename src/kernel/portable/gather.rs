//! Strided copies.

use crate::cpu::Portable;
use crate::kernel::api::gather::{GatherKernel, check_gather};
use crate::kernel::{Matrix, MatrixMut};

impl<T: Copy> GatherKernel<T> for Portable {
    fn gather(self, mut to: MatrixMut<'_, T>, from: Matrix<'_, T>, step: usize) {
        check_gather(&to, &from, step);
        for row in 0..to.rows() {
            let (to, from) = (to.row(row), from.row(row));
            to.iter_mut().zip(from.iter().step_by(step)).for_each(|(to, from)| *to = *from);
        }
    }
}

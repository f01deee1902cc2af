//! Copies and the steps after the sum.

use super::Portable;
use crate::kernel::contract::common::{CommonKernels, Finish, check_gather};
use crate::kernel::{Matrix, MatrixMut};

impl CommonKernels for Portable {
    fn gather(self, mut to: MatrixMut<'_>, from: Matrix<'_>, step: usize) {
        check_gather(&to, &from, step);
        for row in 0..to.rows() {
            let (to, from) = (to.row(row), from.row(row));
            to.iter_mut().zip(from.iter().step_by(step)).for_each(|(to, from)| *to = *from);
        }
    }

    #[inline]
    fn finish(self, sums: &mut [f32], finish: Finish<'_>) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = finish.apply(index, *sum);
        }
    }
}

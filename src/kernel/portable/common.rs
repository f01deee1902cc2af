//! Copies and the steps after the sum.

use super::Portable;
use crate::element::Real;
use crate::kernel::contract::common::{CommonKernels, GatherKernel, check_gather};
use crate::kernel::contract::epilogue::Epilogue;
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

impl<T: Real> CommonKernels<T> for Portable {
    #[inline]
    fn finish(self, sums: &mut [T], epilogue: &Epilogue<'_, T>) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = epilogue.activation().apply(epilogue.adjust_at([0, index], *sum));
        }
    }
}

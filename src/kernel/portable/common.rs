//! Copies and the steps after the sum.

use super::Portable;
use crate::kernel::contract::common::{CommonKernels, check_gather};
use crate::kernel::contract::epilogue::Epilogue;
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
    fn finish(self, sums: &mut [f32], epilogue: &Epilogue<'_>) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = epilogue.activation().apply(epilogue.adjust_at([0, index], *sum));
        }
    }
}

//! Copies.

use half::f16;

use crate::kernel::NeonHalf;
use crate::kernel::contract::common::GatherKernel;
use crate::kernel::{Matrix, MatrixMut, Portable};

impl GatherKernel<f16> for NeonHalf {
    fn gather(self, to: MatrixMut<'_, f16>, from: Matrix<'_, f16>, step: usize) {
        Portable.gather(to, from, step);
    }
}

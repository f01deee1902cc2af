//! Copies.

use half::f16;

use crate::kernel::contract::common::GatherKernel;
use crate::kernel::{Avx2, Matrix, MatrixMut, Portable};

impl GatherKernel<f16> for Avx2 {
    fn gather(self, to: MatrixMut<'_, f16>, from: Matrix<'_, f16>, step: usize) {
        Portable.gather(to, from, step);
    }
}

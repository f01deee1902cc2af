//! f16 takes the portable kernel.

use half::f16;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::{Matrix, MatrixMut};

impl GatherKernel<f16> for Avx2 {
    portable! {
        gather(to: MatrixMut<'_, f16>, from: Matrix<'_, f16>, step: usize);
    }
}

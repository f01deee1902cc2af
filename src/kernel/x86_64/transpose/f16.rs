//! f16 takes the portable kernels.

use half::f16;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::{Matrix, MatrixMut};

impl TransposeKernel<f16> for Avx2 {
    portable! {
        transpose(to: MatrixMut<'_, f16>, from: Matrix<'_, f16>);
    }
}

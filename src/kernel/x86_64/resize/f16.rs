//! f16 takes the portable kernels.

use half::f16;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::resize::ResizeKernels;
use crate::kernel::{Matrix, MatrixMut};

impl ResizeKernels<f16> for Avx2 {
    portable! {
        copy(to: &mut [f16], from: &[f16]);
        nearest_x2(to: &mut [f16], from: &[f16]);
        bilinear_x2(to: &mut [f16], from: &[f16]);
        blend_rows(to: &mut [f16], from: [&[f16]; 2], weights: &[f16; 2]);
        blend_columns(to: &mut [f16], from: [&[f16]; 2], weights: [&[f16]; 2]);
        gather_columns(to: MatrixMut<'_, f16>, from: Matrix<'_, f16>, columns: &[u32]);
    }
}

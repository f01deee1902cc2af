//! Resizing and changing the layout, which are the portable kernels.

use half::f16;

use crate::kernel::contract::layout::{Channel, LayoutKernels};
use crate::kernel::contract::resize::ResizeKernels;
use crate::kernel::contract::turn::TurnKernel;
use crate::kernel::{Avx2, Matrix, MatrixMut, Portable};

macro_rules! portable {
    ($($name:ident($($argument:ident: $kind:ty),+);)+) => {$(
        #[inline]
        fn $name(self, $($argument: $kind),+) {
            Portable.$name($($argument),+);
        }
    )+};
}

impl ResizeKernels<f16> for Avx2 {
    portable! {
        copy(to: &mut [f16], from: &[f16]);
        double(to: &mut [f16], from: &[f16]);
        stretch(to: &mut [f16], from: &[f16]);
        blend_rows(to: &mut [f16], from: [&[f16]; 2], weights: &[f16; 2]);
        blend_columns(to: &mut [f16], from: [&[f16]; 2], weights: [&[f16]; 2]);
        pick(to: MatrixMut<'_, f16>, from: Matrix<'_, f16>, columns: &[u32]);
    }
}

impl LayoutKernels<f16> for Avx2 {
    portable! {
        split(planes: MatrixMut<'_, f16>, pixels: &[f16]);
        normalize(plane: &mut [f16], pixels: &[u8], channel: Channel);
    }
}

impl TurnKernel<f16> for Avx2 {
    portable! {
        turn(to: MatrixMut<'_, f16>, from: Matrix<'_, f16>);
    }
}

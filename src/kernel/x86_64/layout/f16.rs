//! f16 takes the portable kernels.

use half::f16;

use crate::cpu::{Avx2, Portable};
use crate::kernel::MatrixMut;
use crate::kernel::api::layout::{Channel, LayoutKernels};

impl LayoutKernels<f16> for Avx2 {
    portable! {
        deinterleave(planes: MatrixMut<'_, f16>, pixels: &[f16]);
        normalize(plane: &mut [f16], pixels: &[u8], channel: Channel);
    }
}

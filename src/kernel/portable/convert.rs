//! Converting between f32 and f16.

use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::cpu::Portable;
use crate::kernel::api::convert::ConvertKernels;

impl ConvertKernels for Portable {
    fn narrow(self, to: &mut [f16], from: &[f32]) {
        to.convert_from_f32_slice(from);
    }

    fn widen(self, to: &mut [f32], from: &[f16]) {
        from.convert_to_f32_slice(to);
    }
}

//! Converting between f32 and f16.

use half::f16;

use crate::cpu::Isa;

/// Each kernel panics unless its slices are as long as each other.
pub(crate) trait ConvertKernels: Isa {
    /// Rounds to nearest, ties to even.
    fn narrow(self, to: &mut [f16], from: &[f32]);

    fn widen(self, to: &mut [f32], from: &[f16]);
}

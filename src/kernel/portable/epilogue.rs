//! The epilogue, over outputs that are already stored.

use crate::cpu::Portable;
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};
use crate::numeric::Real;

impl<T: Real> EpilogueKernel<T> for Portable {
    #[inline]
    fn apply_epilogue(self, outputs: &mut [T], epilogue: &Epilogue<'_, T>) {
        for (index, x) in outputs.iter_mut().enumerate() {
            *x = epilogue.activation().apply(epilogue.scale_and_add_at([0, index], *x));
        }
    }
}

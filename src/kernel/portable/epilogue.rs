//! The epilogue, over sums that are already stored.

use crate::cpu::Portable;
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};
use crate::numeric::element::Real;

impl<T: Real> EpilogueKernel<T> for Portable {
    #[inline]
    fn apply_epilogue(self, sums: &mut [T], epilogue: &Epilogue<'_, T>) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = epilogue.activation().apply(epilogue.adjust_at([0, index], *sum));
        }
    }
}

//! Joining the phases of a transposed convolution.

use super::Portable;
use crate::element::Real;
use crate::kernel::contract::interleave::{InterleaveKernels, check_interleave, interleave_from};

impl<T: Real> InterleaveKernels<T> for Portable {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [T], from: [&[T]; N], step: usize) {
        check_interleave(to, from, step);
        interleave_from(0, to, from, step);
    }
}

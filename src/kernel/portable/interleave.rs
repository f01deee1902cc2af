//! Joining the phases of a transposed convolution.

use super::Portable;
use crate::kernel::contract::interleave::{InterleaveKernels, check_interleave, interleave_from};

impl InterleaveKernels for Portable {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [f32], from: [&[f32]; N], step: usize) {
        check_interleave(to, from, step);
        interleave_from(0, to, from, step);
    }
}

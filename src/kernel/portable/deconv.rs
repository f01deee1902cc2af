//! Interleaving the phases of a deconvolution.

use crate::cpu::Portable;
use crate::kernel::api::deconv::{InterleaveKernels, check_interleave, interleave_scalar};

impl<T: Copy> InterleaveKernels<T> for Portable {
    #[inline]
    fn interleave<const N: usize>(self, to: &mut [T], from: [&[T]; N], step: usize) {
        let columns = check_interleave(to, from, step);
        if step != N {
            return interleave_scalar(0, to, from, step);
        }
        // With a constant step, compilers vectorise this loop.
        let (to, from) =
            (&mut to.as_chunks_mut::<N>().0[..columns], from.map(|row| &row[..columns]));
        for (column, to) in to.iter_mut().enumerate() {
            *to = from.map(|row| row[column]);
        }
    }
}

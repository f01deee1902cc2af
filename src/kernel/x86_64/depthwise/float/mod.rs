//! Depthwise kernels of f32 and f16. f16 is computed in vectors of f32.

mod channels_last;
mod direct;
mod packed;

use crate::cpu::Avx2;
use crate::kernel::api::depthwise::{ChannelsLast, DepthwiseKernels, Direct, Packed};
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::x86_64::lane::Lane;

impl<T: Lane> DepthwiseKernels<T> for Avx2
where
    Self: EpilogueKernel<T> + TransposeKernel<T>,
{
    fn direct(self, problem: Direct<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe {
            match problem.window() {
                (3, 2, 1) if problem.suits_rows(6) => direct::convolve::<T, 3, 2, 1, 6>(problem),
                (3, 1, 1) => direct::convolve::<T, 3, 1, 1, 4>(problem),
                (3, 1, _) => direct::convolve::<T, 3, 1, 2, 4>(problem),
                (3, _, 1) => direct::convolve::<T, 3, 2, 1, 4>(problem),
                (3, _, _) => direct::convolve::<T, 3, 2, 2, 4>(problem),
                (_, 1, _) => direct::convolve::<T, 5, 1, 1, 4>(problem),
                _ => direct::convolve::<T, 5, 2, 2, 4>(problem),
            }
        }
    }

    fn packed(self, problem: Packed<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { packed::convolve(problem) }
    }

    fn channels_last(self, problem: ChannelsLast<'_, T>) {
        // SAFETY: the token proves AVX2, FMA and F16C.
        unsafe { channels_last::convolve(problem) }
    }
}

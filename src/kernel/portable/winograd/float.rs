//! Winograd's transforms in f32 and f16.

use crate::cpu::Portable;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::gemm::Microkernel;
use crate::kernel::api::winograd::{Transform, WinogradKernels};

// SAFETY: it has only the scalar loops.
unsafe impl<T: Transform> WinogradKernels<T> for Portable
where
    Self: Microkernel<T, Cell = T> + EpilogueKernel<T>,
{
    const MIN_LINE: usize = 1;
}

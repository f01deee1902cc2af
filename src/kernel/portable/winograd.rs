//! Winograd's transforms.

use crate::cpu::Portable;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::gemm::DenseKernels;
use crate::kernel::api::winograd::{LineKernels, Transform};

impl<T: Transform> LineKernels<T> for Portable
where
    Self: DenseKernels<T, Cell = T> + EpilogueKernel<T>,
{
    const FEWEST: usize = 1;
}

//! Winograd's transforms.

use super::Portable;
use crate::kernel::contract::common::CommonKernels;
use crate::kernel::contract::dense::DenseKernels;
use crate::kernel::contract::winograd::{LineKernels, Transform};

impl<T: Transform> LineKernels<T> for Portable
where
    Self: DenseKernels<T, Cell = T> + CommonKernels<T>,
{
    const FEWEST: usize = 1;
}

//! A layer's filters, as the GEMM sees them.

use super::element::ConvKernel;
use crate::kernel::api::gemm::GemmElement;

/// A microkernel, and what it derived from a layer when that was built.
pub(super) struct Filters<T: GemmElement, K: ConvKernel<T>> {
    pub isa: K,
    pub prepared: K::Prepared,
    /// The output channels of each group: M.
    pub outputs: usize,
    /// The cells of a filter: K.
    pub taps: usize,
}

//! Winograd's products straight from the filters, which are transformed in registers.
//!
//! That takes half as many operations again, but reads a quarter of the weights, and is as fast on four
//! tiles as on many. So a block's points can be small enough to stay in a cache that threads share.

use super::transform::Transform;
use crate::cpu::Core;
use crate::kernel::{Matrix, MatrixMut};

/// The tiles of a block.
pub(crate) const FUSED_TILES: usize = 4;

/// Some input channels of one panel, at all 36 points.
#[allow(dead_code, reason = "only aarch64 has the registers for this")]
pub(crate) struct FusedPass<'a, T> {
    /// As `[input channel][tap][filter]`, with a spare channel that may be loaded early. The next pass's
    /// start there, and may be prefetched.
    pub weights: &'a [T],
    /// A row for each row of points, as `[input channel][point][tile]`.
    pub inputs: Matrix<'a, T>,
    /// The items from these to the inputs of the next pass, with wrapping.
    pub next: usize,
    /// A row for each point. The last pass leaves it as `[filter][tile]`, and the others in any order.
    pub products: MatrixMut<'a, T>,
    pub first: bool,
    pub last: bool,
    pub core: &'a Core,
}

impl<T: Transform> FusedPass<'_, T> {
    /// The input channels. Panics unless there is one, and the operands agree.
    #[allow(dead_code, reason = "only aarch64 has the registers for this")]
    #[inline]
    pub(in crate::kernel) fn checked_kc(&self) -> usize {
        let kc = self.inputs.columns() / (6 * FUSED_TILES);
        assert!(
            kc > 0
                && self.weights.len() == (kc + 1) * 9 * T::FUSED_FILTERS
                && self.inputs.rows() == 6
        );
        assert!(
            [self.products.rows(), self.products.columns()] == [36, T::FUSED_FILTERS * FUSED_TILES]
        );
        kc
    }
}

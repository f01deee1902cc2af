//! The product in strips of a few tiles, which is all that a small plane has.

use crate::cpu::Core;
use crate::kernel::api::gemm::{Summand, Waiting};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::weights::{PANEL, SPARE_TAPS};

/// The tiles of the two kinds of strip.
pub(crate) const WIDE_STRIP: usize = 16;
pub(crate) const NARROW_STRIP: usize = 4;

/// One run of one point, summed from +0.
#[allow(dead_code, reason = "only aarch64 has strips")]
pub(crate) struct Strips<'a, T: Summand> {
    /// A row for each input channel, and the spare taps.
    pub inputs: Matrix<'a, T>,
    /// The floats from these to the inputs of the next call, which are fetched meanwhile.
    pub next: usize,
    /// One row per panel, with the spare taps.
    pub weights: Matrix<'a, T>,
    /// A row for each channel of whole panels.
    pub sums: MatrixMut<'a, T>,
    pub first: bool,
    /// If there are several runs.
    pub waiting: Option<Waiting<'a, T>>,
    pub core: &'a Core,
}

impl<T: Summand> Strips<'_, T> {
    /// The columns of the strips that cover `tiles`. A wide strip is cheaper than three narrow ones.
    #[inline]
    pub fn columns(tiles: usize) -> usize {
        let wide = tiles % WIDE_STRIP > 2 * NARROW_STRIP;
        tiles.next_multiple_of(if wide { WIDE_STRIP } else { NARROW_STRIP })
    }

    /// Panics unless there is a tap, and the operands agree.
    #[inline(always)]
    pub(super) fn check(&self) {
        let (tiles, taps, panels) = (self.sums.columns(), self.inputs.rows(), self.weights.rows());
        assert!(tiles.is_multiple_of(NARROW_STRIP) && self.inputs.columns() == tiles);
        assert!(taps > SPARE_TAPS && self.weights.columns() / PANEL >= taps);
        assert!(panels > 0 && self.sums.rows() / PANEL == panels);
        assert!(self.waiting.as_ref().map_or(self.first, |Waiting { totals, .. }| {
            totals.rows() == panels && totals.columns() / PANEL >= tiles
        }));
    }
}

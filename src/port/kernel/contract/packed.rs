//! The loops of `SlidingwindowConv3x3s1Faster` and `SlidingwindowConv3x3s2Faster`.

use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::{Matrix, MatrixMut};

/// The floats that a loop may load past its last tile, of the input and of the sums. The loops
/// fetch the next tile before they know that there is none.
pub(crate) const AHEAD: usize = 16;

/// One input channel's share of two output rows.
pub(crate) struct Pair<'a> {
    /// The staged rows under the pair: four at stride 1, five at stride 2.
    pub input: Matrix<'a>,
    /// The upper row's sums, then the lower row's.
    pub sums: &'a mut [f32],
    /// Output columns, a multiple of four.
    pub columns: usize,
}

impl Pair<'_> {
    /// Panics unless there is a whole tile of `tile` columns, and room for all loads and stores of
    /// `channels` sums a column. Returns the number of whole tiles.
    #[inline]
    pub(in crate::port::kernel) fn check(
        &self,
        stride: usize,
        channels: usize,
        tile: usize,
    ) -> usize {
        assert!(
            self.columns >= tile
                && self.columns <= self.sums.len().saturating_sub(AHEAD) / (2 * channels)
        );
        assert!(
            self.input.rows() == 3 + stride
                && self.input.columns() >= self.columns * stride + AHEAD
        );
        self.columns / tile
    }
}

/// Each convolution kernel adds the nine taps of one input channel to the sums of a [`Pair`].
pub(crate) trait PackedKernels: EpilogueKernel {
    /// The tile width of the single-channel kernels, which leave alone any columns past the last
    /// whole tile.
    const SINGLE_COLUMNS: usize = if crate::numeric::arith::ARMV7 { 8 } else { 4 };

    /// Four output channels at stride 1: sums are `[column][4]` and weights `[tap][4]`.
    fn s1_quad(self, pair: Pair<'_>, weights: &[f32; 36]);

    /// Four output channels at stride 2.
    fn s2_quad(self, pair: Pair<'_>, weights: &[f32; 36]);

    /// One output channel at stride 1.
    fn s1_single(self, pair: Pair<'_>, weights: &[f32; 9]);

    /// One output channel at stride 2.
    fn s2_single(self, pair: Pair<'_>, weights: &[f32; 9]);

    /// Fills `sums`, a multiple of eight floats, with copies of `bias`.
    fn repeat(self, sums: &mut [f32], bias: &[f32; 4]);

    /// Deals `sums`, as `[column][4]`, into the four rows of `to`.
    fn transpose(self, to: MatrixMut<'_>, sums: &[f32]);
}

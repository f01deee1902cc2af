//! The loops of `SlidingwindowConv3x3s1` and `SlidingwindowConv3x3s2`.

use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::{Matrix, MatrixMut};

/// The floats that a loop may load from an input row, past the start of the tile after its last.
pub(crate) const AHEAD: usize = 16;

/// One input channel's share of the inner columns of one or two output rows.
pub(crate) struct Strip<'a> {
    /// The input rows, from the first window's left column: three, or four under two output rows.
    pub input: Matrix<'a>,
    /// A matrix row for each output channel. It starts with the upper output row's sums and ends
    /// with the lower one's, if there is one.
    pub sums: MatrixMut<'a>,
    /// Output columns, a multiple of four.
    pub columns: usize,
}

impl Strip<'_> {
    /// Panics unless there is a tile of `channels` x `rows` x 4, and room for all loads and stores.
    /// Returns the number of tiles.
    #[inline]
    pub(in crate::port::kernel) fn check(
        &self,
        stride: usize,
        channels: usize,
        rows: usize,
    ) -> usize {
        assert!(
            self.sums.rows() == channels
                && (4..=self.sums.columns()).contains(&self.columns)
                && self.input.rows() == rows + 2
                && self.input.columns() >= self.columns * stride + AHEAD
        );
        self.columns / 4
    }

    /// Where the lower output row starts in each row of `sums`.
    #[inline]
    pub(in crate::port::kernel) fn lower(&self) -> usize {
        self.sums.columns() - self.columns
    }
}

/// A kernel that takes a [`Strip`] adds the nine taps of one input channel to its sums. Its name
/// gives the stride, then the channels and rows of its tile.
pub(crate) trait SlidingKernels: EpilogueKernel {
    fn s1_2x2(self, strip: Strip<'_>, weights: [&[f32; 9]; 2]);

    fn s1_2x1(self, strip: Strip<'_>, weights: [&[f32; 9]; 2]);

    fn s1_1x2(self, strip: Strip<'_>, weights: &[f32; 9]);

    /// The weights are `[tap][channel]`.
    fn s2_8x1(self, strip: Strip<'_>, weights: &[[f32; 8]; 9]);

    fn s2_1x1(self, strip: Strip<'_>, weights: &[f32; 9]);

    /// One pixel of eight output channels. Each input channel, with its window and its weights as
    /// `[tap][channel]`, adds `(c0 + c2) + c1`: the column sums of its rounded products. The
    /// addition to `sums` is scalar in the originals, so it keeps subnormals.
    fn edge(self, sums: &mut [f32; 8], windows: &[[f32; 9]], weights: &[[[f32; 8]; 9]]);
}

/// Panics unless there are windows, and weights for each.
#[inline]
pub(in crate::port::kernel) fn check_edge(windows: &[[f32; 9]], weights: &[[[f32; 8]; 9]]) {
    assert!(!windows.is_empty() && windows.len() == weights.len());
}

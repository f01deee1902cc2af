//! Rows of small windows, read in place.

use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Reduction;

/// The width of a window and its stride along a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Taps {
    pub size: usize,
    pub stride: usize,
}

/// Output rows whose windows are 2 or 3 columns wide and 1 or 2 apart.
pub(crate) struct Sweep<'a> {
    pub taps: Taps,
    /// For each output row, the input rows under it, from the first column that a window holds to
    /// the last. `middle` has the pitch of `bottom`, and windows of size 2 skip it.
    pub top: Matrix<'a>,
    pub middle: Matrix<'a>,
    pub bottom: Matrix<'a>,
    /// Whether the first window starts, and the last one ends, with one column of padding. At size
    /// 2 and stride 2 the first does not.
    pub padded: [bool; 2],
    /// For an average, the factor of each output column.
    pub scales: &'a [f32],
    pub to: MatrixMut<'a>,
}

impl Sweep<'_> {
    /// The fewest columns, of the output and of the input.
    pub const TILE: usize = 4;

    /// Panics unless the kernel for `taps` finds a tile, and just the rows and columns it needs.
    #[inline(always)]
    pub(in crate::kernel) fn check(&self, reduction: Reduction, taps: Taps) {
        let (rows, outputs, inputs) = (self.to.rows(), self.to.columns(), self.top.columns());
        let [left, right] = self.padded.map(usize::from);
        assert!(self.taps == taps && left <= taps.size - taps.stride);
        assert!(rows > 0 && outputs >= Self::TILE && inputs >= Self::TILE);
        assert!(left + inputs + right == (outputs - 1) * taps.stride + taps.size);
        for input in [&self.top, &self.middle, &self.bottom] {
            assert!(input.rows() == rows && input.columns() == inputs);
        }
        assert!(self.middle.pitch_bytes() == self.bottom.pitch_bytes());
        assert!(reduction == Reduction::Max || self.scales.len() == outputs);
    }
}

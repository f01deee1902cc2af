//! One matrix product for every dense convolution.
//!
//! Vectors run along pixels and each weight is one lane, so the sums are NCHW as they stand. A
//! table of offsets leads from a pixel to its taps, which makes the kernels serve any kernel size,
//! stride and dilation without an im2col.

mod offsets;
mod product;

pub(crate) use offsets::{MAX_DEPTH, Offsets};
pub(crate) use product::Product;
pub(in crate::kernel) use product::{Tile, Tiles};

use super::common::CommonKernels;
use crate::kernel::{Matrix, MatrixMut};

/// The output channels whose weights are packed together, as `[tap][PANEL]`. A kernel may load one
/// tap past the last.
pub(crate) const PANEL: usize = 8;

/// The output channels that [`DenseKernels::dot`] sums at once.
pub(crate) const DOT: usize = 4 * PANEL;

pub(crate) trait DenseKernels: CommonKernels {
    /// The pixels in a vector.
    const LANES: usize;
    /// The pixels in the widest tile.
    const TILE: usize;
    /// How often a [`Product`] repeats each bias.
    const BIAS_COPIES: usize;

    /// Adds the taps, in the table's order, to the sums of whole vectors of pixels.
    fn multiply(self, product: Product<'_>);

    /// The same for the `taps` of one pixel, with vectors along channels. `weights` has one to four
    /// panels, and the sums past them get anything.
    fn dot(self, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]);

    /// Copies each `TILE` floats of `from` to the next row of `to`.
    fn scatter(self, to: MatrixMut<'_>, from: &[f32]);
}

/// Panics unless each panel has a weight for each tap. Returns four panels, of which the last
/// repeats if there are fewer.
#[inline]
pub(in crate::kernel) fn check_dot(taps: &[f32], weights: Matrix<'_>) -> [*const f32; 4] {
    assert!(weights.rows() > 0 && weights.columns() / PANEL >= taps.len());
    let panel = |index: usize| weights.row_ptr(index.min(weights.rows() - 1));
    [panel(0), panel(1), panel(2), panel(3)]
}

/// Panics unless `to` has at least one row, and a row of `tile` for each that `from` holds.
#[inline]
pub(in crate::kernel) fn check_scatter(to: &MatrixMut<'_>, from: &[f32], tile: usize) {
    assert!(to.columns() == tile && to.rows() > 0 && to.rows() * tile == from.len());
}

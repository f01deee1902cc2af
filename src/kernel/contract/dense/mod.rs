//! One matrix product for every dense convolution.
//!
//! Vectors run along pixels and each weight is one lane, so the sums are NCHW as they stand. A
//! table of offsets leads from a pixel to its taps, which makes the kernels serve any kernel size,
//! stride and dilation without an im2col.

mod offsets;
mod product;
mod tile;
mod walk;

pub(crate) use offsets::{MAX_DEPTH, Offsets};
pub(crate) use product::{Product, Source};
pub(in crate::kernel) use tile::{Band, Tile, Tiles};
pub(crate) use walk::span_tiles;

use super::common::CommonKernels;
use crate::kernel::{Core, Matrix};
use crate::weights::PANEL;

/// The output channels that [`DenseKernels::dot`] sums at once.
pub(crate) const DOT: usize = 4 * PANEL;

pub(crate) trait DenseKernels: CommonKernels {
    /// The pixels in a vector.
    const LANES: usize;
    /// The pixels in the widest tile.
    const TILE: usize;
    /// Whether tiles can read planes where they lie, and pack them meanwhile: see [`Source`].
    const COPIES: bool = false;

    /// Adds the taps, in the table's order, to the sums of whole vectors of pixels.
    fn multiply(self, product: Product<'_>);

    /// The same for the `taps` of one pixel, with vectors along channels. `weights` has one to four
    /// panels, and the sums past them get anything.
    fn dot(self, core: &Core, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]);

    /// Packs `from`, whose rows are whole tiles, as `[tile][row][TILE]`.
    fn scatter(self, to: &mut [f32], from: Matrix<'_>);
}

/// Panics unless each panel has a weight for each tap. Returns four panels, of which the last
/// repeats if there are fewer.
#[inline]
pub(in crate::kernel) fn check_dot(taps: &[f32], weights: Matrix<'_>) -> [*const f32; 4] {
    assert!(weights.rows() > 0 && weights.columns() / PANEL >= taps.len());
    let panel = |index: usize| weights.row_ptr(index.min(weights.rows() - 1));
    [panel(0), panel(1), panel(2), panel(3)]
}

/// Panics unless `from` has some rows of some tiles, and `to` just their floats. Returns the tiles.
#[inline]
pub(in crate::kernel) fn check_scatter(to: &[f32], from: Matrix<'_>, tile: usize) -> usize {
    assert!(!to.is_empty() && from.rows().checked_mul(from.columns()) == Some(to.len()));
    assert!(from.columns().is_multiple_of(tile));
    from.columns() / tile
}

//! One matrix product for every dense convolution.
//!
//! Vectors run along pixels and each weight is one lane, so the sums are NCHW as they stand. A
//! table of offsets leads from a pixel to its taps, which makes the kernels serve any kernel size,
//! stride and dilation without an im2col.

#[cfg(feature = "f16")]
mod f16;
mod int8;
mod offsets;
mod panel;
mod product;
mod summand;
mod tile;
mod walk;

#[cfg(feature = "f16")]
pub(in crate::kernel) use self::f16::HalfEnding;
pub(in crate::kernel) use int8::{Int8Ending, check_pack};
pub(crate) use int8::{PackKernel, Pair, Requantizing};
pub(crate) use offsets::{MAX_DEPTH, Offsets};
pub(in crate::kernel) use panel::{Panel, PanelTile, PanelTiles};
pub(crate) use product::{Product, Source, Waiting};
pub(crate) use summand::Summand;
pub(in crate::kernel) use tile::{Band, Tile, Tiles};
pub(crate) use walk::span_tiles;

use crate::cpu::{Core, Isa};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::weights::PANEL;
use crate::numeric::element::Plain;

/// The output channels that [`DenseKernels::dot`] sums at once.
pub(crate) const DOT: usize = 4 * PANEL;

pub(crate) trait DenseKernels<T: Summand = f32>: Isa {
    /// One tap of one pixel or one filter: a float, or the bytes of several input channels.
    type Cell: Plain;
    /// The input channels in a cell.
    const CHANNELS: usize = size_of::<Self::Cell>() / size_of::<T>();
    /// The pixels in a vector.
    const LANES: usize;
    /// The pixels in the widest tile.
    const TILE: usize;
    /// Whether tiles can read planes where they lie, and pack them meanwhile: see [`Source`].
    const COPIES: bool = false;
    /// Whether half a vector may follow the whole ones of a product.
    const HALVES: bool = false;

    /// The first of some `pixels` that a product takes. The others are left to [`dot`](Self::dot).
    #[inline]
    fn covered(pixels: usize) -> usize {
        let grain = Self::LANES >> u32::from(Self::HALVES && pixels > Self::LANES);
        pixels / grain * grain
    }

    /// Adds the taps, in the table's order, to the sums of whole vectors of pixels.
    fn multiply(self, product: Product<'_, T, Self::Cell>);

    /// The same for the `taps` of one pixel, with vectors along channels. `weights` has one to four
    /// panels, and the sums past them get anything.
    fn dot(
        self,
        core: &Core,
        taps: &[Self::Cell],
        weights: Matrix<'_, Self::Cell>,
        sums: &mut [T::Bias; DOT],
    );

    /// Packs `from`, whose rows are whole tiles, as `[tile][row][TILE]`.
    #[inline]
    fn scatter(self, to: &mut [Self::Cell], from: Matrix<'_, Self::Cell>) {
        scatter(to, from, Self::TILE);
    }

    /// Adds a panel of `sums` to each row of `totals`, or replaces those if it is the `first` pass.
    /// The sums become the totals.
    #[inline]
    fn join(self, sums: &mut [T::Bias], mut totals: MatrixMut<'_, T::Total>, first: bool) {
        for (panel, sums) in sums.chunks_mut(PANEL).take(totals.rows()).enumerate() {
            for (sum, total) in sums.iter_mut().zip(totals.row(panel)) {
                (*total, *sum) = T::join((!first).then_some(*total), *sum);
            }
        }
    }
}

/// Panics unless each panel has a weight for each tap. Returns four panels, of which the last
/// repeats if there are fewer.
#[inline]
pub(in crate::kernel) fn check_dot<C: Copy>(taps: &[C], weights: Matrix<'_, C>) -> [*const C; 4] {
    assert!(weights.rows() > 0 && weights.columns() / PANEL >= taps.len());
    let panel = |index: usize| weights.row_ptr(index.min(weights.rows() - 1));
    [panel(0), panel(1), panel(2), panel(3)]
}

/// Panics unless `from` has some rows of some tiles, and `to` just their cells. Returns the tiles.
#[inline]
pub(in crate::kernel) fn check_scatter<C: Copy>(
    to: &[C],
    from: Matrix<'_, C>,
    tile: usize,
) -> usize {
    assert!(!to.is_empty() && from.rows().checked_mul(from.columns()) == Some(to.len()));
    assert!(from.columns().is_multiple_of(tile));
    from.columns() / tile
}

/// [`DenseKernels::scatter`] in plain Rust.
#[inline(always)]
pub(in crate::kernel) fn scatter<C: Copy>(to: &mut [C], from: Matrix<'_, C>, tile: usize) {
    check_scatter(to, from, tile);
    for row in 0..from.rows() {
        for (index, cells) in from.row(row).chunks_exact(tile).enumerate() {
            to[(index * from.rows() + row) * tile..][..tile].copy_from_slice(cells);
        }
    }
}

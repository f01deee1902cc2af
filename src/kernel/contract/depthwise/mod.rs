//! The tuned kernels for convolutions with one input channel to a group.
//!
//! Each sums in the standard order and takes every step after the sum before it stores. The loops
//! over tiles are here, with the checks, so an ISA supplies only the arithmetic of one tile.

mod runs;
mod tiles;

pub(crate) use runs::{RUN_TILE, Runs, Taps};
pub(crate) use tiles::{Planes, TILE_COLUMNS, Tile};

use super::common::CommonKernels;

pub(crate) trait DepthwiseKernels: CommonKernels {
    /// The output rows of a tile of a `size` by `size` kernel.
    fn tile_rows(_size: usize) -> usize {
        4
    }

    /// 3x3 and 5x5 at stride 1 and 2, straight from the input.
    fn tiles(self, planes: Planes<'_>);

    /// Any kernel, from staged input.
    fn runs(self, runs: Runs<'_>);
}

/// Where the weights start in a packed filter.
pub(crate) const WEIGHTS: usize = 4;

/// The floats of one channel's packed filter: the bias four times, the weights row by row, a spare
/// float, the scale and the shift.
pub(crate) const fn filter_len(taps: usize) -> usize {
    WEIGHTS + taps + 3
}

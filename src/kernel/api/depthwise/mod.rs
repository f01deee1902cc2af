//! The tuned kernels for convolutions with one input channel to a group.
//!
//! Each sums in the standard order and takes every step after the sum before it stores. The loops
//! over tiles are here, with the checks, so an ISA supplies only the arithmetic of one tile.

pub(crate) mod int8;
mod lanes;
mod offsets;
mod runs;
mod tiles;

#[allow(unused_imports, reason = "only armv7 names a tile")]
pub(crate) use lanes::{LANE_PIXELS, LANES, LaneTile, Lanes};
pub(crate) use offsets::CellOffsets;
pub(crate) use runs::{RUN_TILE, Runs};
#[allow(unused_imports, reason = "only asm names them all")]
pub(crate) use tiles::{Channel, Edges, PlaneTile, Planes, TILE_COLUMNS};

use super::epilogue::EpilogueKernel;
use super::transpose::TransposeKernel;

pub(crate) trait DepthwiseKernels<T = f32>: EpilogueKernel<T> + TransposeKernel<T> {
    /// The fewest output rows of a tile of a `size` by `size` kernel.
    fn tile_rows(_size: usize) -> usize {
        4
    }

    /// 3x3 and 5x5 at strides of 1 and 2, straight from the input.
    fn tiles(self, planes: Planes<'_, T>);

    /// Any kernel, from staged input.
    fn runs(self, runs: Runs<'_, T>);

    /// Any kernel, from transposed input.
    fn lanes(self, lanes: Lanes<'_, T>);
}

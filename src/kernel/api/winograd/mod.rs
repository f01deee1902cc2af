//! The transforms of Winograd's F(4x4, 3x3), one axis at a time.
//!
//! Going in, six inputs `d` become six points. Coming out, six products `m` become four outputs.
//! `reference::winograd` has the formulas, whose order every ISA keeps. A transform `down` the columns
//! works on whole rows as they lie. One `along` the rows deinterleaves four neighbouring columns into
//! vectors of tiles, or interleaves them again. So NCHW needs no repacking.

mod edge;
mod fused;
pub(crate) mod int8;
mod line;
pub(in crate::kernel) mod scalar;
pub(in crate::kernel) mod transform;

pub(crate) use edge::Edge;
pub(crate) use fused::{FUSED_TILES, FusedPass};
pub(crate) use line::{OutputLine, Rows};
pub(crate) use transform::Transform;

use super::epilogue::{Epilogue, EpilogueKernel};
use super::gemm::Microkernel;

/// The transforms of one line, which are scalar unless an ISA has its own. Distances to prefetch are in
/// bytes.
///
/// # Safety
///
/// Each unsafe method is called only by the function of its name in `tiling::winograd`, whose checks
/// cover it. The two `down` loops get at least `MIN_LINE`, and overlap their last vector.
/// `inputs_along` gets [`padded_tiles`](Self::padded_tiles), and `outputs_along` whole vectors of tiles.
/// An impl touches nothing beyond those.
pub(crate) unsafe trait WinogradKernels<T: Transform = f32>:
    Microkernel<T, Cell = T> + EpilogueKernel<T>
{
    const MIN_LINE: usize = Self::LANES;

    /// The fewest tiles that a block has room for.
    const MIN_BLOCK_TILES: usize = Self::LANES;

    /// Whether several rows of a channel's tiles go through the input transform together. That pays
    /// where one row is a small part of a cache line.
    const STACKS_ROWS: bool = false;

    /// A kernel that needs no stored transform of the weights. `inputs_along` then takes [`FUSED_TILES`] tiles,
    /// or half as many.
    const FUSED: Option<fn(Self, FusedPass<'_, T>)> = None;

    /// The fewest tiles that `inputs_along` can take, of at least `across`.
    #[inline(always)]
    fn padded_tiles(across: usize) -> usize {
        across.next_multiple_of(Self::LANES)
    }

    /// How many of a block's `tiles` go through the GEMM, and how many after those through
    /// [`gemm_edge`](Self::gemm_edge). They may go on to the end of a vector.
    #[inline(always)]
    fn split_tiles(tiles: usize, _in_channels: usize) -> [usize; 2] {
        // One tile is cheaper on its own than in a vector of which the rest is wasted.
        if tiles % Self::LANES == 1 {
            [tiles - 1, 1]
        } else {
            [tiles.next_multiple_of(Self::LANES), 0]
        }
    }

    #[inline]
    fn gemm_edge(self, edge: Edge<'_, T>) {
        edge.by_gemv(self);
    }

    #[inline(always)]
    unsafe fn inputs_down(self, from: [*const T; 6], _prefetch: usize, to: Rows<T>, len: usize) {
        // SAFETY: the caller's contract.
        unsafe { scalar::inputs_down(from, to, len) }
    }

    unsafe fn inputs_along(self, from: *const T, to: Rows<T>, tiles: usize) {
        for tile in 0..tiles {
            // SAFETY: by the contract, the line has this tile and the next, and each row room for it.
            unsafe { scalar::store_six(to, tile, T::points(*from.add(4 * tile).cast())) };
        }
    }

    unsafe fn outputs_along(self, from: Rows<T>, _prefetch: usize, to: *mut T, tiles: usize) {
        for tile in 0..tiles {
            // SAFETY: by the contract, each row has this tile, and `to` four floats for it.
            unsafe { *to.add(4 * tile).cast() = T::outputs(scalar::load_six(from, tile)) };
        }
    }

    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine<T>, epilogue: &Epilogue<'_, T>) {
        // SAFETY: the caller's contract.
        unsafe { scalar::outputs_down(line, epilogue) }
    }

    /// Runs `work`, which inlines these loops, with the ISA's features enabled.
    #[inline(always)]
    fn with_features(self, work: impl FnOnce()) {
        work();
    }
}

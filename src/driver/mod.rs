//! Safe Rust around the kernels: packing, blocking, padding, borders and tail columns.
//!
//! A driver is written once, generic over its family's kernel trait. It runs on one thread:
//! [`Split`] cuts a problem into parts, and any part must come out with the same bits.

pub(crate) mod axis;
mod bands;
pub(crate) mod chain;
pub(crate) mod deconv;
pub(crate) mod depthwise;
pub(crate) mod elementwise;
pub(crate) mod finish;
pub(crate) mod gemm;
pub(crate) mod layout;
pub(crate) mod pack;
mod part;
pub(crate) mod permutation;
mod phases;
pub(crate) mod pool;
pub(crate) mod resize;
pub(crate) mod scratch;
pub(crate) mod sharing;
mod split;
pub(crate) mod winograd;

use alloc::boxed::Box;
use core::ops::Range;
use core::panic::RefUnwindSafe;

pub(crate) use part::{Packed, Part};
pub(crate) use split::{Grain, Piece, Split};

use self::sharing::{Packer, Sharing};
use crate::base::Result;
use crate::cpu::Core;
use crate::layer::Geometry;

/// A driver, or why it could not be built.
pub(crate) type Built<L, T = f32> = Result<Box<dyn Driver<L, T>>>;

/// Runs layers of type `L` on items of `T` and one ISA, and owns their packed weights.
pub(crate) trait Driver<L, T = f32>: Send + Sync + RefUnwindSafe {
    /// The ISA and the kernel that [`run`](Self::run) uses.
    fn name(&self, layer: &L, geometry: &Geometry) -> [&'static str; 2];

    /// What an output reads, which decides the layers that it can run together with.
    fn reach(&self, _layer: &L) -> chain::Reach {
        chain::Reach::Image
    }

    /// Where the output may be cut between threads. Only which axis comes first depends on their `core`.
    fn grain(&self, layer: &L, geometry: &Geometry, core: &Core) -> Grain;

    /// A driver that does better by seeing the whole call as one image of another shape, and that image. It may
    /// take a batch at once, or give each pixel a row.
    fn as_one_image(
        &self,
        _layer: &L,
        _geometry: &Geometry,
        _images: usize,
    ) -> Option<(&dyn Driver<L, T>, Geometry)> {
        None
    }

    /// A driver with the same bits that is faster on so many threads. It may be built now.
    fn for_call(
        &self,
        _layer: &L,
        _geometry: &Geometry,
        _threads: usize,
    ) -> Result<Option<&dyn Driver<L, T>>> {
        Ok(None)
    }

    /// What packs the input, if so many threads do better by [`sharing`] that work than by cutting the output alone.
    fn packer(
        &self,
        _layer: &L,
        _geometry: &Geometry,
        _core: &Core,
        _threads: usize,
    ) -> Option<(&dyn Packer<L, T>, Sharing)> {
        None
    }

    /// The bytes of scratch that suffice for any part on any of these `cores`. It saturates where it would overflow.
    fn scratch(&self, layer: &L, geometry: &Geometry, cores: &[Core]) -> usize;

    /// Writes every output of `part`. The scratch holds anything, and nothing is allocated.
    fn run(&self, layer: &L, geometry: &Geometry, part: Part<'_, T>, scratch: &mut [u8]);
}

/// `range` in consecutive pieces of at most `len`.
#[inline]
pub(crate) fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    core::iter::from_fn(move || {
        let piece = start..range.end.min(start + len);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}

/// Some rows and columns in rectangles of at most `size`, row by row.
#[inline]
fn rectangles(
    [rows, columns]: [Range<usize>; 2],
    size: [usize; 2],
) -> impl Iterator<Item = [Range<usize>; 2]> {
    pieces(rows, size[0]).flat_map(move |rows| {
        pieces(columns.clone(), size[1]).map(move |columns| [rows.clone(), columns])
    })
}

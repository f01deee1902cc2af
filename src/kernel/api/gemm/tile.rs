//! What an ISA supplies for a product: the arithmetic of one tile.

use super::offsets::Entry;
use crate::kernel::api::epilogue::{Constants, Epilogue};

/// What the tiles of some channels of a checked product share. Pitches are in bytes.
#[repr(C)]
pub(in crate::kernel) struct Band<'a> {
    /// The first channel's first weight. The next tap's is a panel's width further.
    pub weights: *const f32,
    /// That of the [`Offsets`](super::Offsets).
    pub table: *const Entry,
    pub depth: usize,
    /// The first channel's bias, or null where the sums go on.
    pub bias: *const f32,
    pub sums_pitch: usize,
    pub panel_pitch: usize,
    /// The bytes from a sum to its residual, if the epilogue has one.
    pub to_residual: usize,
    /// The first channel's pair, if the epilogue has them.
    pub scale_shift: *const [f32; 2],
    pub epilogue: &'a Epilogue<'a>,
    /// Those of the epilogue, one load away for asm.
    pub constants: &'a Constants,
    /// Whether each tap's vector follows the one before, so that the table is not needed.
    pub adjacent: bool,
}

impl Band<'_> {
    /// The residual of a sum, which is valid if the epilogue has one.
    #[inline(always)]
    pub fn residual_of(&self, sum: *const f32) -> *const f32 {
        core::ptr::with_exposed_provenance(sum.addr().wrapping_add(self.to_residual))
    }
}

/// The channels of a band, for `VECTORS` vectors of pixels.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Tile<const VECTORS: usize> {
    /// The first tap of each vector.
    pub inputs: [*const f32; VECTORS],
    pub sums: *mut f32,
    #[allow(dead_code, reason = "each ISA fetches what it has room for")]
    pub ahead: Ahead,
}

/// What a tile should fetch. These addresses need not be valid.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "each ISA fetches what it has room for")]
pub(in crate::kernel) struct Ahead {
    /// For L1: the last sum of the next tile's first channel.
    pub sums: *const f32,
    /// For L2: the bytes from the tile's weights to the next band's, or to as many floats of
    /// input. Zero is nothing.
    pub weights: usize,
    /// For L2: a later tile's first input if that is not in the cache yet, or else the tile's own.
    pub input: *const f32,
}

/// The register tiles of an ISA, in one schedule.
pub(in crate::kernel) trait Tiles: Copy {
    /// The pixels in a vector, and the vectors in the widest tile: 1 or 3.
    const LANES: usize;
    const VECTORS: usize;
    /// Whether there is a tile of two panels and one vector. A single panel has too few sums there
    /// to hide the latency of a multiply-add.
    const TALL: bool = false;
    /// Whether the tile of 8 by 3 takes four copies of each bias, since loading beats spreading.
    const COPIES_BIAS: bool = false;

    /// [`tile`](Self::tile) of 8 by the widest, which also stores each tap's inputs from `to` on.
    ///
    /// # Safety
    ///
    /// As `tile`, and `to` has room for them.
    unsafe fn copying_tile<const VECTORS: usize>(
        self,
        _band: &Band,
        _tile: Tile<VECTORS>,
        _to: *mut f32,
    ) {
        unreachable!("only an ISA that copies is asked to");
    }

    /// Sums and finishes `ROWS` channels: 8, or at most 4 of one panel, or 16 if `TALL`. `VECTORS`
    /// is 1 or the widest.
    ///
    /// # Safety
    ///
    /// The band and the tile come from [`Product::run`](super::Product::run), for these `ROWS` and `VECTORS`.
    unsafe fn tile<const ROWS: usize, const VECTORS: usize>(self, band: &Band, tile: Tile<VECTORS>);
}

//! The depthwise kernels of int8, which read packed signed bytes and requantise in registers.

mod filters;
mod packing;

use core::ops::Range;

#[allow(unused_imports, reason = "no target has every packing")]
pub(crate) use {
    filters::{Bounds, Channel, Filters, Shortcut},
    packing::{Dot, Packing, Pairs, Steps, Widening},
};

use super::indirection::{Indirection, PACKED_TILE};
use crate::cpu::{Core, Isa};

/// The outputs of one store. Each store has its own entry in [`PackedPlanes::stores`].
pub(crate) const STORE: usize = 8;

/// The bytes that a step may read after those of its tile.
pub(crate) const OVER_READ: usize = 8;

/// The columns that a [`RowCopy`] moves at once.
pub(crate) const STRIP: usize = 16;

pub(crate) trait Int8DepthwiseKernels: Isa {
    /// The layout of the weights that [`convolve`](Self::convolve) reads.
    type Packing: Packing;

    /// Whether the kernels multiply a negative weight as its magnitude times `!input`.
    const COMPLEMENTS_INPUT: bool = false;

    /// Whether the kernels can take [`Shortcut::Fused`].
    const FUSES: bool = false;

    fn copy_rows(self, copy: RowCopy<'_>);

    fn convolve(self, filters: &Filters<Self::Packing>, planes: PackedPlanes<'_>);
}

/// A packed block of some channels. A kernel sees each plane as one long row of tiles.
pub(crate) struct PackedPlanes<'a> {
    /// The packed planes, `in_pitch` apart, from the one that the first channel reads.
    pub input: &'a [u8],
    pub in_pitch: usize,
    /// The output channels that read each input channel.
    pub multiplier: usize,
    pub channels: Range<usize>,
    /// The table of [`Steps::offsets`].
    pub taps: Indirection<'a>,
    /// The offset in an output plane of each store of each tile. Stores may overlap, so they go in
    /// order.
    pub stores: Indirection<'a>,
    pub output: &'a mut [u8],
    pub out_pitch: usize,
    /// What to prefetch meanwhile.
    pub prefetch: &'a [u8],
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    pub core: Core,
}

impl PackedPlanes<'_> {
    /// Panics unless every tile stays inside the input and the output. Returns the tiles of a plane.
    #[inline]
    pub(in crate::kernel) fn check(&self, steps: &Steps) -> usize {
        let Self { input, channels, multiplier, taps, stores, output, .. } = self;
        let tiles = stores.count() / (PACKED_TILE / STORE);
        assert!(!channels.is_empty() && tiles > 0 && taps.count() == steps.offset_count());
        let end = |last_plane: usize, pitch: usize, offset: usize, bytes: usize| {
            last_plane.saturating_mul(pitch).saturating_add(offset).saturating_add(bytes)
        };
        let last_input = (channels.end - 1) / multiplier - channels.start / multiplier;
        let last_output = channels.len() - 1;
        let read = tiles.saturating_mul(PACKED_TILE * steps.stride()).saturating_add(OVER_READ);
        assert!(end(last_input, self.in_pitch, taps.max_offset(), read) <= input.len());
        assert!(end(last_output, self.out_pitch, stores.max_offset(), STORE) <= output.len());
        tiles
    }
}

/// A copy of short rows of several planes, in ascending order. After a row that is narrower than a
/// [`STRIP`], a kernel may write `fill` to the rest of the strip, as far as `to` goes.
pub(crate) struct RowCopy<'a> {
    pub from: &'a [u8],
    /// The bytes to the next plane, row and column.
    pub from_pitches: [usize; 3],
    pub to: &'a mut [u8],
    pub to_pitches: [usize; 2],
    /// The planes, rows and columns, any of which may be zero.
    pub size: [usize; 3],
    /// The bits to invert in each byte that is copied.
    pub flip: u8,
    pub fill: u8,
}

impl RowCopy<'_> {
    /// Copies the planes from `first` on in scalar code, which writes nothing but the rows.
    pub fn copy_exactly(self, first: usize) {
        let Self { from, from_pitches, to, to_pitches, size, flip, .. } = self;
        for plane in first..size[0] {
            for row in 0..size[1] {
                let from = &from[plane * from_pitches[0] + row * from_pitches[1]..];
                let to = to[plane * to_pitches[0] + row * to_pitches[1]..][..size[2]].iter_mut();
                match from_pitches[2] {
                    1 => to.zip(from).for_each(|(to, from)| *to = from ^ flip),
                    step => to.zip(from.chunks(step)).for_each(|(to, from)| *to = from[0] ^ flip),
                }
            }
        }
    }
}

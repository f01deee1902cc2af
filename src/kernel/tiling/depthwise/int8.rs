//! The planes and the tiles of packed int8.

use crate::kernel::api::depthwise::PACKED_TILE;
use crate::kernel::api::depthwise::int8::{Bounds, Channel, Filters, PackedPlanes, Packing, STORE};

/// One or more consecutive tiles of one channel.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only asm reads every field")]
pub(crate) struct Tiles<'a> {
    pub count: usize,
    /// At each offset from here, `count * PACKED_TILE * stride + OVER_READ` bytes are readable.
    pub input: *const u8,
    /// The offsets of the steps, the next tile's first, and a spare entry that may hold anything.
    pub offsets: *const u32,
    /// There is at least one step, and each has the weights of its packing.
    pub steps: usize,
    pub weights: *const i8,
    pub channel: &'a Channel,
    pub bounds: &'a Bounds,
    /// `STORE` bytes are writable at each offset of `stores` from here.
    pub output: *mut u8,
    pub stores: *const [u32; PACKED_TILE / STORE],
    /// Where to prefetch, and the bytes by which that advances with each tile.
    pub prefetch: *const u8,
    pub prefetch_step: usize,
}

/// Calls `microkernel` on all the tiles of each channel.
#[inline(always)]
pub(crate) fn for_each_plane<P: Packing>(
    filters: &Filters<P>,
    planes: PackedPlanes<'_>,
    microkernel: impl Fn(Tiles<'_>),
) {
    let (steps, (weights, channels, bounds)) = (filters.steps(), filters.parts());
    let (count, filter_bytes) = (planes.check(steps), steps.filter_bytes());
    let PackedPlanes { multiplier, in_pitch, out_pitch, prefetch, .. } = planes;
    let (first, channels) = (planes.channels.start, &channels[planes.channels]);
    let mut tiles = Tiles {
        count,
        input: planes.input.as_ptr(),
        offsets: planes.taps.table().as_ptr(),
        steps: steps.count(),
        weights: weights[first * filter_bytes..].as_ptr(),
        channel: &channels[0],
        bounds,
        output: planes.output.as_mut_ptr(),
        stores: planes.stores.table().as_ptr().cast(),
        prefetch: prefetch.as_ptr(),
        prefetch_step: prefetch.len().div_ceil(channels.len() * count),
    };
    // The output channels that have yet to read this input plane.
    let mut readers = multiplier - first % multiplier;
    for channel in channels {
        tiles.channel = channel;
        microkernel(tiles);
        tiles.weights = tiles.weights.wrapping_add(filter_bytes);
        tiles.output = tiles.output.wrapping_add(out_pitch);
        tiles.prefetch = tiles.prefetch.wrapping_add(count * tiles.prefetch_step);
        readers -= 1;
        if readers == 0 {
            (tiles.input, readers) = (tiles.input.wrapping_add(in_pitch), multiplier);
        }
    }
}

/// Calls `microkernel` on one tile at a time.
#[inline(always)]
pub(crate) fn for_each_tile<P: Packing>(
    filters: &Filters<P>,
    planes: PackedPlanes<'_>,
    microkernel: impl Fn(Tiles<'_>),
) {
    let tile_bytes = PACKED_TILE * filters.steps().stride();
    for_each_plane(
        filters,
        planes,
        #[inline(always)]
        |plane| {
            let mut tile = Tiles { count: 1, ..plane };
            for _ in 0..plane.count {
                microkernel(tile);
                tile.input = tile.input.wrapping_add(tile_bytes);
                tile.stores = tile.stores.wrapping_add(1);
                tile.prefetch = tile.prefetch.wrapping_add(tile.prefetch_step);
            }
        },
    );
}

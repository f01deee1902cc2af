//! The walk over staged planes, each of which is one run of tiles of [`RUN_TILE`] places.

use core::ops::Range;

use super::filters::{Bounds, Channel, Filters};
use crate::cpu::Core;
use crate::kernel::api::depthwise::{CellOffsets, RUN_TILE};

/// The outputs of a store. Each has its own target.
pub(crate) const STORE: usize = 8;

/// The bytes that a step may read after those of its tile.
pub(crate) const READ_AHEAD: usize = 8;

/// A block of some channels. Stores go in ascending order, since they may overlap.
pub(crate) struct FlatPlanes<'a> {
    /// The staged planes from that of the first channel on, `in_pitch` apart.
    pub input: &'a [u8],
    pub in_pitch: usize,
    /// The output channels that read each input channel.
    pub multiplier: usize,
    pub filters: &'a Filters,
    pub channels: Range<usize>,
    /// The offsets of [`Filters::taps`].
    pub taps: CellOffsets<'a>,
    /// For each store of each tile, its offset in a plane of the output.
    pub targets: CellOffsets<'a>,
    pub output: &'a mut [u8],
    pub out_pitch: usize,
    /// What to prefetch meanwhile.
    pub next: &'a [u8],
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    pub core: Core,
}

/// One channel of [`FlatPlanes`], or one of its tiles.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only asm reads them all")]
pub(crate) struct FlatPlane<'a> {
    /// At each offset from here, `tiles * RUN_TILE * across + READ_AHEAD` bytes are readable.
    pub input: *const u8,
    /// Those of the steps, one more, and a spare one that leads nowhere.
    pub offsets: *const u32,
    /// There is a step at least, with the weights of its form, and a tile.
    pub steps: usize,
    pub weights: *const i8,
    pub tiles: usize,
    pub channel: &'a Channel,
    pub bounds: &'a Bounds,
    /// `STORE` bytes are writable at each target from here.
    pub output: *mut u8,
    pub targets: *const [u32; RUN_TILE / STORE],
    /// Where to prefetch, and the bytes that each tile moves this on.
    pub ahead: *const u8,
    pub pace: usize,
}

impl FlatPlanes<'_> {
    /// Checks the planes, then calls `kernel` on each.
    #[inline(always)]
    pub(in crate::kernel) fn for_each(self, kernel: impl Fn(FlatPlane<'_>)) {
        let Self {
            input,
            in_pitch,
            multiplier,
            filters,
            channels,
            taps,
            targets,
            output,
            out_pitch,
            next,
            ..
        } = self;
        let (all, tiles) =
            (&filters.channels[channels.clone()], targets.count() / (RUN_TILE / STORE));
        assert!(!all.is_empty() && tiles > 0 && taps.count() == filters.offsets());
        let fits = |planes: usize, pitch: usize, reach: usize, bytes: usize, len: usize| {
            planes.saturating_mul(pitch).saturating_add(reach).saturating_add(bytes) <= len
        };
        let sources = (channels.end - 1) / multiplier - channels.start / multiplier;
        let run = tiles.saturating_mul(RUN_TILE * filters.across()).saturating_add(READ_AHEAD);
        assert!(fits(sources, in_pitch, taps.reach(), run, input.len()));
        assert!(fits(all.len() - 1, out_pitch, targets.reach(), STORE, output.len()));

        let mut readers = multiplier - channels.start % multiplier;
        let mut plane = FlatPlane {
            input: input.as_ptr(),
            offsets: taps.table().as_ptr(),
            steps: filters.steps,
            weights: filters.weights[channels.start * filters.pitch..].as_ptr(),
            tiles,
            channel: &all[0],
            bounds: &filters.bounds,
            output: output.as_mut_ptr(),
            targets: targets.table().as_ptr().cast(),
            ahead: next.as_ptr(),
            pace: next.len().div_ceil(all.len() * tiles),
        };
        for channel in all {
            plane.channel = channel;
            kernel(plane);
            plane.weights = plane.weights.wrapping_add(filters.pitch);
            plane.output = plane.output.wrapping_add(out_pitch);
            plane.ahead = plane.ahead.wrapping_add(tiles * plane.pace);
            readers -= 1;
            if readers == 0 {
                (plane.input, readers) = (plane.input.wrapping_add(in_pitch), multiplier);
            }
        }
    }

    /// Checks the planes, then calls `kernel` on each tile of each.
    #[inline(always)]
    pub(in crate::kernel) fn for_each_tile(self, kernel: impl Fn(FlatPlane<'_>)) {
        let bytes = RUN_TILE * self.filters.across();
        self.for_each(
            #[inline(always)]
            |plane| {
                let mut tile = FlatPlane { tiles: 1, ..plane };
                for _ in 0..plane.tiles {
                    kernel(tile);
                    tile.input = tile.input.wrapping_add(bytes);
                    tile.targets = tile.targets.wrapping_add(1);
                    tile.ahead = tile.ahead.wrapping_add(tile.pace);
                }
            },
        );
    }
}

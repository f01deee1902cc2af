//! The parts and the blocks of layers that run together.
//!
//! All that the threads write should stay well within L2. It evicts at random, and with several cores at work
//! a line that goes back to memory costs four times as much as one that is read. Against that, tall parts
//! compute little halo twice, and blocks of many channels seldom pack the same input again.

use super::depthwise::TILE_ROWS;
use super::even_share;
use super::gemm::indirect::MIN_PIXELS;
use crate::cpu::cores::Core;

/// Whether so many `workers` gain from running layers together. One core's prefetcher hides the memory, so
/// there the halo would be all loss. Two small cores mostly keep up too, and could not both have a part in L2.
#[inline]
pub(crate) fn pays(core: &Core, workers: usize) -> bool {
    workers > 2 || workers == 2 && 2 * core.l2_share >= core.l2
}

/// A first layer with more multiply-adds than this for each output hides much of the time of storing them, and
/// packs much input. It needs [`FRONT_CHANNELS`] in a block.
const HEAVY_OUTPUT: usize = 128;

/// A depthwise tile has this many rows, or [`TILE_ROWS`].
const TALL_TILE_ROWS: usize = 7;

/// The most rows of a part on a core that shares its L2. Taller ones would save little halo.
const CROWDED_ROWS: usize = 8;

/// Sixteenths of a thread's L2 for the rows that a pointwise layer reads: if they are its own, and if the
/// threads share them. Shared rows leave more room, since each thread's block is as tall as all of them.
const PRIVATE_ROWS: usize = 7;
const SHARED_ROWS: usize = 5;

/// The same for a block. int8 takes more, since it has to pack its input for each.
const BLOCK: usize = 2;
const INT8_BLOCK: usize = 4;

/// Without a pointwise layer, a block of a thread's own rows takes half of L2, and is as tall as lets it have so
/// many channels.
const FRONT: usize = 8;
const FRONT_CHANNELS: usize = 32;

/// The most that such a block takes where parts may be short.
const SHORT_BLOCK_BYTES: usize = 64 << 10;

/// What a block's channels are a multiple of, if the first layer asks for `grain`. A depthwise layer may
/// take eight at a time.
#[inline]
pub(crate) fn channel_grain(grain: usize) -> usize {
    grain * 8usize.div_ceil(grain)
}

/// What the sizes depend on.
pub(crate) struct Sizes {
    pub core: Core,
    pub workers: usize,
    pub item_bytes: usize,
    /// The first layer's outputs.
    pub channels: usize,
    pub channel_grain: usize,
    /// The multiply-adds of one of them, if it has a window of its own.
    pub window_cost: usize,
    pub window: Option<Window>,
    /// Whether a pointwise layer follows, which needs every channel of some rows.
    pub keeps_rows: bool,
    /// That of the output.
    pub width: usize,
}

/// A planewise layer: its window down the rows, and the size of its input.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub stride: usize,
    pub extent: usize,
    pub height: usize,
    pub width: usize,
}

impl Sizes {
    /// The items that take so many sixteenths of a thread's L2.
    fn items(&self, sixteenths: usize) -> usize {
        self.core.l2 / 16 * sixteenths / self.item_bytes
    }

    /// The items of a block that has [`FRONT_CHANNELS`] of a thread's own rows.
    fn front_items(&self) -> usize {
        let most = if self.prefers_short_parts() { SHORT_BLOCK_BYTES } else { usize::MAX };
        self.items(FRONT).min(most / self.item_bytes)
    }

    /// The items of one channel of a block.
    pub fn block_plane(&self, rows: usize) -> usize {
        self.window.map_or(0, |y| ((rows - 1) * y.stride + y.extent).min(y.height) * y.width)
    }

    /// The output rows for which a block of so many `channels` fits so many `items`.
    fn block_rows(&self, channels: usize, items: usize) -> usize {
        self.window.map_or(usize::MAX, |y| {
            (items / channels / y.width + y.stride).saturating_sub(y.extent) / y.stride
        })
    }

    /// The fewest rows that repay reading all the weights, and of which no more than a third is halo.
    fn least_rows(&self) -> usize {
        let halo = self.window.map_or(0, |y| y.extent.saturating_sub(y.stride) / y.stride);
        MIN_PIXELS.div_ceil(self.width).max(TILE_ROWS).max(2 * halo)
    }

    /// Whether even a part of one row repays its halo: a light first layer fills a block that would spill from a
    /// shared L2, and a stride makes each row of it several.
    fn prefers_short_parts(&self) -> bool {
        let strides = self.window.is_some_and(|y| y.stride > 1);
        self.core.shares_l2() && strides && (1..=HEAVY_OUTPUT).contains(&self.window_cost)
    }

    /// Even pieces of `total` rows, near the `fitting` number.
    fn even_rows(&self, total: usize, fitting: usize) -> usize {
        let least = self.least_rows();
        let rows = match even_share(total, fitting.max(least)) {
            ..TALL_TILE_ROWS if least == TILE_ROWS => least,
            rows => rows.max(least),
        };
        rows.min(total)
    }

    /// The rows of a part that has every channel, if a thread has so many of its `own`. There are none if they
    /// are too few, or if the threads would push one another's out of the cache that they share. A thread that has
    /// `whole_images` computes no halo, however small they are.
    pub fn private_rows(&self, own: usize, whole_images: bool) -> Option<usize> {
        let front = self.block_rows(self.channels.min(FRONT_CHANNELS), self.front_items());
        let kept = self.items(PRIVATE_ROWS) / self.channels / self.width;
        let fitting = if self.keeps_rows { kept } else { front };
        let (least, crowded) = (self.least_rows(), self.core.shares_l2());
        match self.window {
            window if own < least && !(whole_images && window.is_some()) => None,
            _ if self.prefers_short_parts() && fitting.min(front) > 0 => {
                Some(even_share(own, fitting.min(front).min(CROWDED_ROWS)))
            }
            Some(_) if crowded && fitting < TALL_TILE_ROWS.max(least).min(own) => None,
            _ => {
                Some(self.even_rows(own, if crowded { fitting.min(CROWDED_ROWS) } else { fitting }))
            }
        }
    }

    /// The rows, of so many in all, that the threads take at once if each has some channels. There are none
    /// without a planewise layer, or if some thread would have no channels.
    pub fn shared_rows(&self, height: usize) -> Option<usize> {
        let kept =
            self.items(SHARED_ROWS).saturating_mul(self.workers) / self.channels / self.width;
        let block = self.block_rows(self.channel_grain, self.items(BLOCK));
        let fitting = if self.keeps_rows { kept.min(block) } else { block };
        let occupies_all = self.channels.div_ceil(self.channel_grain) >= self.workers;
        (self.window.is_some() && occupies_all).then(|| self.even_rows(height, fitting))
    }

    /// The channels of a block of so many output `rows`, of a thread's `own`, unless too few fit.
    pub fn block_channels(&self, rows: usize, own: usize) -> Option<usize> {
        let (plane, grain) = (self.block_plane(rows).max(1), self.channel_grain);
        let room = match self.item_bytes {
            _ if own == self.channels && (!self.keeps_rows || self.prefers_short_parts()) => {
                self.front_items()
            }
            1 => self.items(INT8_BLOCK),
            _ => self.items(BLOCK),
        };
        let channels =
            (even_share(own.div_ceil(grain), (room / plane / grain).max(1)) * grain).min(own);
        (self.window_cost <= HEAVY_OUTPUT || channels >= own.min(FRONT_CHANNELS))
            .then_some(channels)
    }
}

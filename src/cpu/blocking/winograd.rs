//! Block sizes of Winograd. A tile is 4x4 outputs, and has one value at each of 36 points.

use super::even_share;
use super::gemm::{self, MAX_KC, Packing, TileShape};
use crate::cpu::cores::Core;
use crate::layer::Geometry;

/// The fewest tiles that a block aims for, to repay reading the weights.
pub(crate) const MIN_TILES: usize = 24;

/// Threads take rows of their own if a plane has the outputs of four such blocks, and else share its inputs.
pub(crate) const ROWS_FIRST_OUTPUTS: usize = 4 * MIN_TILES * 16;

/// The bytes of transformed inputs that a band aims for, when threads share them: under half of the smallest
/// last cache.
const BAND_BYTES: usize = 224 << 10;

/// The widest rows that threads share, where a band has whole rows. It has at least one, so this bounds the scratch.
pub(crate) const MAX_SHARED_COLUMNS: usize = 256;

/// The fewest bytes of one tile's products that a block has: 32 output channels of f32.
const MIN_CHANNEL_BYTES: usize = 128;

/// The most output channels that count towards the size of a block's products.
const PRODUCT_CHANNELS: usize = 64;

/// The items of one point that a block aims for. The transformed inputs and the products each take 7/16
/// of L2, and the weights stream past.
#[inline]
fn point_items(core: &Core, shape: &TileShape) -> usize {
    core.l2 / 16 * 7 / 36 / shape.item_bytes
}

/// The tiles that a block aims for.
#[inline]
pub(crate) fn tiles(core: &Core, shape: &TileShape, [inputs, outputs]: [usize; 2]) -> usize {
    // With few input channels it is the products that fill a block. Only tiles that prefetch their
    // inputs repay the extra calls of a smaller one.
    let products =
        if shape.packing == Packing::InFirstPanel { outputs.min(PRODUCT_CHANNELS) } else { 0 };
    (point_items(core, shape) / inputs.max(products)).max(MIN_TILES)
}

/// The tiles in a row of a block that aims for so many `tiles`. Whole rows may exceed that by half.
#[inline]
pub(crate) fn tiles_across(shape: &TileShape, row: usize, tiles: usize) -> usize {
    if row <= tiles * 3 / 2 { row } else { even_share(row, tiles).next_multiple_of(shape.nr) }
}

/// The most output channels of a block that has room for so many `tiles`.
#[inline]
pub(crate) fn channels(core: &Core, shape: &TileShape, tiles: usize, inputs: usize) -> usize {
    (point_items(core, shape) / tiles).max(MIN_CHANNEL_BYTES / shape.item_bytes).max(inputs)
}

/// The items between the two passes of a transform, which stay in L1. An in-order core needs more slack,
/// and most of all where L1 spills into an L2 that others use.
#[inline]
pub(crate) fn transform_items(core: &Core, shape: &TileShape) -> usize {
    let bytes = match core.in_order() {
        true if core.shares_l2() => 4 << 10,
        true => 8 << 10,
        false => 16 << 10,
    };
    bytes / shape.item_bytes
}

/// The most taps of a pass over so many `tiles`. Fewer than `NR` of them leave room in L1 for more taps.
#[inline]
pub(crate) fn kc(core: &Core, shape: &TileShape, tiles: usize) -> usize {
    if tiles < shape.nr { MAX_KC } else { gemm::kc(core) }
}

/// The channels by which the input transform's prefetches lead. A short line is over before memory
/// can answer.
#[inline]
pub(crate) fn prefetch_channels(columns: usize) -> usize {
    if columns < 32 { 3 } else { 1 }
}

/// The most input channels for which strips take every tile. A full tile of the GEMM has more to do
/// around its K loop, and repays that only over many taps.
#[allow(dead_code, reason = "only f16 on aarch64 has strips")]
pub(crate) const MAX_STRIP_CHANNELS: usize = 64;

/// The tiles that a band aims for, when threads share its inputs.
#[inline]
pub(crate) fn band_tiles(shape: &TileShape, inputs: usize) -> usize {
    BAND_BYTES / 36 / shape.item_bytes / inputs
}

/// The sizes for a kernel that transforms the weights as it goes, on one vector of tiles.
///
/// While several cores work, a written line that the last cache evicts costs as much as reading four to
/// seven. Stored weights stream through that cache and push out the points of the blocks that repay them,
/// so there it is cheaper to compute more on much less.
pub(crate) mod fused {
    use super::{Core, Geometry, TileShape};

    /// The most bytes of one tile's inputs at a point, for which a block stays in L1.
    const SHALLOW: usize = 128;

    /// The same for an L2 of the core's own.
    const MAX_OWN: usize = 1024;

    /// Whether a layer's stored weights are too large to keep in case a run needs them: above 9 MiB in f32.
    #[inline]
    pub(crate) fn is_deep([inputs, outputs]: [usize; 2]) -> bool {
        inputs.saturating_mul(outputs) > 256 * 256
    }

    /// Whether it is faster than stored weights. Two threads wait for those only on a plane of a few tiles.
    #[inline]
    pub(crate) fn wins(geometry: &Geometry, threads: usize) -> bool {
        let Geometry { in_channels, out_channels, y, x } = *geometry;
        let waits = is_deep([in_channels, out_channels]) && y.output.max(x.output) <= 8;
        threads > 2 || threads == 2 && waits
    }

    /// Whether threads share their inputs, rather than each take some of so many `rows` of blocks. They do
    /// if their own blocks would crowd the cache, or leave them idle for over an eighth of the time. Small
    /// cores lose more by waiting for each band, and keep blocks that stay in L1.
    #[inline]
    pub(crate) fn shares(core: &Core, tile_bytes: usize, rows: usize, threads: usize) -> bool {
        let uneven = 8 * rows < 7 * rows.next_multiple_of(threads);
        let most = match core.in_order() {
            true => SHALLOW,
            false if core.among(threads).shares_l2() => 0,
            false => MAX_OWN,
        };
        uneven || tile_bytes > most
    }

    /// The output channels of a thread's own block. Many let the output transform prefetch well, but their
    /// products would spill from a shared L2.
    #[inline]
    pub(crate) fn channels(core: &Core, shape: &TileShape) -> usize {
        if core.shares_l2() { shape.mr } else { core.l1 / 2048 }
    }

    /// The most input channels of a pass. Their weights take about a quarter of L1.
    #[inline]
    pub(crate) fn kc(core: &Core) -> usize {
        core.l1 / 512
    }
}

/// The sizes for int8, whose blocks each transform all the weights.
pub(crate) mod int8 {
    use super::{Geometry, MAX_SHARED_COLUMNS, ROWS_FIRST_OUTPUTS};

    /// The most tiles that a block aims for. A shallow layer spends little on its weights, and gains more from
    /// points that stay in L1.
    #[inline]
    pub(crate) fn max_tiles(inputs: usize) -> usize {
        inputs.clamp(16, 64)
    }

    /// Whether threads share the inputs of a plane of any height. Each then needs a panel, and enough work for it.
    #[inline]
    pub(crate) fn shares(geometry: &Geometry) -> bool {
        geometry.in_channels.min(geometry.out_channels) >= 32
            && geometry.x.output <= MAX_SHARED_COLUMNS
    }

    /// The most input channels of a pass. Their weights at six points take 12 KiB of L1.
    pub(crate) const KC: usize = 128;

    /// Whether it takes less time than the GEMM. Threads that do not share the inputs need many rows each, and
    /// blocks that are neither so deep as to crowd the cache nor so thin as to wait on it.
    #[inline]
    pub(crate) fn wins(geometry: &Geometry, threads: usize) -> bool {
        let suit_rows = [geometry.in_channels, geometry.out_channels]
            .iter()
            .all(|count| (9..=64).contains(count));
        let cuts_well = shares(geometry) || suit_rows && geometry.out_plane() >= ROWS_FIRST_OUTPUTS;
        (threads == 1 || cuts_well) && is_cheaper(geometry)
    }

    /// The costs are cycles of a Cortex-A72, and the A53 has much the same ratios.
    #[inline]
    fn is_cheaper(&Geometry { in_channels, out_channels, y, x }: &Geometry) -> bool {
        /// One pair of channels: for a tile, for transforming its weights, and for a pixel of the GEMM.
        const TILE: f32 = 9.0;
        const WEIGHTS: f32 = 18.0;
        const PIXEL: f32 = 1.5;
        /// One channel: for a tile's transforms, and for a pixel's epilogue in the GEMM.
        const INPUT: f32 = 100.0;
        const OUTPUT: f32 = 120.0;
        const EPILOGUE: f32 = 4.0;
        let [inputs, outputs] =
            [in_channels, out_channels].map(|count| count.next_multiple_of(8) as f32);
        let (tiles, pixels) = (y.output.div_ceil(4) * x.output.div_ceil(4), y.output * x.output);
        let tile = (TILE * outputs + INPUT) * inputs + OUTPUT * outputs;
        let pixel = (PIXEL * in_channels as f32 + EPILOGUE) * outputs;
        tile * tiles as f32 + WEIGHTS * inputs * outputs < pixel * pixels as f32
    }
}

//! Block sizes of Winograd. A tile is 4x4 outputs, and has one value at each of 36 points.

use super::even_share;
use super::gemm::{self, MAX_KC, Packing, TileShape};
use crate::cpu::cores::Core;

/// The fewest tiles that a block aims for, to repay reading the weights.
const MIN_TILES: usize = 24;

/// Threads split a plane by rows before channels if it has the outputs of four such blocks.
pub(crate) const ROWS_FIRST_OUTPUTS: usize = 4 * MIN_TILES * 16;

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

/// The items between the two passes of a transform, which stay in L1. An in-order core needs more slack.
#[inline]
pub(crate) fn transform_items(core: &Core, shape: &TileShape) -> usize {
    (if core.in_order() { 8 << 10 } else { 16 << 10 }) / shape.item_bytes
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

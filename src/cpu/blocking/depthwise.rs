//! Block sizes of depthwise convolutions, and the choices between their paths and tiles.

use super::CACHE_LINE;
use crate::cpu::cores::{Core, Schedule};
use crate::layer::{Axis, Geometry};

/// The rows of the usual direct tile. Threads and bands get multiples of it.
pub(crate) const TILE_ROWS: usize = 4;

/// A plane of fewer outputs leaves most of its direct tiles empty.
pub(crate) const MIN_DIRECT_OUTPUTS: usize = 30;

/// The bytes by which input prefetches lead the next row of tiles, since a small plane has few tiles.
/// Output prefetches lead by half as much.
pub(crate) const PREFETCH_LEAD: usize = 512;

/// The most output rows to compute before a second pass, which should still find them in L1.
#[inline]
pub(crate) fn second_pass_rows(core: &Core, row_bytes: usize) -> usize {
    (core.l1 / 2 / row_bytes).max(2 * TILE_ROWS)
}

/// Whether direct tiles of `tall` rows cover `rows` output rows at no more cost than the usual ones.
/// A tile costs about one row more than it has, and L1 must hold the input and the output of two rows
/// of tiles.
#[inline]
pub(crate) fn suits_tall_tiles(
    core: &Core,
    Geometry { y, x, .. }: &Geometry,
    [rows, tall]: [usize; 2],
    element_bytes: usize,
) -> bool {
    let cost = |tile: usize| rows.div_ceil(tile) * (tile + 1);
    rows >= tall
        && cost(tall) <= cost(TILE_ROWS)
        && y.stride * x.input + x.output <= core.l1 / (2 * tall * element_bytes)
}

/// Whether an output that starts at `address` should stream to memory. An out-of-order core writes four
/// rows of whole cache lines without reading them first, unless they are prefetched or tiles are
/// taller. That pays once the output outgrows L2.
#[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
#[inline]
pub(crate) fn streams_output(core: &Core, address: usize, rows: usize, row_bytes: usize) -> bool {
    core.schedule == Schedule::OutOfOrder
        && (row_bytes | address).is_multiple_of(CACHE_LINE)
        && rows * row_bytes > core.l2
}

/// The size of a block of packed input.
pub(crate) struct PackedBudget {
    /// The elements that a block aims for.
    pub elements: usize,
    /// The elements to which a large kernel may grow a block, rather than leave tiles part empty.
    pub limit: usize,
    /// The most output columns, which leaves room for several rows.
    pub columns: usize,
}

/// In f32 a block fills half of a 32 KiB L1, and may grow to 1 MiB.
pub(crate) const FLOAT_BLOCK: PackedBudget =
    PackedBudget { elements: 4 << 10, limit: 256 << 10, columns: 256 };

/// A block of int8 shares L1 with its output and with the prefetched input of the next block.
pub(crate) const INT8_BLOCK: PackedBudget =
    PackedBudget { elements: 8 << 10, limit: 1 << 20, columns: 768 };

/// The pitch, in outputs, of packed int8 rows that need `least`. It is padded to whole stores if that
/// adds at most a quarter, since the stores can then go straight to the output.
#[inline]
pub(crate) fn int8_row_pitch(least: usize, store: usize) -> usize {
    let padded = least.next_multiple_of(store);
    if padded - least <= least / 4 { padded } else { least }
}

/// Whether output rows suit the channels-last path better than the packed one, whose tiles have `tile`
/// outputs: they need a gather to pack, or would leave over a fifth of those tiles empty.
#[inline]
pub(crate) fn suits_channels_last(x: &Axis, tile: usize) -> bool {
    let unused = x.output.wrapping_neg() % tile;
    x.stride > 2 || x.output < tile || 4 * unused > x.output
}

/// The most padded pixels of a channels-last block whose taps make so many `reads`. The block stays
/// well inside L2, and long strides or dilations must not leave most of it unread.
#[inline]
pub(crate) fn max_channels_last_pixels(reads: usize) -> usize {
    reads.saturating_mul(4).min(5120)
}

/// The input pixels of a channels-last block of a 1-D signal. In f32 they fill half of a 32 KiB L1.
pub(crate) const SIGNAL_PIXELS: usize = 512;

/// The column of a packed int8 row to align, given its left `padding`. In-order cores pay for unaligned
/// loads, which start at the padding, and the others for unaligned stores, which start after it.
#[inline]
pub(crate) fn int8_aligned_column(core: &Core, padding: usize) -> usize {
    if core.schedule == Schedule::OutOfOrder { padding } else { 0 }
}

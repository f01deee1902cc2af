//! Block sizes of the GEMM.
//!
//! | Size | Counts | What then stays in a cache |
//! |---|---|---|
//! | `kc` | The taps of a pass | One panel of weights, in L1 |
//! | span | The tiles that a panel passes over | Their inputs, in L1 |
//! | `mc` | The output channels of one call | Their weights, in L2 |
//! | block | The pixels that are packed together | Their inputs, in L2 |

use super::{even_share, odd_lines};
use crate::cpu::cores::{Core, Schedule};

/// The greatest `kc` on any core.
pub(crate) const MAX_KC: usize = 288;

/// The longest run of each channel's outputs in a span.
pub(crate) const MAX_SPAN_BYTES: usize = 768;

/// How far along its planes a tile prefetches, if it is the first to read them.
pub(crate) const INPUT_PREFETCH_BYTES: usize = 256;

/// The panels of one pixel that GEMVs accumulate before the epilogue takes them.
pub(crate) const COLUMN_PANELS: usize = 32;

/// The most images and output channels in a block of a fully connected layer's batch.
pub(crate) const BATCH_IMAGES: usize = 48;
pub(crate) const BATCH_CHANNELS: usize = 512;

/// The channels of such a block. Several passes pack the images again for each. One pass packs them once,
/// so its blocks can be small enough for their outputs to be transposed from L1.
#[inline]
pub(crate) fn batch_channels(one_pass: bool) -> usize {
    if one_pass { 64 } else { BATCH_CHANNELS }
}

/// From so many outputs of each input channel on, the GEMM is faster than the depthwise kernels.
pub(crate) const MIN_GROUP_OUTPUTS: usize = 8;

/// The most bytes of partial sums that wait at once.
const MAX_PARTIAL_BYTES: usize = 512 << 10;

/// A core with this much L1 has the ways and the prefetcher to read unpacked planes well.
const LARGE_L1: usize = 64 << 10;

/// How a microkernel packs the inputs of a 1x1 layer.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "each target has some")]
pub(crate) enum Packing {
    /// As `[tap][pixel]`, beforehand.
    Rows,
    /// As `[tile][tap][NR]`, beforehand.
    Tiles,
    /// The same, or else by the tiles of the first panel, as they read the planes.
    InFirstPanel,
}

/// The constants of a `Microkernel` and of its element.
#[derive(Clone, Copy)]
pub(crate) struct TileShape {
    pub mr: usize,
    pub nr: usize,
    pub kr: usize,
    pub lanes: usize,
    pub half_vector: bool,
    pub packing: Packing,
    pub item_bytes: usize,
    /// The scratch that a partial sum takes: none if it waits in its output.
    pub partial_bytes: usize,
    pub fixed_kc: Option<usize>,
}

impl TileShape {
    #[inline]
    pub fn cell_bytes(&self) -> usize {
        self.kr * self.item_bytes
    }

    /// The first of some `pixels` that tiles take. The GEMV takes the others.
    #[inline]
    pub fn covered(&self, pixels: usize) -> usize {
        let grain = self.lanes >> u32::from(self.half_vector && pixels > self.lanes);
        pixels & !(grain - 1)
    }

    /// Of `total` things with `taps` each, those in a pass of at most `kc` taps. Passes are even, unless
    /// the element fixes their length.
    #[inline]
    pub fn per_pass(&self, total: usize, taps: usize, kc: usize) -> usize {
        match self.fixed_kc {
            Some(kc) => (kc / taps).clamp(1, total),
            None => even_share(total, (kc / taps).max(1)),
        }
    }

    /// The most output channels whose partial sums for `pixels` may wait at once.
    #[inline]
    pub fn partial_channels(&self, pixels: usize) -> usize {
        let most = MAX_PARTIAL_BYTES.checked_div(self.partial_bytes.saturating_mul(pixels));
        most.map_or(usize::MAX, |channels| (channels / self.mr).max(1) * self.mr)
    }
}

/// The most taps of a pass. A core that pays for each miss does best with few, so that several tiles'
/// inputs stay in L1. So does x86-64, whose tiles are twice as wide.
#[inline]
pub(crate) fn kc(core: &Core) -> usize {
    match core.in_order() {
        true => 160,
        false if cfg!(target_arch = "x86_64") => MAX_KC / 2,
        false => MAX_KC,
    }
}

/// The tiles of a span, if each pixel reads so many `cells` that no other does. Their inputs take 11/16
/// of L1, and the weights and the outputs the rest.
#[inline]
pub(crate) fn span(core: &Core, shape: &TileShape, cells: usize) -> usize {
    (core.l1 / 16 * 11 / (shape.cell_bytes() * shape.nr) / cells).max(1)
}

/// The output channels whose weights for `kc` taps take a quarter of L2.
#[inline]
pub(crate) fn mc(core: &Core, shape: &TileShape, kc: usize) -> usize {
    core.l2 / 4 / shape.cell_bytes() / kc
}

/// Where the tiles of a 1x1 layer find their inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PointwiseInput {
    /// In the planes, since the output channels are too few to repay packing.
    Planes,
    Packed(Packing),
}

/// The blocks of a 1x1 layer.
#[derive(Clone, Copy)]
pub(crate) struct PointwiseBlock {
    pub kc: usize,
    /// The most full tiles. The last block also takes the pixels that are left over.
    pub tiles: usize,
    pub input: PointwiseInput,
    /// The most output channels that take all their passes before the next ones start.
    pub channels: usize,
    /// The most of those that read the planes in place, whatever `input` is.
    pub in_place_channels: usize,
    /// The packed cells of one tap.
    pub pitch: usize,
}

/// Whether threads cut a 1x1 layer of floats by channels, however many pixels it has. Where they share L2 and
/// the input overflows it, they then read each block at much the same time, so one fetch serves them all.
#[inline]
pub(crate) fn reads_in_step(
    core: &Core,
    shape: &TileShape,
    [taps, outputs, plane]: [usize; 3],
) -> bool {
    const MIN_CHANNELS: usize = 64;
    let overflows = taps * plane > 2 * core.l2 / shape.cell_bytes();
    core.shares_l2() && shape.kr == 1 && taps.min(outputs) >= MIN_CHANNELS && overflows
}

/// For filters of `taps` cells, `outputs` channels in a group, and planes of `plane` pixels.
pub(crate) fn pointwise(
    core: &Core,
    shape: &TileShape,
    [taps, outputs, plane]: [usize; 3],
) -> PointwiseBlock {
    /// Planes at a multiple of this distance put a tile's inputs in a few cache sets.
    const SET_STRIDE_BYTES: usize = 2048;
    /// The most output channels that read the planes in place, and that read them only once.
    const IN_PLACE_OUTPUTS: usize = 96;
    const STREAMING_OUTPUTS: usize = 4;
    /// Where L1 evicts at random, a tile of this many input channels leaves little of the lines that the
    /// next one shares. Packing beforehand reads them once, in runs of so many bytes.
    const DEEP_TILE: usize = 64;
    const PACKING_RUN_BYTES: usize = 384;
    /// Gives a short run of outputs six tiles of f32 for each 32 KiB of L1.
    const L1_PER_RUN_BYTE: usize = 104;
    /// A crowded core keeps what it packs and its partial sums in L1, by short passes and few channels at a
    /// time. Where it shares L2 too, runs are short, and so are the passes of int8 if it needs several.
    const CROWDED_RUN_BYTES: usize = 192;
    const CROWDED_KC: usize = 80;
    const CROWDED_INT8_KC: usize = 48;
    const CROWDED_CHANNELS: usize = 48;
    /// Threads that read in step take more, since each run of channels fetches the input again.
    const IN_STEP_CHANNELS: usize = 64;

    let (cell, whole_tiles) = (shape.cell_bytes(), plane / shape.nr);
    let (tile_bytes, own_partials) = (shape.nr * shape.item_bytes, shape.partial_bytes == 0);
    let few_sets = (plane * shape.item_bytes).is_multiple_of(SET_STRIDE_BYTES);
    let reads_planes = shape.packing == Packing::InFirstPanel && core.l1 >= LARGE_L1;

    let beyond_l2 = taps * plane > core.l2 / cell;
    if reads_planes && own_partials && outputs <= STREAMING_OUTPUTS && beyond_l2 {
        // Few outputs wait on memory. The core's prefetcher follows a few long runs, so each pass takes a
        // few planes, over as many outputs as fill half of L1.
        let tiles = (core.l1 / 2 / tile_bytes / outputs).min(whole_tiles).max(1);
        let kc = even_share(taps, if few_sets { 4 } else { 8 });
        let (input, channels) = (PointwiseInput::Planes, usize::MAX);
        return PointwiseBlock { kc, tiles, input, channels, in_place_channels: 0, pitch: 0 };
    }

    let crowded = core.crowded;
    let most = match shape.kr {
        1 if crowded => CROWDED_KC,
        _ if core.shares_l2() && taps > 2 * CROWDED_KC => CROWDED_INT8_KC,
        _ => kc(core),
    };
    let kc = shape.per_pass(taps, 1, most);
    let packs_first = !own_partials && core.evicts_at_random() && kc * shape.kr >= DEEP_TILE;
    let input = match shape.packing {
        _ if reads_planes && outputs <= IN_PLACE_OUTPUTS && !few_sets => PointwiseInput::Planes,
        Packing::InFirstPanel if packs_first => PointwiseInput::Packed(Packing::Tiles),
        packing => PointwiseInput::Packed(packing),
    };
    let mut tiles = core.l2 / 4 / (cell * shape.nr) / kc;
    if shape.packing == Packing::InFirstPanel || shape.kr > 1 {
        // Each block reads all the weights, so it is as large as they are. If they are few it is one
        // span, which is still in L1 after packing. Many channels of f32 take short runs of each output,
        // which spreads their stores' traffic to memory.
        let run = if own_partials && outputs > 4 * shape.mr {
            core.l1 / L1_PER_RUN_BYTE
        } else {
            MAX_SPAN_BYTES
        };
        let least = (run / tile_bytes).min(span(core, shape, kc));
        let least = least.max(if packs_first { PACKING_RUN_BYTES / tile_bytes } else { 0 });
        let least =
            if core.shares_l2() { least.min(CROWDED_RUN_BYTES / tile_bytes) } else { least };
        tiles = tiles.min((taps * outputs / shape.nr / kc).max(least));
    }
    let (tiles, most_channels) = match reads_in_step(core, shape, [taps, outputs, plane]) {
        // Each block reads the weights, so it is long if those do not stay in L2.
        true if taps * IN_STEP_CHANNELS * cell > core.l2 / 4 * 3 => {
            (MAX_SPAN_BYTES / tile_bytes, IN_STEP_CHANNELS)
        }
        true => (CROWDED_RUN_BYTES / tile_bytes, IN_STEP_CHANNELS),
        false => (tiles, CROWDED_CHANNELS),
    };
    let tiles = tiles.min(whole_tiles).max(1);
    let pitch = match input {
        PointwiseInput::Planes => 0,
        PointwiseInput::Packed(Packing::Rows) => odd_lines((tiles + 1) * shape.nr, cell),
        PointwiseInput::Packed(_) => (tiles + 1) * shape.nr,
    };
    let (channels, in_place_channels) = match crowded && shape.packing == Packing::InFirstPanel {
        false => (usize::MAX, 0),
        true if few_sets => (usize::MAX, shape.mr),
        true => (if kc < taps { most_channels } else { usize::MAX }, IN_PLACE_OUTPUTS),
    };
    PointwiseBlock { kc, tiles, input, channels, in_place_channels, pitch }
}

/// The sizes for every layer but 1x1, whose block is some padded rows, split into the stride's phases.
pub(crate) mod indirect {
    use super::{Core, Packing, Schedule, TileShape};

    /// The fewest pixels that a block aims for, to repay reading the weights.
    pub(crate) const MIN_PIXELS: usize = 192;

    /// Whether a block of floats is so large for its phases that it would spill from a shared L2.
    #[inline]
    fn is_cramped(core: &Core, shape: &TileShape, phases: usize) -> bool {
        core.shares_l2() && shape.kr == 1 && phases > 3
    }

    /// The fewest rows of so many `columns` in a block. A crowded core does better with half the pixels, for the
    /// sake of its partial sums.
    #[inline]
    pub(crate) fn min_rows(core: &Core, shape: &TileShape, phases: usize, columns: usize) -> usize {
        match is_cramped(core, shape, phases) {
            true => (MIN_PIXELS / 4).div_ceil(columns),
            false => (MIN_PIXELS >> u32::from(core.crowded)).div_ceil(columns).max(2),
        }
    }

    /// The widest output whose rows are joined. Beyond it the copies cost more than ending each row with single
    /// pixels, and sooner if they would cramp a block.
    #[inline]
    pub(crate) fn max_joined_columns(core: &Core, shape: &TileShape, phases: usize) -> usize {
        if is_cramped(core, shape, phases) { 64 } else { 128 }
    }

    /// The same for the kernel.
    pub(crate) const MAX_JOINED_KERNEL: usize = 16;

    /// The rows that a block is taken to have when its phases are chosen, which is before it is sized.
    pub(crate) const TYPICAL_ROWS: usize = 8;

    /// The most columns of a block whose partial sums wait in the scratch.
    pub(crate) const MAX_PARTIAL_COLUMNS: usize = 768;

    /// The output channels whose weights a band picks at once.
    pub(crate) const BAND_CHANNELS: usize = 64;

    /// The cells that a block is cut down to, if it has over twice as many: a quarter of L2.
    #[inline]
    pub(crate) fn cut_cells(core: &Core, shape: &TileShape) -> usize {
        core.l2 / 4 / shape.cell_bytes()
    }

    /// The cells that a block aims for. `halo` counts the rows that the next block packs again.
    #[inline]
    pub(crate) fn target_cells(
        core: &Core,
        shape: &TileShape,
        phases: usize,
        halo: usize,
    ) -> usize {
        // An in-order core has a TLB of few pages, which the phases of a small block share.
        let small = core.in_order() && phases > 1 && halo <= 2;
        let share_of_l2 = match shape.packing {
            // These tiles prefetch their own inputs, and gain from a block near the size of L1.
            Packing::InFirstPanel => 16,
            _ if small => 64,
            _ if core.crowded => 16,
            _ => 4,
        };
        core.l2 / share_of_l2 / shape.cell_bytes()
    }

    /// On a crowded core, a block of so many taps mostly stays in L1. int8 needs that only where L2 is shared.
    const CROWDED_KC: usize = 72;

    /// The most taps of a pass. Where L1 evicts at random, a span's many phases need a short one. Each
    /// pass moves the partial sums, so that pays only while a tap is several channels.
    #[inline]
    pub(crate) fn kc(core: &Core, shape: &TileShape, phases: usize) -> usize {
        if core.shares_l2() || core.crowded && shape.kr == 1 {
            return CROWDED_KC >> u32::from(is_cramped(core, shape, phases));
        }
        super::kc(core) >> u32::from(core.evicts_at_random() && shape.kr >= 4 && phases > 3)
    }

    /// Whether to pack extra phases, so that every load is aligned to 8 bytes. Any other breaks the
    /// schedule of the Cortex-A53's f32 tile, and many output channels repay the copies.
    #[inline]
    pub(crate) fn aligns_phases(core: &Core, shape: &TileShape, outputs: usize) -> bool {
        core.schedule == Schedule::A53 && shape.packing == Packing::InFirstPanel && outputs >= 64
    }
}

/// The sizes for a product of two matrices that are both packed at run time. They suit every core.
pub(crate) mod matmul {
    use super::{even_share, odd_lines};

    /// Multiples of every microkernel's `MR` and `NR`.
    pub(crate) const ROW_GRAIN: usize = 8;
    pub(crate) const COLUMN_GRAIN: usize = 24;

    /// The largest block. Each packs its part of both operands, for about 2% of its time apiece.
    pub(crate) const MAX_ROWS: usize = 128;
    const MAX_COLUMNS: usize = 240;
    const KC: usize = 160;

    /// So few rows wait on memory, if the right operand is larger than L1. Each pass then takes long runs
    /// of a few of its rows, and prefetches the next few.
    const STREAMING_ROWS: usize = 4;
    const STREAMING_BYTES: usize = 64 << 10;
    const STREAMING_COLUMNS: usize = 528;
    const STREAMING_KC: usize = 12;

    /// The widest and the deepest product that plain loops compute.
    pub(crate) const TINY_COLUMNS: usize = 4;
    pub(crate) const TINY_DEPTH: usize = 8;

    /// Whether plain loops take less time than setting up a tile. That needs a multiply-add of the element
    /// that the compiler can use on any CPU of the target.
    #[inline]
    pub(crate) fn is_tiny([rows, depth, columns]: [usize; 3], item_bytes: usize) -> bool {
        let fits = columns <= TINY_COLUMNS && depth <= TINY_DEPTH && rows <= TINY_DEPTH;
        fits && item_bytes == 4 && cfg!(target_arch = "aarch64")
    }

    #[derive(Clone, Copy)]
    pub(crate) struct Block {
        /// Each is a multiple of its grain.
        pub rows: usize,
        pub columns: usize,
        pub kc: usize,
        /// The distance between the packed rows of the right operand.
        pub pitch: usize,
        /// Whether each pass prefetches the next.
        pub streams: bool,
    }

    impl Block {
        #[inline]
        pub fn new(
            [rows, depth, columns]: [usize; 3],
            right_transposed: bool,
            item_bytes: usize,
            fixed_kc: Option<usize>,
        ) -> Self {
            let large = depth * columns * item_bytes > STREAMING_BYTES;
            let streams =
                rows <= STREAMING_ROWS && large && !right_transposed && fixed_kc.is_none();
            let (widest, kc) =
                if streams { (STREAMING_COLUMNS, STREAMING_KC) } else { (MAX_COLUMNS, KC) };
            let columns = even_share(columns, widest).next_multiple_of(COLUMN_GRAIN);
            Self {
                rows: even_share(rows, MAX_ROWS).next_multiple_of(ROW_GRAIN),
                columns,
                kc: fixed_kc.map_or_else(|| even_share(depth, kc), |kc| kc.min(depth)),
                pitch: odd_lines(columns, item_bytes),
                streams,
            }
        }
    }

    /// Whether so many `rows` read a right operand where it lies. Packing pays if many panels would pass
    /// over rows that lie far apart, or in a few cache sets.
    #[inline]
    pub(crate) fn reads_in_place(rows: usize, pitch_bytes: usize) -> bool {
        rows <= 2 * ROW_GRAIN || pitch_bytes < 1024 && !pitch_bytes.is_multiple_of(256)
    }
}

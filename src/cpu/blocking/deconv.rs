//! Block sizes of deconvolutions. Rows, columns and pixels count whole strides of the output.
//!
//! The sizes are the same on every core. Each subconvolution blocks its own work for the caches.

use crate::layer::common_divisor;

/// The items that a block aims for, of packed inputs and of phase planes. In f32 each is a quarter of a
/// 512 KiB L2 cache.
const TARGET_ITEMS: usize = 32 * 1024;

/// The most items of each. Only a block of one pixel may have more.
pub(crate) const MAX_ITEMS: usize = 96 * 1024;

/// The fewest pixels that repay reading the weights. They are whole tiles on every ISA.
pub(crate) const MIN_PIXELS: usize = 288;

/// A row is cut at multiples of this, which is whole vectors and tiles on every ISA.
pub(crate) const COLUMN_GRAIN: usize = 24;

/// The most phases that one call of the interleaving kernel takes.
pub(crate) const INTERLEAVED_PHASES: usize = 4;

/// The groups of a [slab](crate::layer::Deconv::slab_inputs). About 64 input channels leave a packed
/// block rows of 512 columns. A multiple of 8 output channels fills whole panels of weights.
pub(crate) fn slab_groups(group_inputs: usize, group_outputs: usize) -> usize {
    (64 / group_inputs).max(1).next_multiple_of(8 / common_divisor(8, group_outputs))
}

/// The pixels that a block aims for, if each takes so many items.
pub(crate) fn pixels(items_per_pixel: usize) -> usize {
    (TARGET_ITEMS / items_per_pixel).max(MIN_PIXELS)
}

/// The widest row that stays whole. That saves packing, so it may be twice a block's target.
pub(crate) fn widest_row(items_per_pixel: usize) -> usize {
    2 * pixels(items_per_pixel)
}

/// The rows of a block whose rows are cut. Neighbouring rows share some of their packed inputs.
pub(crate) const CUT_ROWS: usize = 2;

/// A block of about half the size, unless it has one pixel. Rows go first, down to an eighth of the
/// columns, since long rows make the better tiles.
pub(crate) fn halved([rows, columns]: [usize; 2]) -> Option<[usize; 2]> {
    let tall = rows > 1 && rows * 8 > columns.min(8 * COLUMN_GRAIN);
    match [rows, columns] {
        [1, 1] => None,
        _ if !tall && columns > COLUMN_GRAIN => {
            Some([rows, columns.div_ceil(2 * COLUMN_GRAIN) * COLUMN_GRAIN])
        }
        [1, _] => Some([1, columns.div_ceil(2)]),
        _ => Some([rows.div_ceil(2), columns]),
    }
}

/// The most grains of output channels in a block, if the phase planes of one take so many items. Each
/// further block packs the inputs again, so the planes may take twice their target.
pub(crate) fn channel_grains(items_per_grain: usize) -> usize {
    (2 * TARGET_ITEMS / items_per_grain).max(1)
}

/// Whether phases that the padding sets one input apart share a subconvolution. It then computes an
/// extra row and column, which costs less than packing the input again if the output channels are
/// few. A signal, whose kernel is one row, only has one extra output.
pub(crate) fn merges_shifted_phases(group_outputs: usize, kernel_rows: usize) -> bool {
    group_outputs < 16 || kernel_rows == 1
}

/// The fewest input channels of a group for which the GEMV path can repay storing outputs one by one.
/// It also excludes depthwise layers, whose weights are not in panels.
pub(crate) const GEMV_MIN_DEPTH: usize = 16;

/// The most cells of packed inputs that the GEMV path takes for one image, and for one output pixel.
/// They keep its scratch under 2 MiB.
pub(crate) const GEMV_MAX_INPUTS: usize = 64 * 1024;
pub(crate) const GEMV_MAX_COLUMN: usize = 8 * 1024;

/// The cells of each output channel's weights that are gathered at once. Those of a GEMV's 32 channels
/// then take up to half of a 512 KiB L2 cache.
pub(crate) const GEMV_GATHERED: usize = 2 * 1024;

/// The most images that share one gathering of weights, if each has so many cells of packed inputs.
pub(crate) fn gemv_images(cells: usize) -> usize {
    (MAX_ITEMS / cells).max(1)
}

/// The work of a subconvolution for one group and one image.
pub(crate) struct Work {
    pub pixels: f32,
    pub kernel_taps: f32,
    /// The taps of all the pixels that lie inside the input.
    pub inside_taps: f32,
    /// The output channels, and those that whole GEMVs compute for them.
    pub channels: f32,
    pub gemv_channels: f32,
}

/// The time that the GEMV path saves on a subconvolution, in multiply-adds of the GEMM. It is negative
/// unless most taps are padding. The group has `depth` cells of `kr` input channels.
///
/// The costs are those of the cores that run in order, where gathering waits on memory. Other cores
/// would gain on somewhat smaller batches too.
pub(crate) fn gemv_gain(work: Work, [depth, kr]: [usize; 2], images: usize) -> f32 {
    const MULTIPLY: f32 = 3.0;
    const READ_WEIGHT: f32 = 14.0;
    const COPY_WEIGHT: f32 = 8.0;
    const PACK_INPUT: f32 = 20.0;
    const STORE_OUTPUT: f32 = 100.0;
    let Work { pixels, kernel_taps, inside_taps, channels, gemv_channels } = work;
    let gather = READ_WEIGHT * kernel_taps.min(inside_taps) + COPY_WEIGHT * inside_taps;
    let per_channel = MULTIPLY * inside_taps + gather / images as f32;
    let per_cell = gemv_channels * per_channel + PACK_INPUT * inside_taps * kr as f32;
    (pixels * kernel_taps * channels - per_cell) * depth as f32 - STORE_OUTPUT * pixels * channels
}

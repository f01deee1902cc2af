//! The three depthwise problems of f32 and f16, and their checks.

use core::ops::Range;

use super::indirection::{Indirection, PACKED_TILE};
use crate::cpu::Core;
use crate::cpu::blocking::depthwise::{TILE_ROWS, suits_tall_tiles};
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{Axis, Geometry};
use crate::numeric::Real;

/// The output columns of a [`Direct`] tile.
pub(crate) const TILE_COLUMNS: usize = 8;

/// The channels and the pixels of a [`ChannelsLast`] tile.
pub(crate) const CHANNEL_TILE: usize = 8;
pub(crate) const PIXEL_TILE: usize = 4;

pub(crate) trait DepthwiseKernels<T = f32>: EpilogueKernel<T> + TransposeKernel<T> {
    /// The fewest output rows that [`direct`](Self::direct) takes with a `size` by `size` kernel.
    fn min_direct_rows(_size: usize) -> usize {
        TILE_ROWS
    }

    fn direct(self, problem: Direct<'_, T>);

    fn packed(self, problem: Packed<'_, T>);

    fn channels_last(self, problem: ChannelsLast<'_, T>);
}

/// Whether [`Direct`] kernels take this geometry. They allow at most half a kernel of padding, and none
/// to the right of the first four outputs.
pub(crate) fn has_direct_kernel(Geometry { y, x, .. }: &Geometry) -> bool {
    let (size, stride) = (x.kernel, x.stride);
    let fits = |axis: &Axis| {
        (axis.kernel, axis.dilation) == (size, 1) && axis.before.max(axis.after) <= size / 2
    };
    matches!((size, y.stride, stride), (3, 1 | 2, 1 | 2) | (5, 1, 1) | (5, 2, 2))
        && fits(y)
        && fits(x)
        && 3 * stride + size <= x.before + x.input
}

/// Some rows of some output channels of a 3x3 or 5x5 kernel, read from the input in place.
///
/// If a row is narrower than a tile, the tile also writes rubbish to the elements after it. Rows and
/// channels go in ascending order, so the caller need only write what follows the last row afterwards.
pub(crate) struct Direct<'a, T = f32> {
    pub geometry: &'a Geometry,
    /// Whole planes. They must hold the elements that tiles read before and after their rows.
    pub input: &'a [T],
    /// The one that the first of `channels` reads.
    pub first_plane: usize,
    /// The output channels that read each input channel.
    pub multiplier: usize,
    /// The weights and the bias of every channel of the layer.
    pub filters: &'a [T],
    pub bias: &'a [T],
    pub channels: Range<usize>,
    pub rows: Range<usize>,
    /// One matrix row for each of `channels`, which starts at output row `top`.
    pub output: MatrixMut<'a, T>,
    pub epilogue: Epilogue<'a, T>,
    pub top: usize,
    pub core: Core,
    /// The output rows of all channels in this call and in the calls that continue it.
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    pub total_rows: usize,
    /// A kernel clears this to let the output stream to memory.
    pub prefetch_output: bool,
}

impl<T: Real> Direct<'_, T> {
    /// The kernel's size, and its vertical and horizontal strides.
    #[inline]
    pub(in crate::kernel) fn window(&self) -> (usize, usize, usize) {
        let Geometry { y, x, .. } = self.geometry;
        (x.kernel, y.stride, x.stride)
    }

    /// Whether to prefer tiles of `tall` rows.
    #[allow(dead_code, reason = "some targets have one height of tile")]
    #[inline]
    pub(in crate::kernel) fn suits_rows(&self, tall: usize) -> bool {
        suits_tall_tiles(&self.core, self.geometry, [self.rows.len(), tall], size_of::<T>())
    }

    /// Panics unless tiles of `tile_rows` rows with this window stay inside every slice.
    pub(in crate::kernel) fn check(&self, window: (usize, usize, usize), tile_rows: usize) {
        let Self { geometry, channels, rows, output, .. } = self;
        let (Geometry { y, x, .. }, size) = (geometry, window.0);
        assert!(has_direct_kernel(geometry) && self.window() == window);
        let filters = self.bias.len().min(self.filters.len() / (size * size));
        assert!(!channels.is_empty() && channels.end <= filters);
        assert!(self.top <= rows.start && rows.len() >= tile_rows && rows.end <= y.output);

        let row_start = |channel: usize, padded_row: usize| {
            let row = padded_row.saturating_sub(y.before).min(y.input - 1);
            (channel / self.multiplier - channels.start / self.multiplier)
                .saturating_add(self.first_plane)
                .saturating_mul(geometry.in_plane())
                .saturating_add(row * x.input)
        };
        let width = x.output.max(TILE_COLUMNS);
        let last = row_start(channels.end - 1, (rows.end - 1) * y.stride + size - 1);
        assert!(row_start(channels.start, rows.start * y.stride) >= x.before);
        assert!(last.saturating_add((width - 1) * x.stride + size - x.before) <= self.input.len());

        // Past its columns a matrix owns only its next row, and only if there is no gap.
        let (pixels, spill) = ((rows.end - self.top) * x.output, width - x.output);
        let gapless = output.rows() > channels.len()
            && output.pitch_bytes() == size_of::<T>() * output.columns();
        assert!(output.rows() >= channels.len());
        assert!(output.columns() >= pixels + if gapless { 0 } else { spill });
        self.epilogue.check(output);
    }
}

/// Rows of one output channel with any kernel. The input is packed so that, under each tap,
/// neighbouring outputs have neighbouring inputs.
pub(crate) struct Packed<'a, T = f32> {
    /// Each row reaches to the last tap of its last output, or of a whole tile.
    pub input: Matrix<'a, T>,
    pub taps: Indirection<'a>,
    /// A weight for each tap.
    pub filter: &'a [T],
    /// The bias, splat over a vector.
    pub bias: &'a [u32; 4],
    pub output: MatrixMut<'a, T>,
    pub epilogue: &'a Epilogue<'a, T>,
}

impl<T: Real> Packed<'_, T> {
    /// Panics unless the operands match. Returns the inputs that one tile spans.
    #[inline]
    pub(in crate::kernel) fn check(&self) -> usize {
        assert!(self.filter.len() == self.taps.count() && self.output.rows() > 0);
        self.epilogue.check(&self.output);
        self.taps.max_offset() + PACKED_TILE
    }
}

/// Some pixels of [`CHANNEL_TILE`] channels with any kernel. Each channel has a lane, so vectors are
/// full however small a plane is, and whatever the stride.
pub(crate) struct ChannelsLast<'a, T = f32> {
    /// The padded input, as `[pixel][channel]`.
    pub input: &'a [T],
    /// Where the window of each output starts. There is at least one tile of them.
    pub pixels: Indirection<'a>,
    /// Where each tap lies in a window.
    pub taps: Indirection<'a>,
    /// `[tap][channel]`.
    pub weights: &'a [T],
    pub bias: &'a [T; CHANNEL_TILE],
    /// A row for each channel: the kernel transposes its accumulators back.
    pub output: MatrixMut<'a, T>,
    pub epilogue: &'a Epilogue<'a, T>,
}

impl<T: Real> ChannelsLast<'_, T> {
    /// Panics unless every tile stays inside every slice.
    #[inline]
    pub(in crate::kernel) fn check(&self) {
        let Self { input, pixels, taps, weights, output, .. } = self;
        let last = pixels.max_offset().saturating_add(taps.max_offset());
        assert!(last.saturating_add(CHANNEL_TILE) <= input.len());
        assert!(weights.len() / CHANNEL_TILE == taps.count() && pixels.count() >= PIXEL_TILE);
        assert!((output.rows(), output.columns()) == (CHANNEL_TILE, pixels.count()));
        self.epilogue.check(output);
    }
}

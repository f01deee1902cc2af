//! The size of a block, and where its sums lie. Rows and columns count whole strides of the output.

use core::ops::Range;

use crate::driver::Part;
use crate::driver::cuts::even_share;
use crate::layer::ConvLayer;
use crate::layer::deconv::{Bundle, Phase, Transposition};
use crate::layer::geometry::Geometry;
use crate::numeric::element::Item;

/// The items that a block aims for, of inputs and of sums: in f32 each a quarter of a 512 KiB L2 cache.
const AIM: usize = 32 * 1024;

/// The items of each that only a block of one pixel may exceed.
const LIMIT: usize = 96 * 1024;

/// The pixels that repay fetching the weights. They are whole tiles on every ISA.
const PIXELS: usize = 288;

/// Cut rows are a multiple of this, which is whole vectors and tiles on every ISA.
const TILES: usize = 24;

/// How the output of an image is cut into blocks.
pub(super) struct Tiling {
    /// The columns of the whole output.
    pub width: usize,
    /// Whether the bundles read the caller's image, which needs whole rows. Else each stages its own.
    pub in_place: bool,
    /// The most that a block has.
    pub channels: usize,
    pub rows: usize,
    pub columns: usize,
    /// The items of scratch for a block's inputs and for its sums.
    pub staged_len: usize,
    pub sums_len: usize,
    /// The room for the sums of one phase of one channel.
    plane: usize,
}

impl Tiling {
    /// `grain` is the fewest channels that a block can have.
    pub fn new(
        layer: &ConvLayer<impl Item>,
        Transposition { axes, .. }: &Transposition,
        Geometry { y, x, .. }: &Geometry,
        grain: usize,
    ) -> Self {
        let (height, width) = (y.output.div_ceil(y.stride), x.output.div_ceil(x.stride));
        let phases = axes[0].phases.len() * axes[1].phases.len();
        let spare = axes.each_ref().map(|axis| axis.bundles.iter().any(|bundle| bundle.spare > 0));
        let sums = |axis: usize, len: usize| len + usize::from(spare[axis]);
        let cells = |axis: usize, len: usize| {
            // The first bundle has the most taps.
            let (taps, len) = (axes[axis].bundles[0].taps, sums(axis, len));
            len + (taps - 1) * axes[axis].dilation.min(len)
        };
        let windows = [(&axes[0], y), (&axes[1], x)].into_iter().all(|(phased, axis)| {
            phased.bundles.iter().all(|bundle| bundle.over(axis, phased.dilation).is_some())
        });
        let in_place = |columns: usize| windows && columns == width;
        let staged = |[rows, columns]: [usize; 2]| {
            if in_place(columns) {
                return 0;
            }
            cells(0, rows).saturating_mul(cells(1, columns)).saturating_mul(layer.in_channels)
        };
        let plane = |[rows, columns]: [usize; 2]| sums(0, rows) * sums(1, columns);

        let grain = grain.min(layer.out_channels);
        let inputs = if windows && width <= PIXELS * 2 { 0 } else { layer.in_channels };
        let pixels = (AIM / inputs.max(layer.out_channels * phases)).max(PIXELS);
        let mut size = match width <= 2 * pixels {
            true => [even_share(height, (pixels / width).max(PIXELS.div_ceil(width))), width],
            false => [even_share(height, 2), even_share(width, pixels).next_multiple_of(TILES)],
        };
        while staged(size).max(plane(size).saturating_mul(grain * phases)) > LIMIT {
            size = match size {
                [1, 1] => break,
                [rows, columns] if rows > 1 && rows * 8 > columns.min(8 * TILES) => {
                    [rows.div_ceil(2), columns]
                }
                [rows, columns] if columns > TILES => [rows, columns.div_ceil(2 * TILES) * TILES],
                [1, columns] => [1, columns.div_ceil(2)],
                [rows, columns] => [rows.div_ceil(2), columns],
            };
        }
        let (plane, grains) = (plane(size), layer.out_channels.div_ceil(grain));
        let channels = even_share(grains, (2 * AIM / (plane * phases) / grain).max(1)) * grain;
        let channels = channels.min(layer.out_channels);
        Self {
            width,
            in_place: in_place(size[1]),
            channels,
            rows: size[0],
            columns: size[1],
            staged_len: staged(size),
            sums_len: plane.saturating_mul(channels * phases).saturating_add(15) & !15,
            plane,
        }
    }

    /// The columns of the first block of a row, and of the last.
    pub fn widths(&self) -> [usize; 2] {
        [self.columns, (self.width - 1) % self.columns + 1]
    }

    /// The most rows of sums that a pair of bundles has in a block of `columns`, and their columns.
    pub fn sums_size(&self, [y, x]: [&Bundle; 2], columns: usize) -> [usize; 2] {
        [self.rows + y.spare, columns + x.spare]
    }
}

/// Some rows and columns of some output channels. Their sums lie as
/// `[pair of bundles][channel][row phase][column phase][row][column]`.
pub(super) struct Block<'a, T: Item> {
    pub layer: &'a ConvLayer<T>,
    pub transposition: &'a Transposition,
    pub geometry: &'a Geometry,
    pub tiling: &'a Tiling,
    pub channels: Range<usize>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Whether the steps after the sum wait until the phases are interleaved.
    pub finishes_late: bool,
}

/// The place of a first sum, and the distances to the next row's and to the next channel's.
#[derive(Clone, Copy, Default)]
pub(super) struct Grid {
    pub first: usize,
    pub pitch: usize,
    pub channel_pitch: usize,
}

impl<T: Item> Block<'_, T> {
    /// The block's rows of the part's output, and its columns.
    #[inline]
    pub fn outputs(&self, part: &Part<'_, T>) -> [Range<usize>; 2] {
        let Geometry { y, x, .. } = self.geometry;
        let row = |row: usize| (row * y.stride).min(part.rows.end) - part.rows.start;
        let column = |column: usize| (column * x.stride).min(x.output);
        [
            row(self.rows.start)..row(self.rows.end),
            column(self.columns.start)..column(self.columns.end),
        ]
    }

    /// Where the sums of a pair of bundles start.
    #[inline]
    pub fn first_sum(&self, [y, x]: [&Bundle; 2]) -> usize {
        let across = self.transposition.axes[1].phases.len();
        let earlier = y.phases.start * across + y.phases.len() * x.phases.start;
        earlier * self.channels.len() * self.tiling.plane
    }

    /// Where the sums of a pair of phases lie, from a channel on.
    #[inline]
    pub fn locate(&self, channel: usize, [row, column]: [&Phase; 2]) -> Grid {
        let [y, x] = &self.transposition.axes;
        let (y, x) = (&y.bundles[row.bundle], &x.bundles[column.bundle]);
        let (rows, pitch) = (self.rows.len() + y.spare, self.columns.len() + x.spare);
        let row_phase = (channel - self.channels.start) * y.phases.len() + row.index;
        let plane = row_phase * x.phases.len() + column.index;
        let first = self.first_sum([y, x]) + (plane * rows + row.skip) * pitch + column.skip;
        Grid { first, pitch, channel_pitch: y.phases.len() * x.phases.len() * rows * pitch }
    }
}

//! How the output is cut into blocks, and where the phases of a block lie in the scratch. Rows and
//! columns count whole strides of the output.

use core::ops::Range;

use crate::cpu::blocking::{deconv as blocking, even_share};
use crate::layer::deconv::{DeconvWindow, Phase, PhaseSet};
use crate::layer::{Geometry, Slab};

/// How the output of an image is cut into blocks.
pub(super) struct Layout {
    /// The columns of the whole output.
    pub width: usize,
    /// Whether the subconvolutions read the caller's image, which needs whole rows. Otherwise the
    /// input of each is packed.
    pub in_place: bool,
    /// The size of the largest block.
    pub channels: usize,
    pub rows: usize,
    pub columns: usize,
    /// The items of scratch for a block's packed inputs and for its phase planes.
    pub packed_len: usize,
    pub planes_len: usize,
    /// The room for one phase of one channel.
    plane: usize,
}

impl Layout {
    /// `geometry` has the channels of one slab, and `grain` is the fewest that a block can have.
    pub fn new(
        DeconvWindow { axes, .. }: &DeconvWindow,
        geometry: &Geometry,
        group_outputs: usize,
        grain: usize,
    ) -> Self {
        let Geometry { in_channels, out_channels, ref y, ref x } = *geometry;
        let (height, width) = (y.output.div_ceil(y.stride), x.output.div_ceil(x.stride));
        let phases = axes[0].phases.len() * axes[1].phases.len();
        let extra = axes.each_ref().map(|axis| axis.sets.iter().any(|set| set.extra > 0));
        let outputs = |axis: usize, len: usize| len + usize::from(extra[axis]);
        let inputs = |axis: usize, len: usize| {
            // The first set has the most taps.
            let (taps, len) = (axes[axis].sets[0].taps, outputs(axis, len));
            len + (taps - 1) * axes[axis].dilation.min(len)
        };
        let readable = [(&axes[0], y), (&axes[1], x)].into_iter().all(|(phased, axis)| {
            phased.sets.iter().all(|set| set.over(axis, phased.dilation).is_some())
        });
        let in_place = |columns: usize| readable && columns == width;
        let packed = |[rows, columns]: [usize; 2]| match in_place(columns) {
            true => 0,
            false => inputs(0, rows).saturating_mul(inputs(1, columns)).saturating_mul(in_channels),
        };
        let plane = |[rows, columns]: [usize; 2]| outputs(0, rows) * outputs(1, columns);

        let grain = grain.min(out_channels);
        // Channels of one group read the same inputs, so a block is sized to hold a whole group.
        let planes = group_outputs.max(grain) * phases;
        let unpacked = readable && width <= blocking::widest_row(planes);
        let per_pixel = if unpacked { planes } else { planes.max(in_channels) };
        let pixels = blocking::pixels(per_pixel);
        let mut size = if width <= blocking::widest_row(per_pixel) {
            [even_share(height, (pixels / width).max(blocking::MIN_PIXELS.div_ceil(width))), width]
        } else {
            let columns = even_share(width, pixels).next_multiple_of(blocking::COLUMN_GRAIN);
            [even_share(height, blocking::CUT_ROWS), columns]
        };
        while packed(size).max(plane(size).saturating_mul(grain * phases)) > blocking::MAX_ITEMS {
            let Some(half) = blocking::halved(size) else { break };
            size = half;
        }
        let plane = plane(size);
        let grains = blocking::channel_grains(plane * phases * grain);
        let channels = (even_share(out_channels.div_ceil(grain), grains) * grain).min(out_channels);
        Self {
            width,
            in_place: in_place(size[1]),
            channels,
            rows: size[0],
            columns: size[1],
            packed_len: packed(size),
            // A multiple of 16 keeps the packed inputs, which follow, aligned for vectors.
            planes_len: plane.saturating_mul(channels * phases).saturating_add(15) & !15,
            plane,
        }
    }

    /// The columns of the first block of a row, and of the last.
    pub fn widths(&self) -> [usize; 2] {
        [self.columns, (self.width - 1) % self.columns + 1]
    }

    /// The most rows that a subconvolution computes for a block of `columns`, and their columns.
    pub fn subconv_size(&self, [y, x]: [&PhaseSet; 2], columns: usize) -> [usize; 2] {
        [self.rows + y.extra, columns + x.extra]
    }
}

/// Some rows and columns of some output channels of one slab. Their phase planes lie as
/// `[subconvolution][channel][row phase][column phase][row][column]`.
pub(super) struct Block<'a> {
    pub window: &'a DeconvWindow,
    pub geometry: &'a Geometry,
    pub layout: &'a Layout,
    pub slab: Slab,
    pub channels: Range<usize>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Whether the epilogue waits until the phases are interleaved.
    pub late_epilogue: bool,
}

/// Where the planes of one phase lie: their first item, and the distances between rows and channels.
#[derive(Clone, Copy, Default)]
pub(super) struct PhasePlanes {
    pub first: usize,
    pub pitch: usize,
    pub channel_pitch: usize,
}

impl Block<'_> {
    /// The block's rows among the `part_rows` of the output, and its columns, in single outputs.
    #[inline]
    pub fn outputs(&self, part_rows: &Range<usize>) -> [Range<usize>; 2] {
        let Geometry { y, x, .. } = self.geometry;
        let row = |row: usize| (row * y.stride).min(part_rows.end) - part_rows.start;
        let column = |column: usize| (column * x.stride).min(x.output);
        [
            row(self.rows.start)..row(self.rows.end),
            column(self.columns.start)..column(self.columns.end),
        ]
    }

    /// The block's channels, counted from the start of its slab.
    pub fn slab_channels(&self) -> Range<usize> {
        self.channels.start - self.slab.output..self.channels.end - self.slab.output
    }

    /// Where the planes of a subconvolution start.
    #[inline]
    pub fn subconv_start(&self, [y, x]: [&PhaseSet; 2]) -> usize {
        let across = self.window.axes[1].phases.len();
        let earlier = y.phases.start * across + y.phases.len() * x.phases.start;
        earlier * self.channels.len() * self.layout.plane
    }

    /// The planes of a row phase and a column phase, from `channel` on.
    #[inline]
    pub fn locate(&self, channel: usize, [row, column]: [&Phase; 2]) -> PhasePlanes {
        let [y, x] = &self.window.axes;
        let (y, x) = (&y.sets[row.set], &x.sets[column.set]);
        let (rows, pitch) = (self.rows.len() + y.extra, self.columns.len() + x.extra);
        let row_phase = (channel - self.channels.start) * y.phases.len() + row.index;
        let plane = row_phase * x.phases.len() + column.index;
        let first = self.subconv_start([y, x]) + (plane * rows + row.skip) * pitch + column.skip;
        PhasePlanes { first, pitch, channel_pitch: y.phases.len() * x.phases.len() * rows * pitch }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layer::{Padding, Window};

    /// The layout of a layer that doubles the width with 12 taps, and crops `crop` outputs at each end.
    fn layout([groups, depth]: [usize; 2], width: usize, crop: usize) -> Layout {
        let padding = Padding::new(0, crop, 0, crop);
        let window = Window { stride: [1, 2], padding, ..Window::new([1, 12]) };
        let window = DeconvWindow::new(window, [0, 0], true).unwrap();
        let [y, x] = window.over([1, width]).unwrap();
        let channels = blocking::slab_groups(depth, depth).min(groups) * depth;
        let geometry = Geometry { in_channels: channels, out_channels: channels, y, x };
        Layout::new(&window, &geometry, depth, depth)
    }

    #[test]
    fn more_groups_do_not_shrink_a_block() {
        for depth in [1, 3, 16] {
            for (width, crop) in [(2000, 0), (2000, 15), (100_000, 0)] {
                let [few, many] = [512, 5120].map(|groups| layout([groups, depth], width, crop));
                assert_eq!([few.columns, few.channels], [many.columns, many.channels]);
                assert!(many.columns >= blocking::MIN_PIXELS, "{} columns", many.columns);
            }
        }
    }

    #[test]
    fn depthwise_rows_of_middling_width_are_read_in_place() {
        assert!((500..=2000).all(|width| layout([5120, 1], width, 0).in_place));
    }
}

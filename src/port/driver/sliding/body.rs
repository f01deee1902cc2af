//! The outputs that the originals compute in asm.

use core::ops::Range;

use super::Sliding;
use crate::driver::Part;
use crate::kernel::Matrix;
use crate::layer::{ConvLayer, Geometry};
use crate::port::kernel::contract::sliding::{AHEAD, SlidingKernels, Strip};

/// Where the originals run their asm. It is not every whole window, and it decides the bits.
pub(super) struct Body {
    /// Whole tiles of four.
    pub columns: Range<usize>,
    /// The output channels that fill whole groups. The others are leftovers.
    pub grouped: usize,
    pub grouped_rows: Range<usize>,
    /// The same, or one fewer.
    pub leftover_rows: Range<usize>,
}

impl Body {
    pub fn new(layer: &ConvLayer, Geometry { y, x, .. }: &Geometry) -> Self {
        let unpadded = [y.before, x.before, y.after, x.after] == [0; 4];
        let tiles = |first: usize, spare: usize| {
            first..first + x.output.saturating_sub(first + spare) / 4 * 4
        };
        let rows = |first: usize, spare: usize| first..y.output.saturating_sub(spare);
        let (group, columns, grouped_rows, leftover_rows) = match layer.window.stride[0] {
            1 => {
                let pairs = y.before.next_multiple_of(2)..y.output.saturating_sub(y.after) / 2 * 2;
                let grouped = if unpadded { rows(0, 0) } else { pairs.clone() };
                (2, tiles(x.before, x.after), grouped, pairs)
            }
            _ if unpadded => (8, tiles(0, 0), rows(0, 0), rows(0, 0)),
            _ => {
                let (top, spare) = (y.before / 2 + 1, y.after / 2 + 1);
                let columns = tiles(x.before / 2 + 1, x.after / 2 + 2);
                (8, columns, rows(top, spare), rows(top, spare + 1))
            }
        };
        Self { columns, grouped: layer.out_channels / group * group, grouped_rows, leftover_rows }
    }
}

/// Cuts one part into strips.
struct Strips<'a, 'b> {
    geometry: &'a Geometry,
    columns: Range<usize>,
    part: &'a mut Part<'b>,
    scratch: &'a mut [f32],
}

impl Strips<'_, '_> {
    /// Gives `kernel` each strip of `CHANNELS` output channels from `channel` and `ROWS` of the
    /// output rows `rows`, with the number of its input channel.
    fn each<const STRIDE: usize, const CHANNELS: usize, const ROWS: usize>(
        &mut self,
        channel: usize,
        rows: Range<usize>,
        kernel: impl Fn(Strip<'_>, usize),
    ) {
        let (Geometry { y, x, .. }, part) = (*self.geometry, &mut *self.part);
        let rows = rows.start.max(part.rows.start)..rows.end.min(part.rows.end);
        if rows.is_empty() {
            return;
        }
        let (columns, index) = (self.columns.len(), channel - part.channels.start);
        let corner =
            (rows.start * STRIDE - y.before) * x.input + (self.columns.start * STRIDE - x.before);
        let first = (rows.start - part.rows.start) * x.output + self.columns.start;
        let mut planes = part.output.block(index..index + CHANNELS, first..part.output.columns());
        let loaded = columns * STRIDE + AHEAD;
        let (reach, span) = ((ROWS + 1) * x.input + loaded, (ROWS - 1) * x.output + columns);
        for input_channel in 0..self.geometry.in_channels {
            let plane = &part.input[input_channel * y.input * x.input + corner..];
            for row in (0..rows.len() / ROWS).map(|strip| strip * ROWS) {
                let mut input = &plane[row * STRIDE * x.input..];
                // Loads ahead land in the next row or plane, until the image ends.
                if input.len() < reach {
                    self.scratch[..input.len()].copy_from_slice(input);
                    input = self.scratch;
                }
                let input = Matrix::new(&input[..reach], ROWS + 2, loaded, x.input);
                let sums = planes.block(0..CHANNELS, row * x.output..row * x.output + span);
                kernel(Strip { input, sums, columns }, input_channel);
            }
        }
    }

    /// Sets the sums of `channels` to their biases.
    fn start(&mut self, layer: &ConvLayer, channels: Range<usize>) {
        for channel in channels {
            let plane = self.part.output.row(channel - self.part.channels.start);
            // In chunks, because armv7 would store one float a trip.
            let (chunks, rest) = plane.as_chunks_mut();
            chunks.fill([layer.bias[channel]; 8]);
            rest.fill(layer.bias[channel]);
        }
    }
}

impl<K: SlidingKernels> Sliding<K> {
    /// Computes the sums of the part's outputs inside `body`.
    pub(super) fn sum_body(
        &self,
        layer: &ConvLayer,
        geometry: &Geometry,
        body: &Body,
        part: &mut Part<'_>,
        scratch: &mut [f32],
    ) {
        if body.columns.is_empty() {
            return;
        }
        let (isa, stride, channels) = (self.isa, layer.window.stride[0], part.channels.clone());
        let mut strips = Strips { geometry, columns: body.columns.clone(), part, scratch };
        let filter = |channel| layer.filter(channel).as_chunks::<9>().0;
        let (group, split) = (if stride == 1 { 2 } else { 8 }, body.grouped.min(channels.end));
        for channel in (channels.start..split).step_by(group) {
            strips.start(layer, channel..channel + group);
            let rows = body.grouped_rows.clone();
            if stride == 1 {
                let (first, second) = (filter(channel), filter(channel + 1));
                let odd_row = rows.end / 2 * 2..rows.end;
                strips
                    .each::<1, 2, 2>(channel, rows, |s, i| isa.s1_2x2(s, [&first[i], &second[i]]));
                strips.each::<1, 2, 1>(channel, odd_row, |s, i| {
                    isa.s1_2x1(s, [&first[i], &second[i]])
                });
            } else {
                let octet = self.octet(layer, channel);
                strips.each::<2, 8, 1>(channel, rows, |s, i| isa.s2_8x1(s, &octet[i]));
            }
        }
        for channel in split..channels.end {
            strips.start(layer, channel..channel + 1);
            let (rows, filter) = (body.leftover_rows.clone(), filter(channel));
            match stride {
                1 => strips.each::<1, 1, 2>(channel, rows, |s, i| isa.s1_1x2(s, &filter[i])),
                _ => strips.each::<2, 1, 1>(channel, rows, |s, i| isa.s2_1x1(s, &filter[i])),
            }
        }
    }
}

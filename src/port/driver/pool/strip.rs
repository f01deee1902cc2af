//! Runs of output rows whose windows have the same rows, and the kernels' calls on them.

use core::ops::Range;

use super::span::{Span, Spans};
use crate::driver::Part;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Geometry;
use crate::layer::pool::{PoolLayer, Reduction};
use crate::port::kernel::contract::pool::{Band, Kernel, SPAN};

/// The input floats under a strip: half of L1, so that its borders find their cells there.
const STRIP_FLOATS: usize = 4096;

pub(super) struct Strip<'a> {
    /// The image from the first input row to its end, so that loops may load past a row.
    pub cells: &'a [f32],
    pub columns: &'a Spans,
    /// The input rows under the first output row.
    pub rows: Span,
    /// Whether that is the plane's first output row.
    pub at_top: bool,
    pub reduction: Reduction,
    pub output: MatrixMut<'a>,
}

/// The scratch of [`Strip::run_ahead`].
pub(super) fn scratch(Geometry { y, x, .. }: &Geometry) -> usize {
    y.input.min(3) * x.input + SPAN
}

/// Cuts a part into strips. Only rows that padding does not clip share one. They form groups of
/// `GROUP` from the plane's first such row, and a strip holds whole groups or a part of one.
#[inline]
pub(super) fn for_each<const GROUP: usize>(
    layer: &PoolLayer,
    geometry: &Geometry,
    mut part: Part<'_>,
    mut work: impl FnMut(&mut Strip<'_>),
) {
    let (ys, xs) = (Spans::new(layer, geometry.y), Spans::new(layer, geometry.x));
    let (end, width) = (ys.whole.end.min(part.rows.end), xs.axis.output);
    let most = (STRIP_FLOATS / ys.axis.stride / xs.axis.input).max(GROUP);
    for (index, channel) in part.channels.enumerate() {
        let (plane, output) = (channel * geometry.in_plane(), part.output.row(index));
        let mut y = part.rows.start;
        while y < part.rows.end {
            let mut count = 1;
            if (ys.whole.start..end).contains(&y) {
                count = match (y - ys.whole.start) % GROUP {
                    0 if end - y >= GROUP => (end - y).min(most) / GROUP * GROUP,
                    done => (end - y).min(GROUP - done),
                };
            }
            let (rows, output) = (ys.at(y), &mut output[(y - part.rows.start) * width..]);
            work(&mut Strip {
                cells: &part.input[plane + rows.start * xs.axis.input..],
                columns: &xs,
                rows,
                at_top: y == 0,
                reduction: layer.reduction,
                output: MatrixMut::new(output, count, width, width),
            });
            y += count;
        }
    }
}

impl Strip<'_> {
    /// The divisor of windows with these columns.
    #[inline]
    pub fn divisor(&self, columns: Span) -> f32 {
        (self.rows.counted * columns.counted) as f32
    }

    /// The input rows under the first `count` output rows.
    #[inline]
    pub fn input_rows(&self, count: usize) -> usize {
        (count - 1) * self.columns.axis.stride + self.rows.len
    }

    /// Runs a kernel that loads only its windows on the output columns `xs`, which are alike.
    #[inline]
    pub fn run(&mut self, kernel: Kernel, xs: Range<usize>) {
        if xs.is_empty() {
            return;
        }
        let (axis, first, count) =
            (self.columns.axis, self.columns.at(xs.start), self.output.rows());
        let reach = (xs.len() - 1) * axis.stride + first.len;
        let input =
            Matrix::new(&self.cells[first.start..], self.input_rows(count), reach, axis.input);
        kernel(Band {
            input,
            divisor: self.divisor(first),
            output: self.output.block(0..count, xs),
        });
    }

    /// Runs a kernel that takes `group` rows a step and loads past its last window. Where that
    /// would leave the image, `single` takes one row at a time from a copy.
    #[inline]
    pub fn run_ahead(
        &mut self,
        [kernel, single]: [Kernel; 2],
        group: usize,
        xs: Range<usize>,
        scratch: &mut [f32],
    ) {
        if xs.is_empty() {
            return;
        }
        let (axis, first) = (self.columns.axis, self.columns.at(xs.start));
        let (cells, divisor) = (&self.cells[first.start..], self.divisor(first));
        let (width, reach) = (axis.input, (xs.len() - 1) * axis.stride + SPAN);
        let mut direct = self.output.rows();
        while direct > 0 && (self.input_rows(direct) - 1) * width + reach > cells.len() {
            direct -= group;
        }
        if direct > 0 {
            let input = Matrix::new(cells, self.input_rows(direct), reach, width);
            kernel(Band { input, output: self.output.block(0..direct, xs.clone()), divisor });
        }
        for y in direct..self.output.rows() {
            let len = self.rows.len * width - first.start;
            scratch[..len].copy_from_slice(&cells[y * axis.stride * width..][..len]);
            let input = Matrix::new(scratch, self.rows.len, reach, width);
            single(Band { input, output: self.output.block(y..y + 1, xs.clone()), divisor });
        }
    }
}

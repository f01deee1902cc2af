//! Windows of 2x2 and 3x3 that lie 1 or 2 columns apart, read in place.

use core::ops::Range;

use super::span::Span;
use super::{Pooling, runs, scale};
use crate::driver::Part;
use crate::geometry::Geometry;
use crate::kernel::contract::pool::{PoolKernels, Sweep, Taps};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Reduction;

/// The most output columns in a strip, so that the rows which two windows share stay in L1.
const STRIP: usize = 512;

/// The input floats of the planes whose outer rows go together, and are in L1 for the inner ones.
const BLOCK: usize = 4096;

pub(super) struct Sweeps {
    taps: Taps,
    /// The output columns that the kernels take: they allow only one column of padding.
    pub columns: Range<usize>,
}

impl Sweeps {
    pub fn new(pooling: &Pooling<'_>) -> Option<Self> {
        let Geometry { y, x, .. } = pooling.geometry;
        let (size, stride) = (x.kernel, x.stride);
        let plain = pooling.y.is_plain() && pooling.x.is_plain();
        if !(plain && matches!((size, stride), (2 | 3, 1 | 2)) && y.kernel <= size) {
            return None;
        }
        let start = usize::from(x.before > (size - stride).min(1));
        let end = ((x.before + x.input + 1).checked_sub(size)? / stride + 1).min(x.output);
        let columns = start..end;
        let fits =
            columns.len() >= Sweep::TILE && pooling.x.under(columns.clone()).len() >= Sweep::TILE;
        fits.then_some(Self { taps: Taps { size, stride }, columns })
    }

    pub fn name(&self) -> &'static str {
        [["pool_2x2s1", "pool_2x2s2"], ["pool_3x3s1", "pool_3x3s2"]][self.taps.size - 2]
            [self.taps.stride - 1]
    }

    /// A strip's scales for each of three heights, and its input's width of identities.
    pub fn scratch(&self) -> usize {
        5 * self.columns.len().min(STRIP) + 2
    }

    pub fn run(
        &self,
        isa: impl PoolKernels,
        pooling: &Pooling<'_>,
        part: &mut Part<'_>,
        scratch: &mut [f32],
    ) {
        for Range { start, end } in runs(self.columns.clone(), STRIP) {
            let columns = start.min(end - Sweep::TILE)..end;
            Strip::new(self.taps, pooling, columns, scratch).run(isa, part);
        }
    }
}

/// Some output columns, with what their kernel needs.
struct Strip<'a> {
    taps: Taps,
    pooling: &'a Pooling<'a>,
    columns: Range<usize>,
    inputs: Range<usize>,
    padded: [bool; 2],
    /// One row for each height that a divisor can count, from 1.
    scales: Matrix<'a>,
    /// Stands in for a row of padding.
    identities: &'a [f32],
}

impl<'a> Strip<'a> {
    fn new(
        taps: Taps,
        pooling: &'a Pooling<'a>,
        columns: Range<usize>,
        scratch: &'a mut [f32],
    ) -> Self {
        let (inputs, width) = (pooling.x.under(columns.clone()), columns.len());
        let ends = [pooling.x.at(columns.start), pooling.x.at(columns.end - 1)];
        let (scales, identities) = scratch.split_at_mut(3 * width);
        let identities = &mut identities[..inputs.len()];
        identities.fill(pooling.reduction.identity());
        if pooling.reduction == Reduction::Average {
            for (scales, height) in scales.chunks_exact_mut(width).zip([1.0, 2.0, 3.0]) {
                scales.fill(scale(height, taps.size as f32));
                [scales[0], scales[width - 1]] = ends.map(|end| scale(height, end.counted));
            }
        }
        let (padded, scales) =
            (ends.map(|end| end.taps < taps.size), Matrix::new(scales, 3, width, width));
        Self { taps, pooling, columns, inputs, padded, scales, identities }
    }

    /// The rows whose windows are whole take one call for each plane. Each of the others takes one
    /// call for a block of planes.
    fn run(&self, isa: impl PoolKernels, part: &mut Part<'_>) {
        let Pooling { geometry, y: spans, .. } = self.pooling;
        let (Geometry { y, x, .. }, plane) = (geometry, geometry.in_plane());
        let (input, rows) = (&part.input[part.channels.start * plane..], part.rows.clone());
        let start = y.before.div_ceil(y.stride).clamp(rows.start, rows.end);
        let end = (y.before + y.input + y.stride).saturating_sub(y.kernel) / y.stride;
        let inner = start..end.clamp(start, rows.end);
        let pixels = |rows_here: Range<usize>| {
            let at = |row| (row - rows.start) * x.output;
            at(rows_here.start) + self.columns.start..at(rows_here.end - 1) + self.columns.end
        };

        for block in runs(0..part.channels.len(), (BLOCK / plane).max(1)) {
            let outer = |output: &mut MatrixMut<'_>, row| {
                let to = output.block(block.clone(), pixels(row..row + 1));
                self.sweep(isa, to, &input[block.start * plane..], spans.at(row), plane);
            };
            (rows.start..inner.start).for_each(|row| outer(&mut part.output, row));
            if !inner.is_empty() {
                let (span, pixels) = (spans.at(inner.start), pixels(inner.clone()));
                let pitch = y.stride.min(y.input) * x.input;
                for index in block.clone() {
                    let to = &mut part.output.row(index)[pixels.clone()];
                    let to = MatrixMut::new(to, inner.len(), self.columns.len(), x.output);
                    self.sweep(isa, to, &input[index * plane..], span, pitch);
                }
            }
            (inner.end..rows.end).for_each(|row| outer(&mut part.output, row));
        }
    }

    /// Fills `to`. The windows of its first row cover `span` of the plane that starts `input`, and
    /// those of each next row lie `pitch` floats further.
    #[inline(always)]
    fn sweep(
        &self,
        isa: impl PoolKernels,
        to: MatrixMut<'_>,
        input: &[f32],
        span: Span,
        pitch: usize,
    ) {
        let (rows, columns) = (to.rows(), self.inputs.len());
        let width = self.pooling.geometry.x.input;
        let input = &input[span.first * width + self.inputs.start..];
        let row = |tap: usize| Matrix::new(&input[tap * width..], rows, columns, pitch);
        let padding = || Matrix::new(self.identities, rows, columns, 0);
        // An identity changes nothing wherever it stands, so the last two can share a pitch.
        let [top, middle, bottom] = match (span.taps, self.taps.size) {
            (1, _) => [row(0), padding(), padding()],
            (2, 2) => [row(0), row(1), row(1)],
            (2, _) => [padding(), row(0), row(1)],
            _ => [row(0), row(1), row(2)],
        };
        let (taps, padded, scales) =
            (self.taps, self.padded, self.scales.row(span.counted as usize - 1));
        isa.sweep(self.pooling.reduction, Sweep { taps, top, middle, bottom, padded, scales, to });
    }
}

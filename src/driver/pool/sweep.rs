//! Windows of 2x2 and 3x3 that lie 1 or 2 columns apart, read in place.

use core::ops::Range;

use super::io::PoolIo;
use super::windows::Pooling;
use crate::cpu::blocking::pool::SWEEP_COLUMNS;
use crate::driver::{Part, pieces};
use crate::kernel::Matrix;
use crate::kernel::api::pool::{Band, SPARE_SCALES, SWEEP_TILE, Sweep, SweepWindow};
use crate::layer::Geometry;
use crate::layer::pool::{Pooled, Reduction};

/// The most bands in a call: enough for two rows of padding above and below.
const BANDS: usize = 5;

pub(super) struct Sweeps<'a> {
    pooling: &'a Pooling<'a>,
    window: SweepWindow,
    /// The output columns that the kernels take: they allow only one column of padding.
    pub columns: Range<usize>,
}

impl<'a> Sweeps<'a> {
    pub fn new(pooling: &'a Pooling<'a>) -> Option<Self> {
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
            columns.len() >= SWEEP_TILE && pooling.x.under(columns.clone()).len() >= SWEEP_TILE;
        fits.then_some(Self { pooling, window: SweepWindow { size, stride }, columns })
    }

    pub fn name(&self) -> &'static str {
        [["pool_2x2s1", "pool_2x2s2"], ["pool_3x3s1", "pool_3x3s2"]][self.window.size - 2]
            [self.window.stride - 1]
    }

    /// A block's scales for each of three heights, and its input's width of identities.
    pub fn scratch(&self) -> usize {
        5 * self.columns.len().min(SWEEP_COLUMNS) + SPARE_SCALES + 2
    }

    pub fn run<T: Pooled>(&self, io: impl PoolIo<T>, part: &mut Part<'_, T>, scratch: &mut [f32]) {
        for Range { start, end } in pieces(self.columns.clone(), SWEEP_COLUMNS) {
            self.block(io, part, start.min(end - SWEEP_TILE)..end, scratch);
        }
    }

    /// Writes some output columns of `part`.
    fn block<T: Pooled>(
        &self,
        io: impl PoolIo<T>,
        part: &mut Part<'_, T>,
        columns: Range<usize>,
        scratch: &mut [f32],
    ) {
        let Self { pooling, window, .. } = *self;
        let &Pooling { reduction, geometry, .. } = pooling;
        let (inputs, width) = (pooling.x.under(columns.clone()), columns.len());
        let ends = [pooling.x.at(columns.start), pooling.x.at(columns.end - 1)];
        let (scales, identities) = scratch.split_at_mut(3 * width + SPARE_SCALES);
        let identities = &mut identities[..inputs.len()];
        identities.fill(reduction.identity());
        if reduction == Reduction::Average {
            for (scales, height) in scales.chunks_exact_mut(width).zip([1.0, 2.0, 3.0]) {
                scales.fill(pooling.scale(height, window.size as f32));
                [scales[0], scales[width - 1]] = ends.map(|end| pooling.scale(height, end.counted));
            }
        }
        let scales = Matrix::new(scales, 3, width + SPARE_SCALES, width);

        let (Geometry { y, x, .. }, planes) = (geometry, part.channels.len());
        let plane = geometry.in_plane();
        let from = Matrix::new(&part.input[part.channels.start * plane..], planes, plane, plane);
        let mut rows = part.rows.clone();
        while !rows.is_empty() {
            let first = (rows.start - part.rows.start) * x.output + columns.start;
            let (mut bands, mut count) = ([Band::default(); BANDS], 0);
            while count < BANDS && !rows.is_empty() {
                bands[count] = self.band(rows.clone(), inputs.start, scales);
                rows.start += bands[count].rows;
                count += 1;
            }
            let sweep = Sweep {
                window,
                from,
                inputs: inputs.len(),
                pitch: y.stride.min(y.input) * x.input,
                padded: ends.map(|end| end.taps < window.size),
                identities,
                bands: &bands[..count],
                to: part.output.block(0..planes, first..part.rows.len() * x.output),
                outputs: width,
                to_pitch: x.output,
            };
            io.sweep(reduction, sweep);
        }
    }

    /// The band that starts the output `rows`, from input column `left`. `scales` has a row for each
    /// height that a divisor can count, from 1.
    fn band<'s>(&self, rows: Range<usize>, left: usize, scales: Matrix<'s>) -> Band<'s> {
        let (Geometry { y, x, .. }, size) = (self.pooling.geometry, self.window.size);
        let span = self.pooling.y.at(rows.start);
        let start = |tap| (span.first + tap) * x.input + left;
        let row = |tap| (tap < span.taps).then(|| start(tap));
        let more = if span.taps == size { (y.input - size - span.first) / y.stride } else { 0 };
        Band {
            rows: rows.len().min(1 + more),
            // An identity changes nothing wherever it stands, so padding can always come last.
            starts: [row(0), row(1), row(size - 1)],
            scales: scales.row(span.counted as usize - 1),
        }
    }
}

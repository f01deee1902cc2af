//! How the general path cuts a layer into blocks, and a block into passes.

use core::ops::Range;

use super::accumulators::Accumulators;
use super::windows::{Pooling, Span};
use crate::cpu::blocking::pool::{
    GENERAL_ADVANCE, GENERAL_CELLS, GENERAL_LINES, GENERAL_LOAD_COLUMNS, GENERAL_MAX_EXTENT,
    GENERAL_SCAN_TAPS, GENERAL_SPARSE_LANES,
};
use crate::layer::pool::Reduction;

pub(super) struct General<'a> {
    pub pooling: &'a Pooling<'a>,
    /// The most lines and output columns of a block.
    pub lines: usize,
    pub columns: usize,
    /// The most columns of a pass, on the input's side or the output's.
    pub width: usize,
    /// The taps of a window's row that one pass takes, unless it takes all.
    pub pass_taps: Option<usize>,
    /// Whether the lines are too few to fill vectors. One fold then takes a run of neighbouring
    /// windows, with a lane for each input column, and those between the outputs go unused.
    pub in_runs: bool,
    /// Whether any window is summed in blocks.
    pub has_large: bool,
    /// Whether a block is one line of wide maxima, which are reduced with vectors along their taps.
    pub scans: bool,
}

impl<'a> General<'a> {
    pub fn new(pooling: &'a Pooling<'a>) -> Self {
        let (geometry, extent, taps) =
            (pooling.geometry, pooling.x.extent(), pooling.x.most_taps());
        let x = &geometry.x;
        // Blocks advance by a window at least, so that no more than two fold the same column.
        let advance = extent.min(x.input).clamp(GENERAL_ADVANCE, GENERAL_MAX_EXTENT);
        let columns = advance.div_ceil(x.stride).min(x.output);
        let last_start = (columns - 1) * x.stride;
        let is_wide = extent.min(x.input) > GENERAL_MAX_EXTENT;
        let pass_taps = is_wide.then(|| GENERAL_MAX_EXTENT.div_ceil(x.dilation));
        let reach = match pass_taps {
            None => last_start + extent,
            Some(1) => last_start + 1,
            // Beside padding, the first taps inside the input lie up to a dilation apart.
            Some(taps) => last_start.max(x.dilation) + (taps - 1) * x.dilation + 1,
        };
        let width = reach.min(x.input).max(columns);
        let lines = (GENERAL_CELLS / width / 4 * 4).clamp(4, GENERAL_LINES);
        let lines = lines.min(geometry.out_channels.max(geometry.y.output));
        let scans = pooling.reduction == Reduction::Max
            && x.dilation == 1
            && lines < 4
            && taps >= GENERAL_SCAN_TAPS;
        let lines = if scans { 1 } else { lines };
        let in_runs = columns > 1 && x.stride <= GENERAL_SPARSE_LANES / lines;
        let has_large = pooling.is_large(pooling.y.most_taps(), taps);
        Self { pooling, lines, columns, width, pass_taps, in_runs, has_large, scans }
    }

    /// Whether windows that are not large go through accumulators too.
    pub fn accumulates(&self) -> bool {
        self.pass_taps.is_some() || self.in_runs || self.scans
    }

    /// The first accumulator of a block's output column number `index`.
    #[inline]
    pub fn lane(&self, index: usize, lines: usize) -> usize {
        index * lines * if self.in_runs { self.pooling.geometry.x.stride } else { 1 }
    }

    /// The floats for the accumulators of a block's windows.
    pub fn accumulator_scratch(&self) -> usize {
        let lanes = self.lane(self.columns - 1, self.lines) + self.lines;
        if self.accumulates() || self.has_large { lanes * Accumulators::SCRATCH } else { 0 }
    }

    /// The folded lines, their transpose, the windows' accumulators, and what `fold_in_pieces` needs if
    /// it loads `buffered_rows` into the scratch.
    pub fn scratch(&self, buffered_rows: usize) -> usize {
        let down = self.width.min(GENERAL_LOAD_COLUMNS) * (Accumulators::SCRATCH + buffered_rows);
        2 * self.width * self.lines + self.accumulator_scratch() + down
    }

    /// The first block of the output `columns`, and whether its windows of `height` rows are large.
    #[inline]
    pub fn next_block(&self, height: usize, columns: Range<usize>) -> (Range<usize>, bool) {
        let columns = columns.start..columns.end.min(columns.start + self.columns);
        // A pass of one tap has room only for windows that lose as many taps to the padding.
        let aligned = self.pass_taps == Some(1);
        if !self.has_large && !aligned {
            return (columns, false);
        }
        let key = |column| {
            let span = self.pooling.x.at(column);
            let offset = (aligned && span.taps > 0).then(|| self.offset(column, span));
            (self.pooling.is_large(height, span.taps), offset)
        };
        let first = key(columns.start);
        let end = columns.clone().find(|&column| key(column) != first).unwrap_or(columns.end);
        (columns.start..end, first.0)
    }

    /// Windows with the same offset start a whole number of strides apart.
    #[inline]
    pub fn offset(&self, column: usize, span: Span) -> usize {
        span.first.wrapping_sub(column * self.pooling.geometry.x.stride)
    }

    /// The taps of a window's row that a pass takes, after `done` taps in the passes before.
    #[inline]
    pub fn pass_span(&self, column: usize, done: usize) -> Span {
        let span = self.pooling.x.at(column);
        span.part(done, self.pass_taps.unwrap_or(usize::MAX), self.pooling.geometry.x.dilation)
    }

    /// The input columns of that pass over a block, unless no taps are left.
    pub fn pass_inputs(&self, columns: Range<usize>, done: usize) -> Option<Range<usize>> {
        let (mut start, mut end) = (usize::MAX, 0);
        for column in columns {
            let Span { first, taps, .. } = self.pass_span(column, done);
            if taps > 0 {
                start = start.min(first);
                end = end.max(first + (taps - 1) * self.pooling.geometry.x.dilation + 1);
            }
        }
        (start < end).then_some(start..end)
    }
}

#[test]
fn windows_of_any_size_fill_their_vectors() {
    use crate::layer::pool::{PoolLayer, Windows};
    use crate::layer::{Axis, Geometry};

    let axis = |input: usize, kernel| Axis {
        input,
        output: input - kernel + 1,
        kernel,
        stride: 1,
        dilation: 1,
        before: 0,
        after: 0,
    };
    // Only the geometry describes windows that are not adaptive.
    let (reduction, windows) = (Reduction::Average, Windows::Global);
    let layer =
        PoolLayer { reduction, windows, ceil_mode: false, count_include_pad: false, rescaling: () };
    for size in [1000, GENERAL_MAX_EXTENT, GENERAL_MAX_EXTENT + 1, 65536, 65537] {
        for (y, x) in [(axis(size, size), axis(64, 1)), (axis(1, 1), axis(size + 63, size))] {
            let geometry = Geometry { in_channels: 1, out_channels: 1, y, x };
            let pooling = Pooling::new(&layer, &geometry);
            let general = General::new(&pooling);
            assert!(general.in_runs && general.next_block(y.kernel, 0..64).0 == (0..64), "{size}");
        }
    }
}

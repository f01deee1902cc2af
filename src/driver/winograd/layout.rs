//! The sizes of a block and of its buffers.

use crate::cpu::{Core, Schedule};
use crate::driver::cuts::{even_share, whole_vector_rows};
use crate::kernel::api::gemm::{DOT, MAX_DEPTH, Summand};
use crate::kernel::api::winograd::{NARROW_STRIP, Transform, WinogradKernels};
use crate::layer::geometry::Geometry;
use crate::layer::weights::{PANEL, SPARE_TAPS};

/// The fewest tiles that a block aims for, to repay fetching the weights.
pub(super) const LEAST_TILES: usize = 24;
/// The bytes between the two passes of a transform, which stay in L1.
const BETWEEN: usize = 16 * 1024;

pub(super) struct Layout {
    /// Tiles in a row of a block, its tile rows, and its output channels.
    pub across: usize,
    pub rows: usize,
    pub channels: usize,
    /// The floats of one channel at one point: a block's tiles, and room for a last whole vector.
    pub pitch: usize,
    /// The floats of one point of the inputs and of the products.
    pub input_pitch: usize,
    pub product_pitch: usize,
    /// Where the inputs start. The products start at zero, and where one block has all output
    /// channels, those of each point overwrite the inputs of the point before.
    pub inputs: usize,
    /// The floats of one padded input row, and the input channels that go through a pass together.
    pub line: usize,
    pub lines: usize,
    /// The rows of tiles of each that do.
    pub stack: usize,
    /// The output channels that go through a pass together.
    pub batch: usize,
    /// The totals that wait between runs, if there are several.
    pub totals: usize,
}

/// The scratch of a part.
pub(super) struct Buffers<'a, T: Summand> {
    /// The products and the transformed inputs.
    pub points: &'a mut [T],
    /// Between the passes of the inputs. Its padding stays zero, which is its own transform.
    pub lines: &'a mut [T],
    /// Between the passes of the outputs; also the taps and the sums of a single tile.
    pub spare: &'a mut [T],
    pub zeros: &'a [T],
    /// Those of one point, between its runs.
    pub totals: &'a mut [T::Total],
}

impl Layout {
    pub fn new<T: Transform, K: WinogradKernels<T>>(geometry: &Geometry, core: &Core) -> Self {
        // The transformed inputs and the products together aim for most of L2. The weights stream past.
        let block = core.l2 / 16 * 7 / size_of::<T>();
        let Geometry { in_channels, out_channels, y, x } = *geometry;
        let (wide, down) = (x.output.div_ceil(4), y.output.div_ceil(4));
        // With few input channels it is the products that fill the block. Only tiles that fetch
        // ahead repay the extra calls of a smaller one.
        let products = if K::COPIES { out_channels.min(64) } else { 0 };
        let tiles = (block / 36 / in_channels.max(products)).max(LEAST_TILES);
        let across = match wide <= tiles * 3 / 2 {
            true => wide,
            false => even_share(wide, tiles).next_multiple_of(K::TILE),
        };
        let vectors_across = K::whole_tiles(across);
        // Filling the last vector is worth a few more rows only while the rows are short.
        let grain = if across < 4 * K::LANES { whole_vector_rows(across, K::LANES) } else { 1 };
        let rows = even_share(down, tiles.div_ceil(across)).next_multiple_of(grain).min(down);
        let pitch = match (rows - 1) * across + vectors_across {
            ..=NARROW_STRIP if K::STRIPS => NARROW_STRIP,
            tiles => tiles.next_multiple_of(K::LANES),
        };

        let least = if K::STRIPS { 2 * DOT } else { DOT };
        let most = (block / 36 / pitch).max(least).max(in_channels);
        let channels = even_share(out_channels, most).next_multiple_of(PANEL);
        // An odd number of cache lines spreads the points over the cache sets.
        let cached = 64 / size_of::<T>();
        let point = |channels: usize| {
            (channels.saturating_mul(pitch).div_ceil(cached) | 1).saturating_mul(cached)
        };
        let [input_pitch, product_pitch, inputs] = match channels >= out_channels {
            true => [point(in_channels.max(channels)); 3],
            false => [point(in_channels), point(channels), point(channels).saturating_mul(36)],
        };
        // A core that stops at each miss needs more slack in L1.
        let between = if core.schedule == Schedule::OutOfOrder { BETWEEN } else { BETWEEN / 2 }
            / size_of::<T>();
        let line = 4 * vectors_across + 4;
        // A row of halves is a small part of a cache line, so a channel's rows are stored in one go.
        let stack = if T::NARROW { (between / 6 / line).clamp(1, rows) } else { 1 };
        let lines = (between / 6 / line / stack).clamp(1, in_channels);

        let batch = (between / 24 / pitch).max(1).next_multiple_of(K::LANES.div_ceil(pitch));
        Self {
            across,
            rows,
            channels,
            pitch,
            input_pitch,
            product_pitch,
            inputs,
            line,
            lines,
            stack,
            batch,
            totals: if T::POINT_RUN.is_some_and(|run| in_channels > run) {
                channels.saturating_mul(pitch)
            } else {
                0
            },
        }
    }

    /// The floats of one point between the passes of the inputs.
    pub fn lines_pitch(&self) -> usize {
        self.lines * self.stack * self.line
    }

    /// The same for the outputs.
    pub fn pass_pitch(&self) -> usize {
        4 * self.pitch * self.batch
    }

    /// The lengths of the [`Buffers`], in their order.
    pub fn lens(&self) -> [usize; 4] {
        [
            self.input_pitch
                .saturating_mul(36)
                .saturating_add(self.inputs)
                .saturating_add(SPARE_TAPS * self.pitch),
            6 * self.lines_pitch(),
            (6 * self.pass_pitch()).max(MAX_DEPTH + self.channels.next_multiple_of(DOT)),
            self.line.max(self.channels),
        ]
    }
}

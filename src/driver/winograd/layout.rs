//! The sizes of a block and of its buffers.

use crate::cpu::Core;
use crate::cpu::blocking::{even_share, odd_lines, whole_vector_rows, winograd as blocking};
use crate::kernel::api::winograd::{Transform, WinogradKernels};
use crate::layer::{Geometry, SPARE_TAPS};

pub(super) struct Layout {
    /// A block's tiles in a row, its rows of tiles, and its output channels.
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
    /// The rows of tiles of each of those channels that go through it together.
    pub stack: usize,
    /// The output channels that go through a pass together.
    pub batch: usize,
    /// The partial sums of one point, if the scratch holds them.
    pub partials: usize,
}

impl Layout {
    pub fn new<T: Transform, K: WinogradKernels<T>>(geometry: &Geometry, core: &Core) -> Self {
        let (Geometry { in_channels, out_channels, y, x }, shape) = (*geometry, &K::SHAPE);
        let (wide, down) = (x.output.div_ceil(4), y.output.div_ceil(4));
        let tiles = blocking::tiles(core, shape, [in_channels, out_channels]);
        let across = blocking::tiles_across(shape, wide, tiles);
        let padded = K::padded_tiles(across);
        // Filling the last vector is worth a few more rows only while the rows are short.
        let grain = if across < 4 * K::LANES { whole_vector_rows(across, K::LANES) } else { 1 };
        let rows = even_share(down, tiles.div_ceil(across)).next_multiple_of(grain).min(down);
        let pitch = match (rows - 1) * across + padded {
            tiles if tiles <= K::MIN_BLOCK_TILES => K::MIN_BLOCK_TILES,
            tiles => tiles.next_multiple_of(K::LANES),
        };

        let most = blocking::channels(core, shape, pitch, in_channels);
        let channels = even_share(out_channels, most).next_multiple_of(K::MR);
        let point = |channels: usize| odd_lines(channels.saturating_mul(pitch), size_of::<T>());
        let [input_pitch, product_pitch, inputs] = match channels >= out_channels {
            true => [point(in_channels.max(channels)); 3],
            false => [point(in_channels), point(channels), point(channels).saturating_mul(36)],
        };
        let (between, line) = (blocking::transform_items(core, shape), 4 * padded + 4);
        let stack = if K::STACKS_ROWS { (between / 6 / line).clamp(1, rows) } else { 1 };
        let lines = (between / 6 / line / stack).clamp(1, in_channels);
        let batch = (between / 24 / pitch).max(1).next_multiple_of(K::LANES.div_ceil(pitch));
        let several = T::POINT_RUN.is_some_and(|kc| in_channels > kc);
        let partials = if several { channels.saturating_mul(pitch) } else { 0 };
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
            partials,
        }
    }

    /// The floats of one point between the passes of the inputs.
    pub fn lines_pitch(&self) -> usize {
        self.lines * self.stack * self.line
    }

    /// The same for the outputs.
    pub fn output_lines_pitch(&self) -> usize {
        4 * self.pitch * self.batch
    }

    /// The lengths of the points, the lines of the inputs and of the outputs, and the zeros.
    pub fn lens(&self) -> [usize; 4] {
        [
            self.input_pitch
                .saturating_mul(36)
                .saturating_add(self.inputs)
                .saturating_add(SPARE_TAPS * self.pitch),
            6 * self.lines_pitch(),
            6 * self.output_lines_pitch(),
            self.line.max(self.channels),
        ]
    }
}

//! Any kernel, stride, dilation and padding.
//!
//! A block of the padded input is staged in [`Phases`], as lattices at the stride.

use core::ops::Range;

use super::Depthwise;
use crate::driver::cuts::even_share;
use crate::driver::phases::Phases;
use crate::driver::stage::{Lattice, Patch};
use crate::driver::{Part, scratch};
use crate::geometry::Geometry;
use crate::kernel::contract::depthwise::{CellOffsets, DepthwiseKernels, RUN_TILE, Runs};
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;

/// The staged floats that a block is sized for: half of a 32 KiB L1 cache.
const BUDGET: usize = 16 * 1024 / size_of::<f32>();

/// The staged floats beyond which a block gives up whole tiles: 1 MiB.
const LIMIT: usize = 1 << 18;

/// The widest block, which leaves room for several rows.
const WIDEST: usize = 256;

/// A block of outputs. One channel's input is staged as `[y lattice][x lattice][row][column]`.
struct Staging {
    rows: usize,
    columns: usize,
    y: Phases,
    x: Phases,
    /// The rows and the columns of each lattice.
    size: [usize; 2],
}

impl Staging {
    /// The block for up to `most` rows. Fewer rows never stage more floats.
    fn new(geometry: &Geometry, most: usize) -> Self {
        let Geometry { y, x, .. } = geometry;
        let sized = |rows, columns| {
            // Narrow rows are staged without a gap between them, to make one run of them all.
            let gapless = x.output < RUN_TILE && y.output > 1 && x.kernel <= BUDGET / RUN_TILE;
            let x = if gapless { Phases::separate(x) } else { Phases::best(x, columns) };
            let y = Phases::best(y, rows);
            Self { rows, columns, y, x, size: [rows + y.halo(0), columns + x.halo(0)] }
        };
        let columns = even_share(x.output, WIDEST).next_multiple_of(RUN_TILE).min(x.output);
        let mut block = sized(y.output.min(BUDGET / columns), columns);
        while block.len() > BUDGET {
            block = match (block.rows, block.columns) {
                // A large kernel outgrows the budget rather than leave tiles part empty.
                (rows, columns) if rows * columns < 2 * RUN_TILE && block.len() <= LIMIT => break,
                (1, 1) => break,
                (rows @ 2.., columns) => sized(rows.div_ceil(2), columns),
                (_, columns @ ..=RUN_TILE) => sized(1, columns.div_ceil(2)),
                (_, columns) => sized(1, (columns / 2).next_multiple_of(RUN_TILE)),
            };
        }
        if most < block.rows { sized(most, block.columns) } else { block }
    }

    /// The staged floats of one channel.
    fn len(&self) -> usize {
        self.size.into_iter().fold(self.y.count * self.x.count, usize::saturating_mul)
    }

    /// The staged floats of as many of `channels` as fit the budget, and at least one.
    fn group_len(&self, channels: usize) -> usize {
        self.len() * channels.min(BUDGET / self.len()).max(1)
    }

    fn taps<'a>(&self, table: &'a mut [u32]) -> CellOffsets<'a> {
        let (y, x, [rows, columns]) = (self.y, self.x, self.size);
        let row = |row| x.offsets(rows * columns, 1).map(move |column| row + column);
        CellOffsets::new(table, y.offsets(x.count * rows * columns, columns).flat_map(row))
    }

    /// Stages `planes` for the block whose first output is `[top, left]`. Padding is not written.
    fn stage(
        &self,
        isa: impl DepthwiseKernels,
        geometry: &Geometry,
        [top, left]: [usize; 2],
        planes: &[f32],
        staged: &mut [f32],
    ) {
        let (Geometry { y, x, .. }, size) = (geometry, self.size);
        let (mut first, len) = (0, self.len());
        for row in 0..self.y.count {
            for column in 0..self.x.count {
                let origin =
                    [top * y.stride + row * y.dilation, left * x.stride + column * x.dilation];
                let patch =
                    Patch::new(geometry, Lattice { origin, step: [y.stride, x.stride] }, size);
                for (index, plane) in planes.chunks(geometry.in_plane()).enumerate() {
                    patch.copy(isa, plane, &mut staged[first + index * len..], size[1]);
                }
                first += size[0] * size[1];
            }
        }
    }
}

/// The offsets of the taps, then the staged channels, then room to read ahead.
pub(super) fn scratch(geometry: &Geometry) -> usize {
    let staged = Staging::new(geometry, usize::MAX).group_len(geometry.in_channels);
    // The offsets have 32 bits, so a larger block must end in an error.
    let staged = if u32::try_from(staged).is_ok() { staged } else { usize::MAX };
    let table = scratch::bytes::<u32>(geometry.y.kernel * geometry.x.kernel + 1);
    scratch::bytes::<f32>(staged.saturating_add(RUN_TILE)).saturating_add(table)
}

impl<K: DepthwiseKernels> Depthwise<K> {
    /// Computes some rows of some channels of a part.
    pub(super) fn run_staged(
        &self,
        (layer, geometry): (&ConvLayer, &Geometry),
        part: &mut Part<'_>,
        epilogue: &Epilogue<'_>,
        channels: Range<usize>,
        rows: Range<usize>,
        mut scratch: &mut [u8],
    ) {
        let (block, width) = (Staging::new(geometry, rows.len()), geometry.x.output);
        let table = scratch::take(&mut scratch, geometry.y.kernel * geometry.x.kernel + 1);
        let staged = scratch::all::<f32>(scratch);
        let taps = block.taps(table);
        let sources = channels.start / self.multiplier..channels.end.div_ceil(self.multiplier);
        let (len, pitch) = (block.len(), block.size[1]);
        let group = block.group_len(sources.len()).min(staged.len() - RUN_TILE) / len;
        let staged = &mut staged[..group * len + RUN_TILE];

        for top in rows.clone().step_by(block.rows) {
            for left in (0..width).step_by(block.columns) {
                let size = [block.rows.min(rows.end - top), block.columns.min(width - left)];
                let gapless = pitch == width && size[1] == width;
                let [count, run] = if gapless { [1, size[0] * width] } else { size };
                let (pixel, out_pitch) = ((top - part.rows.start) * width + left, run.max(width));
                let reach = len + RUN_TILE - (count - 1) * pitch;
                // The padding lies at the same places in every channel.
                staged.fill(0.0);
                for first in sources.clone().step_by(group) {
                    let end = sources.end.min(first + group);
                    let planes =
                        &part.input[first * geometry.in_plane()..end * geometry.in_plane()];
                    block.stage(self.isa, geometry, [top, left], planes, staged);
                    let readers = channels.start.max(first * self.multiplier)
                        ..channels.end.min(end * self.multiplier);
                    for channel in readers {
                        let (source, index) =
                            (channel / self.multiplier - first, channel - part.channels.start);
                        let steps = &epilogue.plane(index, pixel, [count, run], out_pitch);
                        let output = &mut part.output.row(index)[pixel..];
                        self.isa.runs(Runs {
                            input: Matrix::new(&staged[source * len..], count, reach, pitch),
                            taps,
                            filter: layer.filter(channel),
                            bias: &[layer.bias[channel]; 4],
                            output: MatrixMut::new(output, count, run, out_pitch),
                            epilogue: steps,
                        });
                        steps.second_pass(self.isa, MatrixMut::new(output, count, run, out_pitch));
                    }
                }
            }
        }
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::*;
    use crate::geometry::Window;

    #[test]
    fn a_block_beyond_its_offsets_asks_for_more_than_a_context_gives() {
        let [y, x] = Window::new([1 << 16, 1 << 16]).over([1 << 16; 2], false).unwrap();
        assert_eq!(scratch(&Geometry { in_channels: 1, out_channels: 1, y, x }), usize::MAX);
    }
}

//! Any kernel, stride, dilation and padding.
//!
//! A block of the padded input is staged as lattices at the stride, so that under each tap the
//! inputs of neighbouring outputs lie side by side. Taps that fall on one lattice share it.

use core::ops::Range;

use super::Depthwise;
use crate::driver::Part;
use crate::driver::stage::{Lattice, Patch};
use crate::geometry::{Axis, Geometry};
use crate::kernel::contract::depthwise::{DepthwiseKernels, RUN_TILE, Runs, Taps, filter_len};
use crate::kernel::{Matrix, MatrixMut};

/// The staged floats that a block is sized for: half of a 32 KiB L1 cache.
const BUDGET: usize = 16 * 1024 / size_of::<f32>();

/// The widest block, which leaves room for several rows.
const WIDEST: usize = 256;

/// The lattices along one axis. Tap `t` starts at cell `t / count * shift` of lattice `t % count`.
#[derive(Clone, Copy)]
struct Phases {
    count: usize,
    shift: usize,
    /// The cells of each.
    len: usize,
}

impl Phases {
    /// A lattice for each tap of `outputs` outputs.
    fn apart(axis: &Axis, outputs: usize) -> Self {
        Self { count: axis.kernel, shift: 0, len: outputs }
    }

    /// The layout with the fewest cells. Sharing loses where the dilation dwarfs the block.
    fn smallest(axis: &Axis, outputs: usize) -> Self {
        let (mut divisor, mut rest) = (axis.dilation, axis.stride);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let (count, shift) = (axis.kernel.min(axis.stride / divisor), axis.dilation / divisor);
        let shared = Self { count, shift, len: outputs + (axis.kernel - 1) / count * shift };
        let apart = Self::apart(axis, outputs);
        if shared.cells() < apart.cells() { shared } else { apart }
    }

    fn cells(&self) -> usize {
        self.count.saturating_mul(self.len)
    }

    /// Where each of `taps` taps starts, given the floats between lattices and between cells.
    fn offsets(self, taps: usize, lattice: usize, cell: usize) -> impl Iterator<Item = usize> {
        (0..taps).map(move |tap| tap % self.count * lattice + tap / self.count * self.shift * cell)
    }
}

/// A block of outputs. One channel's input is staged as `[y lattice][x lattice][row][column]`.
struct Block {
    rows: usize,
    columns: usize,
    y: Phases,
    x: Phases,
}

impl Block {
    /// The block for up to `most` rows. Fewer rows never stage more floats.
    fn new(geometry: &Geometry, most: usize) -> Self {
        let Geometry { y, x, .. } = geometry;
        let sized = |rows, columns| {
            // Narrow rows are staged without a gap between them, to make one run of them all.
            let across = if x.output < RUN_TILE { Phases::apart } else { Phases::smallest };
            Self { rows, columns, y: Phases::smallest(y, rows), x: across(x, columns) }
        };
        let columns = x.output.div_ceil(x.output.div_ceil(WIDEST));
        let mut block = sized(y.output.min(BUDGET / columns), columns);
        while block.len() > BUDGET {
            block = match (block.rows, block.columns) {
                // A large kernel outgrows the budget rather than leave tiles part empty.
                (rows, columns) if rows * columns < 2 * RUN_TILE => break,
                (rows @ 2.., columns) => sized(rows.div_ceil(2), columns),
                (_, columns) => sized(1, columns.div_ceil(2)),
            };
        }
        if most < block.rows { sized(most, block.columns) } else { block }
    }

    /// The staged floats of one channel.
    fn len(&self) -> usize {
        self.y.cells().saturating_mul(self.x.cells())
    }

    /// The staged floats of as many of `channels` as fit the budget, and at least one.
    fn group_len(&self, channels: usize) -> usize {
        self.len() * channels.min(BUDGET / self.len()).max(1)
    }

    fn taps<'a>(&self, geometry: &Geometry, table: &'a mut [f32]) -> Taps<'a> {
        let (y, x, lattice) = (self.y, self.x, self.y.len * self.x.len);
        let row = |row| x.offsets(geometry.x.kernel, lattice, 1).map(move |column| row + column);
        Taps::new(table, y.offsets(geometry.y.kernel, x.count * lattice, x.len).flat_map(row))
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
        let (Geometry { y, x, .. }, size) = (geometry, [self.y.len, self.x.len]);
        let (mut first, len) = (0, self.len());
        for row in 0..self.y.count {
            for column in 0..self.x.count {
                let origin =
                    [top * y.stride + row * y.dilation, left * x.stride + column * x.dilation];
                let patch =
                    Patch::new(geometry, Lattice { origin, step: [y.stride, x.stride] }, size);
                for (index, plane) in planes.chunks(geometry.in_plane()).enumerate() {
                    patch.copy(isa, plane, &mut staged[first + index * len..], self.x.len);
                }
                first += size[0] * size[1];
            }
        }
    }
}

/// The offsets of the taps, then the staged channels, then room to read ahead.
pub(super) fn scratch(geometry: &Geometry) -> usize {
    let staged = Block::new(geometry, usize::MAX).group_len(geometry.in_channels);
    staged.saturating_add(geometry.y.kernel * geometry.x.kernel + 1 + RUN_TILE)
}

impl<K: DepthwiseKernels> Depthwise<K> {
    /// Computes some rows of some channels of a part.
    pub(super) fn run_staged(
        &self,
        geometry: &Geometry,
        part: &mut Part<'_>,
        channels: Range<usize>,
        rows: Range<usize>,
        scratch: &mut [f32],
    ) {
        let (block, width) = (Block::new(geometry, rows.len()), geometry.x.output);
        let (table, staged) = scratch.split_at_mut(geometry.y.kernel * geometry.x.kernel + 1);
        let (filter_len, taps) = (filter_len(table.len() - 1), block.taps(geometry, table));
        let sources = channels.start / self.multiplier..channels.end.div_ceil(self.multiplier);
        let (len, pitch) = (block.len(), block.x.len);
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
                        self.isa.runs(Runs {
                            input: Matrix::new(&staged[source * len..], count, reach, pitch),
                            taps,
                            filter: &self.filters[channel * filter_len..][..filter_len],
                            ending: self.ending,
                            output: MatrixMut::new(
                                &mut part.output.row(index)[pixel..],
                                count,
                                run,
                                out_pitch,
                            ),
                            residual: part.residual.map(|all| {
                                Matrix::new(&all.row(index)[pixel..], count, run, out_pitch)
                            }),
                        });
                    }
                }
            }
        }
    }
}

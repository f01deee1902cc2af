//! Floats of any kernel, stride, dilation and padding, in runs along the rows of a [`Staging`].

use core::ops::Range;

use super::Depthwise;
use super::staging::{Staging, addressable};
use crate::driver::phases::Phases;
use crate::driver::{Part, scratch};
use crate::kernel::api::depthwise::{CellOffsets, DepthwiseKernels, RUN_TILE, Runs};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::geometry::Geometry;
use crate::numeric::element::Real;

/// The staged floats that a block is sized for: in f32, half of a 32 KiB L1 cache.
const BUDGET: usize = 4096;

/// The widest block, which leaves room for several rows.
const WIDEST: usize = 256;

/// The block for up to `most` rows. Fewer rows never stage more floats.
fn block(geometry: &Geometry, most: usize) -> Staging {
    let Geometry { y, x, .. } = geometry;
    let sized = |rows, columns| {
        // Narrow rows are staged without a gap between them, to make one run of them all.
        let gapless = x.output < RUN_TILE && y.output > 1 && x.kernel <= BUDGET / RUN_TILE;
        let x = if gapless { Phases::separate(x) } else { Phases::best(x, columns) };
        Staging::new([rows, columns], [Phases::best(y, rows), x], columns + x.halo(0))
    };
    let block = Staging::fit::<f32>(geometry, BUDGET, WIDEST, sized);
    if most < block.rows { sized(most, block.columns) } else { block }
}

/// The offsets of the taps, then the staged channels, then room to read ahead.
pub(super) fn scratch<T>(geometry: &Geometry) -> usize {
    let block = block(geometry, usize::MAX);
    let staged = addressable(block.len() * block.group(geometry.in_channels, BUDGET));
    let table = scratch::bytes::<u32>(geometry.y.kernel * geometry.x.kernel + 1);
    scratch::bytes::<T>(staged.saturating_add(RUN_TILE)).saturating_add(table)
}

impl<K: DepthwiseKernels<T>, T: Real> Depthwise<K, T> {
    /// Computes some rows of some channels of a part.
    pub(super) fn run_staged(
        &self,
        (layer, geometry): (&ConvLayer<T>, &Geometry),
        part: &mut Part<'_, T>,
        epilogue: &Epilogue<'_, T>,
        channels: Range<usize>,
        rows: Range<usize>,
        mut scratch: &mut [u8],
    ) {
        let (block, width) = (block(geometry, rows.len()), geometry.x.output);
        let table = scratch::take(&mut scratch, geometry.y.kernel * geometry.x.kernel + 1);
        let staged = scratch::all::<T>(scratch);
        let (Geometry { y, x, .. }, block) = (geometry, &block);
        let row = |row| (0..x.kernel).map(move |column| block.offset([row, column]));
        let taps = CellOffsets::new(table, (0..y.kernel).flat_map(row));
        let sources = channels.start / self.multiplier..channels.end.div_ceil(self.multiplier);
        let (len, pitch) = (block.len(), block.pitch);
        let group = block.group(sources.len(), BUDGET.min(staged.len() - RUN_TILE));
        let staged = &mut staged[..group * len + RUN_TILE];

        for top in rows.clone().step_by(block.rows) {
            for left in (0..width).step_by(block.columns) {
                let size = [block.rows.min(rows.end - top), block.columns.min(width - left)];
                let gapless = pitch == width && size[1] == width;
                let [count, run] = if gapless { [1, size[0] * width] } else { size };
                let (pixel, out_pitch) = ((top - part.rows.start) * width + left, run.max(width));
                let reach = len + RUN_TILE - (count - 1) * pitch;
                // The padding lies at the same places in every channel.
                staged.fill(T::default());
                for first in sources.clone().step_by(group) {
                    let end = sources.end.min(first + group);
                    let planes =
                        &part.input[first * geometry.in_plane()..end * geometry.in_plane()];
                    block.for_each_patch(
                        geometry,
                        [top, left],
                        [block.rows, x.stride],
                        |at, patch| {
                            for (index, plane) in planes.chunks(geometry.in_plane()).enumerate() {
                                patch.copy(self.isa, plane, &mut staged[at + index * len..], pitch);
                            }
                        },
                    );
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
                            bias: &layer.bias[channel].splat(),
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
    use crate::layer::geometry::Window;

    #[test]
    fn a_block_beyond_its_offsets_asks_for_more_than_a_context_gives() {
        let [y, x] = Window::new([1 << 16, 1 << 16]).over([1 << 16; 2], false).unwrap();
        assert_eq!(scratch::<f32>(&Geometry { in_channels: 1, out_channels: 1, y, x }), usize::MAX);
    }
}

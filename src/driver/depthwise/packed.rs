//! Floats with any kernel, stride, dilation and padding. The input is packed a [`Block`] at a time, and
//! one kernel runs along its rows with an indirection table of the taps.

use core::ops::Range;

use super::Job;
use super::block::{Block, addressable};
use crate::cpu::blocking::bands::MAX_AREA;
use crate::cpu::blocking::depthwise::FLOAT_BLOCK;
use crate::driver::bands::Band;
use crate::driver::phases::Phases;
use crate::driver::{Part, pieces, scratch};
use crate::kernel::api::depthwise::{DepthwiseKernels, Indirection, PACKED_TILE, Packed};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Geometry;
use crate::numeric::Real;

/// The block for up to `max_rows` rows. Fewer rows never need more scratch.
fn block(geometry: &Geometry, max_rows: usize) -> Block {
    let Geometry { y, x, .. } = geometry;
    // With a phase for each column of taps, narrow rows have no gaps and make one long row.
    let gapless =
        x.output < PACKED_TILE && y.output > 1 && x.kernel <= FLOAT_BLOCK.elements / PACKED_TILE;
    let lay_out = |rows, columns| {
        let x = if gapless { Phases::separate(x) } else { Phases::best(x, columns) };
        Block::new([rows, columns], [Phases::best(y, rows), x], columns + x.halo(0))
    };
    let block = Block::fit(geometry, &FLOAT_BLOCK, lay_out);
    if max_rows < block.rows { lay_out(max_rows, block.columns) } else { block }
}

/// The bytes of the indirection table, the packed channels, and one tile that may be read after them.
pub(super) fn scratch<T>(geometry: &Geometry) -> usize {
    let block = block(geometry, usize::MAX);
    let packed = addressable(block.len() * block.group(geometry.in_channels, FLOAT_BLOCK.elements));
    let table = scratch::bytes::<u32>(geometry.y.kernel * geometry.x.kernel + 1);
    scratch::bytes::<T>(packed.saturating_add(PACKED_TILE)).saturating_add(table)
}

/// Takes the indirection table of the taps from the scratch.
fn taps<'a>(block: &Block, scratch: &mut &'a mut [u8]) -> Indirection<'a> {
    let (rows, columns) = (block.y.kernel, block.x.kernel);
    let row = |row| (0..columns).map(move |column| block.offset([row, column]));
    Indirection::new(scratch::take(scratch, rows * columns + 1), (0..rows).flat_map(row))
}

/// Computes some rows of some channels of a part. Under a `band`, the job has its geometry.
pub(super) fn run<K: DepthwiseKernels<T>, T: Real>(
    &Job { isa, layer, geometry, multiplier, epilogue }: &Job<'_, K, T>,
    part: &mut Part<'_, T>,
    [channels, rows]: [Range<usize>; 2],
    band: Option<&Band>,
    mut scratch: &mut [u8],
) {
    let mut picked = band.map(|band| (band, [T::default(); MAX_AREA]));
    let (block, width, in_plane) =
        (&block(geometry, rows.len()), geometry.x.output, geometry.in_plane());
    let taps = taps(block, &mut scratch);
    let packed = scratch::all::<T>(scratch);
    let inputs = channels.start / multiplier..channels.end.div_ceil(multiplier);
    let (len, pitch) = (block.len(), block.pitch);
    let group = block.group(inputs.len(), FLOAT_BLOCK.elements.min(packed.len() - PACKED_TILE));
    let packed = &mut packed[..group * len + PACKED_TILE];

    for rows in pieces(rows, block.rows) {
        for columns in pieces(0..width, block.columns) {
            let gapless = pitch == width && columns.len() == width;
            let size = if gapless { [1, rows.len() * width] } else { [rows.len(), columns.len()] };
            let pixel = (rows.start - part.rows.start) * width + columns.start;
            let (span, out_pitch) = (len + PACKED_TILE - (size[0] - 1) * pitch, size[1].max(width));
            // The padding lies at the same offsets in every channel.
            packed.fill(T::default());
            for inputs in pieces(inputs.clone(), group) {
                let planes = &part.planes_from(inputs.start, geometry)[..inputs.len() * in_plane];
                let (corner, step) = ([rows.start, columns.start], geometry.x.stride);
                block.for_each_phase(geometry, corner, [block.rows, step], |at, patch| {
                    patch.copy_each(isa, (planes, in_plane), &mut packed[at..], [pitch, len]);
                });
                let first = channels.start.max(inputs.start * multiplier);
                for channel in first..channels.end.min(inputs.end * multiplier) {
                    let input = &packed[(channel / multiplier - inputs.start) * len..];
                    let index = channel - part.channels.start;
                    let epilogue = &epilogue.plane(index, pixel, size, out_pitch);
                    let output = &mut part.output.row(index)[pixel..];
                    let mut filter = layer.filter(channel);
                    if let Some((band, room)) = &mut picked {
                        let kept = band.indices(layer.window.kernel[1]).map(|tap| filter[tap]);
                        room.iter_mut().zip(kept).for_each(|(to, weight)| *to = weight);
                        filter = &room[..band.area()];
                    }
                    isa.packed(Packed {
                        input: Matrix::new(input, size[0], span, pitch),
                        taps,
                        filter,
                        bias: &layer.bias[channel].splat(),
                        output: MatrixMut::new(output, size[0], size[1], out_pitch),
                        epilogue,
                    });
                    epilogue.second_pass(isa, MatrixMut::new(output, size[0], size[1], out_pitch));
                }
            }
        }
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::*;
    use crate::layer::Window;

    #[test]
    fn a_block_beyond_its_offsets_asks_for_more_than_a_context_gives() {
        let [y, x] = Window::new([1 << 16, 1 << 16]).over([1 << 16; 2], false).unwrap();
        assert_eq!(scratch::<f32>(&Geometry { in_channels: 1, out_channels: 1, y, x }), usize::MAX);
    }
}

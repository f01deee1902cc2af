//! Small planes and awkward rows, eight channels at a time. The padded input and the weights are
//! transposed to channels-last, and the kernel transposes its accumulators back in registers.

use super::Job;
use crate::cpu::blocking::depthwise::{
    SIGNAL_PIXELS, max_channels_last_pixels, suits_channels_last,
};
use crate::cpu::blocking::even_share;
use crate::driver::{Part, pieces, scratch};
use crate::kernel::api::depthwise::{
    CHANNEL_TILE, ChannelsLast, DepthwiseKernels, Indirection, PACKED_TILE, PIXEL_TILE,
};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gather::tiles;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{Axis, Geometry};
use crate::numeric::{Activation, Real};

/// The padded inputs under so many neighbouring outputs.
fn span(axis: &Axis, outputs: usize) -> usize {
    (outputs - 1) * axis.stride + axis.extent()
}

/// A block of outputs: whole rows, or a piece of a 1-D signal.
#[derive(Clone, Copy)]
pub(super) struct Block {
    columns: usize,
    /// The padded input pixels under it.
    pixels: usize,
}

impl Block {
    /// The block, if this path is faster than the packed one.
    pub fn new(geometry: &Geometry) -> Option<Self> {
        let Geometry { y, x, in_channels, out_channels } = geometry;
        let fills_lanes = in_channels == out_channels && *in_channels >= CHANNEL_TILE;
        if !(fills_lanes && suits_channels_last(x, PACKED_TILE)) {
            return None;
        }
        let columns = match y.output {
            1 => {
                even_share(x.output, (SIGNAL_PIXELS.max(span(x, 1)) / x.stride).max(2 * PIXEL_TILE))
            }
            _ => x.output,
        };
        let pixels = span(y, y.output).saturating_mul(span(x, columns));
        let reads = (y.output * columns).saturating_mul(y.kernel * x.kernel);
        (pixels <= max_channels_last_pixels(reads)).then_some(Self { columns, pixels })
    }

    /// The bytes of the padded input and the weights, and of the two indirection tables.
    /// There are no more taps or outputs than input pixels.
    pub fn scratch<T>(&self) -> usize {
        scratch::bytes::<T>(2 * CHANNEL_TILE * self.pixels)
            + scratch::bytes::<u32>(2 * (self.pixels + 1) + PIXEL_TILE)
    }

    /// Takes from the scratch the indirection tables of the taps, and of the outputs of so many rows.
    fn tables<'a>(
        &self,
        Geometry { y, x, .. }: &Geometry,
        rows: usize,
        scratch: &mut &'a mut [u8],
    ) -> [Indirection<'a>; 2] {
        let width = span(x, self.columns);
        let offsets = |[rows, columns]: [usize; 2], [step_y, step_x]: [usize; 2]| {
            let row = move |y| {
                (0..columns).map(move |x| (y * step_y * width + x * step_x) * CHANNEL_TILE)
            };
            (0..rows).flat_map(row)
        };
        let taps = offsets([y.kernel, x.kernel], [y.dilation, x.dilation]);
        // Fewer outputs than a tile has repeat the first.
        let repeats = core::iter::repeat_n(0, PIXEL_TILE.saturating_sub(rows * self.columns));
        let outputs = offsets([rows, self.columns], [y.stride, x.stride]).chain(repeats);
        [
            Indirection::new(scratch::take(scratch, y.kernel * x.kernel + 1), taps),
            Indirection::new(scratch::take(scratch, self.pixels + 1 + PIXEL_TILE), outputs),
        ]
    }
}

/// Computes a part of at least [`CHANNEL_TILE`] channels.
pub(super) fn run<K: DepthwiseKernels<T>, T: Real>(
    &Job { isa, layer, geometry, epilogue, .. }: &Job<'_, K, T>,
    part: &mut Part<'_, T>,
    block: Block,
    mut scratch: &mut [u8],
) {
    let Geometry { y, x, .. } = geometry;
    let (rows, area) = (part.rows.clone(), y.kernel * x.kernel);
    let input = scratch::take::<T>(&mut scratch, CHANNEL_TILE * block.pixels);
    let weights = scratch::take::<T>(&mut scratch, CHANNEL_TILE * area);
    let [taps, pixels] = block.tables(geometry, rows.len(), &mut scratch);

    let (height, width) = (span(y, rows.len()), span(x, block.columns));
    let (pitch, filters) = (CHANNEL_TILE * width, layer.weights.all());
    let input = &mut input[..height * pitch];
    for columns in pieces(0..x.output, block.columns) {
        let origin = [rows.start * y.stride, columns.start * x.stride];
        let inside = [y.inside(origin[0], 1, height), x.inside(origin[1], 1, width)];
        let size = [inside[0].len(), inside[1].len()];
        // The padding lies at the same offsets in every channel.
        if size != [height, width] {
            input.fill(T::default());
        }
        let outputs = columns.start..columns.start + rows.len() * columns.len();
        let pixels = pixels.first(outputs.len().max(PIXEL_TILE));
        for index in tiles(part.channels.len(), CHANNEL_TILE) {
            let (first, end) = (part.channels.start + index, index + CHANNEL_TILE);
            if size[0] * size[1] > 0 {
                let top = origin[0] + inside[0].start - y.before;
                let left = origin[1] + inside[1].start - x.before;
                let (plane, count) = (geometry.in_plane(), size[1]);
                let from = &part.planes_from(first, geometry)[top * x.input + left..];
                let to = &mut input[inside[0].start * pitch + inside[1].start * CHANNEL_TILE..];
                for row in 0..size[0] {
                    let from = Matrix::new(&from[row * x.input..], CHANNEL_TILE, count, plane);
                    let to =
                        MatrixMut::new(&mut to[row * pitch..], count, CHANNEL_TILE, CHANNEL_TILE);
                    isa.transpose(to, from);
                }
            }
            let from = Matrix::new(&filters[first * area..], CHANNEL_TILE, area, area);
            isa.transpose(MatrixMut::new(weights, area, CHANNEL_TILE, CHANNEL_TILE), from);

            let tile_epilogue = &epilogue.block(index..end, outputs.clone());
            let output = part.output.block(index..end, outputs.clone());
            let bias = layer.bias[first..].first_chunk().expect("a bias for each channel");
            let (input, weights) = (&*input, &*weights);
            let kernel = |output: MatrixMut<'_, T>, epilogue: &Epilogue<'_, T>| {
                let problem = ChannelsLast { input, pixels, taps, weights, bias, output, epilogue };
                isa.channels_last(problem);
            };
            match outputs.len() {
                PIXEL_TILE.. => kernel(output, tile_epilogue),
                _ => partial_tile(output, tile_epilogue, kernel),
            }
            epilogue.second_pass_over(isa, &mut part.output, index..end, outputs.clone());
        }
    }
}

/// Computes fewer pixels than a tile has: `kernel` accumulates a whole tile, and the epilogue is scalar.
fn partial_tile<T: Real>(
    mut output: MatrixMut<'_, T>,
    epilogue: &Epilogue<'_, T>,
    kernel: impl FnOnce(MatrixMut<'_, T>, &Epilogue<'_, T>),
) {
    let mut accs = [[T::default(); PIXEL_TILE]; CHANNEL_TILE];
    let tile = MatrixMut::new(accs.as_flattened_mut(), CHANNEL_TILE, PIXEL_TILE, PIXEL_TILE);
    kernel(tile, &Epilogue::only(Activation::None));
    for (channel, accs) in accs.iter().enumerate() {
        for (pixel, to) in output.row(channel).iter_mut().enumerate() {
            let scaled = epilogue.scale_and_add_at([channel, pixel], accs[pixel]);
            *to = epilogue.activation().apply(scaled);
        }
    }
}

//! Small planes and awkward rows, eight channels at a time. The padded input and the weights are
//! transposed so that each channel has a lane, and the kernel turns its sums back.

use super::Depthwise;
use crate::driver::cuts::{even_share, pieces};
use crate::driver::{Part, scratch};
use crate::kernel::api::depthwise::{
    CellOffsets, DepthwiseKernels, LANE_PIXELS, LANES, Lanes, RUN_TILE,
};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gather::tiles;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::geometry::{Axis, Geometry};
use crate::numeric::activation::Activation;
use crate::numeric::element::Real;

/// The most padded cells of a plane, which keeps them well inside the L2 cache.
const LARGEST: usize = 5120;

/// The cells that a piece of a signal is sized for: half of a 32 KiB L1 cache.
const PIECE: usize = 512;

/// The padded cells under some neighbouring outputs.
fn reach(axis: &Axis, outputs: usize) -> usize {
    (outputs - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1
}

/// A block of outputs: whole rows, or a piece of the only row.
#[derive(Clone, Copy)]
pub(super) struct Turned {
    columns: usize,
    /// The padded cells under it.
    cells: usize,
}

impl Turned {
    /// The block, for a layer that is faster so than in runs along its rows.
    pub fn new(geometry: &Geometry) -> Option<Self> {
        let Geometry { y, x, in_channels, out_channels } = geometry;
        let idle = x.output.wrapping_neg() % RUN_TILE;
        let suits = in_channels == out_channels
            && *in_channels >= LANES
            && (x.stride > 2 || x.output < RUN_TILE || 4 * idle > x.output);
        if !suits {
            return None;
        }
        let columns = match y.output {
            1 => even_share(x.output, (PIECE.max(reach(x, 1)) / x.stride).max(LANE_PIXELS * 2)),
            _ => x.output,
        };
        let cells = reach(y, y.output).saturating_mul(reach(x, columns));
        // Far strides and dilations leave most cells unread.
        let read = (y.output * columns).saturating_mul(y.kernel * x.kernel);
        (cells <= LARGEST.min(read.saturating_mul(4))).then_some(Self { columns, cells })
    }

    /// The padded cells and the weights, then the offsets of the taps and of the
    /// pixels. There are no more taps or pixels than cells.
    pub fn scratch<T>(&self) -> usize {
        scratch::bytes::<T>(2 * LANES * self.cells)
            + scratch::bytes::<u32>(2 * (self.cells + 1) + LANE_PIXELS)
    }
}

impl<K: DepthwiseKernels<T>, T: Real> Depthwise<K, T> {
    /// Computes a part of [`LANES`] channels at least.
    pub(super) fn run_turned(
        &self,
        turned: Turned,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        part: &mut Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let (Geometry { y, x, .. }, epilogue) = (geometry, part.epilogue(layer));
        let (rows, count) = (part.rows.clone(), y.kernel * x.kernel);
        let staged = scratch::take::<T>(&mut scratch, LANES * turned.cells);
        let weights = scratch::take::<T>(&mut scratch, LANES * count);
        let taps = scratch::take::<u32>(&mut scratch, count + 1);
        let pixels = scratch::take::<u32>(&mut scratch, turned.cells + 1 + LANE_PIXELS);

        let (height, pitch) = (reach(y, rows.len()), LANES * reach(x, turned.columns));
        let grid = |[rows, columns]: [usize; 2], [down, across]: [usize; 2]| {
            let row = move |row| (0..columns).map(move |x| row * down * pitch + x * across * LANES);
            (0..rows).flat_map(row)
        };
        let taps = CellOffsets::new(taps, grid([y.kernel, x.kernel], [y.dilation, x.dilation]));
        let starts = grid([rows.len(), turned.columns], [y.stride, x.stride]);
        // A tile of fewer pixels repeats the first.
        let spare =
            core::iter::repeat_n(0, LANE_PIXELS.saturating_sub(rows.len() * turned.columns));
        let pixels = CellOffsets::new(pixels, starts.chain(spare));

        let (plane, filters) = (geometry.in_plane(), layer.weights.all());
        let staged = &mut staged[..height * pitch];
        for columns in pieces(0..x.output, turned.columns) {
            let origin = [rows.start * y.stride, columns.start * x.stride];
            let inside = [y.inside(origin[0], 1, height), x.inside(origin[1], 1, pitch / LANES)];
            let size = inside.clone().map(|cells| cells.len());
            // The padding lies at the same places in every channel.
            if size[0] * size[1] * LANES < staged.len() {
                staged.fill(T::default());
            }
            let outputs = columns.start..columns.start + rows.len() * columns.len();
            for index in tiles(part.channels.len(), LANES) {
                let (first, planes) = (part.channels.start + index, index..index + LANES);
                if size[0] * size[1] > 0 {
                    let top = origin[0] + inside[0].start - y.before;
                    let left = origin[1] + inside[1].start - x.before;
                    let cells = &part.input[first * plane + top * x.input + left..];
                    let to = &mut staged[inside[0].start * pitch + inside[1].start * LANES..];
                    let to = MatrixMut::new(to, size[0], size[1] * LANES, pitch);
                    self.turn_rows(geometry, to, cells);
                }
                let from = Matrix::new(&filters[first * count..], LANES, count, count);
                self.isa.transpose(MatrixMut::new(weights, count, LANES, LANES), from);

                let steps = &epilogue.block(planes.clone(), outputs.clone());
                let mut output = part.output.block(planes, outputs.clone());
                let bias = layer.bias[first..].first_chunk().expect("a bias for each channel");
                let pixels = pixels.first(outputs.len().max(LANE_PIXELS));
                let (input, weights) = (&*staged, &*weights);
                let run = |output: MatrixMut<'_, T>, epilogue: &Epilogue<'_, T>| {
                    self.isa.lanes(Lanes { input, pixels, taps, weights, bias, output, epilogue });
                };
                match outputs.len() {
                    LANE_PIXELS.. => run(output.block(0..LANES, 0..outputs.len()), steps),
                    _ => through_tile(&mut output, steps, run),
                }
                let planes = index..index + LANES;
                epilogue.second_pass_over(self.isa, &mut part.output, planes, outputs.clone());
            }
        }
    }

    /// Fills each row of `to` with the cells of one input row, from the first of `cells`.
    #[inline]
    fn turn_rows(&self, geometry: &Geometry, mut to: MatrixMut<'_, T>, cells: &[T]) {
        let (rows, width, plane) = (to.rows(), to.columns() / LANES, geometry.in_plane());
        let turn = |to: &mut [T], first: usize, count: usize| {
            let from = Matrix::new(&cells[first..], LANES, count, plane);
            self.isa.transpose(MatrixMut::new(to, count, LANES, LANES), from);
        };
        for row in 0..rows {
            turn(to.row(row), row * geometry.x.input, width);
        }
    }
}

/// Computes fewer pixels than a tile has: `run` makes the bare sums of a whole one.
fn through_tile<T: Real>(
    output: &mut MatrixMut<'_, T>,
    epilogue: &Epilogue<'_, T>,
    run: impl FnOnce(MatrixMut<'_, T>, &Epilogue<'_, T>),
) {
    let mut sums = [[T::default(); LANE_PIXELS]; LANES];
    let tile = MatrixMut::new(sums.as_flattened_mut(), LANES, LANE_PIXELS, LANE_PIXELS);
    run(tile, &Epilogue::only(Activation::None));
    for (channel, sums) in sums.iter().enumerate() {
        for (pixel, to) in output.row(channel).iter_mut().enumerate() {
            let sum = epilogue.adjust_at([channel, pixel], sums[pixel]);
            *to = epilogue.activation().apply(sum);
        }
    }
}

//! Dense 3x3 convolutions of stride 1 by Winograd's F(4x4, 3x3): a quarter of the multiplications.
//!
//! A block of tile rows is transformed into 36 matrices of `[input channel][tile]`, one per point.
//! The dense product turns each into `[output channel][tile]`, for some channels at a time, and
//! those are transformed straight into the output.

use alloc::boxed::Box;
use core::ops::Range;

use super::dense::panels::{self, Panels};
use super::dense::{even_share, pieces, whole_vector_rows};
use super::{Built, Driver, Grain, Part};
use crate::activation::Activation;
use crate::geometry::Geometry;
use crate::kernel::contract::common::Steps;
use crate::kernel::contract::dense::{DOT, MAX_DEPTH, Offsets, PANEL, Product};
use crate::kernel::contract::winograd::{Lines, Outputs, WinogradKernels};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;

/// The floats that the transformed inputs and the products of a block each aim for: together most
/// of a 512 KiB L2 cache. The weights stream past them.
const BLOCK: usize = 56 * 1024;
/// The fewest tiles that a block aims for, to repay that stream.
const LEAST_TILES: usize = 24;
/// The floats between the two passes of a transform, which stay in L1.
const BETWEEN: usize = 4 * 1024;

struct Winograd<K> {
    isa: K,
    /// One set per point.
    weights: Panels,
}

/// What a row of three taps is multiplied by at each point, and the divisor.
const TAPS_AT_POINTS: [([f64; 3], f64); 4] = [
    ([1.0, 1.0, 1.0], -6.0),
    ([1.0, -1.0, 1.0], -6.0),
    ([1.0, 2.0, 4.0], 24.0),
    ([1.0, -2.0, 4.0], 24.0),
];

fn at_point(point: usize, taps: [f64; 3]) -> f64 {
    match point {
        0 => taps[0] / 4.0,
        5 => taps[2],
        _ => {
            let ([a, b, c], divisor) = TAPS_AT_POINTS[point - 1];
            (a * taps[0] + c * taps[2] + b * taps[1]) / divisor
        }
    }
}

pub(crate) fn driver<K: WinogradKernels>(isa: K, layer: &ConvLayer) -> Built<ConvLayer> {
    let mut weights = Panels::zeros(36, layer.out_channels, layer.in_channels)?;
    for channel in 0..layer.out_channels {
        for point in 0..36 {
            for (to, taps) in
                weights.filter_mut(point, channel).zip(layer.filter(channel).chunks(9))
            {
                let columns = [0, 1, 2]
                    .map(|x| at_point(point / 6, [x, x + 3, x + 6].map(|tap| taps[tap].into())));
                *to = at_point(point % 6, columns) as f32;
            }
        }
    }
    Ok(Box::new(Winograd { isa, weights }))
}

/// The sizes of a block and of its buffers.
struct Layout {
    /// Tiles in a row, and that rounded up to whole vectors.
    across: usize,
    vectors_across: usize,
    /// Tile rows and output channels in a block.
    rows: usize,
    channels: usize,
    /// The floats of one channel at one point: a block's tiles, and room for a last whole vector.
    pitch: usize,
    /// The floats of one padded input row, and the input channels that go through a pass together.
    line: usize,
    lines: usize,
}

/// The scratch of a part.
struct Buffers<'a> {
    inputs: &'a mut [f32],
    products: &'a mut [f32],
    /// Between the passes of the inputs. Its padding stays zero, which is its own transform.
    lines: &'a mut [f32],
    /// Between the passes of the outputs; also the sums of single tiles.
    spare: &'a mut [f32],
    zeros: &'a [f32],
}

impl Layout {
    fn new<K: WinogradKernels>(layer: &ConvLayer, geometry: &Geometry) -> Self {
        let (across, down) = (geometry.x.output.div_ceil(4), geometry.y.output.div_ceil(4));
        let vectors_across = across.next_multiple_of(K::LANES);
        let tiles = (BLOCK / 36 / layer.in_channels).max(LEAST_TILES);
        // Filling the last vector is worth a few more rows only while the rows are short.
        let grain =
            if across < 4 * K::TILE.max(12) { whole_vector_rows(across, K::LANES) } else { 1 };
        let rows = even_share(down, tiles.div_ceil(across)).next_multiple_of(grain).min(down);
        let pitch = ((rows - 1) * across + vectors_across).next_multiple_of(K::LANES);
        let channels =
            even_share(layer.out_channels, (BLOCK / 36 / pitch).max(DOT)).next_multiple_of(PANEL);
        let line = 4 * vectors_across + 4;
        let lines = (BETWEEN / 6 / line).clamp(1, layer.in_channels);
        Self { across, vectors_across, rows, channels, pitch, line, lines }
    }

    /// The floats of one point. An odd number of cache lines spreads the points over the cache sets.
    fn point_pitch(&self, channels: usize) -> usize {
        (channels.saturating_mul(self.pitch).div_ceil(16) | 1).saturating_mul(16)
    }

    /// The lengths of the [`Buffers`], in their order.
    fn lens(&self, layer: &ConvLayer) -> [usize; 5] {
        [
            self.point_pitch(layer.in_channels).saturating_mul(36),
            self.point_pitch(self.channels).saturating_mul(36),
            (self.lines * self.line).saturating_mul(6),
            self.pitch.saturating_mul(24 * PANEL).max(self.channels.next_multiple_of(DOT)),
            self.line.max(24),
        ]
    }
}

impl<K: WinogradKernels> Winograd<K> {
    /// Transforms the inputs of the tile rows `rows`.
    fn transform_inputs(
        &self,
        layout: &Layout,
        geometry: &Geometry,
        image: &[f32],
        rows: Range<usize>,
        buffers: &mut Buffers<'_>,
    ) {
        let Geometry { in_channels, y, x, .. } = *geometry;
        let (plane, point_pitch, pass_pitch) =
            (geometry.in_plane(), layout.point_pitch(in_channels), layout.lines * layout.line);
        for channels in pieces(0..in_channels, layout.lines) {
            let count = channels.len();
            // A row's last vector spills over the next row's tiles, so rows go in order.
            for (index, row) in rows.clone().enumerate() {
                let from = [0, 1, 2, 3, 4, 5].map(|tap| match y.position(4 * row, tap) {
                    Some(y) => Matrix::new(
                        &image[channels.start * plane + y * x.input..],
                        count,
                        x.input,
                        plane,
                    ),
                    None => Matrix::new(buffers.zeros, count, x.input, 0),
                });
                let to = MatrixMut::new(
                    &mut buffers.lines[x.before..],
                    6,
                    pass_pitch - x.before,
                    pass_pitch,
                );
                self.isa.inputs_down(from, to, Lines { count, pitch: layout.line });

                let first = channels.start * layout.pitch + index * layout.across;
                let mut points = MatrixMut::new(buffers.inputs, 36, point_pitch, point_pitch);
                for point in 0..6 {
                    let from = Matrix::new(
                        &buffers.lines[point * pass_pitch..],
                        count,
                        layout.line,
                        layout.line,
                    );
                    let to = points.block(6 * point..6 * point + 6, first..point_pitch);
                    self.isa.inputs_along(
                        from,
                        to,
                        Lines { count, pitch: layout.pitch },
                        layout.vectors_across,
                    );
                }
            }
        }
    }

    /// Multiplies `tiles` tiles at every point by the weights of `channels`.
    fn multiply(
        &self,
        layout: &Layout,
        depth: usize,
        channels: &Range<usize>,
        tiles: usize,
        offsets: &mut Offsets,
        buffers: &mut Buffers<'_>,
    ) {
        // One tile alone is cheaper on its own than in a vector of which the rest is wasted.
        let single = tiles % K::LANES == 1;
        let vectors = if single { tiles - 1 } else { tiles.next_multiple_of(K::LANES) };
        let zeros = Matrix::new(buffers.zeros, channels.len(), K::BIAS_COPIES, 0);
        let inputs = buffers.inputs.chunks(layout.point_pitch(depth));
        let products = buffers.products.chunks_mut(layout.point_pitch(layout.channels));
        let (pass, mut column) = (even_share(depth, MAX_DEPTH), [0.0; MAX_DEPTH]);
        for (point, (inputs, products)) in inputs.zip(products).enumerate() {
            let mut products = MatrixMut::new(products, channels.len(), layout.pitch, layout.pitch);
            if single {
                buffers.spare[..channels.len()].fill(0.0);
            }
            for taps in pieces(0..depth, pass) {
                offsets.set_strided(taps.len(), layout.pitch);
                let (input, weights) = (
                    &inputs[taps.start * layout.pitch..],
                    self.weights.block(point, channels, &taps),
                );
                if vectors > 0 {
                    self.isa.multiply(Product {
                        input: Matrix::new(input, 1, input.len(), 0),
                        run: vectors,
                        offsets,
                        weights,
                        sums: products.block(0..channels.len(), 0..vectors),
                        bias: (taps.start == 0).then_some(zeros),
                        scale_shift: None,
                        residual: None,
                        activation: Activation::None,
                    });
                }
                if single {
                    let column = offsets.collect(&input[vectors..], &mut column);
                    panels::dot(self.isa, column, weights, buffers.spare);
                }
            }
            if single {
                products
                    .block(0..channels.len(), vectors..tiles)
                    .set_column(&buffers.spare[..channels.len()]);
            }
        }
    }

    /// Transforms the products of `channels` into the output rows `rows`.
    fn transform_outputs(
        &self,
        layer: &ConvLayer,
        layout: &Layout,
        part: &mut Part<'_>,
        [channels, rows]: [&Range<usize>; 2],
        buffers: &mut Buffers<'_>,
    ) {
        let steps =
            Steps::new(layer.scale_shift.is_some(), part.residual.is_some(), layer.activation);
        let width = part.output.columns() / part.rows.len();
        let tiles = (rows.len().div_ceil(4) * layout.across).next_multiple_of(K::LANES);
        let (point_pitch, line) = (layout.point_pitch(layout.channels), 4 * layout.pitch);
        let points = Matrix::new(buffers.products, 36, point_pitch, point_pitch);
        for batch in pieces(channels.clone(), (BETWEEN / 6 / line).clamp(1, PANEL)) {
            let (count, first) = (batch.len(), (batch.start - channels.start) * layout.pitch);
            for point in 0..6 {
                let from = points.block(6 * point..6 * point + 6, first..point_pitch);
                let to = MatrixMut::new(&mut buffers.spare[point * line..], count, line, 6 * line);
                self.isa.outputs_along(from, Lines { count, pitch: layout.pitch }, to, tiles);
            }
            for (channel, halfway) in batch.zip(buffers.spare.chunks(6 * line)) {
                let (index, first) =
                    (channel - part.channels.start, (rows.start - part.rows.start) * width);
                let halfway = Matrix::new(halfway, 6, line, line);
                let mut output =
                    MatrixMut::new(&mut part.output.row(index)[first..], rows.len(), width, width);
                let residual = part
                    .residual
                    .map(|all| Matrix::new(&all.row(index)[first..], rows.len(), width, width));
                let (bias, scale_shift) = (layer.bias[channel], layer.scale_shift_of(channel));
                for rows in pieces(0..rows.len(), 4) {
                    let outputs = Outputs {
                        from: halfway.skip_columns(rows.start * layout.across),
                        to: output.block(rows.clone(), 0..width),
                        bias,
                        scale_shift,
                        residual: residual.map(|residual| residual.block(rows, 0..width)),
                    };
                    self.isa.outputs_down(outputs, &steps, layer.activation);
                }
            }
        }
    }
}

impl<K: WinogradKernels> Driver<ConvLayer> for Winograd<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "winograd_4x4"]
    }

    fn grain(&self, _: &ConvLayer, geometry: &Geometry) -> Grain {
        Grain { channels: PANEL, rows: 4, rows_first: geometry.out_plane() >= 16 * 4 * LEAST_TILES }
    }

    fn scratch(&self, layer: &ConvLayer, geometry: &Geometry) -> usize {
        Layout::new::<K>(layer, geometry).lens(layer).into_iter().fold(0, usize::saturating_add)
    }

    fn run(
        &self,
        layer: &ConvLayer,
        geometry: &Geometry,
        mut part: Part<'_>,
        mut scratch: &mut [f32],
    ) {
        let layout = &Layout::new::<K>(layer, geometry);
        let [inputs, products, lines, spare, zeros] = layout
            .lens(layer)
            .map(|len| scratch.split_off_mut(..len).expect("the scratch that was asked for"));
        lines.fill(0.0);
        zeros.fill(0.0);
        let buffers = &mut Buffers { inputs, products, lines, spare, zeros };
        let mut offsets = Offsets::EMPTY;
        for rows in pieces(part.rows.clone(), 4 * layout.rows) {
            let tile_rows = rows.start / 4..rows.end.div_ceil(4);
            let tiles = tile_rows.len() * layout.across;
            self.transform_inputs(layout, geometry, part.input, tile_rows, buffers);
            for channels in pieces(part.channels.clone(), layout.channels) {
                self.multiply(layout, layer.in_channels, &channels, tiles, &mut offsets, buffers);
                self.transform_outputs(layer, layout, &mut part, [&channels, &rows], buffers);
            }
        }
    }
}

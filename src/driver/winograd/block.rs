//! The three steps of one block: transform, multiply, transform back.

use core::ops::Range;

use super::layout::{Buffers, Layout};
use super::weights::first_filter;
use crate::activation::Activation;
use crate::driver::Part;
use crate::driver::cuts::{even_share, pieces};
use crate::driver::dense::panels;
use crate::geometry::Geometry;
use crate::kernel::contract::dense::{MAX_DEPTH, Offsets, Product, Source};
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::contract::winograd::{Lines, Outputs, WinogradKernels};
use crate::kernel::{Core, Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::weights::Weights;

/// Some rows and columns of the output, which start on a tile.
pub(super) struct TileBlock<'a, K> {
    pub isa: K,
    pub core: Core,
    pub layout: &'a Layout,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl<K: WinogradKernels> TileBlock<'_, K> {
    /// The tiles in a row.
    fn across(&self) -> usize {
        self.columns.len().div_ceil(4)
    }

    fn tiles(&self) -> usize {
        self.rows.len().div_ceil(4) * self.across()
    }

    pub fn transform_inputs(&self, geometry: &Geometry, image: &[f32], buffers: &mut Buffers<'_>) {
        let (Geometry { in_channels, y, x, .. }, layout) = (*geometry, self.layout);
        let (plane, pass_pitch) = (geometry.in_plane(), layout.lines * layout.line);
        let (across, pitch) = (self.across(), layout.input_pitch);
        let inside = x.inside(self.columns.start, 1, 4 * across + 2);
        let mut points = MatrixMut::new(&mut buffers.points[layout.inputs..], 36, pitch, pitch);
        for channels in pieces(0..in_channels, layout.lines) {
            let count = channels.len();
            // A row's last vector spills over the next row's tiles, so rows go in order.
            for (index, rows) in pieces(self.rows.clone(), 4).enumerate() {
                if !inside.is_empty() {
                    let first =
                        channels.start * plane + self.columns.start + inside.start - x.before;
                    let mut from = [Matrix::new(buffers.zeros, count, inside.len(), 0); 6];
                    for (tap, from) in from.iter_mut().enumerate() {
                        if let Some(y) = y.position(rows.start, tap) {
                            *from = Matrix::new(
                                &image[first + y * x.input..],
                                count,
                                inside.len(),
                                plane,
                            );
                        }
                    }
                    let to = &mut buffers.lines[inside.start..];
                    let to = MatrixMut::new(to, 6, pass_pitch - inside.start, pass_pitch);
                    self.isa.inputs_down(from, to, Lines { count, pitch: layout.line });
                }
                let first = channels.start * layout.pitch + index * across;
                let (lines, tiles) =
                    (Lines { count, pitch: layout.pitch }, across.next_multiple_of(K::LANES));
                for point in 0..6 {
                    let from = &buffers.lines[point * pass_pitch..];
                    let from = Matrix::new(from, count, layout.line, layout.line);
                    let to = points.block(6 * point..6 * point + 6, first..pitch);
                    self.isa.inputs_along(from, to, lines, tiles);
                }
            }
        }
    }

    /// Multiplies the inputs at every point by the weights of `channels`.
    pub fn multiply(
        &self,
        layer: &ConvLayer,
        weights: &Weights,
        channels: &Range<usize>,
        offsets: &mut Offsets,
        buffers: &mut Buffers<'_>,
    ) {
        let (layout, tiles, count) = (self.layout, self.tiles(), channels.len());
        // One tile alone is cheaper on its own than in a vector of which the rest is wasted.
        let single = tiles % K::LANES == 1;
        let vectors = if single { tiles - 1 } else { tiles.next_multiple_of(K::LANES) };
        let zeros = &buffers.zeros[..count];
        // A narrow tile has few inputs, so L1 holds more of its taps.
        let depth =
            even_share(weights.taps(), if vectors < K::TILE { MAX_DEPTH } else { self.core.depth });
        let (column, sums) = buffers.spare.split_at_mut(MAX_DEPTH);
        for point in 0..36 {
            let (products, inputs) =
                buffers.points.split_at_mut(layout.inputs + point * layout.input_pitch);
            let products = &mut products[point * layout.product_pitch..];
            let mut products = MatrixMut::new(products, count, layout.pitch, layout.pitch);
            if single {
                sums[..count].fill(0.0);
            }
            let slabs = pieces(0..layer.in_channels, weights.taps()).enumerate();
            for (slab, taps) in
                slabs.flat_map(|(slab, taps)| pieces(taps, depth).map(move |taps| (slab, taps)))
            {
                let (first, before) = (first_filter(layer, point, slab), slab * weights.taps());
                let filters = first + channels.start..first + channels.end;
                offsets.set_strided(taps.len(), [layout.pitch, K::TILE]);
                let input = &inputs[taps.start * layout.pitch..];
                let weights =
                    panels::block(weights, &filters, &(taps.start - before..taps.end - before));
                if vectors > 0 {
                    self.isa.multiply(Product {
                        input: Matrix::new(input, 1, input.len(), 0),
                        run: vectors,
                        offsets,
                        weights,
                        lane: 0,
                        waiting: None,
                        core: &self.core,
                        source: Source::Scratch,
                        sums: products.block(0..count, 0..vectors),
                        bias: (taps.start == 0).then_some(zeros),
                        epilogue: Epilogue::only(Activation::None),
                    });
                }
                if single {
                    panels::dot(
                        self.isa,
                        &self.core,
                        offsets.collect(&input[vectors..], column),
                        weights,
                        sums,
                    );
                }
            }
            if single {
                products.block(0..count, vectors..tiles).set_column(&sums[..count]);
            }
        }
    }

    /// Transforms the products of `channels` into the output.
    pub fn transform_outputs(
        &self,
        layer: &ConvLayer,
        geometry: &Geometry,
        part: &mut Part<'_>,
        channels: Range<usize>,
        buffers: &mut Buffers<'_>,
    ) {
        let epilogue = part.epilogue(layer);
        let (layout, width) = (self.layout, geometry.x.output);
        let (height, columns) = (self.rows.len(), self.columns.len());
        let corner = (self.rows.start - part.rows.start) * width + self.columns.start;
        let (tiles, line) = (self.tiles().next_multiple_of(K::LANES), 4 * layout.pitch);
        let points = Matrix::new(buffers.points, 36, layout.product_pitch, layout.product_pitch);
        for batch in pieces(channels.clone(), layout.batch) {
            let (count, first) = (batch.len(), (batch.start - channels.start) * layout.pitch);
            for point in 0..6 {
                let from = points.block(6 * point..6 * point + 6, first..layout.product_pitch);
                let to = MatrixMut::new(&mut buffers.spare[point * line..], count, line, 6 * line);
                let next = match point {
                    ..5 => 6 * layout.product_pitch,
                    _ => (count * layout.pitch).wrapping_sub(30 * layout.product_pitch),
                };
                self.isa.outputs_along(from, next, Lines { count, pitch: layout.pitch }, to, tiles);
            }
            for (slot, channel) in batch.enumerate() {
                let index = channel - part.channels.start;
                let outputs = Outputs {
                    from: Matrix::new(&buffers.spare[slot * 6 * line..], 6, line, line),
                    to: MatrixMut::new(
                        &mut part.output.row(index)[corner..],
                        height,
                        columns,
                        width,
                    ),
                    plane: geometry.out_plane(),
                    bias: layer.bias[channel],
                    epilogue: epilogue.plane(index, corner, [height, columns], width),
                };
                self.isa.outputs_down(outputs);
                let stored =
                    MatrixMut::new(&mut part.output.row(index)[corner..], height, columns, width);
                epilogue
                    .plane(index, corner, [height, columns], width)
                    .second_pass(self.isa, stored);
            }
        }
    }
}

//! The three steps of one block: transform, multiply, transform back.

use core::marker::PhantomData;
use core::ops::Range;

use super::layout::{Buffers, Layout};
use super::weights::first_filter;
use crate::activation::Activation;
use crate::driver::Part;
use crate::driver::cuts::{even_share, pieces};
use crate::driver::dense::panels;
use crate::geometry::Geometry;
use crate::kernel::contract::dense::{MAX_DEPTH, Offsets, Product, Source, Summand, Waiting};
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::contract::winograd::{
    Lines, NARROW_STRIP, Outputs, Strip, Transform, WIDE_STRIP, WinogradKernels,
};
use crate::kernel::{Core, Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::weights::{PANEL, SPARE_TAPS, Weights};

/// Some rows and columns of the output, which start on a tile.
pub(super) struct TileBlock<'a, T, K> {
    pub isa: K,
    pub core: Core,
    pub layout: &'a Layout,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub element: PhantomData<T>,
}

impl<T: Transform, K: WinogradKernels<T>> TileBlock<'_, T, K> {
    /// The tiles in a row.
    fn across(&self) -> usize {
        self.columns.len().div_ceil(4)
    }

    fn tiles(&self) -> usize {
        self.rows.len().div_ceil(4) * self.across()
    }

    pub fn transform_inputs(&self, geometry: &Geometry, image: &[T], buffers: &mut Buffers<'_, T>) {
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
                let (lines, tiles) = (Lines { count, pitch: layout.pitch }, K::whole_tiles(across));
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
        layer: &ConvLayer<T>,
        weights: &Weights<T>,
        channels: &Range<usize>,
        offsets: &mut Offsets<T>,
        buffers: &mut Buffers<'_, T>,
    ) {
        let (layout, tiles, count) = (self.layout, self.tiles(), channels.len());
        // One tile alone is cheaper on its own than in a vector of which the rest is wasted.
        let single = !K::STRIPS && tiles % K::LANES == 1;
        let vectors = match (K::STRIPS, single) {
            (true, _) => (tiles + NARROW_STRIP - 1) / K::TILE * K::TILE,
            (_, true) => tiles - 1,
            _ => tiles.next_multiple_of(K::LANES),
        };
        let zeros = &buffers.zeros[..count];
        // A narrow tile has few inputs, so L1 holds more of its taps.
        let most = if vectors < K::TILE { MAX_DEPTH } else { self.core.depth };
        let depth = even_share(weights.taps(), <T as Summand>::RUN.unwrap_or(most));
        let (panels, room) = (count.div_ceil(PANEL), layout.pitch * PANEL);
        let waits = T::NARROW && layout.totals > 0;
        let (column, sums) = buffers.spare.split_at_mut(MAX_DEPTH);
        for point in 0..36 {
            let (products, inputs) =
                buffers.points.split_at_mut(layout.inputs + point * layout.input_pitch);
            let products = &mut products[point * layout.product_pitch..];
            let mut products = MatrixMut::new(products, panels * PANEL, layout.pitch, layout.pitch);
            let slabs = pieces(0..layer.in_channels, weights.taps()).enumerate();
            for (slab, taps) in
                slabs.flat_map(|(slab, taps)| pieces(taps, depth).map(move |taps| (slab, taps)))
            {
                let (first, before) = (first_filter(layer, point, slab), slab * weights.taps());
                let filters = first + channels.start..first + channels.end;
                let input = &inputs[taps.start * layout.pitch..];
                let weights =
                    panels::block(weights, &filters, &(taps.start - before..taps.end - before));
                let mut totals = waits.then(|| MatrixMut::new(buffers.totals, panels, room, room));
                let (last, twice) = (taps.end == layer.in_channels, layer.in_channels <= 2 * depth);
                if vectors > 0 || single {
                    offsets.set_strided(taps.len(), [layout.pitch, K::TILE]);
                }
                if vectors > 0 {
                    self.isa.multiply(Product {
                        input: Matrix::new(input, 1, input.len(), 0),
                        run: vectors,
                        offsets,
                        weights,
                        lane: 0,
                        waiting: totals.as_mut().map(|totals| Waiting {
                            totals: totals.block(0..panels, 0..vectors * PANEL),
                            last,
                            twice,
                        }),
                        core: &self.core,
                        source: Source::Scratch,
                        sums: products.block(0..count, 0..vectors),
                        bias: (taps.start == 0).then_some(zeros),
                        epilogue: Epilogue::only(Activation::None),
                    });
                }
                let mut done = vectors;
                while K::STRIPS && done < tiles {
                    let wide = tiles - done > 2 * NARROW_STRIP;
                    let strip = done..done + if wide { WIDE_STRIP } else { NARROW_STRIP };
                    self.isa.multiply_strip(Strip {
                        inputs: Matrix::new(
                            &input[done..],
                            taps.len() + SPARE_TAPS,
                            strip.len(),
                            layout.pitch,
                        ),
                        weights,
                        sums: products.block(0..panels * PANEL, strip.clone()),
                        first: taps.start == 0,
                        waiting: totals.as_mut().map(|totals| Waiting {
                            totals: totals.block(0..panels, done * PANEL..room),
                            last,
                            twice,
                        }),
                        core: &self.core,
                    });
                    done = strip.end;
                }
                if single {
                    if waits || taps.start == 0 {
                        sums[..count].fill(T::default());
                    }
                    panels::dot(
                        self.isa,
                        &self.core,
                        offsets.collect(&input[vectors..], column),
                        weights,
                        sums,
                    );
                    if let Some(mut totals) = totals {
                        let totals = totals.block(0..panels, vectors * PANEL..tiles * PANEL);
                        self.isa.join(sums, totals, taps.start == 0);
                    }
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
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        part: &mut Part<'_, T>,
        channels: Range<usize>,
        buffers: &mut Buffers<'_, T>,
    ) {
        let epilogue = part.epilogue(layer);
        let (layout, width) = (self.layout, geometry.x.output);
        let size @ [height, columns] = [self.rows.len(), self.columns.len()];
        let corner = (self.rows.start - part.rows.start) * width + self.columns.start;
        let pixels = corner..corner + (height - 1) * width + columns;
        let (tiles, pass_pitch) = (self.tiles().next_multiple_of(K::LANES), layout.pass_pitch());
        let points = Matrix::new(buffers.points, 36, layout.product_pitch, layout.product_pitch);
        for batch in pieces(channels.clone(), layout.batch) {
            let (count, first) = (batch.len(), (batch.start - channels.start) * layout.pitch);
            // Where the tiles fill their lines, those are one long line.
            let (lines, tiles) = match tiles < layout.pitch {
                true => (Lines { count, pitch: layout.pitch }, tiles),
                false => (
                    Lines { count: 1, pitch: 0 },
                    (count * layout.pitch).next_multiple_of(K::LANES),
                ),
            };
            for point in 0..6 {
                let from = points.block(6 * point..6 * point + 6, first..layout.product_pitch);
                let to = &mut buffers.spare[point * pass_pitch..];
                let to = MatrixMut::new(to, lines.count, 4 * tiles, 4 * tiles.max(layout.pitch));
                let next = match point {
                    ..5 => 6 * layout.product_pitch,
                    _ => (count * layout.pitch).wrapping_sub(30 * layout.product_pitch),
                };
                self.isa.outputs_along(from, next, lines, to, tiles);
            }
            let rows = batch.start - part.channels.start..batch.end - part.channels.start;
            self.isa.outputs_down(Outputs {
                from: Matrix::new(buffers.spare, 6, pass_pitch, pass_pitch),
                line: 4 * layout.pitch,
                to: part.output.block(rows.clone(), pixels.clone()),
                size,
                width,
                bias: &layer.bias[batch],
                epilogue: epilogue.block(rows.clone(), pixels.clone()),
            });
            for row in pieces(pixels.clone(), if columns == width { pixels.len() } else { width }) {
                let row = if columns == width { row } else { row.start..row.start + columns };
                epilogue.second_pass_over(self.isa, &mut part.output, rows.clone(), row);
            }
        }
    }
}

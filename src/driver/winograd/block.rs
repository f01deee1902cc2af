//! The three steps of one block: transform, multiply, transform back.

use core::marker::PhantomData;
use core::ops::Range;

use super::layout::{Buffers, Layout};
use super::weights::first_filter;
use crate::cpu::Core;
use crate::driver::Part;
use crate::driver::cuts::{even_share, pieces};
use crate::driver::gemm::panels;
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gemm::{MAX_DEPTH, Offsets, Product, Source, Waiting};
use crate::kernel::api::winograd::{
    Lines, NARROW_STRIP, Outputs, Strips, Transform, WinogradKernels,
};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::geometry::Geometry;
use crate::layer::weights::{PANEL, SPARE_TAPS, Weights};
use crate::numeric::activation::Activation;

/// The most input channels for which strips take every tile. The dense product has more to do around
/// its taps, and repays that only over many.
const SHALLOW: usize = 64;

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
        let (layout, across) = (self.layout, self.across());
        for channels in pieces(0..geometry.in_channels, layout.lines) {
            let planes = &image[channels.start * geometry.in_plane()..];
            // A row's last vector spills over the next row's tiles, so rows go in order.
            for (index, rows) in pieces(self.rows.clone(), 4 * layout.stack).enumerate() {
                let stacked = rows.len().div_ceil(4);
                for row in 0..stacked {
                    self.inputs_down(
                        geometry,
                        planes,
                        channels.len(),
                        [rows.start + 4 * row, row],
                        buffers,
                    );
                }
                let first = channels.start * layout.pitch + index * layout.stack * across;
                self.inputs_along(first, [channels.len(), stacked], buffers);
            }
        }
    }

    /// The first pass over `count` planes, for the tiles under the output row `top`: `row` of the stack.
    #[inline(always)]
    fn inputs_down(
        &self,
        geometry: &Geometry,
        planes: &[T],
        count: usize,
        [top, row]: [usize; 2],
        buffers: &mut Buffers<'_, T>,
    ) {
        let (Geometry { y, x, .. }, layout) = (*geometry, self.layout);
        let inside = x.inside(self.columns.start, 1, 4 * self.across() + 2);
        if inside.is_empty() {
            return;
        }
        let first = self.columns.start + inside.start - x.before;
        let mut from = [Matrix::new(buffers.zeros, count, inside.len(), 0); 6];
        for (tap, from) in from.iter_mut().enumerate() {
            if let Some(y) = y.position(top, tap) {
                *from = Matrix::new(
                    &planes[first + y * x.input..],
                    count,
                    inside.len(),
                    geometry.in_plane(),
                );
            }
        }
        let (start, pitch) = (row * layout.line + inside.start, layout.lines_pitch());
        let to = MatrixMut::new(&mut buffers.lines[start..], 6, pitch - start, pitch);
        // The next channel, or a later one if a line is over before memory can answer.
        let lead = if layout.stack > 1 {
            count
        } else if inside.len() < 32 {
            3
        } else {
            1
        };
        let lines = Lines { count, pitch: layout.stack * layout.line };
        self.isa.inputs_down(from, lead * geometry.in_plane(), to, lines);
    }

    /// The second pass, over `stacked` rows of tiles of `count` channels, to the points from `first` on.
    #[inline(always)]
    fn inputs_along(
        &self,
        first: usize,
        [count, stacked]: [usize; 2],
        buffers: &mut Buffers<'_, T>,
    ) {
        let (layout, across, pitch) = (self.layout, self.across(), self.layout.input_pitch);
        let mut points = MatrixMut::new(&mut buffers.points[layout.inputs..], 36, pitch, pitch);
        let (calls, lines) = match layout.stack {
            1 => (1, Lines { count, pitch: layout.pitch }),
            _ if stacked * across == layout.pitch => {
                (1, Lines { count: count * stacked, pitch: across })
            }
            _ => (count, Lines { count: stacked, pitch: across }),
        };
        for point in 0..6 {
            for call in 0..calls {
                let from = &buffers.lines
                    [point * layout.lines_pitch() + call * layout.stack * layout.line..];
                let from = Matrix::new(from, lines.count, layout.line, layout.line);
                let to = points.block(6 * point..6 * point + 6, first + call * layout.pitch..pitch);
                self.isa.inputs_along(from, to, lines, K::whole_tiles(across));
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
            (true, _) if layer.in_channels <= SHALLOW => 0,
            (true, _) => (tiles + NARROW_STRIP - 1) / K::TILE * K::TILE,
            (_, true) => tiles - 1,
            _ => tiles.next_multiple_of(K::LANES),
        };
        let zeros = &buffers.zeros[..count];
        // A narrow tile has few inputs, so L1 holds more of its taps.
        let most = if vectors < K::TILE { MAX_DEPTH } else { self.core.depth };
        let depth = even_share(weights.taps(), T::POINT_RUN.unwrap_or(most));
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
                if K::STRIPS && vectors < tiles {
                    let rest = vectors..vectors + Strips::<T>::columns(tiles - vectors);
                    self.isa.multiply_strips(Strips {
                        inputs: Matrix::new(
                            &input[vectors..],
                            taps.len() + SPARE_TAPS,
                            rest.len(),
                            layout.pitch,
                        ),
                        next: match last {
                            true => layout.input_pitch - taps.start * layout.pitch,
                            false => taps.len() * layout.pitch,
                        },
                        weights,
                        sums: products.block(0..panels * PANEL, rest),
                        first: taps.start == 0,
                        waiting: totals.as_mut().map(|totals| Waiting {
                            totals: totals.block(0..panels, vectors * PANEL..room),
                            last,
                            twice,
                        }),
                        core: &self.core,
                    });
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

//! The work on one block: the input transform, a GEMM at each point, and the output transform.

use core::ops::Range;

use super::layout::Layout;
use super::weights::first_filter;
use crate::cpu::Core;
use crate::cpu::blocking::{self, even_share};
use crate::driver::gemm::panels::panels;
use crate::driver::{Part, pieces};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gemm::{Gemm, Indirection, Partials, Source};
use crate::kernel::api::winograd::{Edge, Transform, WinogradKernels};
use crate::kernel::tiling::winograd::{self as transform, Lines, Outputs};
use crate::kernel::{Matrix, MatrixMut, tiling};
use crate::layer::{ConvLayer, Geometry, SPARE_TAPS, Weights};
use crate::numeric::Activation;

/// A block of a part, and the scratch that all its blocks share.
pub(super) struct TileBlock<'a, T: Transform, K> {
    pub isa: K,
    pub core: Core,
    pub layer: &'a ConvLayer<T>,
    pub geometry: &'a Geometry,
    pub layout: &'a Layout,
    /// The outputs, which start on a tile.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// The products and the transformed inputs.
    pub points: &'a mut [T],
    /// Between the passes of the input transform. Its padding stays zero, which is its own transform.
    pub lines: &'a mut [T],
    /// Between the passes of the output transform.
    pub output_lines: &'a mut [T],
    pub zeros: &'a [T],
    pub partials: &'a mut [T::Partial],
}

impl<T: Transform, K: WinogradKernels<T>> TileBlock<'_, T, K> {
    /// The tiles in a row.
    fn across(&self) -> usize {
        self.columns.len().div_ceil(4)
    }

    fn tiles(&self) -> usize {
        self.rows.len().div_ceil(4) * self.across()
    }

    pub fn transform_inputs(&mut self, image: &[T]) {
        let (geometry, layout, across) = (self.geometry, self.layout, self.across());
        for channels in pieces(0..geometry.in_channels, layout.lines) {
            let planes = &image[channels.start * geometry.in_plane()..];
            // A row's last vector spills over the next row's tiles, so rows go in order.
            for (index, rows) in pieces(self.rows.clone(), 4 * layout.stack).enumerate() {
                let stacked = rows.len().div_ceil(4);
                for row in 0..stacked {
                    self.inputs_down(planes, channels.len(), [rows.start + 4 * row, row]);
                }
                let first = channels.start * layout.pitch + index * layout.stack * across;
                self.inputs_along(first, [channels.len(), stacked]);
            }
        }
    }

    /// The first pass over `count` planes, for the row of tiles that starts at output row `top`. Its
    /// results become row `row` of each channel's stack of lines.
    #[inline(always)]
    fn inputs_down(&mut self, planes: &[T], count: usize, [top, row]: [usize; 2]) {
        let (Geometry { y, x, .. }, layout) = (*self.geometry, self.layout);
        let inside = x.inside(self.columns.start, 1, 4 * self.across() + 2);
        if inside.is_empty() {
            return;
        }
        let first = self.columns.start + inside.start - x.before;
        let plane = self.geometry.in_plane();
        let mut from = [Matrix::new(self.zeros, count, inside.len(), 0); 6];
        for (tap, from) in from.iter_mut().enumerate() {
            if let Some(y) = y.position(top, tap) {
                *from = Matrix::new(&planes[first + y * x.input..], count, inside.len(), plane);
            }
        }
        let (start, pitch) = (row * layout.line + inside.start, layout.lines_pitch());
        let to = MatrixMut::new(&mut self.lines[start..], 6, pitch - start, pitch);
        let lead = if layout.stack > 1 {
            count
        } else {
            blocking::winograd::prefetch_channels(inside.len())
        };
        let lines = Lines { count, pitch: layout.stack * layout.line };
        transform::inputs_down(self.isa, from, lead * plane, to, lines);
    }

    /// The second pass, over `stacked` rows of tiles of `count` channels, to the points from `first` on.
    #[inline(always)]
    fn inputs_along(&mut self, first: usize, [count, stacked]: [usize; 2]) {
        let (layout, across, pitch) = (self.layout, self.across(), self.layout.input_pitch);
        let mut points = MatrixMut::new(&mut self.points[layout.inputs..], 36, pitch, pitch);
        // Lines whose tiles lie at even distances in the points can share a call.
        let (calls, lines) = match layout.stack {
            1 => (1, Lines { count, pitch: layout.pitch }),
            _ if stacked * across == layout.pitch => {
                (1, Lines { count: count * stacked, pitch: across })
            }
            _ => (count, Lines { count: stacked, pitch: across }),
        };
        for point in 0..6 {
            for call in 0..calls {
                let at = point * layout.lines_pitch() + call * layout.stack * layout.line;
                let from = Matrix::new(&self.lines[at..], lines.count, layout.line, layout.line);
                let to = points.block(6 * point..6 * point + 6, first + call * layout.pitch..pitch);
                transform::inputs_along(self.isa, from, to, lines, K::padded_tiles(across));
            }
        }
    }

    /// Multiplies the inputs at every point by the weights of `channels`.
    pub fn gemm(
        &mut self,
        weights: &Weights<T>,
        channels: &Range<usize>,
        table: &mut Indirection<T>,
    ) {
        let (layer, layout, core, count) = (self.layer, self.layout, self.core, channels.len());
        let [tiled, edge] = K::split_tiles(self.tiles(), layer.in_channels);
        let most = T::POINT_RUN.unwrap_or(blocking::winograd::kc(&core, &K::SHAPE, tiled));
        let kc = even_share(weights.taps(), most);
        let (span, two_passes) =
            (blocking::gemm::span(&core, &K::SHAPE, kc), layer.in_channels <= 2 * kc);
        let (whole, room) = (count.div_ceil(K::MR), layout.pitch * K::MR);
        for point in 0..36 {
            let (products, inputs) =
                self.points.split_at_mut(layout.inputs + point * layout.input_pitch);
            let products = &mut products[point * layout.product_pitch..];
            let mut products = MatrixMut::new(products, whole * K::MR, layout.pitch, layout.pitch);
            for (slab, all) in pieces(0..layer.in_channels, weights.taps()).enumerate() {
                let first = first_filter(layer, point, slab, K::MR);
                let filters = first + channels.start..first + channels.end;
                for taps in pieces(all.clone(), kc) {
                    let inputs = &inputs[taps.start * layout.pitch..];
                    let in_slab = taps.start - all.start..taps.end - all.start;
                    let weights = panels::<T, K>(weights, &filters, &in_slab);
                    let (first, last) = (taps.start == 0, taps.end == layer.in_channels);
                    let mut sums = (layout.partials > 0)
                        .then(|| MatrixMut::new(self.partials, whole, room, room));
                    let mut partials = |tiles: usize| {
                        sums.as_mut().map(|sums| Partials {
                            sums: sums.split_off_columns(tiles * K::MR),
                            two_passes,
                        })
                    };
                    if tiled > 0 {
                        table.set_strided(taps.len(), [layout.pitch, K::NR]);
                        let gemm = &mut Gemm {
                            inputs: Matrix::new(inputs, 1, inputs.len(), 0),
                            row_pixels: tiled,
                            source: Source::Packed,
                            table,
                            weights,
                            lane: 0,
                            outputs: products.block(0..count, 0..tiled),
                            bias: first.then(|| &self.zeros[..count]),
                            last,
                            partials: partials(tiled),
                            epilogue: Epilogue::only(Activation::None),
                            span,
                            core: &core,
                        };
                        tiling::gemm::run(self.isa, gemm);
                    }
                    if edge > 0 {
                        let rows = taps.len() + SPARE_TAPS;
                        self.isa.gemm_edge(Edge {
                            inputs: Matrix::new(&inputs[tiled..], rows, edge, layout.pitch),
                            next: match last {
                                true => layout.input_pitch - taps.start * layout.pitch,
                                false => taps.len() * layout.pitch,
                            },
                            weights,
                            outputs: products.block(0..whole * K::MR, tiled..tiled + edge),
                            first,
                            last,
                            partials: partials(edge),
                            core: &core,
                        });
                    }
                }
            }
        }
    }

    /// Transforms the products of `channels` into the output.
    pub fn transform_outputs(&mut self, part: &mut Part<'_, T>, channels: Range<usize>) {
        let epilogue = part.epilogue(self.layer);
        let (layout, width) = (self.layout, self.geometry.x.output);
        let size @ [height, columns] = [self.rows.len(), self.columns.len()];
        let corner = (self.rows.start - part.rows.start) * width + self.columns.start;
        let pixels = corner..corner + (height - 1) * width + columns;
        let (tiles, pitch) = (self.tiles().next_multiple_of(K::LANES), layout.output_lines_pitch());
        let points = Matrix::new(self.points, 36, layout.product_pitch, layout.product_pitch);
        for batch in pieces(channels.clone(), layout.batch) {
            let (count, first) = (batch.len(), (batch.start - channels.start) * layout.pitch);
            // Where the tiles fill their lines, those are one long line.
            let (lines, tiles) = match tiles < layout.pitch {
                true => (Lines { count, pitch: layout.pitch }, tiles),
                false => (Lines { count: 1, pitch: 0 }, count * layout.pitch),
            };
            let tiles = tiles.next_multiple_of(K::LANES);
            for point in 0..6 {
                let from = points.block(6 * point..6 * point + 6, first..layout.product_pitch);
                let to = &mut self.output_lines[point * pitch..];
                let to = MatrixMut::new(to, lines.count, 4 * tiles, 4 * tiles.max(layout.pitch));
                let next = match point {
                    ..5 => 6 * layout.product_pitch,
                    _ => (count * layout.pitch).wrapping_sub(30 * layout.product_pitch),
                };
                transform::outputs_along(self.isa, from, next, lines, to, tiles);
            }
            let rows = batch.start - part.channels.start..batch.end - part.channels.start;
            let outputs = Outputs {
                from: Matrix::new(self.output_lines, 6, pitch, pitch),
                line: 4 * layout.pitch,
                to: part.output.block(rows.clone(), pixels.clone()),
                size,
                width,
                bias: &self.layer.bias[batch],
                epilogue: epilogue.block(rows.clone(), pixels.clone()),
            };
            transform::outputs_down(self.isa, outputs);
            for row in pieces(pixels.clone(), if columns == width { pixels.len() } else { width }) {
                let row = if columns == width { row } else { row.start..row.start + columns };
                epilogue.second_pass_over(self.isa, &mut part.output, rows.clone(), row);
            }
        }
    }
}

//! A fully connected layer over a batch. The images take the place of pixels, so that a block of them
//! reads the weights once.

use super::element::{ConvKernel, Filters};
use super::panels::panels;
use super::partials::PartialRoom;
use crate::cpu::Core;
use crate::cpu::blocking::gemm::{self as blocking, BATCH_CHANNELS, BATCH_IMAGES, MAX_KC};
use crate::driver::{Driver, Grain, Part, pieces, scratch};
use crate::kernel::api::gemm::{Gemm, GemmElement, Indirection, Partials, Source};
use crate::kernel::{Matrix, MatrixMut, tiling};
use crate::layer::{Axis, ConvLayer, Geometry};

/// Runs the geometry of [`Batch::geometry`].
pub(super) struct Batch<T: GemmElement, K: ConvKernel<T>>(pub Filters<T, K>);

impl<T: GemmElement, K: ConvKernel<T>> Batch<T, K> {
    /// The batch as one image, with a plane for each image and a row for each channel, unless the
    /// images are too few to fill most of a vector.
    pub fn geometry(layer: &ConvLayer<T>, images: usize) -> Option<Geometry> {
        let (y, x) = (Axis::plain(layer.in_channels, layer.out_channels), Axis::plain(1, 1));
        let geometry = Geometry { in_channels: images, out_channels: images, y, x };
        (2 * images > K::LANES).then_some(geometry)
    }

    /// The room for a block's partial sums, the cells of its inputs and one spare column, and the items
    /// of its outputs or of its residual.
    fn sizes(&self, images: usize) -> (PartialRoom, usize, usize) {
        let pitch = images.min(BATCH_IMAGES).next_multiple_of(K::LANES);
        let channels = self.0.outputs.min(BATCH_CHANNELS).next_multiple_of(K::MR);
        let cells = (self.0.taps.min(MAX_KC) * (pitch + 1)).next_multiple_of(8);
        (PartialRoom::new(&K::SHAPE, channels, pitch, true), cells, channels * pitch)
    }
}

impl<T: GemmElement, K: ConvKernel<T>> Driver<ConvLayer<T>, T> for Batch<T, K> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "gemm_pointwise_batch"]
    }

    fn grain(&self, _: &ConvLayer<T>, geometry: &Geometry, _: &Core) -> Grain {
        let rows_first = geometry.y.output > geometry.out_channels;
        Grain { channels: K::NR, rows: K::MR, rows_first }
    }

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry, _: &[Core]) -> usize {
        let (room, cells, outputs) = self.sizes(geometry.out_channels);
        room.bytes + scratch::bytes::<K::Cell>(cells) + scratch::bytes::<T>(2 * outputs)
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let (Filters { isa, prepared, taps, .. }, core) = (&self.0, &{ part.core });
        let ((room, cells, outputs), depth) =
            (self.sizes(geometry.out_channels), layer.in_channels);
        let partials = scratch::all(scratch::take(&mut scratch, room.bytes));
        let (cells, spare) =
            scratch::take::<K::Cell>(&mut scratch, cells).split_at_mut(cells - MAX_KC.min(*taps));
        let [outputs, residual] = [outputs; 2].map(|len| scratch::take::<T>(&mut scratch, len));
        let (mut table, kc) = (Indirection::new(), K::SHAPE.per_pass(*taps, 1, blocking::kc(core)));
        let (all, one_pass) =
            (Matrix::new(part.input, geometry.in_channels, depth, depth), *taps <= kc);
        let at_once = blocking::batch_channels(one_pass) / K::MR * K::MR;
        for images in pieces(0..part.channels.len(), BATCH_IMAGES) {
            // The lanes past the last image compute on zeros.
            let (count, pitch) = (images.len(), images.len().next_multiple_of(K::LANES));
            if count < pitch {
                cells.fill(Default::default());
                residual.fill(T::default());
            }
            let own = part.channels.start + images.start..part.channels.start + images.end;
            for columns in pieces(0..part.rows.len(), at_once) {
                let channels = part.rows.start + columns.start..part.rows.start + columns.end;
                let rows = channels.len();
                if let Some(all) = part.residual {
                    let from = all.block(images.clone(), columns.clone());
                    isa.transpose_items(MatrixMut::new(residual, rows, count, pitch), from);
                }
                let residual = part.residual.map(|_| Matrix::new(residual, rows, pitch, pitch));
                let epilogue = K::epilogue(layer, prepared, channels.clone(), residual, false);
                for pass in pieces(0..*taps, kc) {
                    if !one_pass || columns.start == 0 {
                        let items = pass.start * K::KR..depth.min(pass.end * K::KR);
                        let next = match items.end < depth {
                            true => all.block(own.clone(), items.end..depth),
                            false => all.block(own.end..all.rows(), 0..depth),
                        };
                        let to = MatrixMut::new(cells, pass.len(), count, pitch);
                        isa.pack_pixels(layer, to, [all.block(own.clone(), items), next], spare);
                    }
                    table.set_strided(pass.len(), [pitch, K::NR]);
                    let partials = room.block(partials, K::MR, 0..rows.div_ceil(K::MR), 0..pitch);
                    let gemm = &mut Gemm {
                        inputs: Matrix::new(cells, 1, cells.len(), 0),
                        row_pixels: pitch,
                        source: Source::Packed,
                        table: &table,
                        weights: panels::<T, K>(&layer.weights, &channels, &pass),
                        lane: 0,
                        outputs: MatrixMut::new(outputs, rows, pitch, pitch),
                        bias: (pass.start == 0)
                            .then(|| &K::bias(layer, prepared)[channels.clone()]),
                        last: pass.end == *taps,
                        partials: partials.map(|sums| Partials { sums, two_passes: false }),
                        epilogue: T::epilogue_block(&epilogue, 0..rows, 0..pitch),
                        span: blocking::span(core, &K::SHAPE, pass.len()),
                        core,
                    };
                    tiling::gemm::run(*isa, gemm);
                }
                let from = Matrix::new(outputs, rows, count, pitch);
                isa.transpose_items(part.output.block(images.clone(), columns), from);
            }
        }
    }
}

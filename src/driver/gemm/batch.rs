//! A fully connected layer over a batch. The images take the place of pixels, so that a block of them
//! reads the weights once.

use super::feed::{Feed, pass_share, stage_planes};
use super::panels;
use crate::cpu::Core;
use crate::driver::cuts::pieces;
use crate::driver::{Driver, Grain, Part, scratch};
use crate::kernel::api::gemm::{Offsets, Product, Source, Summand, Waiting};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::geometry::{Axis, Geometry};
use crate::layer::weights::PANEL;

/// The most images and output channels in a block.
const IMAGES: usize = 48;
const CHANNELS: usize = 512;

/// Runs the geometry of [`Batch::geometry`].
pub(super) struct Batch<K>(pub K);

impl<K> Batch<K> {
    /// The batch as one image, with a plane for each image and a row for each channel, unless the
    /// images are too few to fill most of a vector.
    pub fn geometry<T: Summand>(layer: &ConvLayer<T>, images: usize) -> Option<Geometry>
    where
        K: Feed<T>,
    {
        let (y, x) = (Axis::plain(layer.in_channels, layer.out_channels), Axis::plain(1, 1));
        let geometry = Geometry { in_channels: images, out_channels: images, y, x };
        (2 * images > K::LANES).then_some(geometry)
    }

    /// The items of a block's inputs, of its outputs or its residual, and its totals.
    fn lens<T: Summand>(layer: &ConvLayer<T>, images: usize) -> [usize; 3]
    where
        K: Feed<T>,
    {
        let pitch = images.min(IMAGES).next_multiple_of(K::LANES);
        let most = T::RUN.unwrap_or(Core::most(|core| core.depth));
        let depth = layer.in_channels.div_ceil(K::CHANNELS).min(most);
        let sums = layer.out_channels.min(CHANNELS).next_multiple_of(PANEL) * pitch;
        [depth * K::CHANNELS * pitch, sums, if T::NARROW { sums } else { 0 }]
    }
}

/// Copies each column of `from` to a row of `to`, which may both be smaller than a kernel's tile.
fn turn<T: Copy>(mut to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
    for row in 0..from.rows() {
        to.block(0..from.columns(), row..row + 1).set_column(from.row(row));
    }
}

impl<T: Summand, K: Feed<T>> Driver<ConvLayer<T>, T> for Batch<K> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "gemm_pointwise_batch"]
    }

    fn grain(&self, _: &ConvLayer<T>, geometry: &Geometry) -> Grain {
        let rows_first = geometry.y.output > geometry.out_channels;
        Grain { channels: K::TILE, rows: PANEL, rows_first }
    }

    fn scratch(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> usize {
        let [inputs, sums, totals] = Self::lens::<T>(layer, geometry.out_channels);
        scratch::bytes::<T::Total>(totals) + scratch::bytes::<T>(2 * (inputs + sums))
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let ([inputs, sums, totals], depth) =
            (Self::lens::<T>(layer, geometry.out_channels), layer.in_channels);
        let totals = scratch::take(&mut scratch, totals);
        let [inputs, sums, residual, cells] =
            [inputs, sums, sums, inputs].map(|len| scratch::take::<T>(&mut scratch, len));
        let cells = bytemuck::cast_slice_mut::<T, K::Cell>(cells);
        let batch = Matrix::new(
            &part.input[part.channels.start * depth..],
            part.channels.len(),
            depth,
            depth,
        );
        let (mut offsets, taps) = (Offsets::EMPTY, depth.div_ceil(K::CHANNELS));
        for images in pieces(0..batch.rows(), IMAGES) {
            // The lanes past the last image compute on zeros.
            let (count, pitch) = (images.len(), images.len().next_multiple_of(K::LANES));
            if count < pitch {
                inputs.fill(T::default());
                residual.fill(T::default());
            }
            for columns in pieces(0..part.rows.len(), CHANNELS) {
                let channels = part.rows.start + columns.start..part.rows.start + columns.end;
                let rows = channels.len();
                if let Some(all) = part.residual {
                    turn(
                        MatrixMut::new(residual, rows, count, pitch),
                        all.block(images.clone(), columns.clone()),
                    );
                }
                let residual = part.residual.map(|_| Matrix::new(residual, rows, pitch, pitch));
                let steps = K::steps(layer, channels.clone(), residual, false);
                for pass in pieces(0..taps, pass_share::<T>(taps, 1, part.core.depth)) {
                    let own = pass.start * K::CHANNELS..depth.min(pass.end * K::CHANNELS);
                    let (planes, last) = (own.len(), pass.end == taps);
                    turn(
                        MatrixMut::new(inputs, planes, count, pitch),
                        batch.block(images.clone(), own),
                    );
                    let input = if K::CHANNELS == 1 {
                        bytemuck::cast_slice(inputs)
                    } else {
                        let to = MatrixMut::new(cells, pass.len(), pitch, pitch);
                        stage_planes::<T, K>(self.0, layer, to, inputs, [planes, pitch]);
                        &*cells
                    };
                    offsets.set_strided(pass.len(), [pitch, K::TILE]);
                    self.0.multiply(Product {
                        input: Matrix::new(input, 1, input.len(), 0),
                        run: pitch,
                        offsets: &offsets,
                        weights: panels::block(&layer.weights, &channels, &pass),
                        lane: 0,
                        sums: MatrixMut::new(sums, rows, pitch, pitch),
                        bias: (pass.start == 0).then(|| &K::starts(layer)[channels.clone()]),
                        waiting: T::NARROW.then(|| Waiting {
                            totals: MatrixMut::new(
                                totals,
                                rows.div_ceil(PANEL),
                                pitch * PANEL,
                                pitch * PANEL,
                            ),
                            last,
                            twice: false,
                        }),
                        epilogue: K::block(&steps, 0..rows, 0..pitch, last),
                        core: &part.core,
                        source: Source::Scratch,
                    });
                }
                turn(
                    part.output.block(images.clone(), columns),
                    Matrix::new(sums, rows, count, pitch),
                );
            }
        }
    }
}

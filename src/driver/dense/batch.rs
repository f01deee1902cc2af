//! A fully connected layer over a batch. The images take the place of pixels, so that a block of them
//! reads the weights once.

use super::panels;
use crate::activation::Activation;
use crate::driver::cuts::{even_share, pieces};
use crate::driver::part::epilogue;
use crate::driver::{Driver, Grain, Part, scratch};
use crate::geometry::{Axis, Geometry};
use crate::kernel::contract::dense::{DenseKernels, Offsets, Product, Source};
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::{Core, Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::weights::PANEL;

/// The most images and output channels in a block.
const IMAGES: usize = 48;
const CHANNELS: usize = 512;

/// Runs the geometry of [`Batch::geometry`].
pub(super) struct Batch<K>(pub K);

impl<K: DenseKernels> Batch<K> {
    /// The batch as one image, with a plane for each image and a row for each channel, unless the
    /// images are too few to fill most of a vector.
    pub fn geometry(layer: &ConvLayer, images: usize) -> Option<Geometry> {
        let axis = |input, output| Axis {
            input,
            output,
            kernel: 1,
            stride: 1,
            dilation: 1,
            before: 0,
            after: 0,
        };
        let (y, x) = (axis(layer.in_channels, layer.out_channels), axis(1, 1));
        (2 * images > K::LANES).then_some(Geometry {
            in_channels: images,
            out_channels: images,
            y,
            x,
        })
    }

    /// The floats of a block's inputs, and of its sums or its residual.
    fn lens(layer: &ConvLayer, images: usize) -> [usize; 2] {
        let pitch = images.min(IMAGES).next_multiple_of(K::LANES);
        let depth = layer.in_channels.min(Core::most(|core| core.depth));
        [depth * pitch, layer.out_channels.min(CHANNELS) * pitch]
    }
}

/// Copies each column of `from` to a row of `to`.
fn turn(mut to: MatrixMut<'_>, from: Matrix<'_>) {
    for row in 0..from.rows() {
        to.block(0..from.columns(), row..row + 1).set_column(from.row(row));
    }
}

impl<K: DenseKernels> Driver<ConvLayer> for Batch<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "dense_pointwise_batch"]
    }

    fn grain(&self, _: &ConvLayer, geometry: &Geometry) -> Grain {
        let rows_first = geometry.y.output > geometry.out_channels;
        Grain { channels: K::TILE, rows: PANEL, rows_first }
    }

    fn scratch(&self, layer: &ConvLayer, geometry: &Geometry) -> usize {
        let [inputs, sums] = Self::lens(layer, geometry.out_channels);
        scratch::bytes::<f32>(inputs + 2 * sums)
    }

    fn run(
        &self,
        layer: &ConvLayer,
        geometry: &Geometry,
        mut part: Part<'_>,
        mut scratch: &mut [u8],
    ) {
        let ([inputs, sums], taps) = (Self::lens(layer, geometry.out_channels), layer.in_channels);
        let [inputs, sums, residual] =
            [inputs, sums, sums].map(|len| scratch::take(&mut scratch, len));
        let batch =
            Matrix::new(&part.input[part.channels.start * taps..], part.channels.len(), taps, taps);
        let mut offsets = Offsets::EMPTY;
        for images in pieces(0..batch.rows(), IMAGES) {
            // The lanes past the last image compute on zeros.
            let (count, pitch) = (images.len(), images.len().next_multiple_of(K::LANES));
            if count < pitch {
                inputs.fill(0.0);
                residual.fill(0.0);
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
                for pass in pieces(0..taps, even_share(taps, part.core.depth)) {
                    turn(
                        MatrixMut::new(inputs, pass.len(), count, pitch),
                        batch.block(images.clone(), pass.clone()),
                    );
                    offsets.set_strided(pass.len(), [pitch, K::TILE]);
                    self.0.multiply(Product {
                        input: Matrix::new(inputs, 1, inputs.len(), 0),
                        run: pitch,
                        offsets: &offsets,
                        weights: panels::block(&layer.weights, &channels, &pass),
                        lane: channels.start % PANEL,
                        sums: MatrixMut::new(sums, rows, pitch, pitch),
                        bias: (pass.start == 0).then(|| &layer.bias[channels.clone()]),
                        epilogue: match pass.end == taps {
                            true => epilogue(layer, channels.clone(), residual),
                            false => Epilogue::only(Activation::None),
                        },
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

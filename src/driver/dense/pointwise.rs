//! Staging for 1x1 convolutions, whose planes are one run of pixels.
//!
//! Planes lie at distances that can put all of a tile's inputs in a few cache sets, so a block is
//! packed as `[tile][channel][pixel]`.

use super::block::{Block, Pass};
use super::{BLOCK, even_share, pieces};
use crate::geometry::Geometry;
use crate::kernel::contract::dense::{DenseKernels, MAX_DEPTH, Offsets};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;

pub(super) struct Pointwise {
    /// Input channels in a pass.
    depth: usize,
    /// Pixels in a block: whole tiles.
    pixels: usize,
}

impl Pointwise {
    pub fn new<K: DenseKernels>(layer: &ConvLayer, geometry: &Geometry) -> Self {
        let depth = even_share(layer.depth(), MAX_DEPTH);
        let pixels = (BLOCK / depth).min(geometry.out_plane());
        Self { depth, pixels: pixels / K::TILE * K::TILE }
    }

    pub fn staged_len(&self) -> usize {
        self.depth * self.pixels
    }

    pub fn run<K: DenseKernels>(&self, mut block: Block<'_, '_, K>, staged: &mut [f32]) {
        let (layer, plane, isa) = (block.layer, block.geometry.in_plane(), block.dense.isa);
        let (total, channels) = (block.part.output.columns(), layer.depth());
        let (tiles, vectors) = (total / K::TILE * K::TILE, total / K::LANES * K::LANES);
        let image = &block.part.input[block.part.rows.start * block.geometry.x.input..];
        let mut offsets = Offsets::EMPTY;
        for group in block.groups() {
            let input = |channel: usize, pixel: usize| {
                &image[(group * channels + channel) * plane + pixel..]
            };
            for pixels in pieces(0..tiles, self.pixels) {
                let count = pixels.len() / K::TILE;
                for taps in pieces(0..channels, self.depth) {
                    let pitch = taps.len() * K::TILE;
                    let mut packed = MatrixMut::new(staged, count, pitch, pitch);
                    for (index, channel) in taps.clone().enumerate() {
                        let to = packed.block(0..count, index * K::TILE..(index + 1) * K::TILE);
                        isa.scatter(to, &input(channel, pixels.start)[..pixels.len()]);
                    }
                    offsets.set_strided(taps.len(), K::TILE);
                    let pass = Pass { group, taps, offsets: &offsets };
                    block.multiply(
                        &pass,
                        pixels.clone(),
                        Matrix::new(staged, count, pitch, pitch),
                        K::TILE,
                    );
                }
            }
            // Less than a tile is read where it lies.
            for taps in pieces(0..channels, self.depth).filter(|_| tiles < total) {
                offsets.set_strided(taps.len(), plane);
                let (rest, pass) =
                    (input(taps.start, tiles), Pass { group, taps, offsets: &offsets });
                if tiles < vectors {
                    let input = Matrix::new(rest, 1, rest.len(), 0);
                    block.multiply(&pass, tiles..vectors, input, K::TILE);
                }
                if vectors < total {
                    block.multiply_tail(&pass, vectors..total, &rest[vectors - tiles..]);
                }
            }
        }
    }
}

//! Staging for 1x1 convolutions, whose planes are one run of pixels.
//!
//! Planes lie at distances that can put all of a tile's inputs in a few cache sets, so a block is
//! packed as `[tile][channel][pixel]`.

use super::BLOCK;
use super::block::{Block, Pass};
use super::panels::Panels;
use crate::driver::cuts::{even_share, pieces};
use crate::geometry::Geometry;
use crate::kernel::contract::dense::{DenseKernels, Offsets};
use crate::kernel::{Matrix, MatrixMut};

pub(super) struct Pointwise {
    /// Input channels in a pass.
    depth: usize,
    /// Pixels in a block: whole tiles.
    pixels: usize,
}

impl Pointwise {
    pub fn new<K: DenseKernels>(weights: &Panels, geometry: &Geometry) -> Self {
        let depth = weights.depth();
        let pixels = even_share(geometry.out_plane(), BLOCK / depth).next_multiple_of(K::TILE);
        Self { depth, pixels }
    }

    pub fn staged_len(&self) -> usize {
        self.depth * self.pixels
    }

    /// Packs one row of `planes` per channel. The last tile may be short.
    #[inline]
    fn stage<K: DenseKernels>(isa: K, planes: Matrix<'_>, staged: &mut [f32]) {
        let (channels, pitch) = (planes.rows(), planes.rows() * K::TILE);
        let (tiles, rest) = (planes.columns() / K::TILE, planes.columns() % K::TILE);
        if tiles > 0 {
            isa.scatter(
                &mut staged[..tiles * pitch],
                planes.block(0..channels, 0..tiles * K::TILE),
            );
        }
        if rest > 0 {
            let to = MatrixMut::new(&mut staged[tiles * pitch..], channels, rest, K::TILE);
            isa.gather(to, planes.skip_columns(tiles * K::TILE), 1);
        }
    }

    pub fn run<K: DenseKernels>(&self, mut block: Block<'_, '_, K>, staged: &mut [f32]) {
        let (plane, channels) = (block.geometry.in_plane(), block.dense.weights.taps());
        let image = &block.part.input[block.part.rows.start * block.geometry.x.input..];
        let mut offsets = Offsets::EMPTY;
        for group in block.groups() {
            for pixels in pieces(0..block.part.output.columns(), self.pixels) {
                for taps in pieces(0..channels, self.depth) {
                    let first = &image[(group * channels + taps.start) * plane + pixels.start..];
                    let planes = Matrix::new(first, taps.len(), pixels.len(), plane);
                    Self::stage(block.dense.isa, planes, staged);

                    let (pitch, vectors) =
                        (taps.len() * K::TILE, pixels.len() / K::LANES * K::LANES);
                    let input = Matrix::new(staged, pixels.len().div_ceil(K::TILE), pitch, pitch);
                    let tail = &staged[vectors / K::TILE * pitch + vectors % K::TILE..];
                    offsets.set_strided(taps.len(), K::TILE);
                    let pass = Pass { group, taps, offsets: &offsets };
                    block.multiply(&pass, pixels.clone(), (input, K::TILE), tail);
                }
            }
        }
    }
}

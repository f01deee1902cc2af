//! Staging for 1x1 convolutions, whose planes are one run of pixels.
//!
//! Planes lie at distances that can put all of a tile's inputs in a few cache sets, so a block is
//! packed as `[tile][channel][pixel]`.

use super::sums::{Pass, Staged, Sums};
use crate::driver::cuts::{even_share, pieces};
use crate::geometry::Geometry;
use crate::kernel::contract::dense::{DenseKernels, Offsets, span_tiles};
use crate::kernel::{Core, Matrix, MatrixMut};
use crate::layer::ConvLayer;

pub(super) struct Pointwise {
    /// Input channels in a pass.
    depth: usize,
    /// The most whole tiles in a block. The last block also takes the pixels left over.
    tiles: usize,
    tile: usize,
    /// Whether a block is packed straight into L1, while the product before it fetches its input.
    in_l1: bool,
}

impl Pointwise {
    pub fn new<K: DenseKernels>(layer: &ConvLayer, geometry: &Geometry, core: &Core) -> Self {
        let (taps, floats) = (layer.weights.taps(), core.l2 / size_of::<f32>());
        let depth = even_share(taps, core.depth);
        // Each block reads all the weights, so small blocks need them to stay in L2.
        let in_l1 = K::FETCHES_NEXT && taps * layer.group_outputs() <= floats / 2;
        let tiles = match in_l1 {
            true => span_tiles(core, K::TILE, depth).min(16),
            false => floats / 4 / K::TILE / depth,
        };
        let tiles = tiles.min(geometry.out_plane() / K::TILE).max(1);
        Self { depth, tiles, tile: K::TILE, in_l1 }
    }

    /// The staged floats.
    pub fn len(&self) -> usize {
        self.depth * (self.tiles + 1) * self.tile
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

    pub fn run<K: DenseKernels>(
        &self,
        mut sums: Sums<'_, '_, K>,
        geometry: &Geometry,
        staged: &mut [f32],
    ) {
        let (plane, channels) = (geometry.in_plane(), sums.layer.weights.taps());
        let (image, total) = (sums.part.input, sums.part.output.columns());
        let image = &image[sums.part.rows.start * geometry.x.input..];
        let block = even_share((total / K::TILE).max(1), self.tiles) * K::TILE;
        let block_at = |start: usize| {
            start..if total - start < block + K::TILE { total } else { start + block }
        };
        let mut offsets = Offsets::EMPTY;
        for group in sums.groups() {
            let planes = Matrix::new(&image[group * channels * plane..], channels, total, plane);
            let mut pixels = block_at(0);
            while !pixels.is_empty() {
                let next_pixels = block_at(pixels.end);
                for taps in pieces(0..channels, self.depth) {
                    Self::stage(sums.isa, planes.block(taps.clone(), pixels.clone()), staged);
                    let next = self.in_l1.then(|| match taps.end < channels {
                        true => planes.block(taps.end..channels, pixels.clone()),
                        false => planes.block(0..channels, next_pixels.clone()),
                    });
                    let (pitch, whole) = (taps.len() * K::TILE, pixels.len() / K::LANES * K::LANES);
                    let staged = Staged {
                        vectors: Matrix::new(staged, pixels.len().div_ceil(K::TILE), pitch, pitch),
                        run: K::TILE,
                        tail: &staged[whole / K::TILE * pitch + whole % K::TILE..],
                        next,
                    };
                    offsets.set_strided(taps.len(), K::TILE);
                    sums.add(&Pass { group, taps, offsets: &offsets }, pixels.clone(), staged);
                }
                pixels = next_pixels;
            }
        }
    }
}

//! Port of `SlidingwindowConv3x3s1Faster` and `SlidingwindowConv3x3s2Faster`.
//!
//! A block of padded input rows is staged as `[row][channel][column]`. For four output channels at
//! a time, sums start as the bias in `[row][column][4]`, take one input channel per kernel call,
//! two rows at once, and are transposed into the output. Leftover channels go one at a time.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use super::lanes;
use crate::cpu::Core;
use crate::driver::pack::{Lattice, Patch};
use crate::driver::{Built, Driver, Grain, Part, pieces, scratch};
use crate::kernel::Matrix;
use crate::layer::{ConvLayer, Geometry};
use crate::port::kernel::contract::packed::{AHEAD, PackedKernels, Pair};

/// The floats in the L2 cache that a block of rows is sized for.
const CACHE: usize = 512 * 1024 / size_of::<f32>();

struct Packed<K> {
    isa: K,
    /// The weights of the whole fours of output channels, as `[four][input channel][tap][4]`.
    quads: Vec<f32>,
}

pub(crate) fn driver<K: PackedKernels>(isa: K, layer: &ConvLayer) -> Built<ConvLayer> {
    let size = [layer.out_channels / 4 * 4, layer.in_channels * 9];
    let quads = lanes::pack(size, 4, |channel| layer.filter(channel))?;
    Ok(Box::new(Packed { isa, quads }))
}

/// The sizes of a block of rows.
struct Block {
    stride: usize,
    /// Output rows, an even number.
    rows: usize,
    /// Output columns, rounded up to whole tiles.
    columns: usize,
    /// Staged columns of one channel.
    width: usize,
    /// The floats of one staged row of all channels.
    pitch: usize,
}

impl Block {
    fn new(layer: &ConvLayer, geometry: &Geometry) -> Self {
        let stride = layer.window.stride[0];
        let columns = geometry.x.output.next_multiple_of(4);
        let width = (columns - 1) * stride + 3;
        let pitch = width.saturating_mul(layer.in_channels);
        let per_row = pitch.saturating_mul(stride).saturating_add(4 * columns);
        let fitting = CACHE.saturating_sub(pitch.saturating_mul(3 - stride)) / per_row;
        let rows = (fitting.min(geometry.y.output) / 2 * 2).max(2);
        Self { stride, rows, columns, width, pitch }
    }

    /// The input rows under `rows` output rows.
    fn input_rows(&self, rows: usize) -> usize {
        (rows - 1) * self.stride + 3
    }

    fn staged_len(&self) -> usize {
        self.pitch.saturating_mul(self.input_rows(self.rows)).saturating_add(AHEAD)
    }

    fn sums_len(&self) -> usize {
        (4 * self.columns).saturating_mul(self.rows).saturating_add(AHEAD)
    }

    /// The staged rows of every channel under a pair of output rows.
    fn band<'a>(&self, staged: &'a [f32], pair: usize) -> Matrix<'a> {
        let first = 2 * pair * self.stride * self.pitch;
        Matrix::new(&staged[first..], self.input_rows(2), self.pitch + AHEAD, self.pitch)
    }
}

impl<K: PackedKernels> Packed<K> {
    fn stage(
        &self,
        geometry: &Geometry,
        block: &Block,
        image: &[f32],
        rows: &Range<usize>,
        staged: &mut [f32],
    ) {
        let count = block.input_rows(rows.len().next_multiple_of(2));
        let top = rows.start * block.stride;
        // Columns of padding keep the zeros that they got once; rows of padding move.
        let inside = geometry.y.inside(top, 1, count);
        staged[..inside.start * block.pitch].fill(0.0);
        staged[inside.end * block.pitch..count * block.pitch].fill(0.0);
        let patch =
            Patch::new(geometry, Lattice { origin: [top, 0], step: [1, 1] }, [count, block.width]);
        for (channel, plane) in image.chunks(geometry.in_plane()).enumerate() {
            patch.copy(self.isa, plane, &mut staged[channel * block.width..], block.pitch);
        }
    }

    /// Sums `pairs` pairs of rows of the four output channels from `channel`.
    fn quad(
        &self,
        layer: &ConvLayer,
        block: &Block,
        channel: usize,
        pairs: usize,
        staged: &[f32],
        sums: &mut [f32],
    ) {
        let (columns, filter_len) = (block.columns, layer.in_channels * 9);
        let bias = layer.bias[channel..].first_chunk().expect("a whole four");
        self.isa.repeat(&mut sums[..pairs * 8 * columns], bias);
        let (filters, _) = self.quads[channel * filter_len..][..4 * filter_len].as_chunks();
        for pair in 0..pairs {
            let (band, sums) = (block.band(staged, pair), &mut sums[pair * 8 * columns..]);
            for (index, weights) in filters.iter().enumerate() {
                let pair = Pair { input: band.skip_columns(index * block.width), sums, columns };
                match block.stride {
                    1 => self.isa.s1_quad(pair, weights),
                    _ => self.isa.s2_quad(pair, weights),
                }
            }
        }
    }

    /// Sums `pairs` pairs of rows of one leftover output channel.
    fn single(
        &self,
        layer: &ConvLayer,
        block: &Block,
        channel: usize,
        pairs: usize,
        staged: &[f32],
        sums: &mut [f32],
    ) {
        let columns = block.columns;
        let body = columns / K::SINGLE_COLUMNS * K::SINGLE_COLUMNS;
        self.isa.repeat(&mut sums[..pairs * 2 * columns], &[layer.bias[channel]; 4]);
        let (filters, _) = layer.filter(channel).as_chunks();
        for pair in 0..pairs {
            let (band, sums) = (block.band(staged, pair), &mut sums[pair * 2 * columns..]);
            for (index, weights) in filters.iter().enumerate() {
                let input = band.skip_columns(index * block.width);
                let pair = Pair { input, sums, columns };
                match block.stride {
                    _ if body == 0 => {}
                    1 => self.isa.s1_single(pair, weights),
                    _ => self.isa.s2_single(pair, weights),
                }
                if body < columns {
                    add_half_tile(input, block.stride, weights, sums, columns);
                }
            }
        }
    }
}

/// The last four columns of a leftover channel on armv7, whose tile is eight wide. As in the
/// original they are scalar code, which sums the products first and keeps subnormals.
fn add_half_tile(
    input: Matrix<'_>,
    stride: usize,
    weights: &[f32; 9],
    sums: &mut [f32],
    columns: usize,
) {
    for y in 0..2 {
        let rows = [0, 1, 2]
            .map(|row| &input.row(y * stride + row)[(columns - 4) * stride..][..3 * stride + 3]);
        for (x, sum) in sums[(y + 1) * columns - 4..][..4].iter_mut().enumerate() {
            let product = |tap: usize| rows[tap / 3][x * stride + tap % 3] * weights[tap];
            *sum += (1..9).fold(product(0), |total, tap| total + product(tap));
        }
    }
}

impl<K: PackedKernels> Driver<ConvLayer> for Packed<K> {
    fn name(&self, layer: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, ["packed_3x3s1", "packed_3x3s2"][layer.window.stride[0] - 1]]
    }

    fn grain(&self, _: &ConvLayer, _: &Geometry, _: &Core) -> Grain {
        // The order of the taps depends on the parity of the row.
        Grain { channels: 4, rows: 2, rows_first: true }
    }

    fn scratch(&self, layer: &ConvLayer, geometry: &Geometry, _: &[Core]) -> usize {
        let block = Block::new(layer, geometry);
        scratch::bytes::<f32>(block.staged_len().saturating_add(block.sums_len()))
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, mut part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        let (block, width) = (Block::new(layer, geometry), geometry.x.output);
        let (staged, sums) = scratch.split_at_mut(block.staged_len());
        staged.fill(0.0);
        for rows in pieces(part.rows.clone(), block.rows) {
            let pairs = rows.len().div_ceil(2);
            let pixels =
                (rows.start - part.rows.start) * width..(rows.end - part.rows.start) * width;
            self.stage(geometry, &block, part.input, &rows, staged);
            let quads = part.channels.len() / 4 * 4;
            for index in (0..quads).step_by(4) {
                self.quad(layer, &block, part.channels.start + index, pairs, staged, sums);
                for (first, row) in
                    pixels.clone().step_by(width).zip(sums.chunks(4 * block.columns))
                {
                    self.isa
                        .transpose(part.output.block(index..index + 4, first..first + width), row);
                }
                (index..index + 4)
                    .for_each(|index| part.apply_epilogue(self.isa, layer, index, pixels.clone()));
            }
            for index in quads..part.channels.len() {
                self.single(layer, &block, part.channels.start + index, pairs, staged, sums);
                let lines = part.output.row(index)[pixels.clone()].chunks_mut(width);
                lines
                    .zip(sums.chunks(block.columns))
                    .for_each(|(line, row)| line.copy_from_slice(&row[..width]));
                part.apply_epilogue(self.isa, layer, index, pixels.clone());
            }
        }
    }
}

//! Port of `conv_3x3s1_depthwise_fp32`.
//!
//! A block of padded rows of four channels is staged as `[row][column][4]`. Each tile of two rows
//! and four columns is summed into a buffer, then transposed into the output with its bias.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::array;
use core::ops::Range;

use crate::cpu::Core;
use crate::driver::{Built, Driver, Grain, Part, pieces, scratch};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::Activation;
use crate::port::driver::lanes;
use crate::port::kernel::contract::depthwise::{DepthwiseLoops, TILE_INPUTS};

/// The output rows that are staged at once, an even number.
const BLOCK_ROWS: usize = 16;

/// The floats by which the last tile of a row can pass it. They reach only unused sums.
const OVERHANG: usize = 12;

struct C4<K> {
    isa: K,
    /// For each four channels, nine taps and the bias as `[10][4]`. Missing channels are zero.
    quads: Vec<f32>,
}

pub(crate) fn driver<K: DepthwiseLoops>(isa: K, layer: &ConvLayer) -> Built<ConvLayer> {
    let values = |channel| layer.filter(channel).iter().chain([&layer.bias[channel]]);
    let quads = lanes::pack([layer.out_channels, 10], 4, values)?;
    Ok(Box::new(C4 { isa, quads }))
}

/// What the tiles of four channels share.
#[derive(Clone, Copy)]
struct Quad<'a> {
    weights: &'a [f32; 36],
    bias: &'a [f32; 4],
    relu: bool,
}

/// The floats of one staged row.
fn pitch(geometry: &Geometry) -> usize {
    (geometry.x.output + 2).saturating_mul(4)
}

fn staged_len(geometry: &Geometry) -> usize {
    let rows = geometry.y.output.next_multiple_of(2).min(BLOCK_ROWS) + 2;
    pitch(geometry).saturating_mul(rows).saturating_add(OVERHANG)
}

impl<K: DepthwiseLoops> C4<K> {
    /// Stages the input under output `rows`. Columns of padding keep the zeros that they got once.
    fn stage(&self, geometry: &Geometry, planes: [&[f32]; 4], rows: Range<usize>, to: &mut [f32]) {
        let Geometry { y, x, .. } = geometry;
        for (row, staged) in (rows.start..rows.end + 2).zip(to.chunks_mut(pitch(geometry))) {
            let staged = &mut staged.as_chunks_mut().0[x.before..][..x.input];
            match y.position(row, 0) {
                Some(row) => self.isa.interleave(staged, planes.map(|all| &all[row * x.input..])),
                None => staged.fill([0.0; 4]),
            }
        }
    }

    /// Computes two output rows, which each of the four rows of `to` holds back to back.
    fn pair(&self, mut to: MatrixMut<'_>, input: Matrix<'_>, quad: &Quad<'_>) {
        let (Quad { weights, bias, relu }, width) = (*quad, to.columns() / 2);
        let under = |x: usize| input.block(0..4, 4 * x..4 * x + TILE_INPUTS);
        let mut sums = [0.0; 32];
        for x in (0..width / 4).map(|tile| 4 * tile) {
            self.isa.sum_tile(&mut sums, under(x), weights);
            self.isa.write_tile(to.block(0..4, x..x + width + 4), &sums, bias, relu);
        }
        let x = width / 4 * 4;
        if x < width {
            let mut tail = [0.0; 32];
            self.isa.sum_tile(&mut sums, under(x), weights);
            self.isa.write_tile(MatrixMut::new(&mut tail, 4, 8, 8), &sums, bias, relu);
            for (rows, tail) in to.rows_from::<4>(0).into_iter().zip(tail.as_chunks::<8>().0) {
                for (column, x) in (x..width).enumerate() {
                    (rows[x], rows[width + x]) = (tail[column], tail[4 + column]);
                }
            }
        }
    }

    /// Computes the rows that `to` holds of up to four channels. A pair that lacks a channel or its
    /// lower row goes through `spare`.
    fn block(
        &self,
        geometry: &Geometry,
        mut to: MatrixMut<'_>,
        quad: &Quad<'_>,
        staged: &[f32],
        spare: &mut [f32],
    ) {
        let (pitch, len) = (pitch(geometry), 2 * geometry.x.output);
        for (pair, first) in (0..to.columns()).step_by(len).enumerate() {
            let input = Matrix::new(&staged[2 * pair * pitch..], 4, pitch + OVERHANG, pitch);
            let mut to = to.block(0..to.rows(), first..to.columns().min(first + len));
            if (to.rows(), to.columns()) == (4, len) {
                self.pair(to, input, quad);
            } else {
                self.pair(MatrixMut::new(spare, 4, len, len), input, quad);
                for channel in 0..to.rows() {
                    let row = to.row(channel);
                    row.copy_from_slice(&spare[channel * len..][..row.len()]);
                }
            }
        }
    }
}

impl<K: DepthwiseLoops> Driver<ConvLayer> for C4<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, "depthwise_c4_3x3s1"]
    }

    fn grain(&self, _: &ConvLayer, _: &Geometry, _: &Core) -> Grain {
        Grain { channels: 4, rows: 2, rows_first: false }
    }

    fn scratch(&self, _: &ConvLayer, geometry: &Geometry, _: &[Core]) -> usize {
        scratch::bytes::<f32>(
            staged_len(geometry).saturating_add(geometry.x.output.saturating_mul(8)),
        )
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, mut part: Part<'_>, scratch: &mut [u8]) {
        let scratch = scratch::all::<f32>(scratch);
        let (staged, spare) = scratch.split_at_mut(staged_len(geometry));
        staged.fill(0.0);
        let relu = layer.activation == Activation::Relu
            && layer.scale_shift.is_none()
            && part.residual.is_none();
        let (Range { start: top, end: bottom }, width) = (part.rows.clone(), geometry.x.output);
        for (index, channel) in part.channels.clone().enumerate().step_by(4) {
            let count = (part.channels.end - channel).min(4);
            // The lanes of missing channels repeat the last one, and are dropped.
            let planes =
                array::from_fn(|lane| geometry.plane(part.input, channel + lane.min(count - 1)));
            let packed = &self.quads[channel * 10..][..40];
            let (weights, bias) = packed.first_chunk().zip(packed.last_chunk()).expect("40 floats");
            for rows in pieces(top..bottom, BLOCK_ROWS) {
                let pixels = (rows.start - top) * width..(rows.end - top) * width;
                self.stage(geometry, planes, rows, staged);
                let to = part.output.block(index..index + count, pixels.clone());
                self.block(geometry, to, &Quad { weights, bias, relu }, staged, spare);
                if !relu {
                    (index..index + count).for_each(|index| {
                        part.apply_epilogue(self.isa, layer, index, pixels.clone())
                    });
                }
            }
        }
    }
}

//! Resizing bytes.
//!
//! A nearest resize goes down the rows with one vector of columns at a time, and shuffles it out of one
//! vector of the input. A bilinear one converts a block of rows to f32, in which the horizontal pass is
//! exact, and rounds once as it blends two rows.

use alloc::boxed::Box;

use super::horizontal::Horizontal;
use super::samples::samples;
use super::{block_len, block_rows, float_scratch, row_table};
use crate::cpu::Core;
use crate::cpu::blocking::streaming::shuffled_rows;
use crate::driver::{Built, Driver, Grain, Part, pieces, scratch};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::resize::{BYTE_LANES, Int8ResizeKernels};
use crate::layer::{Axis, Geometry, ResizeLayer, Sampling};
use crate::quant::{QuantParams, resize_fraction};

struct Int8Resize<K> {
    isa: K,
    /// The bit that differs between a byte and its signed value.
    flip: u8,
}

pub(crate) fn driver<K: Int8ResizeKernels>(isa: K, flip: u8) -> Built<ResizeLayer, u8> {
    Ok(Box::new(Int8Resize { isa, flip }))
}

/// The input cell of each output of an axis.
fn nearest_cells(axis: &Axis) -> impl Iterator<Item = u32> {
    samples(Sampling::Nearest, axis, resize_fraction).map(|sample| sample.first)
}

impl<K: Int8ResizeKernels> Int8Resize<K> {
    fn nearest(&self, geometry: &Geometry, mut part: Part<'_, u8>, mut scratch: &mut [u8]) {
        let (Geometry { y, x, .. }, width) = (geometry, geometry.x.output);
        let offsets = scratch::take::<usize>(&mut scratch, part.rows.len());
        for (offset, row) in offsets.iter_mut().zip(nearest_cells(y).skip(part.rows.start)) {
            *offset = row as usize * x.input;
        }
        let columns = scratch::take::<u32>(&mut scratch, width);
        columns.iter_mut().zip(nearest_cells(x)).for_each(|(to, column)| *to = column);
        let tile = BYTE_LANES.min(width);
        let lanes = scratch::take::<[u8; BYTE_LANES]>(&mut scratch, width.div_ceil(tile));
        for (lanes, start) in lanes.iter_mut().zip(tiles(width, tile)) {
            for (lane, column) in lanes.iter_mut().zip(&columns[start..]) {
                *lane = (column - columns[start]).min(BYTE_LANES as u32) as u8;
            }
        }

        for (index, channel) in part.channels.clone().enumerate() {
            // A vector may go on into the next row or plane.
            let input = &part.input[channel * geometry.in_plane()..];
            for rows in pieces(0..offsets.len(), shuffled_rows(width)) {
                let (output, offsets) =
                    (&mut part.output.row(index)[rows.start * width..], &offsets[rows]);
                for (lanes, start) in lanes.iter().zip(tiles(width, tile)) {
                    let (from, mut done) = (&input[columns[start] as usize..], 0);
                    if tile == BYTE_LANES && usize::from(lanes[tile - 1]) < BYTE_LANES {
                        let passes_end = |offset: &&usize| **offset + BYTE_LANES > from.len();
                        done = offsets.len() - offsets.iter().rev().take_while(passes_end).count();
                        self.isa.shuffle_rows(
                            (&mut output[start..], width),
                            from,
                            &offsets[..done],
                            lanes,
                        );
                    }
                    for (row, offset) in offsets.iter().enumerate().skip(done) {
                        let to = output[row * width + start..][..tile].iter_mut();
                        to.zip(&columns[start..])
                            .for_each(|(to, &x)| *to = input[offset + x as usize]);
                    }
                }
            }
        }
    }

    fn bilinear(
        &self,
        layer: &ResizeLayer,
        geometry: &Geometry,
        mut part: Part<'_, u8>,
        mut scratch: &mut [u8],
    ) {
        let (Self { isa, flip }, x, max_rows) = (self, &geometry.x, block_rows(geometry));
        let horizontal =
            &mut Horizontal::<f32>::new(layer.sampling, x, max_rows, resize_fraction, &mut scratch);
        let table = row_table::<f32>(layer, geometry, &part.rows, resize_fraction, &mut scratch);
        let floats = scratch::take::<f32>(&mut scratch, max_rows * x.input);
        let (signed, width, mut done) =
            (QuantParams { scale: 1.0, zero: 0, flip: *flip }, x.output, 0);
        while done < table.len() {
            let rows = &table[done..][..block_len(&table[done..], max_rows)];
            let (top, end) = (rows[0][0][0] as usize, rows[rows.len() - 1][0][1] as usize + 1);
            for (index, channel) in part.channels.clone().enumerate() {
                let input = &geometry.plane(part.input, channel)[top * x.input..end * x.input];
                isa.dequantize(&mut floats[..input.len()], input, signed);
                let block = horizontal.run(*isa, &floats[..input.len()], end - top);
                let output = part.output.row(index)[done * width..].chunks_mut(width);
                for (to, &[inputs, weights]) in output.zip(rows) {
                    let from = inputs.map(|row| &block[(row as usize - top) * width..][..width]);
                    isa.blend_to_bytes(to, from, weights.map(f32::from_bits), *flip);
                }
            }
            done += rows.len();
        }
    }
}

impl<K: Int8ResizeKernels> Driver<ResizeLayer, u8> for Int8Resize<K> {
    fn name(&self, layer: &ResizeLayer, _: &Geometry) -> [&'static str; 2] {
        let is_nearest = layer.sampling == Sampling::Nearest;
        [K::NAME, if is_nearest { "resize_nearest" } else { "resize_bilinear" }]
    }

    fn grain(&self, _: &ResizeLayer, _: &Geometry, _: &Core) -> Grain {
        Grain { channels: 1, rows: 1, rows_first: false }
    }

    fn scratch(&self, layer: &ResizeLayer, geometry: &Geometry, _: &[Core]) -> usize {
        let Geometry { y, x, .. } = geometry;
        match layer.sampling {
            // Each column has its input and its lane.
            Sampling::Nearest if u32::try_from(y.input.max(x.input)).is_ok() => {
                let columns =
                    x.output.saturating_mul(size_of::<u32>() + 1).saturating_add(BYTE_LANES);
                scratch::bytes::<usize>(y.output).saturating_add(columns)
            }
            _ => {
                let floats = scratch::bytes::<f32>(block_rows(geometry) * x.input);
                float_scratch(layer, geometry).saturating_add(floats)
            }
        }
    }

    fn run(
        &self,
        layer: &ResizeLayer,
        geometry: &Geometry,
        part: Part<'_, u8>,
        scratch: &mut [u8],
    ) {
        match layer.sampling {
            Sampling::Nearest => self.nearest(geometry, part, scratch),
            _ => self.bilinear(layer, geometry, part, scratch),
        }
    }
}

//! The GEMMs of one panel. Its weights are transformed for six points at a time, and stay in L1.

use bytemuck::cast_slice;

use crate::cpu::blocking::winograd::int8::KC;
use crate::cpu::blocking::{even_share, odd_lines};
use crate::driver::scratch;
use crate::driver::winograd::block::{Block, Points};
use crate::kernel::api::winograd::int8::{CHANNELS, FilterPairs, Int8WinogradKernels, Products};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Geometry;

/// The cells of a pass, and the items of their weights at one point.
fn lens(geometry: &Geometry) -> [usize; 2] {
    let cells = even_share(geometry.in_channels.div_ceil(CHANNELS), KC / CHANNELS);
    [cells, odd_lines(cells * CHANNELS * CHANNELS, size_of::<i16>())]
}

pub(super) fn scratch(geometry: &Geometry) -> usize {
    scratch::bytes::<i16>(6 * lens(geometry)[1])
}

pub(super) fn multiply(
    isa: impl Int8WinogradKernels,
    block: &Block<'_, u8>,
    panel: usize,
    points: &mut Points<'_>,
    mut scratch: &mut [u8],
) {
    let (&Block { layer, layout, .. }, [most, pitch]) = (block, lens(block.geometry));
    let weights = scratch::take::<i16>(&mut scratch, 6 * pitch);
    let filters = &layer.weights.all()[panel * layer.weights.pitch()..];
    let filters: &[FilterPairs] =
        cast_slice(&filters[..layer.in_channels.div_ceil(2) * size_of::<FilterPairs>()]);
    // Only a tile's fourth row of outputs takes the last row of points.
    let [all_tiles, tall_tiles] = [block.tiles(), block.rows.len() / 4 * block.across()];
    let (cell_pitch, next) = (layout.pitch * CHANNELS, layout.input_bytes / size_of::<i16>());
    for (pass, filters) in filters.chunks(most * CHANNELS / 2).enumerate() {
        let own = 2 * CHANNELS * filters.len();
        let cells = own.div_ceil(CHANNELS * CHANNELS);
        let len = cells * CHANNELS * CHANNELS;
        // The inputs of channels that the layer lacks hold anything.
        (0..6).filter(|_| own < len).for_each(|point| weights[point * pitch..][own..len].fill(0));
        for row in 0..if tall_tiles > 0 { 6 } else { 5 } {
            isa.weights(row, filters, MatrixMut::new(weights, 6, own, pitch));
            let columns = CHANNELS * if row < 5 { all_tiles } else { tall_tiles };
            for column in 0..6 {
                let (inputs, sums) = points.at(6 * row + column);
                isa.multiply(Products {
                    inputs: Matrix::new(
                        &inputs[pass * most * cell_pitch..],
                        cells,
                        columns,
                        cell_pitch,
                    ),
                    next,
                    weights: &weights[column * pitch..][..len],
                    sums: &mut sums[..columns],
                    first: pass == 0,
                });
            }
        }
    }
}

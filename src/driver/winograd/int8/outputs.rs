//! The output transform of one panel. Each row of tiles goes down the columns into lines that stay in L1,
//! and along those into the output.

use core::ops::Range;

use crate::driver::winograd::block::{Block, Layout};
use crate::driver::{Part, pieces, scratch};
use crate::kernel::api::winograd::int8::{CHANNELS, Int8WinogradKernels, OutputConstants};
use crate::kernel::{Matrix, MatrixMut};

/// The lines of four rows at six points, and a row of outputs for each of four channels.
pub(super) fn scratch(layout: &Layout) -> usize {
    scratch::bytes::<i32>(24 * CHANNELS * layout.across) + 16 * layout.across
}

pub(super) fn transform(
    isa: impl Int8WinogradKernels,
    block: &Block<'_, u8>,
    products: Matrix<'_, i32>,
    part: &mut Part<'_, u8>,
    channels: Range<usize>,
    mut scratch: &mut [u8],
) {
    let (&Block { layer, geometry, .. }, across) = (block, block.across());
    let (line, padded, width) = (CHANNELS * across, 4 * across, geometry.x.output);
    let lines = scratch::take::<i32>(&mut scratch, 24 * line);
    let spare = scratch::take::<u8>(&mut scratch, 4 * padded);
    let constants =
        [0, 4].map(|lane| OutputConstants::new(&layer.quant, &layer.bias, channels.start + lane));
    let planes = channels.start - part.channels.start..channels.end - part.channels.start;
    let (len, end) = (block.columns.len(), (block.rows.end - part.rows.start) * width);
    for (index, rows) in pieces(block.rows.clone(), 4).enumerate() {
        for column in 0..6 {
            let from =
                core::array::from_fn(|row| &products.row(6 * row + column)[index * line..][..line]);
            isa.outputs_down(from, MatrixMut::new(&mut lines[column * line..], 4, line, 6 * line));
        }
        for (half, planes) in pieces(planes.clone(), 4).enumerate() {
            for row in rows.clone() {
                let from = &lines[(row - rows.start) * 6 * line + 4 * half..];
                let from = Matrix::new(from, 6, line - 4, line);
                let first = (row - part.rows.start) * width + block.columns.start;
                // A last tile may spill over the start of a later row of the block.
                let fits = padded == len || len == width && first + padded <= end;
                if fits && planes.len() == 4 {
                    isa.outputs_along(
                        from,
                        &constants[half],
                        part.output.block(planes.clone(), first..first + padded),
                    );
                    continue;
                }
                isa.outputs_along(from, &constants[half], MatrixMut::new(spare, 4, padded, padded));
                for (plane, outputs) in planes.clone().zip(spare.chunks(padded)) {
                    part.output.row(plane)[first..][..len].copy_from_slice(&outputs[..len]);
                }
            }
        }
    }
}

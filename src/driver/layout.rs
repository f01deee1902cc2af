//! Changing the layout in blocks that stay in L1.

use super::pieces;
use crate::cpu::blocking::streaming::{CACHED_OUTPUTS, NORMALIZE_PIXELS, TRANSPOSE_SIDE};
use crate::kernel::api::layout::{Channel, LayoutKernels, MoveKernels};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::Real;

/// Fills `to` with the transpose of the matrix at the start of `input`, whose rows are `pitch` apart.
#[inline]
pub(crate) fn transpose<T: Copy>(
    isa: impl MoveKernels<T>,
    to: MatrixMut<'_, T>,
    input: &[T],
    pitch: usize,
) {
    let (rows, columns) = (to.columns(), to.rows());
    let from = Matrix::new(input, rows, columns, pitch);
    if rows <= 4 && to.pitch_bytes() == rows * size_of::<T>() {
        let (mut to, row) = (to.joined(), |row| from.row(row));
        match rows {
            1 => to.row(0).copy_from_slice(row(0)),
            2 => isa.interleave(to.row(0), [row(0), row(1)], 2),
            3 => isa.interleave(to.row(0), [row(0), row(1), row(2)], 3),
            _ => isa.interleave(to.row(0), [row(0), row(1), row(2), row(3)], 4),
        }
    } else if (2..=4).contains(&columns) && pitch == columns {
        isa.deinterleave(to, &input[..rows * columns]);
    } else {
        transpose_blocks(isa, to, from);
    }
}

fn transpose_blocks<T: Copy>(
    isa: impl MoveKernels<T>,
    mut to: MatrixMut<'_, T>,
    from: Matrix<'_, T>,
) {
    let prefetch_output = from.rows() * from.columns() <= CACHED_OUTPUTS;
    for rows in pieces(0..from.rows(), TRANSPOSE_SIDE) {
        for columns in pieces(0..from.columns(), TRANSPOSE_SIDE) {
            let next = match columns.end < from.columns() {
                true => from.block(rows.clone(), columns.end..from.columns()),
                false => from.block(rows.end..from.rows(), 0..from.columns()),
            };
            let block = from.block(rows.clone(), columns.clone());
            isa.transpose_block(to.block(columns, rows.clone()), block, next, prefetch_output);
        }
    }
}

/// Fills each row of `planes` with its entry of `channels`, from the start of the 8-bit `pixels`.
pub(crate) fn normalize<T: Real>(
    isa: impl LayoutKernels<T>,
    mut planes: MatrixMut<'_, T>,
    pixels: &[u8],
    channels: &[Channel],
) {
    for block in pieces(0..planes.columns(), NORMALIZE_PIXELS) {
        for (row, &channel) in channels.iter().enumerate() {
            let pixels = &pixels[block.start * channel.step..];
            isa.normalize(&mut planes.row(row)[block.clone()], pixels, channel);
        }
    }
}

//! Changing the layout in blocks that stay in L1.

use super::pieces;
use crate::cpu::blocking::streaming::{CACHED_OUTPUTS, NORMALIZE_PIXELS, TRANSPOSE_SIDE};
use crate::kernel::api::layout::{Channel, LayoutKernels};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::Real;

/// Copies each channel of the channels-last `pixels` to its row of `planes`.
pub(crate) fn to_planes<T: Real>(
    isa: impl LayoutKernels<T>,
    planes: MatrixMut<'_, T>,
    pixels: &[T],
) {
    let (channels, len) = (planes.rows(), planes.columns());
    match channels {
        1 => isa.gather(planes, Matrix::new(pixels, 1, len, len), 1),
        2 | 3 => isa.deinterleave(planes, pixels),
        _ => transpose(isa, planes, Matrix::new(pixels, len, channels, channels)),
    }
}

/// The reverse of [`to_planes`].
pub(crate) fn to_pixels<T: Real>(
    isa: impl LayoutKernels<T>,
    pixels: &mut [T],
    planes: Matrix<'_, T>,
) {
    let (channels, len) = (planes.rows(), planes.columns());
    match channels {
        1 => isa.gather(MatrixMut::new(pixels, 1, len, len), planes, 1),
        2 => isa.interleave(pixels, [planes.row(0), planes.row(1)], 2),
        3 => isa.interleave(pixels, [planes.row(0), planes.row(1), planes.row(2)], 3),
        _ => transpose(isa, MatrixMut::new(pixels, len, channels, channels), planes),
    }
}

fn transpose<T: Real>(isa: impl LayoutKernels<T>, mut to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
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

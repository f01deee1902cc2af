//! Changing the layout in blocks that stay in L1.

use super::cuts::{CACHED, pieces};
use crate::kernel::api::layout::{Channel, LayoutKernels};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::element::Real;

/// The side of a block that is transposed, and the 8-bit pixels in a block. Either fills up to half
/// of a 32 KiB L1 cache.
const SIDE: usize = 64;
const PIXELS: usize = 4096;

/// Deals `pixels`, which have a channel for each row of `planes`, to those rows.
pub(crate) fn to_planes<T: Real>(
    isa: impl LayoutKernels<T>,
    planes: MatrixMut<'_, T>,
    pixels: &[T],
) {
    let (channels, len) = (planes.rows(), planes.columns());
    match channels {
        1 => isa.gather(planes, Matrix::new(pixels, 1, len, len), 1),
        2 | 3 => isa.split(planes, pixels),
        _ => turn(isa, planes, Matrix::new(pixels, len, channels, channels)),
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
        _ => turn(isa, MatrixMut::new(pixels, len, channels, channels), planes),
    }
}

fn turn<T: Real>(isa: impl LayoutKernels<T>, mut to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
    let fetches = from.rows() * from.columns() <= CACHED;
    for rows in pieces(0..from.rows(), SIDE) {
        for columns in pieces(0..from.columns(), SIDE) {
            let next = match columns.end < from.columns() {
                true => from.block(rows.clone(), columns.end..from.columns()),
                false => from.block(rows.end..from.rows(), 0..from.columns()),
            };
            let block = from.block(rows.clone(), columns.clone());
            isa.turn_far(to.block(columns, rows.clone()), block, next, fetches);
        }
    }
}

/// Fills each row of `planes` from its one of `channels` of the first of `pixels`.
pub(crate) fn normalize<T: Real>(
    isa: impl LayoutKernels<T>,
    mut planes: MatrixMut<'_, T>,
    pixels: &[u8],
    channels: &[Channel],
) {
    for block in pieces(0..planes.columns(), PIXELS) {
        for (row, &channel) in channels.iter().enumerate() {
            let pixels = &pixels[block.start * channel.step..];
            isa.normalize(&mut planes.row(row)[block.clone()], pixels, channel);
        }
    }
}

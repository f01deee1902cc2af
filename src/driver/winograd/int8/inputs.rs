//! The input transform. Eight planes are transposed into cells. Each row of tiles then goes down the columns
//! into lines that stay in L1, and along those.

use core::ops::Range;

use crate::driver::pack::{Lattice, Patch};
use crate::driver::winograd::block::{Block, Layout};
use crate::driver::{pieces, scratch};
use crate::kernel::api::winograd::int8::{CHANNELS, Int8WinogradKernels};
use crate::kernel::{Matrix, MatrixMut, prefetch};

/// The items of a line, and the bytes of a block's cells.
fn lens(layout: &Layout) -> [usize; 2] {
    let line = (4 * layout.across + 2) * CHANNELS;
    [line, (4 * layout.rows + 2) * line]
}

/// The lines of six points, a line of padding, and the cells.
pub(super) fn scratch(layout: &Layout) -> usize {
    let [line, cells] = lens(layout);
    scratch::bytes::<i16>(6 * line) + line + cells
}

pub(super) fn transform(
    isa: impl Int8WinogradKernels,
    block: &Block<'_, u8>,
    image: &[u8],
    all: Range<usize>,
    mut points: MatrixMut<'_, i16>,
    mut scratch: &mut [u8],
) {
    let (&Block { geometry, layout, .. }, quant) = (block, block.layer.quant.input);
    let ([line, cells], across, down) =
        (lens(layout), block.across(), block.rows.len().div_ceil(4));
    // The padding of the lines stays zero, which is its own transform.
    let lines = scratch::take(&mut scratch, 6 * line);
    lines.fill(0);
    let [padding, cells] = [line, cells].map(|len| scratch::take::<u8>(&mut scratch, len));
    padding.fill(quant.zero_byte());

    let lattice = Lattice { origin: [block.rows.start, block.columns.start], step: [1; 2] };
    let Patch { first: [top, left], size: [height, width], offset, pitch, .. } =
        Patch::new(geometry, lattice, [4 * down + 2, 4 * across + 2]);
    // Whole rows are transposed as one.
    let (runs, run) =
        if width == pitch { (height.min(1), height * width) } else { (height, width) };
    let (plane, len) = (geometry.in_plane(), width * CHANNELS);
    for (cell, channels) in pieces(all.clone(), CHANNELS).enumerate() {
        for index in 0..runs {
            let first = |channel: usize| &image[channel * plane + offset + index * pitch..];
            (channels.end..all.end).take(CHANNELS).for_each(|next| prefetch(&first(next)[..run]));
            let to = MatrixMut::new(&mut cells[index * len..], run, channels.len(), CHANNELS);
            isa.transpose(to, Matrix::new(first(channels.start), channels.len(), run, plane));
        }
        for row in 0..down {
            if len > 0 {
                let from = core::array::from_fn(|tap| match (4 * row + tap).wrapping_sub(top) {
                    y if y < height => &cells[y * len..][..len],
                    _ => &padding[..len],
                });
                isa.inputs_down(
                    from,
                    quant,
                    MatrixMut::new(&mut lines[left * CHANNELS..], 6, len, line),
                );
            }
            let first = (cell * layout.pitch + row * across) * CHANNELS;
            for point in 0..6 {
                let to = points.block(6 * point..6 * point + 6, first..first + across * CHANNELS);
                isa.inputs_along(&lines[point * line..][..line], to);
            }
        }
    }
}

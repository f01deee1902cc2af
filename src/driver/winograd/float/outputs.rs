//! The output transform: along the rows into lines that stay in L1, and then down those.

use core::ops::Range;

use crate::driver::winograd::block::Block;
use crate::driver::winograd::layout::Layout;
use crate::driver::{Part, pieces, scratch};
use crate::kernel::api::winograd::{Transform, WinogradKernels};
use crate::kernel::tiling::winograd::{self as transform, Lines, Outputs};
use crate::kernel::{Matrix, MatrixMut};

/// The lines of six points.
pub(super) fn scratch<T>(layout: &Layout) -> usize {
    scratch::bytes::<T>(6 * layout.output_lines_pitch())
}

pub(super) fn transform<T: Transform, K: WinogradKernels<T>>(
    isa: K,
    block: &Block<'_, T>,
    products: Matrix<'_, T>,
    part: &mut Part<'_, T>,
    channels: Range<usize>,
    mut scratch: &mut [u8],
) {
    let epilogue = part.epilogue(block.layer);
    let (layout, width) = (block.layout, block.geometry.x.output);
    let size @ [height, columns] = [block.rows.len(), block.columns.len()];
    let corner = (block.rows.start - part.rows.start) * width + block.columns.start;
    let pixels = corner..corner + (height - 1) * width + columns;
    let (tiles, pitch) = (block.tiles().next_multiple_of(K::LANES), layout.output_lines_pitch());
    let (output_lines, point_len) = (scratch::take(&mut scratch, 6 * pitch), products.columns());
    for batch in pieces(channels.clone(), layout.batch) {
        let (count, first) = (batch.len(), (batch.start - channels.start) * layout.pitch);
        // Where the tiles fill their lines, those are one long line.
        let (lines, tiles) = match tiles < layout.pitch {
            true => (Lines { count, pitch: layout.pitch }, tiles),
            false => (Lines { count: 1, pitch: 0 }, count * layout.pitch),
        };
        let tiles = tiles.next_multiple_of(K::LANES);
        for point in 0..6 {
            let from = products.block(6 * point..6 * point + 6, first..point_len);
            let to = &mut output_lines[point * pitch..];
            let to = MatrixMut::new(to, lines.count, 4 * tiles, 4 * tiles.max(layout.pitch));
            let next = match point {
                ..5 => 6 * point_len,
                _ => (count * layout.pitch).wrapping_sub(30 * point_len),
            };
            transform::outputs_along(isa, from, next, lines, to, tiles);
        }
        let rows = batch.start - part.channels.start..batch.end - part.channels.start;
        let outputs = Outputs {
            from: Matrix::new(output_lines, 6, pitch, pitch),
            line: 4 * layout.pitch,
            to: part.output.block(rows.clone(), pixels.clone()),
            size,
            width,
            bias: &block.layer.bias[batch],
            epilogue: epilogue.block(rows.clone(), pixels.clone()),
        };
        transform::outputs_down(isa, outputs);
        for row in pieces(pixels.clone(), if columns == width { pixels.len() } else { width }) {
            let row = if columns == width { row } else { row.start..row.start + columns };
            epilogue.second_pass_over(isa, &mut part.output, rows.clone(), row);
        }
    }
}

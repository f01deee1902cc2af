//! The input transform: down the columns into lines that stay in L1, and then along those.

use core::ops::Range;

use crate::cpu::blocking;
use crate::driver::winograd::block::Block;
use crate::driver::winograd::layout::Layout;
use crate::driver::{pieces, scratch};
use crate::kernel::api::winograd::{FUSED_TILES, Transform, WinogradKernels};
use crate::kernel::tiling::winograd::{self as transform, Lines};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{Axis, Geometry};

/// The lines of six points, and a line of zeros.
pub(super) fn scratch<T>(layout: &Layout) -> usize {
    scratch::bytes::<T>(6 * layout.lines_pitch() + layout.line)
}

pub(super) fn transform<T: Transform, K: WinogradKernels<T>>(
    isa: K,
    block: &Block<'_, T>,
    image: &[T],
    all: Range<usize>,
    points: MatrixMut<'_, T>,
    bytes: &mut [u8],
) {
    let (layout, across) = (block.layout, block.across());
    let bytes = &mut bytes[..scratch::<T>(layout)];
    // Without padding no line is read that was not written, but for lanes past the last tile.
    let Geometry { y, x, .. } = block.geometry;
    let is_padded = |axis: &Axis, outputs: &Range<usize>| {
        let reach = outputs.len().next_multiple_of(4) + 2;
        axis.inside(outputs.start, 1, reach).len() < reach
    };
    if is_padded(y, &block.rows) || is_padded(x, &block.columns) {
        bytes.fill(0);
    }
    let (lines, zeros) = scratch::all(bytes).split_at_mut(6 * layout.lines_pitch());
    let mut passes = Passes { isa, block, lines, zeros, points };
    for channels in pieces(all.clone(), layout.lines) {
        let planes = &image[channels.start * block.geometry.in_plane()..];
        // A row's last vector spills over the next row's tiles, so rows go in order.
        for (index, rows) in pieces(block.rows.clone(), 4 * layout.stack).enumerate() {
            let stacked = rows.len().div_ceil(4);
            for row in 0..stacked {
                passes.down(planes, channels.len(), [rows.start + 4 * row, row]);
            }
            let (channel, tile) = (channels.start - all.start, index * layout.stack * across);
            match layout.matrices {
                36 => passes.along(channel * layout.pitch + tile, [channels.len(), stacked]),
                _ => passes.along_side_by_side([channel, index], channels.len()),
            }
        }
    }
}

struct Passes<'a, T: Transform, K> {
    isa: K,
    block: &'a Block<'a, T>,
    /// Its padding stays zero, which is its own transform.
    lines: &'a mut [T],
    zeros: &'a [T],
    points: MatrixMut<'a, T>,
}

impl<T: Transform, K: WinogradKernels<T>> Passes<'_, T, K> {
    /// The first pass over `count` planes, for the row of tiles that starts at output row `top`. Its
    /// results become row `row` of each channel's stack of lines.
    #[inline(always)]
    fn down(&mut self, planes: &[T], count: usize, [top, row]: [usize; 2]) {
        let (Geometry { y, x, .. }, layout) = (*self.block.geometry, self.block.layout);
        let inside = x.inside(self.block.columns.start, 1, 4 * self.block.across() + 2);
        if inside.is_empty() {
            return;
        }
        let first = self.block.columns.start + inside.start - x.before;
        let plane = self.block.geometry.in_plane();
        let mut from = [Matrix::new(self.zeros, count, inside.len(), 0); 6];
        for (tap, from) in from.iter_mut().enumerate() {
            if let Some(y) = y.position(top, tap) {
                *from = Matrix::new(&planes[first + y * x.input..], count, inside.len(), plane);
            }
        }
        let (start, pitch) = (row * layout.line + inside.start, layout.lines_pitch());
        let to = MatrixMut::new(&mut self.lines[start..], 6, pitch - start, pitch);
        let lead = if layout.stack > 1 {
            count
        } else {
            blocking::winograd::prefetch_channels(inside.len())
        };
        let lines = Lines { count, pitch: layout.stack * layout.line };
        transform::inputs_down(self.isa, from, lead * plane, to, lines);
    }

    /// The second pass over `count` channels of one `row` of tiles, to rows of points that lie side by side.
    #[inline(always)]
    fn along_side_by_side(&mut self, [channel, row]: [usize; 2], count: usize) {
        let (layout, across) = (self.block.layout, self.block.across());
        for columns in pieces(0..across, FUSED_TILES) {
            let (block, tile) = layout.place([row, columns.start], across);
            let tiles = tile..tile + K::padded_tiles(columns.len());
            let own = 4 * columns.start;
            let from = Matrix::new(
                &self.lines[own..],
                6,
                layout.lines_pitch() - own,
                layout.lines_pitch(),
            );
            let to = self
                .points
                .block(6 * block..6 * block + 6, 6 * FUSED_TILES * channel..self.points.columns());
            transform::inputs_along_side_by_side(
                self.isa,
                from,
                Lines { count, pitch: layout.line },
                to,
                tiles,
            );
        }
    }

    /// The second pass, over `stacked` rows of tiles of `count` channels, to the points from `first` on.
    #[inline(always)]
    fn along(&mut self, first: usize, [count, stacked]: [usize; 2]) {
        let (layout, across, pitch) =
            (self.block.layout, self.block.across(), self.points.columns());
        // Lines whose tiles lie at even distances in the points can share a call.
        let (calls, lines) = match layout.stack {
            1 => (1, Lines { count, pitch: layout.pitch }),
            _ if stacked * across == layout.pitch => {
                (1, Lines { count: count * stacked, pitch: across })
            }
            _ => (count, Lines { count: stacked, pitch: across }),
        };
        for point in 0..6 {
            for call in 0..calls {
                let at = point * layout.lines_pitch() + call * layout.stack * layout.line;
                let from = Matrix::new(&self.lines[at..], lines.count, layout.line, layout.line);
                let to =
                    self.points.block(6 * point..6 * point + 6, first + call * layout.pitch..pitch);
                transform::inputs_along(self.isa, from, to, lines, K::padded_tiles(across));
            }
        }
    }
}

//! Covering a matrix with tiles that are updated in place, without a scalar tail.

use crate::cpu::Neon;
use crate::kernel::MatrixMut;

/// Tiles along a row suit the caches best, but the last one redoes the vectors that it overlaps. So a row
/// is tiled along its length only if it has this many vectors, and the second number more for each vector
/// that is redone. Shorter rows share tiles, with one vector from each.
const MIN_ROW_VECTORS: usize = 16;
const ROW_VECTORS_PER_OVERLAP: usize = 32;

/// A run of tiles, each of [`Neon::UNROLL`] vectors that lie `gap` bytes apart.
///
/// The tiles start at every `step` bytes from `first`. The last starts at `last` bytes and may overlap
/// the one before, so a kernel must load each tile before it stores the previous one.
#[derive(Clone, Copy)]
pub(super) struct TileRun {
    pub first: *mut u8,
    pub gap: usize,
    pub step: usize,
    pub last: usize,
    /// The row of a tile's first vector.
    pub row: usize,
    /// Whether a tile's other vectors are in the following rows, and not in the same one.
    pub is_vertical: bool,
}

impl TileRun {
    /// For each vector of a tile, the value of its row.
    #[inline(always)]
    pub fn row_values<T: Copy>(&self, values: &[T]) -> [T; Neon::UNROLL] {
        match self.is_vertical {
            true => *values[self.row..].first_chunk().expect("a value for each row"),
            false => [values[self.row]; Neon::UNROLL],
        }
    }
}

/// Disjoint runs that cover exactly `outputs`, in vectors of `lanes`. Panics if a row is shorter than that.
#[inline(always)]
pub(super) fn tile_runs<T: Copy>(
    outputs: MatrixMut<'_, T>,
    lanes: usize,
) -> impl Iterator<Item = TileRun> {
    let (tile, size) = (lanes * Neon::UNROLL, size_of::<T>());
    let (rows, columns) = (outputs.rows(), outputs.columns());
    assert!(columns >= lanes);
    let overlap = columns.wrapping_neg() % tile / lanes * lanes;
    let is_long = columns >= MIN_ROW_VECTORS * lanes + ROW_VECTORS_PER_OVERLAP * overlap;
    let mut row = 0;
    core::iter::from_fn(move || {
        if row >= rows {
            return None;
        }
        let is_vertical = !is_long && rows - row >= Neon::UNROLL;
        let (gap, width) = match is_vertical {
            true => (outputs.pitch_bytes(), lanes),
            false if columns >= tile => (lanes * size, tile),
            false => (0, lanes),
        };
        let (first, last) = (outputs.row_ptr(row).cast(), size * (columns - width));
        let run = TileRun { first, gap, step: size * width, last, row, is_vertical };
        row += if is_vertical { Neon::UNROLL } else { 1 };
        Some(run)
    })
}

//! Covering a matrix in place with a few vectors at a time, and no tail.

use crate::cpu::Neon;
use crate::kernel::MatrixMut;

/// A run of tiles, each of [`Neon::WAYS`] vectors that lie `gap` bytes apart.
///
/// The tiles start at every `step` bytes from `first`, and the last at `last` bytes, where it may
/// overlap the one before. So each tile is loaded before the one before it is stored.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub first: *mut u8,
    pub gap: usize,
    pub step: usize,
    pub last: usize,
    /// The row of a tile's first vector, and whether the others are in the rows below it.
    pub row: usize,
    pub down: bool,
}

impl Walk {
    /// For each vector of a tile, the one of `values` that belongs to its row.
    #[inline(always)]
    pub fn of_rows<T: Copy>(&self, values: &[T]) -> [T; Neon::WAYS] {
        match self.down {
            true => *values[self.row..].first_chunk().expect("a value for each row"),
            false => [values[self.row]; Neon::WAYS],
        }
    }
}

/// Walks that lie within `outputs` and cover it, and of which no two overlap.
/// A vector has `lanes` floats. Panics if the rows are shorter.
#[inline(always)]
pub(super) fn walks<T: Copy>(
    outputs: MatrixMut<'_, T>,
    lanes: usize,
) -> impl Iterator<Item = Walk> {
    let (tile, size) = (lanes * Neon::WAYS, size_of::<T>());
    let (rows, columns) = (outputs.rows(), outputs.columns());
    assert!(columns >= lanes);
    // A tile along a row suits caches best, but on short rows its overlap wastes too much.
    let waste = columns.wrapping_neg() % tile / lanes * lanes;
    let along = columns >= 16 * lanes + 32 * waste;
    let mut row = 0;
    core::iter::from_fn(move || {
        if row >= rows {
            return None;
        }
        let down = !along && rows - row >= Neon::WAYS;
        let (gap, width) = match down {
            true => (outputs.pitch_bytes(), lanes),
            false if columns >= tile => (lanes * size, tile),
            false => (0, lanes),
        };
        let (first, last) = (outputs.row_ptr(row).cast(), size * (columns - width));
        let walk = Walk { first, gap, step: size * width, last, row, down };
        row += if down { Neon::WAYS } else { 1 };
        Some(walk)
    })
}

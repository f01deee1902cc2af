//! Covering a matrix in place with a few vectors at a time, and no tail.

use crate::kernel::{MatrixMut, Neon};

/// A run of tiles, each of [`Neon::WAYS`] vectors that lie `gap` bytes apart.
///
/// The tiles start at every `step` bytes from `first`, and the last at `last` bytes, where it may
/// overlap the one before. So each tile is loaded before the one before it is stored.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub first: *mut f32,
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
    pub fn of_rows(&self, values: &[f32]) -> [f32; Neon::WAYS] {
        match self.down {
            true => *values[self.row..].first_chunk().expect("a value for each row"),
            false => [values[self.row]; Neon::WAYS],
        }
    }
}

/// Walks that lie within `outputs` and cover it, and of which no two overlap.
/// Panics if the rows are shorter than a vector.
#[inline(always)]
pub(super) fn walks(outputs: MatrixMut<'_>) -> impl Iterator<Item = Walk> {
    const TILE: usize = 4 * Neon::WAYS;
    let (rows, columns) = (outputs.rows(), outputs.columns());
    assert!(columns >= 4);
    // A tile along a row suits caches best, but on short rows its overlap wastes too much.
    let waste = columns.wrapping_neg() % TILE / 4 * 4;
    let along = columns >= 64 + 32 * waste;
    let mut row = 0;
    core::iter::from_fn(move || {
        if row >= rows {
            return None;
        }
        let down = !along && rows - row >= Neon::WAYS;
        let (gap, width) = match down {
            true => (outputs.pitch_bytes(), 4),
            false if columns >= TILE => (16, TILE),
            false => (0, 4),
        };
        let (first, last) = (outputs.row_ptr(row), 4 * (columns - width));
        let walk = Walk { first, gap, step: 4 * width, last, row, down };
        row += if down { Neon::WAYS } else { 1 };
        Some(walk)
    })
}

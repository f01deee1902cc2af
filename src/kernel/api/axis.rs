//! The passes of softmax, means and norms. Each walks down a strip of 16 columns, and sums in order.

use super::layout::MoveKernels;
use crate::kernel::{Matrix, MatrixMut};

/// The columns of a strip.
pub(crate) const STRIP: usize = 16;

/// A value for each column.
pub(crate) type Tile = [f32; STRIP];

/// The scales and the shifts of a strip.
#[derive(Clone, Copy)]
pub(crate) struct Affine<'a> {
    pub(in crate::kernel) lists: [&'a [f32]; 2],
    /// How many of each a row has: 1, or one for each column.
    pub(in crate::kernel) columns: usize,
    pub(in crate::kernel) pitch: usize,
}

impl<'a> Affine<'a> {
    /// One of each for a row, `pitch` apart. With a pitch of 0 all rows share them.
    #[inline]
    pub fn per_row(lists: [&'a [f32]; 2], pitch: usize) -> Self {
        Self { lists, columns: 1, pitch }
    }

    /// One of each for every value, row after row.
    #[inline]
    pub fn per_value(lists: [&'a [f32]; 2]) -> Self {
        Self { lists, columns: STRIP, pitch: STRIP }
    }

    /// Those of so many rows. Panics if there are too few.
    #[inline(always)]
    pub(in crate::kernel) fn matrices(self, rows: usize) -> [Matrix<'a>; 2] {
        let Self { lists: [scale, shift], columns, pitch } = self;
        [Matrix::new(scale, rows, columns, pitch), Matrix::new(shift, rows, columns, pitch)]
    }
}

pub(crate) trait AxisKernels: MoveKernels<f32> {
    /// The largest value of each column. Where there is a NaN, it may be any.
    fn largest(self, from: Matrix<'_>) -> Tile;

    fn sum(self, from: Matrix<'_>) -> Tile;

    /// The sums of `x - mean`, and of its square.
    fn deviations(self, from: Matrix<'_>, mean: &Tile) -> [Tile; 2];

    /// Sets `to` to the [`exp`](crate::numeric::exp::exp) of `x - largest`, and gives its sums.
    fn exponentials(self, to: MatrixMut<'_>, from: Matrix<'_>, largest: &Tile) -> Tile;

    fn multiply(self, data: MatrixMut<'_>, factor: &Tile);

    /// Sets `to` to `shift + (x - a - b) * c * scale`, where the `moments` are `a`, `b` and `c`.
    fn standardize(
        self,
        to: MatrixMut<'_>,
        from: Matrix<'_>,
        moments: &[Tile; 3],
        affine: Affine<'_>,
    );
}

/// Panics unless each matrix is a strip of the same rows, of which there is at least one.
#[inline(always)]
pub(in crate::kernel) fn check_strips(strips: &[Matrix<'_>]) {
    let rows = strips[0].rows();
    assert!(
        rows > 0 && strips.iter().all(|strip| strip.rows() == rows && strip.columns() == STRIP)
    );
}

//! A sweep pools rows of 2x2 or 3x3 windows straight from the input, with no packing.

use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;

/// The outputs that a NEON kernel of f32 makes at once, and the fewest columns of any sweep.
pub(crate) const SWEEP_TILE: usize = 4;

/// The scales that follow those of a row, so that a strip can load whole vectors. Their values do not matter.
pub(crate) const SPARE_SCALES: usize = 16;

/// The width of a window and its stride along a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SweepWindow {
    pub size: usize,
    pub stride: usize,
}

/// The same output rows of several planes, whose windows are 2 or 3 columns wide and 1 or 2 apart.
pub(crate) struct Sweep<'a, T = f32> {
    pub window: SweepWindow,
    /// One row for each plane.
    pub from: Matrix<'a, T>,
    /// The input columns that the windows of a row hold, and the distance to the next row's.
    pub inputs: usize,
    pub pitch: usize,
    /// Whether the first window starts, and the last one ends, with one column of padding. At size
    /// 2 and stride 2 the first does not.
    pub padded: [bool; 2],
    /// Stands in for a row of padding in f32.
    pub identities: &'a [f32],
    /// The output rows, in order.
    pub bands: &'a [Band<'a>],
    /// One row for each plane, from its first output.
    pub to: MatrixMut<'a, T>,
    /// The outputs of a row, and the distance to the next row's.
    pub outputs: usize,
    pub to_pitch: usize,
}

/// Output rows whose windows are alike. One that has a row of padding stands alone.
#[derive(Clone, Copy, Default)]
pub(crate) struct Band<'a> {
    pub rows: usize,
    /// Where in a plane the first window's top, middle and bottom row start, unless they are
    /// padding. Windows of size 2 skip the middle.
    pub starts: [Option<usize>; 3],
    /// For an average, the factor of each output column, and [`SPARE_SCALES`] more.
    pub scales: &'a [f32],
}

impl<T: Copy> Sweep<'_, T> {
    /// Panics unless each row has at least one tile, its inputs are exactly the columns of its windows
    /// under `window`, and every row of every band lies within its plane.
    pub(in crate::kernel) fn check(&self, reduction: Reduction, window: SweepWindow) {
        let Self { inputs, outputs, .. } = *self;
        let fits = |start: usize, rows: usize, pitch: usize, columns: usize, len: usize| {
            (rows - 1).saturating_mul(pitch).saturating_add(start).saturating_add(columns) <= len
        };
        let [left, right] = self.padded.map(usize::from);
        assert!(self.window == window && left <= window.size - window.stride);
        assert!(self.from.rows() == self.to.rows());
        assert!((SWEEP_TILE..=self.identities.len()).contains(&inputs));
        assert!((SWEEP_TILE..=self.to.columns()).contains(&outputs));
        assert!(left + inputs + right == (outputs - 1) * window.stride + window.size);
        let mut all_rows: usize = 0;
        for &Band { rows, starts, scales } in self.bands {
            let inside = |start| fits(start, rows, self.pitch, inputs, self.from.columns());
            assert!(rows > 0 && starts.iter().all(|start| start.map_or(rows == 1, inside)));
            assert!(reduction == Reduction::Max || scales.len() >= outputs);
            all_rows = all_rows.saturating_add(rows);
        }
        assert!(all_rows > 0 && fits(0, all_rows, self.to_pitch, outputs, self.to.columns()));
    }
}

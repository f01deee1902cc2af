//! Rows of small windows, read in place.

use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::Reduction;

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
    /// For an average, the factor of each output column.
    pub scales: &'a [f32],
}

/// Where one band of one plane starts.
#[allow(dead_code, reason = "some targets have only portable kernels")]
pub(in crate::kernel) struct Start {
    pub rows: usize,
    pub from: [*const f32; 3],
    pub scales: *const f32,
    pub to: *mut f32,
}

impl<T: Copy> Sweep<'_, T> {
    /// The fewest columns, of the output and of the input.
    pub const LEAST: usize = if size_of::<T>() == 1 { 8 } else { 4 };

    /// Panics unless a row is a tile at least, and just the columns of its windows under `window`,
    /// and every row of every band lies within its plane.
    pub(in crate::kernel) fn check(&self, reduction: Reduction, window: SweepWindow) {
        let Self { inputs, outputs, .. } = *self;
        let fits = |start: usize, rows: usize, pitch: usize, columns: usize, len: usize| {
            (rows - 1).saturating_mul(pitch).saturating_add(start).saturating_add(columns) <= len
        };
        let [left, right] = self.padded.map(usize::from);
        assert!(self.window == window && left <= window.size - window.stride);
        assert!(self.from.rows() == self.to.rows());
        assert!((Self::LEAST..=self.identities.len()).contains(&inputs));
        assert!((Self::LEAST..=self.to.columns()).contains(&outputs));
        assert!(left + inputs + right == (outputs - 1) * window.stride + window.size);
        let mut total: usize = 0;
        for &Band { rows, starts, scales } in self.bands {
            let inside = |start| fits(start, rows, self.pitch, inputs, self.from.columns());
            assert!(rows > 0 && starts.iter().all(|start| start.map_or(rows == 1, inside)));
            assert!(reduction == Reduction::Max || scales.len() == outputs);
            total = total.saturating_add(rows);
        }
        assert!(total > 0 && fits(0, total, self.to_pitch, outputs, self.to.columns()));
    }
}

impl Sweep<'_> {
    /// The outputs that a kernel of f32 makes at once.
    #[allow(dead_code, reason = "some targets have only portable kernels")]
    pub(in crate::kernel) const TILE: usize = Self::LEAST;

    /// Where each band of a plane starts.
    #[allow(dead_code, reason = "some targets have only portable kernels")]
    #[inline(always)]
    pub(in crate::kernel) fn starts(&self, plane: usize) -> impl Iterator<Item = Start> {
        let (cells, mut next) = (self.from.row_ptr(plane), self.to.row_ptr(plane));
        let padding = self.identities.as_ptr();
        let row = move |start: Option<usize>| start.map_or(padding, |at| cells.wrapping_add(at));
        self.bands.iter().map(move |&Band { rows, starts: [top, middle, bottom], scales }| {
            let to = next;
            next = to.wrapping_add(rows * self.to_pitch);
            Start { rows, from: [row(top), row(middle), row(bottom)], scales: scales.as_ptr(), to }
        })
    }
}

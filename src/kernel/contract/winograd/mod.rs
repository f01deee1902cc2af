//! The transforms of Winograd's F(4x4, 3x3), one axis at a time.
//!
//! Going in, six inputs `d` become six points. Coming out, six products `m` become four outputs.
//! `reference::winograd` has the formulas, whose order every ISA keeps. Passes down the columns work
//! on whole rows as they lie; passes along the rows deal four neighbouring columns into vectors of
//! tiles, or back.

pub(in crate::kernel) mod scalar;

use super::common::CommonKernels;
use super::dense::DenseKernels;
use super::epilogue::{Epilogue, Step};
use crate::kernel::{Matrix, MatrixMut};

/// Where one line per channel lies in each row of a matrix.
#[derive(Clone, Copy)]
pub(crate) struct Lines {
    pub count: usize,
    pub pitch: usize,
}

impl Lines {
    /// Panics unless every line has `len` floats within `columns`.
    #[inline(always)]
    fn check(self, len: usize, columns: usize) {
        assert!(
            len > 0
                && self.count > 0
                && (self.count - 1).saturating_mul(self.pitch).saturating_add(len) <= columns
        );
    }
}

/// Some output rows of one channel, from six rows of products.
pub(crate) struct Outputs<'a> {
    /// Six rows. Each four rows of the output take their columns, in whole tiles, one after another.
    pub from: Matrix<'a>,
    pub to: MatrixMut<'a>,
    /// The floats from an output to that of the next channel, which is fetched meanwhile.
    pub plane: usize,
    pub bias: f32,
    pub epilogue: Epilogue<'a>,
}

/// One call of [`LineKernels::outputs_down`].
#[repr(C)]
pub(in crate::kernel) struct OutputLine {
    /// Rows that do not exist repeat the last that does, so the stores go from row 3 up.
    pub to: [*mut f32; 4],
    /// Valid only with [`Step::Residual`].
    pub residual: [*const f32; 4],
    /// The bias, the scale, the shift, and nothing.
    pub values: [f32; 4],
    pub from: *const f32,
    pub from_pitch: usize,
    pub len: usize,
    /// The bytes before the last whole vector.
    pub last: usize,
    /// The bytes to the outputs to fetch.
    pub ahead: usize,
}

/// The loops along one line. Pitches are in bytes.
///
/// # Safety
///
/// Each is called only by the function of its name in [`WinogradKernels`], whose checks cover it.
/// The two `down` loops get at least `LANES` columns, unless they are the portable ones, and
/// overlap their last vector. The two `along` loops get whole vectors of tiles.
pub(in crate::kernel) trait LineKernels:
    DenseKernels<Cell = f32> + CommonKernels
{
    /// `ahead` leads from an input to one that is worth fetching.
    unsafe fn inputs_down(
        self,
        from: [*const f32; 6],
        ahead: usize,
        to: *mut f32,
        to_pitch: usize,
        len: usize,
    );
    unsafe fn inputs_along(self, from: *const f32, to: *mut f32, to_pitch: usize, tiles: usize);
    /// `pitches` lead to the next row, and to the products to fetch.
    unsafe fn outputs_along(
        self,
        from: *const f32,
        pitches: [usize; 2],
        to: *mut f32,
        tiles: usize,
    );
    unsafe fn outputs_down(self, line: &OutputLine, epilogue: &Epilogue<'_>);

    /// Runs `work`, which inlines these loops, with the ISA's features enabled.
    #[inline(always)]
    fn scope(self, work: impl FnOnce()) {
        work();
    }
}

pub(crate) trait WinogradKernels: DenseKernels<Cell = f32> + CommonKernels {
    /// Transforms six input rows of some channels down their columns, into the six rows of `to`.
    /// Each of `from` has one row per line.
    fn inputs_down(self, from: [Matrix<'_>; 6], to: MatrixMut<'_>, lines: Lines);

    /// Transforms each row of `from` along `tiles` tiles, a multiple of the lanes, into the six rows
    /// of `to`. Tiles start every four floats, and one spare tile's floats are read.
    fn inputs_along(self, from: Matrix<'_>, to: MatrixMut<'_>, lines: Lines, tiles: usize);

    /// Transforms `tiles` tiles, a multiple of the lanes, of each line in the six rows of `from`.
    /// Each line becomes a row of `to`, with four floats per tile. The next call reads `next` floats
    /// further on, with wrapping.
    fn outputs_along(
        self,
        from: Matrix<'_>,
        next: usize,
        lines: Lines,
        to: MatrixMut<'_>,
        tiles: usize,
    );

    /// Transforms down the columns, and applies the bias and the steps after the sum.
    fn outputs_down(self, outputs: Outputs<'_>);
}

impl<K: LineKernels> WinogradKernels for K {
    #[inline]
    fn inputs_down(self, from: [Matrix<'_>; 6], to: MatrixMut<'_>, lines: Lines) {
        let len = from[0].columns();
        assert!(
            to.rows() == 6
                && from.iter().all(|rows| rows.rows() == lines.count && rows.columns() == len)
        );
        lines.check(len, to.columns());
        // The next channel, or a later one if a line is over before memory can answer. Padding has no pitch.
        let ahead = from
            .iter()
            .map(Matrix::pitch_bytes)
            .fold(0, usize::max)
            .wrapping_mul(if len < 32 { 3 } else { 1 });
        self.scope(
            #[inline(always)]
            || {
                for line in 0..lines.count {
                    let from = [0, 1, 2, 3, 4, 5].map(|row| from[row].row_ptr(line));
                    let (to, pitch) =
                        (to.row_ptr(0).wrapping_add(line * lines.pitch), to.pitch_bytes());
                    // SAFETY: by the checks, all twelve rows have `len` floats.
                    unsafe {
                        match len < K::LANES {
                            true => scalar::inputs_down(from, to, pitch, len),
                            false => LineKernels::inputs_down(self, from, ahead, to, pitch, len),
                        }
                    }
                }
            },
        );
    }

    #[inline]
    fn inputs_along(self, from: Matrix<'_>, to: MatrixMut<'_>, lines: Lines, tiles: usize) {
        assert!(to.rows() == 6 && from.rows() == lines.count);
        assert!(tiles.is_multiple_of(K::LANES) && from.columns() / 4 > tiles);
        lines.check(tiles, to.columns());
        self.scope(
            #[inline(always)]
            || {
                for line in 0..lines.count {
                    let first = to.row_ptr(0).wrapping_add(line * lines.pitch);
                    // SAFETY: by the checks, the line has the tiles and the spare one, and `to` room.
                    unsafe {
                        LineKernels::inputs_along(
                            self,
                            from.row_ptr(line),
                            first,
                            to.pitch_bytes(),
                            tiles,
                        )
                    };
                }
            },
        );
    }

    #[inline]
    fn outputs_along(
        self,
        from: Matrix<'_>,
        next: usize,
        lines: Lines,
        to: MatrixMut<'_>,
        tiles: usize,
    ) {
        assert!(from.rows() == 6 && to.rows() == lines.count);
        assert!(tiles.is_multiple_of(K::LANES) && to.columns() / 4 >= tiles);
        lines.check(tiles, from.columns());
        self.scope(
            #[inline(always)]
            || {
                for line in 0..lines.count {
                    let first = from.row_ptr(0).wrapping_add(line * lines.pitch);
                    // SAFETY: by the checks, the six rows have the tiles, and `to` four floats for each.
                    unsafe {
                        LineKernels::outputs_along(
                            self,
                            first,
                            [from.pitch_bytes(), next.wrapping_mul(size_of::<f32>())],
                            to.row_ptr(line),
                            tiles,
                        )
                    };
                }
            },
        );
    }

    #[inline(always)]
    fn outputs_down(self, outputs: Outputs<'_>) {
        let Outputs { from, to, plane, bias, epilogue } = outputs;
        let (rows, len) = (to.rows(), to.columns());
        let padded = len.next_multiple_of(4);
        assert!(
            from.rows() == 6
                && len > 0
                && rows.div_ceil(4).saturating_mul(padded) <= from.columns()
        );
        epilogue.check(&to);
        let [scale, shift] = epilogue.pair(0).unwrap_or_default();
        let mut line = OutputLine {
            to: [core::ptr::null_mut(); 4],
            residual: [core::ptr::null(); 4],
            values: [bias, scale, shift, 0.0],
            from: from.row_ptr(0),
            from_pitch: from.pitch_bytes(),
            len,
            ahead: plane.wrapping_mul(size_of::<f32>()),
            last: len.saturating_sub(K::LANES) * size_of::<f32>(),
        };
        self.scope(
            #[inline(always)]
            || {
                for top in 0..rows.div_ceil(4) {
                    let rows = [0, 1, 2, 3].map(|row| (rows - 1).min(4 * top + row));
                    line.to = rows.map(|row| to.row_ptr(row));
                    if epilogue.has(Step::Residual) {
                        line.residual = rows.map(|row| epilogue.residual_ptr(row));
                    }
                    // SAFETY: by the checks, every row has `len` floats.
                    unsafe {
                        match len < K::LANES {
                            true => scalar::outputs_down(&line, &epilogue),
                            false => LineKernels::outputs_down(self, &line, &epilogue),
                        }
                    }
                    line.from = line.from.wrapping_add(padded);
                }
            },
        );
    }
}

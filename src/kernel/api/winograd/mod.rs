//! The transforms of Winograd's F(4x4, 3x3), one axis at a time.
//!
//! Going in, six inputs `d` become six points. Coming out, six products `m` become four outputs.
//! `reference::winograd` has the formulas, whose order every ISA keeps. Passes down the columns work
//! on whole rows as they lie; passes along the rows deal four neighbouring columns into vectors of
//! tiles, or back.

pub(in crate::kernel) mod scalar;
pub(in crate::kernel) mod strips;

pub(crate) use scalar::Transform;
pub(crate) use strips::{NARROW_STRIP, Strips};

use super::epilogue::EpilogueKernel;
use super::epilogue::{Epilogue, Step};
use super::gemm::DenseKernels;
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

/// A block of the outputs of some channels, from six rows of products.
pub(crate) struct Outputs<'a, T> {
    /// Six rows, with `line` floats for each channel. Each four rows of the block take their columns, in
    /// whole tiles, one after another.
    pub from: Matrix<'a, T>,
    pub line: usize,
    /// A row for each channel, from the block's first output to its last.
    pub to: MatrixMut<'a, T>,
    /// The block's rows and columns, and the distance between those rows.
    pub size: [usize; 2],
    pub width: usize,
    pub bias: &'a [T],
    pub epilogue: Epilogue<'a, T>,
}

/// One call of [`LineKernels::outputs_down`].
#[repr(C)]
pub(in crate::kernel) struct OutputLine<T = f32> {
    /// Rows that do not exist repeat the last that does, so the stores go from row 3 up.
    pub to: [*mut T; 4],
    /// Valid only with [`Step::Residual`].
    pub residual: [*const T; 4],
    /// The bias, the scale, the shift, and nothing.
    pub values: [T; 4],
    pub from: *const T,
    pub from_pitch: usize,
    pub len: usize,
    /// The bytes before the last whole vector.
    pub last: usize,
    /// The bytes to the outputs to fetch.
    pub ahead: usize,
}

/// The loops along one line, which are scalar unless an ISA has its own. Pitches are in bytes.
///
/// # Safety
///
/// Each is called only by the function of its name in [`WinogradKernels`], whose checks cover it.
/// The two `down` loops get at least `FEWEST` columns, and overlap their last vector.
/// The two `along` loops get whole vectors of tiles, or of inputs any [`whole_tiles`](Self::whole_tiles).
pub(in crate::kernel) trait LineKernels<T: Transform = f32>:
    DenseKernels<T, Cell = T> + EpilogueKernel<T>
{
    /// The fewest columns that the two `down` loops take.
    const FEWEST: usize = Self::LANES;

    /// Whether there is a [`multiply_strips`](Self::multiply_strips).
    const STRIPS: bool = false;

    /// The tiles that `inputs_along` takes for a row of `across`.
    #[inline(always)]
    fn whole_tiles(across: usize) -> usize {
        across.next_multiple_of(Self::LANES)
    }

    unsafe fn multiply_strips(self, _strips: Strips<'_, T>) {
        unreachable!("only an ISA that has strips is asked to");
    }

    /// `ahead` leads from an input to one that is worth fetching.
    #[inline(always)]
    unsafe fn inputs_down(
        self,
        from: [*const T; 6],
        _ahead: usize,
        to: *mut T,
        to_pitch: usize,
        len: usize,
    ) {
        // SAFETY: the caller's contract.
        unsafe { scalar::inputs_down(from, to, to_pitch, len) }
    }

    unsafe fn inputs_along(self, from: *const T, to: *mut T, to_pitch: usize, tiles: usize) {
        // SAFETY: the caller's contract.
        unsafe { scalar::inputs_along(from, to, to_pitch, tiles) }
    }

    /// `pitches` lead to the next row, and to the products to fetch.
    unsafe fn outputs_along(self, from: *const T, pitches: [usize; 2], to: *mut T, tiles: usize) {
        // SAFETY: the caller's contract.
        unsafe { scalar::outputs_along(from, pitches[0], to, tiles) }
    }

    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine<T>, epilogue: &Epilogue<'_, T>) {
        // SAFETY: the caller's contract.
        unsafe { scalar::outputs_down(line, epilogue) }
    }

    /// Runs `work`, which inlines these loops, with the ISA's features enabled.
    #[inline(always)]
    fn scope(self, work: impl FnOnce()) {
        work();
    }
}

pub(crate) trait WinogradKernels<T: Transform = f32>:
    DenseKernels<T, Cell = T> + EpilogueKernel<T>
{
    /// Whether there is a [`multiply_strips`](Self::multiply_strips).
    const STRIPS: bool;

    /// The fewest tiles that [`inputs_along`](Self::inputs_along) can take, of at least `across`.
    fn whole_tiles(across: usize) -> usize;

    /// One run of the product, for the tiles that do not fill the dense product's widest.
    fn multiply_strips(self, strips: Strips<'_, T>);

    /// Transforms six input rows of some channels down their columns, into the six rows of `to`.
    /// Each of `from` has one row per line. The inputs `ahead` floats further on are fetched.
    fn inputs_down(
        self,
        from: [Matrix<'_, T>; 6],
        ahead: usize,
        to: MatrixMut<'_, T>,
        lines: Lines,
    );

    /// Transforms each row of `from` along `tiles` tiles, which are whole, into the six rows
    /// of `to`. Tiles start every four floats, and one spare tile's floats are read.
    fn inputs_along(self, from: Matrix<'_, T>, to: MatrixMut<'_, T>, lines: Lines, tiles: usize);

    /// Transforms `tiles` tiles, a multiple of the lanes, of each line in the six rows of `from`.
    /// Each line becomes a row of `to`, with four floats per tile. The next call reads `next` floats
    /// further on, with wrapping.
    fn outputs_along(
        self,
        from: Matrix<'_, T>,
        next: usize,
        lines: Lines,
        to: MatrixMut<'_, T>,
        tiles: usize,
    );

    /// Transforms down the columns, and applies the bias and the steps after the sum.
    fn outputs_down(self, outputs: Outputs<'_, T>);
}

impl<T: Transform, K: LineKernels<T>> WinogradKernels<T> for K {
    const STRIPS: bool = <K as LineKernels<T>>::STRIPS;

    #[inline]
    fn whole_tiles(across: usize) -> usize {
        <K as LineKernels<T>>::whole_tiles(across)
    }

    #[inline]
    fn multiply_strips(self, strips: Strips<'_, T>) {
        strips.check();
        // SAFETY: that was the check.
        unsafe { LineKernels::multiply_strips(self, strips) }
    }

    #[inline]
    fn inputs_down(
        self,
        from: [Matrix<'_, T>; 6],
        ahead: usize,
        to: MatrixMut<'_, T>,
        lines: Lines,
    ) {
        let len = from[0].columns();
        assert!(
            to.rows() == 6
                && from.iter().all(|rows| rows.rows() == lines.count && rows.columns() == len)
        );
        lines.check(len, to.columns());
        let ahead = ahead.wrapping_mul(size_of::<T>());
        self.scope(
            #[inline(always)]
            || {
                for line in 0..lines.count {
                    let at = |row: usize| from[row].row_ptr(line);
                    let from = [at(0), at(1), at(2), at(3), at(4), at(5)];
                    let (to, pitch) =
                        (to.row_ptr(0).wrapping_add(line * lines.pitch), to.pitch_bytes());
                    // SAFETY: by the checks, all twelve rows have `len` floats.
                    unsafe {
                        match len < K::FEWEST {
                            true => scalar::inputs_down(from, to, pitch, len),
                            false => LineKernels::inputs_down(self, from, ahead, to, pitch, len),
                        }
                    }
                }
            },
        );
    }

    #[inline]
    fn inputs_along(self, from: Matrix<'_, T>, to: MatrixMut<'_, T>, lines: Lines, tiles: usize) {
        assert!(to.rows() == 6 && from.rows() == lines.count);
        assert!(tiles == <K as LineKernels<T>>::whole_tiles(tiles) && from.columns() / 4 > tiles);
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
        from: Matrix<'_, T>,
        next: usize,
        lines: Lines,
        to: MatrixMut<'_, T>,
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
                            [from.pitch_bytes(), next.wrapping_mul(size_of::<T>())],
                            to.row_ptr(line),
                            tiles,
                        )
                    };
                }
            },
        );
    }

    #[inline(always)]
    fn outputs_down(self, outputs: Outputs<'_, T>) {
        let Outputs { from, line: pitch, to, size: [rows, len], width, bias, epilogue } = outputs;
        let (padded, channels) = (len.next_multiple_of(4), Lines { count: to.rows(), pitch });
        assert!(from.rows() == 6 && bias.len() == to.rows());
        channels.check(rows.div_ceil(4).saturating_mul(padded), from.columns());
        Lines { count: rows, pitch: width }.check(len, to.columns());
        epilogue.check(&to);
        self.scope(
            #[inline(always)]
            || {
                for (channel, &bias) in bias.iter().enumerate() {
                    let [scale, shift] = epilogue.pair(channel).unwrap_or_default();
                    let (first, residual) = (to.row_ptr(channel), epilogue.residual_ptr(channel));
                    let mut line = OutputLine {
                        to: [first; 4],
                        residual: [residual; 4],
                        values: [bias, scale, shift, T::default()],
                        from: from.row_ptr(0).wrapping_add(channel * pitch),
                        from_pitch: from.pitch_bytes(),
                        len,
                        ahead: to.pitch_bytes(),
                        last: len.saturating_sub(K::LANES) * size_of::<T>(),
                    };
                    for top in 0..rows.div_ceil(4) {
                        let starts = [0, 1, 2, 3].map(|row| (rows - 1).min(4 * top + row) * width);
                        line.to = starts.map(|start| first.wrapping_add(start));
                        if epilogue.has(Step::Residual) {
                            line.residual = starts.map(|start| residual.wrapping_add(start));
                        }
                        // SAFETY: by the checks, every row has `len` floats.
                        unsafe {
                            match len < K::FEWEST {
                                true => scalar::outputs_down(&line, &epilogue),
                                false => LineKernels::outputs_down(self, &line, &epilogue),
                            }
                        }
                        line.from = line.from.wrapping_add(padded);
                    }
                }
            },
        );
    }
}

//! The loops over the lines of Winograd's transforms, with their checks.

use core::ops::Range;

use crate::kernel::api::epilogue::{Epilogue, EpilogueOp};
use crate::kernel::api::winograd::{
    FUSED_TILES, OutputLine, Rows, Transform, WinogradKernels, scalar,
};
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
        assert!(len > 0 && self.count > 0);
        assert!((self.count - 1).saturating_mul(self.pitch).saturating_add(len) <= columns);
    }

    /// One of the lines in the six rows that start at `first`, `pitch` bytes apart.
    #[inline(always)]
    fn rows<T>(self, line: usize, first: *const T, pitch: usize) -> Rows<T> {
        Rows { first: first.wrapping_add(line * self.pitch).cast_mut(), pitch }
    }
}

/// A block of the outputs of some channels, from six rows of products.
pub(crate) struct Outputs<'a, T> {
    /// Six rows, with `line` floats for each channel. Those hold the block's rows of tiles, one after
    /// another, with four floats for each tile.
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

/// Transforms six input rows of some channels down their columns, into the six rows of `to`. Each of
/// `from` has one row for each line. The inputs `prefetch` items further on are prefetched.
#[inline]
pub(crate) fn inputs_down<T: Transform, K: WinogradKernels<T>>(
    isa: K,
    from: [Matrix<'_, T>; 6],
    prefetch: usize,
    to: MatrixMut<'_, T>,
    lines: Lines,
) {
    let len = from[0].columns();
    assert!(to.rows() == 6);
    assert!(from.iter().all(|rows| rows.rows() == lines.count && rows.columns() == len));
    lines.check(len, to.columns());
    let prefetch = prefetch.wrapping_mul(size_of::<T>());
    isa.with_features(
        #[inline(always)]
        || {
            for line in 0..lines.count {
                let at = |row: usize| from[row].row_ptr(line);
                let from = [at(0), at(1), at(2), at(3), at(4), at(5)];
                let to = lines.rows(line, to.row_ptr(0), to.pitch_bytes());
                // SAFETY: by the checks, all twelve rows have `len` floats.
                unsafe {
                    match len < K::MIN_LINE {
                        true => scalar::inputs_down(from, to, len),
                        false => isa.inputs_down(from, prefetch, to, len),
                    }
                }
            }
        },
    );
}

/// Transforms each row of `from` along `tiles` tiles, which are padded, into the six rows of `to`. Tiles
/// start every four items, and the items of one spare tile are read.
#[inline]
pub(crate) fn inputs_along<T: Transform, K: WinogradKernels<T>>(
    isa: K,
    from: Matrix<'_, T>,
    to: MatrixMut<'_, T>,
    lines: Lines,
    tiles: usize,
) {
    assert!(to.rows() == 6 && from.rows() == lines.count);
    assert!(tiles == K::padded_tiles(tiles) && from.columns() / 4 > tiles);
    lines.check(tiles, to.columns());
    isa.with_features(
        #[inline(always)]
        || {
            for line in 0..lines.count {
                let to = lines.rows(line, to.row_ptr(0), to.pitch_bytes());
                // SAFETY: by the checks, the line has the tiles and the spare one, and `to` room.
                unsafe { isa.inputs_along(from.row_ptr(line), to, tiles) };
            }
        },
    );
}

/// The same for the `lines` in each of six rows, into those rows of `to` as `[line][point][FUSED_TILES]`, where
/// it fills these `tiles`.
#[inline(always)]
pub(crate) fn inputs_along_side_by_side<T: Transform, K: WinogradKernels<T>>(
    isa: K,
    from: Matrix<'_, T>,
    lines: Lines,
    to: MatrixMut<'_, T>,
    tiles: Range<usize>,
) {
    let count = tiles.len();
    assert!(count == K::padded_tiles(count) && count > 0 && tiles.end <= FUSED_TILES);
    assert!([from.rows(), to.rows()] == [6; 2] && to.columns() / (6 * FUSED_TILES) >= lines.count);
    lines.check(4 * (count + 1), from.columns());
    isa.with_features(
        #[inline(always)]
        || {
            for row in 0..6 {
                for line in 0..lines.count {
                    let first = to.row_ptr(row).wrapping_add(6 * FUSED_TILES * line + tiles.start);
                    let to = Rows { first, pitch: size_of::<[T; FUSED_TILES]>() };
                    // SAFETY: by the checks, the line has the tiles and the spare one, and `to` room.
                    unsafe {
                        isa.inputs_along(
                            from.row_ptr(row).wrapping_add(line * lines.pitch),
                            to,
                            count,
                        )
                    };
                }
            }
        },
    );
}

/// Transforms whole vectors of `tiles` of each line in the six rows of `from`. Each line becomes a row of
/// `to`, with four items for each tile. The next call reads `next` items further on, with wrapping.
#[inline]
pub(crate) fn outputs_along<T: Transform, K: WinogradKernels<T>>(
    isa: K,
    from: Matrix<'_, T>,
    next: usize,
    lines: Lines,
    to: MatrixMut<'_, T>,
    tiles: usize,
) {
    assert!(from.rows() == 6 && to.rows() == lines.count);
    assert!(tiles.is_multiple_of(K::LANES) && to.columns() / 4 >= tiles);
    lines.check(tiles, from.columns());
    let prefetch = next.wrapping_mul(size_of::<T>());
    isa.with_features(
        #[inline(always)]
        || {
            for line in 0..lines.count {
                let from = lines.rows(line, from.row_ptr(0), from.pitch_bytes());
                // SAFETY: by the checks, the six rows have the tiles, and `to` four floats for each.
                unsafe { isa.outputs_along(from, prefetch, to.row_ptr(line), tiles) };
            }
        },
    );
}

/// Transforms down the columns, and applies the bias and the epilogue.
#[inline(always)]
pub(crate) fn outputs_down<T: Transform, K: WinogradKernels<T>>(isa: K, outputs: Outputs<'_, T>) {
    let Outputs { from, line: pitch, to, size: [rows, len], width, bias, epilogue } = outputs;
    let (padded, channels) = (len.next_multiple_of(4), Lines { count: to.rows(), pitch });
    assert!(from.rows() == 6 && bias.len() == to.rows());
    channels.check(rows.div_ceil(4).saturating_mul(padded), from.columns());
    Lines { count: rows, pitch: width }.check(len, to.columns());
    epilogue.check(&to);
    isa.with_features(
        #[inline(always)]
        || {
            for (channel, &bias) in bias.iter().enumerate() {
                let [scale, shift] = epilogue.scale_shift(channel).unwrap_or_default();
                let (first, residual) = (to.row_ptr(channel), epilogue.residual_ptr(channel));
                let mut line = OutputLine {
                    to: [first; 4],
                    residual: [residual; 4],
                    values: [bias, scale, shift, T::default()],
                    from: channels.rows(channel, from.row_ptr(0), from.pitch_bytes()),
                    len,
                    prefetch: to.pitch_bytes(),
                    last: len.saturating_sub(K::LANES) * size_of::<T>(),
                };
                for top in 0..rows.div_ceil(4) {
                    let starts = [0, 1, 2, 3].map(|row| (rows - 1).min(4 * top + row) * width);
                    line.to = starts.map(|start| first.wrapping_add(start));
                    if epilogue.has(EpilogueOp::Residual) {
                        line.residual = starts.map(|start| residual.wrapping_add(start));
                    }
                    // SAFETY: by the checks, every row has `len` floats.
                    unsafe {
                        match len < K::MIN_LINE {
                            true => scalar::outputs_down(&line, &epilogue),
                            false => isa.outputs_down(&line, &epilogue),
                        }
                    }
                    line.from.first = line.from.first.wrapping_add(padded);
                }
            }
        },
    );
}

//! Functions along the middle axis of `[outer, len, inner]`, whose outer entries are called blocks.
//!
//! The kernels walk down a strip of 16 columns, and every shape is brought to that:
//!
//! | Shape | Method |
//! |---|---|
//! | `inner` of 16 or more | `strip`: each column is an axis. The last strip overlaps the one before |
//! | `inner` of 1, and a long axis | `row`: the row is folded into a strip, and its columns are then combined |
//! | `inner` of 1, and a short axis | 16 rows are transposed into a strip, and back |
//! | `inner` of 2 to 15 | Blocks are transposed into rows, and back |
//!
//! The order of a sum follows from `len` and `inner` alone.

mod row;
mod strip;

use super::layout::transpose;
use super::{pieces, scratch};
use crate::cpu::blocking::streaming::NARROW_BLOCK_VALUES;
use crate::kernel::api::axis::{Affine, AxisKernels, STRIP};
use crate::kernel::api::gather::tiles;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::arith;

/// The longest row that is summed in order, in one column of a strip.
const SHORT: usize = 48;

/// The most terms that a lane sums in f32, before their sum joins a total in f64.
const RUN: usize = 64;

/// The settings of [`norm`](crate::axis::norm).
///
/// Each scale and shift serves `repeat` neighbouring places of the axis. The lists carry on from one
/// outer entry to the next, and start again when they end. For NCHW:
///
/// | Norm | `dims` | Scales | `repeat` |
/// |---|---|---|---|
/// | Layer, along the last axis | `[n * c * h, w, 1]` | `w` | 1 |
/// | Layer, along the channels | `[n, c, h * w]` | `c` | 1 |
/// | Instance | `[n * c, h * w, 1]` | `c` | `h * w` |
/// | Group | `[n * groups, c / groups * h * w, 1]` | `c` | `h * w` |
/// | With one scale for all | Any | 1 | `len` |
#[derive(Clone, Copy, Debug)]
pub struct Norm<'a> {
    /// Finite, and not negative.
    pub epsilon: f32,
    /// `len / repeat` values for each of one or more outer entries.
    pub scale: &'a [f32],
    /// As long as `scale`.
    pub shift: &'a [f32],
    /// A divisor of `len`.
    pub repeat: usize,
}

impl<'a> Norm<'a> {
    /// The scales and the shifts of one block, whose axis is `len` long.
    #[inline]
    fn of_block(&self, block: usize, len: usize) -> [&'a [f32]; 2] {
        if self.is_shared(len) {
            return [self.scale, self.shift];
        }
        let each = len / self.repeat;
        let first = block * each % self.scale.len();
        [&self.scale[first..][..each], &self.shift[first..][..each]]
    }

    /// Whether all blocks have the same scales and shifts.
    #[inline]
    fn is_shared(&self, len: usize) -> bool {
        self.scale.len().checked_mul(self.repeat) == Some(len)
    }

    /// What the mean still lacks, and the inverse of the deviation. They come from the means of
    /// `x - mean` and of its square.
    #[inline]
    fn moments(&self, rest: f64, square: f64) -> [f32; 2] {
        let variance = square - rest * rest;
        let variance = if variance < 0.0 { 0.0 } else { variance };
        [rest as f32, 1.0 / arith::sqrt((variance + f64::from(self.epsilon)) as f32)]
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Function<'a> {
    Softmax,
    Mean,
    Norm(Norm<'a>),
}

/// A function on blocks of `[len, inner]`.
pub(crate) struct Along<'a> {
    pub function: Function<'a>,
    pub len: usize,
    pub inner: usize,
}

impl Along<'_> {
    /// The length of the output's axis.
    pub fn output_len(&self) -> usize {
        if let Function::Mean = self.function { 1 } else { self.len }
    }

    /// The blocks that fill a strip.
    pub fn block_grain(&self) -> usize {
        if self.inner == 1 && self.len <= SHORT { STRIP } else { 1 }
    }

    /// Cuts at the multiples of this leave no part narrower than a strip.
    pub fn column_grain(&self) -> usize {
        let suits = |grain: &usize| !(1..STRIP).contains(&(self.inner % grain));
        (STRIP..self.inner).step_by(STRIP).find(suits).unwrap_or(self.inner)
    }

    /// The bytes of scratch for [`blocks`](Self::blocks).
    pub fn scratch(&self) -> usize {
        let strips = if self.len <= SHORT { 4 * STRIP * self.len } else { 0 };
        scratch::bytes::<f32>(match self.inner {
            1 => strips,
            STRIP.. => 0,
            inner => strips + 2 * self.narrow_blocks() * self.len * inner,
        })
    }

    /// How many blocks of 2 to 15 columns are transposed at a time.
    fn narrow_blocks(&self) -> usize {
        (NARROW_BLOCK_VALUES / (self.len * self.inner)).max(1)
    }

    /// Computes whole blocks, from number `first` on.
    pub fn blocks(
        &self,
        isa: impl AxisKernels,
        first: usize,
        output: &mut [f32],
        input: &[f32],
        scratch: &mut [f32],
    ) {
        let (len, inner, output_len) = (self.len, self.inner, self.output_len());
        let (block, output_block) = (len * inner, output_len * inner);
        if inner == 1 {
            return self.rows(isa, |row| first + row, output, input, scratch);
        }
        if inner >= STRIP {
            let blocks = output.chunks_exact_mut(output_block).zip(input.chunks_exact(block));
            for (index, (to, from)) in (first..).zip(blocks) {
                let to = MatrixMut::new(to, output_len, inner, inner);
                self.columns(isa, index, to, Matrix::new(from, len, inner, inner));
            }
            return;
        }
        let count = self.narrow_blocks();
        let (rows, scratch) = scratch.split_at_mut(count * block);
        let (results, scratch) = scratch.split_at_mut(count * block);
        let groups = output.chunks_mut(count * output_block).zip(input.chunks(count * block));
        for (first, (output, input)) in (first..).step_by(count).zip(groups) {
            let (rows, results) = (&mut rows[..input.len()], &mut results[..output.len()]);
            transpose_each(isa, rows, input, [len, inner]);
            self.rows(isa, |row| first + row / inner, results, rows, scratch);
            transpose_each(isa, output, results, [inner, output_len]);
        }
    }

    /// Computes 16 or more columns of block number `block`.
    pub fn columns(
        &self,
        isa: impl AxisKernels,
        block: usize,
        mut to: MatrixMut<'_>,
        from: Matrix<'_>,
    ) {
        for left in tiles(from.columns(), STRIP) {
            let mut to = to.block(0..to.rows(), left..left + STRIP);
            let from = from.block(0..self.len, left..left + STRIP);
            let norm = match &self.function {
                Function::Softmax => {
                    strip::softmax(isa, to, from);
                    continue;
                }
                Function::Mean => {
                    to.row(0).copy_from_slice(&strip::mean(isa, from));
                    continue;
                }
                Function::Norm(norm) => norm,
            };
            let (moments, affine) =
                (strip::moments(isa, norm, from), norm.of_block(block, self.len));
            if norm.repeat == 1 {
                isa.standardize(to, from, &moments, Affine::per_row(affine, 1));
                continue;
            }
            for (index, rows) in pieces(0..self.len, norm.repeat).enumerate() {
                let affine = Affine::per_row(affine.map(|all| &all[index..]), 0);
                let to = to.block(rows.clone(), 0..STRIP);
                isa.standardize(to, from.block(rows, 0..STRIP), &moments, affine);
            }
        }
    }

    /// Computes contiguous axes. `block_of` gives the block that each belongs to.
    fn rows(
        &self,
        isa: impl AxisKernels,
        block_of: impl Fn(usize) -> usize,
        output: &mut [f32],
        input: &[f32],
        scratch: &mut [f32],
    ) {
        let (len, output_len) = (self.len, self.output_len());
        if len <= SHORT {
            return self.short_rows(isa, block_of, output, input, scratch);
        }
        let rows = output.chunks_exact_mut(output_len).zip(input.chunks_exact(len));
        for (index, (to, from)) in rows.enumerate() {
            match &self.function {
                Function::Softmax => row::softmax(isa, to, from),
                Function::Mean => to[0] = row::mean(isa, from),
                Function::Norm(norm) => row::norm(isa, norm, block_of(index), to, from),
            }
        }
    }

    /// The columns of a strip that no row fills hold anything, and their results are dropped.
    fn short_rows(
        &self,
        isa: impl AxisKernels,
        block_of: impl Fn(usize) -> usize,
        output: &mut [f32],
        input: &[f32],
        scratch: &mut [f32],
    ) {
        let (len, output_len) = (self.len, self.output_len());
        let (packed, scratch) = scratch.split_at_mut(STRIP * len);
        let (results, scratch) = scratch.split_at_mut(STRIP * len);
        let (scales, shifts) = scratch.split_at_mut(STRIP * len);
        let strips = output.chunks_mut(STRIP * output_len).zip(input.chunks(STRIP * len));
        for (first, (output, input)) in (0..).step_by(STRIP).zip(strips) {
            let count = input.len() / len;
            transpose(isa, MatrixMut::new(packed, len, count, STRIP), input, len);
            let to = MatrixMut::new(results, output_len, STRIP, STRIP);
            let from = Matrix::new(packed, len, STRIP, STRIP);
            match &self.function {
                // The columns differ in their scales, which are therefore packed too.
                Function::Norm(norm) if !norm.is_shared(len) => {
                    for column in 0..count {
                        let [scale, shift] = norm.of_block(block_of(first + column), len);
                        spread(&mut scales[column..], scale, norm.repeat);
                        spread(&mut shifts[column..], shift, norm.repeat);
                    }
                    let affine = Affine::per_value([scales, shifts]);
                    isa.standardize(to, from, &strip::moments(isa, norm, from), affine);
                }
                _ => self.columns(isa, 0, to, from),
            }
            transpose(isa, MatrixMut::new(output, count, output_len, output_len), results, STRIP);
        }
    }
}

/// Writes each of `values` to `repeat` rows of the first column of a packed strip.
fn spread(strip: &mut [f32], values: &[f32], repeat: usize) {
    for (rows, &value) in strip.chunks_mut(repeat * STRIP).zip(values) {
        rows.iter_mut().step_by(STRIP).for_each(|to| *to = value);
    }
}

/// Transposes each of the dense matrices in `input`.
fn transpose_each(
    isa: impl AxisKernels,
    output: &mut [f32],
    input: &[f32],
    [rows, columns]: [usize; 2],
) {
    let len = rows * columns;
    for (to, from) in output.chunks_exact_mut(len).zip(input.chunks_exact(len)) {
        transpose(isa, MatrixMut::new(to, columns, rows, rows), from, columns);
    }
}

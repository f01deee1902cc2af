//! Threads for the operators that are plain functions, and so have no plan, and for a caller's own loops.

use super::plan::check_len;
use super::scalar::Scalar;
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::cpu::blocking::CACHE_LINE;
use crate::driver::{Grain, Piece, Split};
use crate::kernel::MatrixMut;
use crate::numeric::{Item, Plain};

/// Roughly the multiply-adds that take as long as loading and storing one element.
pub(super) const MEMORY_COST: usize = 8;

/// From so many images for each thread on, a batch is shared evenly enough without cutting any.
pub(super) const IMAGES_PER_THREAD: usize = 4;

/// Threads take whole planes. If there are too few, planes are split between cache lines.
pub(super) const BY_CHANNELS: Grain = Grain { channels: 1, rows: 16, rows_first: false };

impl Context {
    /// Shares a loop of your own between the threads. Each row of `output`, of `width` values, is given to
    /// `work` once, in a run of whole rows with the index of the first.
    ///
    /// A value takes about as long as `cost` multiply-adds of a convolution, where loading and storing a float
    /// counts as 8. A short loop stays on the calling thread.
    ///
    /// ```
    /// let (input, mut roots) = ([1.0f32, 4.0, 9.0, 16.0], [0.0; 4]);
    /// neonconv::Context::new().parallel_for(&mut roots, 1, 24, |first, run| {
    ///     run.iter_mut().zip(&input[first..]).for_each(|(root, x)| *root = x.sqrt());
    /// })?;
    /// assert_eq!(roots, [1.0, 2.0, 3.0, 4.0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `width` is zero or does not divide the length of `output`, or the threads get no memory. `work` is
    /// then not called.
    pub fn parallel_for<T: Scalar>(
        &mut self,
        output: &mut [T],
        width: usize,
        cost: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let len = output.len();
        ensure!(
            len.checked_rem(width) == Some(0),
            WrongLength,
            "the output has length {len}, which does not divide into rows of {width}"
        );
        let grain = Grain { rows: (CACHE_LINE / size_of::<T>()).div_ceil(width), ..BY_CHANNELS };
        parallel_for(self, ([1, 1, len / width, width], output), grain, cost, &|mut piece| {
            work(piece.rows.start, piece.output.row(0));
        })
    }
}

/// Calls `work` on pieces that together hold each element of `output`, of NCHW `dims`, once. An element
/// costs `cost` multiply-adds. `work` is dynamic so that all operators share one copy of this function.
pub(super) fn parallel_for<T: Plain>(
    context: &mut Context,
    (dims, output): ([usize; 4], &mut [T]),
    grain: Grain,
    cost: usize,
    work: &(dyn Fn(Piece<'_, T>) + Sync),
) -> Result<()> {
    let [images, channels, rows, width] = dims;
    if output.is_empty() {
        return Ok(());
    }
    if images == 1 && context.threads() == 1 {
        let output = MatrixMut::new(output, channels, rows * width, rows * width);
        work(Piece { image: 0, channels: 0..channels, rows: 0..rows, output });
        return Ok(());
    }
    let all = cost.saturating_mul(output.len());
    let split = Split::of([images, channels, rows], grain, all, context.threads());
    context.for_each(split.workers, 0, split.pieces(width, output), |piece, _| work(piece))
}

/// Calls `convert` on each part of `output` and the same part of `input`. Fails if their lengths differ.
#[inline]
pub(super) fn parallel_convert<A: Item, B: Item>(
    context: &mut Context,
    (input, output): (&[A], &mut [B]),
    convert: impl Fn(&mut [B], &[A]) + Sync,
) -> Result<()> {
    let len = input.len();
    check_len("output", output.len(), len, "the input")?;
    parallel_for(context, ([1, 1, len, 1], output), BY_CHANNELS, MEMORY_COST, &|mut piece| {
        convert(piece.output.row(0), &input[piece.rows]);
    })
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use crate::{Context, ErrorKind};

    #[test]
    fn each_row_is_given_once_with_its_index() {
        let threads = if cfg!(feature = "threads") { 3 } else { 1 };
        let mut context = Context::with_threads(threads).unwrap();
        for [rows, width] in [[101, 37], [2, 3], [999, 1], [0, 5]] {
            let mut output = vec![0u32; rows * width];
            let number = |first: usize, run: &mut [u32]| {
                assert!(run.len().is_multiple_of(width));
                run.iter_mut().zip(first * width..).for_each(|(to, at)| *to += 1 + at as u32);
            };
            context.parallel_for(&mut output, width, usize::MAX, number).unwrap();
            assert!(output.iter().copied().eq(1..=output.len() as u32), "{rows} rows of {width}");
        }
        for width in [0, 2, usize::MAX] {
            let refusal = context.parallel_for(&mut [0u8; 3], width, 8, |_, _| panic!());
            assert_eq!(refusal.unwrap_err().kind(), ErrorKind::WrongLength);
        }
    }
}

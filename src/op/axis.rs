//! Softmax, means and norms of f32, along one axis.
//!
//! Each function sees its tensor as `[outer, len, inner]`, and works along the `len` values that lie
//! `inner` apart. In NCHW the channels are `[n, c, h * w]`, and the planes are `[n * c, h * w, 1]`.
//!
//! A sum in f32 takes 64 neighbours in order, and those sums are added in f64. If `len` is over 48 and
//! `inner` under 16, it takes every 16th of 1024 neighbours instead. Those 16 sums are added in a tree,
//! and the last `len % 16` values in another.
//!
//! ```
//! use neonconv::{Context, axis};
//!
//! let (context, input) = (&mut Context::new(), [1.0, 1.0, 3.0, 5.0]);
//! let (mut means, mut shares) = ([0.0; 2], [0.0; 4]);
//! axis::mean(context, [1, 2, 2], &input, &mut means)?;
//! assert_eq!(means, [2.0, 3.0]);
//! axis::softmax(context, [2, 2, 1], &input, &mut shares)?;
//! assert_eq!(shares[..2], [0.5, 0.5]);
//! # Ok::<(), neonconv::Error>(())
//! ```

use super::parallel_for::{IMAGES_PER_THREAD, MEMORY_COST};
use super::plan::{check_dims, check_len};
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::cpu::Cpu;
pub use crate::driver::axis::Norm;
use crate::driver::axis::{Along, Function};
use crate::driver::{Grain, Split, scratch};
use crate::kernel::Matrix;
use crate::kernel::api::axis::STRIP;

/// Sets `output` to `exp(x - max) / sum(exp(x - max))`.
///
/// Negative infinity gives 0. An axis that holds NaN, positive infinity or only negative infinities
/// becomes all NaN.
///
/// # Errors
///
/// If `len` is zero, or a slice's length is not that of `dims`. The output is then untouched.
pub fn softmax(
    context: &mut Context,
    dims: [usize; 3],
    input: &[f32],
    output: &mut [f32],
) -> Result<()> {
    run(context, Function::Softmax, dims, input, output)
}

/// Sets `output`, which is `[outer, 1, inner]`, to the means.
///
/// # Errors
///
/// As [`softmax`].
pub fn mean(
    context: &mut Context,
    dims: [usize; 3],
    input: &[f32],
    output: &mut [f32],
) -> Result<()> {
    run(context, Function::Mean, dims, input, output)
}

/// Sets `output` to `(x - mean) / sqrt(variance + epsilon) * scale + shift`. The variance is the mean
/// of the squares of `x - mean`, so a large mean costs no accuracy.
///
/// ```
/// use neonconv::Context;
/// use neonconv::axis::{self, Norm};
///
/// // An instance norm of two planes.
/// let norm = Norm { epsilon: 0.0, scale: &[1.0, 3.0], shift: &[0.0, 10.0], repeat: 2 };
/// let mut output = [0.0; 4];
/// axis::norm(&mut Context::new(), [2, 2, 1], norm, &[1e6, 1e6 + 4.0, 7.0, 5.0], &mut output)?;
/// assert_eq!(output, [-1.0, 1.0, 13.0, 7.0]);
/// # Ok::<(), neonconv::Error>(())
/// ```
///
/// # Errors
///
/// As [`softmax`], and if a setting breaks the rules of [`Norm`].
pub fn norm(
    context: &mut Context,
    dims: [usize; 3],
    norm: Norm<'_>,
    input: &[f32],
    output: &mut [f32],
) -> Result<()> {
    let (Norm { epsilon, scale, shift, repeat }, [_, len, _]) = (norm, dims);
    ensure!(
        epsilon.is_finite() && epsilon >= 0.0,
        InvalidSetting,
        "epsilon {epsilon} must be finite and not negative"
    );
    ensure!(
        len.checked_rem(repeat) == Some(0),
        InvalidSetting,
        "repeat {repeat} does not divide an axis of {len}"
    );
    let each = (len / repeat).max(1);
    ensure!(
        !scale.is_empty() && scale.len().is_multiple_of(each),
        WrongLength,
        "the scale has length {}, but an axis of {len} with repeat {repeat} needs a multiple of {each}",
        scale.len()
    );
    check_len("shift", shift.len(), scale.len(), "the scale")?;
    run(context, Function::Norm(norm), dims, input, output)
}

fn run(
    context: &mut Context,
    function: Function<'_>,
    dims @ [outer, len, inner]: [usize; 3],
    input: &[f32],
    output: &mut [f32],
) -> Result<()> {
    ensure!(len > 0, WrongShape, "the middle axis of {dims:?} is empty");
    let (along, owner) = (Along { function, len, inner }, format_args!("shape {dims:?}"));
    check_len("input", input.len(), check_dims(&dims)?, owner)?;
    check_len("output", output.len(), outer * along.output_len() * inner, owner)?;
    if output.is_empty() {
        return Ok(());
    }
    let (cpu, threads, block) = (Cpu::detect_vectors(), context.threads(), len * inner);
    let cost = if let Function::Mean = function { MEMORY_COST } else { 3 * MEMORY_COST };
    let work = cost.saturating_mul(input.len());

    if inner >= 2 * STRIP && threads > 1 && outer < IMAGES_PER_THREAD * threads {
        let grain = Grain { channels: usize::MAX, rows: along.column_grain(), rows_first: true };
        let split = Split::of([outer, along.output_len(), inner], grain, work, threads);
        return context.for_each(split.workers, 0, split.pieces(1, output), |piece, _| {
            let from = &input[piece.image * block + piece.rows.start..];
            let from = Matrix::new(from, len, piece.rows.len(), inner);
            with_isa!(cpu, |isa| along.columns(isa, piece.image, piece.output, from));
        });
    }
    let grain = Grain { channels: 1, rows: along.block_grain(), rows_first: true };
    let split = Split::of([1, 1, outer], grain, work, threads);
    let (pieces, bytes) = (split.pieces(output.len() / outer, output), along.scratch());
    context.for_each(split.workers, bytes, pieces, |mut piece, bytes| {
        let from = &input[piece.rows.start * block..piece.rows.end * block];
        let (first, to) = (piece.rows.start, piece.output.row(0));
        with_isa!(cpu, |isa| along.blocks(isa, first, to, from, scratch::all(bytes)));
    })
}

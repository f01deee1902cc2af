//! Reordering the axes of a tensor of any element.

use bytemuck::{cast_slice, cast_slice_mut};

use super::parallel_for::{IMAGES_PER_THREAD, MEMORY_COST, parallel_for};
use super::plan::{check_dims, check_len};
use super::scalar::Scalar;
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::cpu::{Cpu, Portable};
use crate::driver::Grain;
use crate::driver::permutation::{MAX_RANK, Permutation};
use crate::kernel::MatrixMut;
use crate::kernel::api::layout::MoveKernels;
use crate::numeric::Plain;

/// Copies `input`, of up to eight `dims`, to `output` with its axes reordered. As in NumPy and ONNX, axis
/// `i` of the output is axis `order[i]` of the input. Every bit is kept.
///
/// ```
/// use neonconv::{Context, layout};
///
/// let mut output = [0u8; 6];
/// layout::transpose(&mut Context::new(), &[2, 3], &[1, 0], &[1, 2, 3, 4, 5, 6], &mut output)?;
/// assert_eq!(output, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), neonconv::Error>(())
/// ```
///
/// # Errors
///
/// If there are more than eight `dims`, `order` does not name each axis once, or a slice's length is
/// not that of `dims`. The output is then untouched.
pub fn transpose<T: Scalar>(
    context: &mut Context,
    dims: &[usize],
    order: &[usize],
    input: &[T],
    output: &mut [T],
) -> Result<()> {
    let rank = dims.len();
    ensure!(rank <= MAX_RANK, WrongShape, "shape {dims:?} has more than {MAX_RANK} axes");
    ensure!(
        order.len() == rank && (0..rank).all(|axis| order.contains(&axis)),
        InvalidSetting,
        "order {order:?} does not name each axis of shape {dims:?} once"
    );
    let (len, owner) = (check_dims(dims)?, format_args!("shape {dims:?}"));
    check_len("input", input.len(), len, owner)?;
    check_len("output", output.len(), len, owner)?;
    permute(context, [dims, order], size_of::<T>(), cast_slice(input), cast_slice_mut(output))
}

/// [`transpose`] with checked arguments, on the bytes of elements of `size`.
pub(super) fn permute(
    context: &mut Context,
    [dims, order]: [&[usize]; 2],
    size: usize,
    input: &[u8],
    output: &mut [u8],
) -> Result<()> {
    if input.is_empty() {
        return Ok(());
    }
    // A short run moves faster as one wider element.
    let permutation = Permutation::new(dims, order);
    let (run, addresses) = (permutation.run(), input.as_ptr().addr() | output.as_ptr().addr());
    let (permutation, size, cost) = match run * size {
        wide @ (2 | 4 | 8) if addresses.is_multiple_of(wide) => {
            (permutation.of_runs(), wide, run * MEMORY_COST)
        }
        _ => (permutation, size, MEMORY_COST),
    };
    let (cpu, job) = (Cpu::detect_vectors(), (&permutation, cost));
    match size {
        1 => with_isa!(cpu, |isa| move_all::<u8>(isa, context, job, input, output)),
        2 => with_isa!(cpu, |isa| move_all::<u16>(isa, context, job, input, output)),
        4 => with_isa!(cpu, |isa| move_all::<f32>(isa, context, job, input, output)),
        // A vector would hold only two.
        _ => move_all::<u64>(Portable, context, job, input, output),
    }
}

fn move_all<T: Plain>(
    isa: impl MoveKernels<T>,
    context: &mut Context,
    (permutation, cost): (&Permutation, usize),
    input: &[u8],
    output: &mut [u8],
) -> Result<()> {
    let (input, output): (&[T], &mut [T]) = (cast_slice(input), cast_slice_mut(output));
    let matrices = permutation.matrices();
    let [images, channels, plane] = matrices.dims();
    if context.threads() == 1 || images >= IMAGES_PER_THREAD * context.threads() {
        let grain = Grain { channels: 1, rows: 1, rows_first: true };
        let output = ([1, 1, images, channels * plane], output);
        return parallel_for(context, output, grain, cost, &|mut piece| {
            let images = piece.output.row(0).chunks_exact_mut(channels * plane);
            for (to, start) in images.zip(matrices.starts(piece.rows)) {
                let to = MatrixMut::new(to, channels, plane, plane);
                matrices.copy(isa, to, &input[start..], 0..plane);
            }
        });
    }
    // The longer side is cut first, which leaves whole tiles and whole pixels.
    let grain = Grain { channels: 16, rows: 16, rows_first: plane > channels };
    parallel_for(context, ([images, channels, plane, 1], output), grain, cost, &|piece| {
        let start = matrices.starts(piece.image..images).next().expect("the image exists");
        matrices.copy(isa, piece.output, &input[start + piece.channels.start..], piece.rows);
    })
}

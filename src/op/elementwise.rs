//! Arithmetic in place between a tensor and a second operand, which is broadcast.
//!
//! Each dimension of the operand is the tensor's or 1. So a residual has the tensor's shape, the
//! gates of squeeze-and-excite are `n x c x 1 x 1`, and a scalar is `1 x 1 x 1 x 1`. Each result is
//! rounded once.
//!
//! ```
//! use neonconv::{Context, Shape, elementwise};
//!
//! let (context, shape) = (&mut Context::new(), Shape::new(1, 2, 1, 2)?);
//! let mut data = [1.0, 2.0, 3.0, 4.0];
//! elementwise::mul(context, shape, &mut data, Shape::new(1, 2, 1, 1)?, &[10.0, -1.0])?;
//! elementwise::add(context, shape, &mut data, Shape::new(1, 1, 1, 1)?, &[1.0])?;
//! assert_eq!(data, [11.0, 21.0, -2.0, -3.0]);
//! elementwise::prelu(context, shape, &mut data, Shape::new(1, 2, 1, 1)?, &[0.25, 0.5])?;
//! assert_eq!(data, [11.0, 21.0, -1.0, -1.5]);
//! # Ok::<(), neonconv::Error>(())
//! ```

use super::plan::check_len;
use super::spread::{BY_CHANNELS, MOVE_COST, spread};
use crate::context::Context;
use crate::driver::elementwise::Broadcast;
use crate::error::{Result, ensure};
use crate::kernel::Cpu;
use crate::kernel::contract::elementwise::Operation;
use crate::shape::Shape;

/// Adds `operand` to `data`, of `shape`. After a convolution, [`run_add`](crate::Conv2d::run_add)
/// does it on the way.
///
/// # Errors
///
/// If the operand's shape does not broadcast to `shape`, or a slice's length is not its shape's. The
/// data is then untouched.
pub fn add(
    context: &mut Context,
    shape: Shape,
    data: &mut [f32],
    operand_shape: Shape,
    operand: &[f32],
) -> Result<()> {
    combine(context, Operation::Add, (shape, data), (operand_shape, operand))
}

/// Multiplies `data`, of `shape`, by `operand`.
///
/// # Errors
///
/// As [`add`].
pub fn mul(
    context: &mut Context,
    shape: Shape,
    data: &mut [f32],
    operand_shape: Shape,
    operand: &[f32],
) -> Result<()> {
    combine(context, Operation::Mul, (shape, data), (operand_shape, operand))
}

/// Multiplies what is below zero in `data`, of `shape`, by `slopes`, as ONNX's `PRelu`. They are
/// usually `1 x c x 1 x 1`, which [a convolution](crate::Conv2dBuilder::prelu) can take on the way.
///
/// # Errors
///
/// As [`add`].
pub fn prelu(
    context: &mut Context,
    shape: Shape,
    data: &mut [f32],
    slopes_shape: Shape,
    slopes: &[f32],
) -> Result<()> {
    combine(context, Operation::Prelu, (shape, data), (slopes_shape, slopes))
}

fn combine(
    context: &mut Context,
    operation: Operation,
    (shape, data): (Shape, &mut [f32]),
    (operand_shape, operand): (Shape, &[f32]),
) -> Result<()> {
    let what = if let Operation::Prelu = operation { "slice of slopes" } else { "operand" };
    let (dims, operand_dims) = (shape.dims(), operand_shape.dims());
    ensure!(
        dims.into_iter().zip(operand_dims).all(|(size, own)| own == size || own == 1),
        WrongShape,
        "the {what} of shape {operand_shape} does not broadcast to {shape}: each dimension must be the same or 1"
    );
    check_len("data", data.len(), shape.len(), format_args!("shape {shape}"))?;
    check_len(what, operand.len(), operand_shape.len(), format_args!("shape {operand_shape}"))?;
    if shape.is_empty() {
        return Ok(());
    }
    let (broadcast, cpu) = (Broadcast::new(dims, operand_dims), Cpu::detect_vectors());
    let [rows, columns] = broadcast.size();
    spread(context, ([1, rows, columns, 1], data), BY_CHANNELS, MOVE_COST, |piece| {
        with_isa!(cpu, |isa| broadcast.combine(isa, operation, piece, operand));
    })
}

//! Arithmetic in place between a tensor and a second operand, which is broadcast.
//!
//! Each dimension of the operand is the tensor's or 1. So a residual has the tensor's shape, the
//! gates of squeeze-and-excite are `n x c x 1 x 1`, and a scalar is `1 x 1 x 1 x 1`. Each float is
//! rounded once. [`Binary`] has more operations, and can write to a third slice.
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

use super::binary::broadcast;
use super::float::Float;
use crate::base::Result;
use crate::context::Context;
use crate::cpu::Cpu;
use crate::kernel::api::elementwise::Int8BinaryOp;
use crate::layer::Shape;
pub use crate::numeric::Binary;
use crate::quant::{Int8, Quantization};

/// Adds `operand` to `data`, of `shape`. After a convolution, [`run_add`](crate::Conv2d::run_add)
/// does it on the way.
///
/// # Errors
///
/// If the operand's shape does not broadcast to `shape`, or a slice's length is not its shape's. The
/// data is then untouched.
pub fn add<T: Float>(
    context: &mut Context,
    shape: Shape,
    data: &mut [T],
    operand_shape: Shape,
    operand: &[T],
) -> Result<()> {
    Binary::Add.run_in_place(context, shape, data, operand_shape, operand)
}

/// Multiplies `data`, of `shape`, by `operand`.
///
/// # Errors
///
/// As [`add`].
pub fn mul<T: Float>(
    context: &mut Context,
    shape: Shape,
    data: &mut [T],
    operand_shape: Shape,
    operand: &[T],
) -> Result<()> {
    Binary::Mul.run_in_place(context, shape, data, operand_shape, operand)
}

/// Multiplies what is below zero in `data`, of `shape`, by `slopes`, as ONNX's `PRelu`. They are
/// usually `1 x c x 1 x 1`, which [a convolution](crate::Conv2dBuilder::prelu) can take on the way.
///
/// # Errors
///
/// As [`add`].
pub fn prelu<T: Float>(
    context: &mut Context,
    shape: Shape,
    data: &mut [T],
    slopes_shape: Shape,
    slopes: &[T],
) -> Result<()> {
    Binary::Prelu.run_in_place(context, shape, data, slopes_shape, slopes)
}

/// Adds `operand` to `data`, where each is quantised in its own way and the sum in a third:
/// `[of_data, of_operand, of_result]`. It is the same on every CPU, and differs from dequantising,
/// adding and quantising only by a step where the sum all but ties.
///
/// With `a` and `b` less their zero points, it rounds `a * (sa / s) + b * (sb / s)` to an integer, ties
/// to even. `sa`, `sb` and `s` are the three scales, and each operation is in f32 and not fused.
///
/// ```
/// use neonconv::{Context, Quantization, Shape, elementwise};
///
/// let (by_half, by_one) = (Quantization::new(0.5, 100u8)?, Quantization::new(1.0, 0)?);
/// let (context, shape, mut data) = (&mut Context::new(), Shape::new(1, 1, 1, 3)?, [104, 105, 0]);
/// elementwise::add_int8(context, shape, &mut data, shape, &[10; 3], [by_half, by_one, by_one])?;
/// assert_eq!(data, [12, 12, 0]); // From 12, 12.5 and -40.
/// # Ok::<(), neonconv::Error>(())
/// ```
///
/// # Errors
///
/// As [`add`]. Also if the result's scale is so small beside the others that f32 overflows.
pub fn add_int8<T: Int8>(
    context: &mut Context,
    shape: Shape,
    data: &mut [T],
    operand_shape: Shape,
    operand: &[T],
    quantizations: [Quantization<T>; 3],
) -> Result<()> {
    let sum = &Int8BinaryOp::add(quantizations.map(|each| each.params()));
    binary_int8(context, sum, (shape, T::items_mut(data)), (operand_shape, T::items(operand)))
}

/// Multiplies `data` by `operand`, as [`add_int8`] adds.
///
/// It rounds `a * b * (sa * sb / s)`.
///
/// # Errors
///
/// As `add_int8`.
pub fn mul_int8<T: Int8>(
    context: &mut Context,
    shape: Shape,
    data: &mut [T],
    operand_shape: Shape,
    operand: &[T],
    quantizations: [Quantization<T>; 3],
) -> Result<()> {
    let product = &Int8BinaryOp::mul(quantizations.map(|each| each.params()));
    binary_int8(context, product, (shape, T::items_mut(data)), (operand_shape, T::items(operand)))
}

fn binary_int8(
    context: &mut Context,
    op: &Int8BinaryOp,
    data: (Shape, &mut [u8]),
    operand: (Shape, &[u8]),
) -> Result<()> {
    op.checked()?;
    broadcast(context, "operand", data, operand, &|broadcast, piece| {
        with_isa!(Cpu::detect_vectors(), |isa| broadcast.binary_int8(isa, op, piece, operand.1));
    })
}

//! The calls of [`Binary`].

use super::float::Float;
use super::parallel_for::{BY_CHANNELS, MEMORY_COST, parallel_for};
use super::plan::check_len;
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::driver::Piece;
use crate::driver::elementwise::Broadcast;
use crate::layer::Shape;
use crate::numeric::{Binary, Item};

impl Binary {
    /// Sets `output` to the operation on `a` and `b`. Each dimension of one is that of the other or 1, and
    /// the output has the other's where one has 1.
    ///
    /// # Errors
    ///
    /// If the shapes do not broadcast, or a slice's length is not its shape's. The output is then untouched.
    pub fn run<T: Float>(
        self,
        context: &mut Context,
        a_shape: Shape,
        a: &[T],
        b_shape: Shape,
        b: &[T],
        output: &mut [T],
    ) -> Result<()> {
        let shape = output_shape(a_shape, b_shape)?;
        check_len("first operand", a.len(), a_shape.len(), format_args!("shape {a_shape}"))?;
        check_len("second operand", b.len(), b_shape.len(), format_args!("shape {b_shape}"))?;
        check_len("output", output.len(), shape.len(), format_args!("shape {shape}"))?;
        for_each_piece(context, (shape, output), [a_shape, b_shape], &|broadcast, piece| {
            T::run_binary(self, broadcast, piece, Some(a), b)
        })
    }

    /// Replaces `data`, of `shape`, by the operation on it and `operand`. Each dimension of the operand is
    /// the data's or 1.
    ///
    /// # Errors
    ///
    /// If the operand's shape does not broadcast to `shape`, or a slice's length is not its shape's. The
    /// data is then untouched.
    pub fn run_in_place<T: Float>(
        self,
        context: &mut Context,
        shape: Shape,
        data: &mut [T],
        operand_shape: Shape,
        operand: &[T],
    ) -> Result<()> {
        let what = if self == Self::Prelu { "slice of slopes" } else { "operand" };
        broadcast(context, what, (shape, data), (operand_shape, operand), &|broadcast, piece| {
            T::run_binary(self, broadcast, piece, None, operand)
        })
    }
}

fn output_shape(a: Shape, b: Shape) -> Result<Shape> {
    if a == b {
        return Ok(a);
    }
    let mut dims = a.dims();
    for (size, other) in dims.iter_mut().zip(b.dims()) {
        *size = if *size == 1 { other } else { *size };
        ensure!(
            other == *size || other == 1,
            WrongShape,
            "the shapes {a} and {b} do not broadcast: each dimension must be the same, or 1 in either"
        );
    }
    if dims == a.dims() { Ok(a) } else { Shape::named("output shape", dims) }
}

/// Checks a call in place, and runs `work` on each piece of the data. Errors call the operand `what`.
pub(super) fn broadcast<T: Item>(
    context: &mut Context,
    what: &str,
    (shape, data): (Shape, &mut [T]),
    (operand_shape, operand): (Shape, &[T]),
    work: &(dyn Fn(&Broadcast, Piece<'_, T>) + Sync),
) -> Result<()> {
    let (dims, operand_dims) = (shape.dims(), operand_shape.dims());
    ensure!(
        dims.into_iter().zip(operand_dims).all(|(size, own)| own == size || own == 1),
        WrongShape,
        "the {what} of shape {operand_shape} does not broadcast to {shape}: each dimension must be the same or 1"
    );
    check_len("data", data.len(), shape.len(), format_args!("shape {shape}"))?;
    check_len(what, operand.len(), operand_shape.len(), format_args!("shape {operand_shape}"))?;
    for_each_piece(context, (shape, data), [shape, operand_shape], work)
}

/// Runs `work` on each piece of an output that these `operands` broadcast to.
#[inline]
fn for_each_piece<T: Item>(
    context: &mut Context,
    (shape, output): (Shape, &mut [T]),
    operands: [Shape; 2],
    work: &(dyn Fn(&Broadcast, Piece<'_, T>) + Sync),
) -> Result<()> {
    if shape.is_empty() {
        return Ok(());
    }
    let broadcast = Broadcast::new(shape.dims(), operands.map(|operand| operand.dims()));
    let [rows, columns] = broadcast.size();
    parallel_for(context, ([1, rows, columns, 1], output), BY_CHANNELS, MEMORY_COST, &|piece| {
        work(&broadcast, piece);
    })
}

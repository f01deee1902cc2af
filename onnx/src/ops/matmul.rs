//! The product of two tensors. A pass makes a [`Layer`](super::layer::Layer) of one with constant weights.

use super::FLOATS;
use super::walk::Walk;
use crate::element::ElementType;
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types};

/// A transposed operand has its last two axes swapped, as under Gemm's `transA` and `transB`.
#[derive(Clone, Copy, Default)]
pub struct MatMul {
    pub left_transposed: bool,
    pub right_transposed: bool,
}

/// An operand's batch, the size that it gives the output, and the size that is summed over. A vector is a
/// matrix whose other axis is missing from the output.
fn matrices(dims: &[usize], depth_is_last: bool) -> Option<(&[usize], Option<usize>, usize)> {
    match *dims {
        [] => None,
        [depth] => Some((&[], None, depth)),
        [ref batch @ .., kept, depth] if depth_is_last => Some((batch, Some(kept), depth)),
        [ref batch @ .., depth, kept] => Some((batch, Some(kept), depth)),
    }
}

impl Operator for MatMul {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(FLOATS)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (left, right, element) = (&args[0].dims, &args[1].dims, args[0].element);
        let both =
            matrices(left, !self.left_transposed).zip(matrices(right, self.right_transposed));
        let Some(((left_batch, rows, depth), (right_batch, columns, _))) =
            both.filter(|(left, right)| left.2 == right.2)
        else {
            bail!(WrongShape, "shapes {left:?} and {right:?} cannot be multiplied");
        };
        let (left_batch, right_batch) = (Dims::new(left_batch)?, Dims::new(right_batch)?);
        let batch = left_batch.broadcast(&right_batch)?;
        let output = Dims::new([&batch, rows.as_slice(), columns.as_slice()].concat())?;
        let (rows, columns) = (rows.unwrap_or(1), columns.unwrap_or(1));

        // One call takes the innermost run of the batch, along which an operand advances or is shared.
        let walk = Walk::broadcast(&batch, [&left_batch, &right_batch]);
        let shared = walk.steps.map(|step| step == 0);
        let product = neonconv::MatMul::new(rows, depth, columns)
            .batch(walk.len)
            .transpose_left(self.left_transposed)
            .transpose_right(self.right_transposed)
            .share_left(shared[0])
            .share_right(shared[1]);
        Ok(Prepared::run(output, move |call| {
            with_float!(element, T => {
                let outputs = call.output::<T>(0).chunks_mut(walk.len * rows * columns);
                for (output, firsts) in outputs.zip(walk.rows()) {
                    let [left, right] = [(0, rows * depth), (1, depth * columns)].map(|(side, len)| {
                        let count = if shared[side] { 1 } else { walk.len };
                        &call.input::<T>(side)[firsts[side] as usize * len..][..count * len]
                    });
                    product.run(call.context, left, right, output)?;
                }
            });
            Ok(())
        }))
    }
}

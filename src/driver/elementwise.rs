//! Broadcasting: the same few loops for every pair of shapes.

use super::Piece;
use crate::kernel::Matrix;
use crate::kernel::contract::elementwise::{ElementwiseKernels, Operand, Operation};

/// A tensor as `[outer, middle, rows, columns]`, along which the operand varies and repeats in turn.
pub(crate) struct Broadcast {
    sizes: [usize; 4],
    /// The operand's step along each, which is zero where it repeats.
    steps: [usize; 4],
}

impl Broadcast {
    /// Each of `operand` is 1 or that of `dims`, of which none is zero. Neighbours that are alike in
    /// that become one dimension, so rows are as long as they can be.
    pub fn new(dims: [usize; 4], operand: [usize; 4]) -> Self {
        let (mut sizes, mut steps) = ([1; 4], [0; 4]);
        let (mut axis, mut step) = (3, 1);
        for (size, own) in dims.into_iter().zip(operand).rev().filter(|&(size, _)| size > 1) {
            if sizes[axis] > 1 && (steps[axis] > 0) != (own > 1) {
                axis -= 1;
            }
            if sizes[axis] == 1 && own > 1 {
                steps[axis] = step;
            }
            sizes[axis] *= size;
            step *= own;
        }
        Self { sizes, steps }
    }

    /// The rows of the whole tensor, and their length.
    pub fn size(&self) -> [usize; 2] {
        let [outer, middle, rows, columns] = self.sizes;
        [outer * middle * rows, columns]
    }

    /// Combines a piece, whose channels are rows of [`size`](Self::size) and whose rows are columns.
    pub fn combine(
        &self,
        isa: impl ElementwiseKernels,
        operation: Operation,
        Piece { channels: all, rows: columns, mut output, .. }: Piece<'_>,
        operand: &[f32],
    ) {
        let ([_, middle, rows, _], steps) = (self.sizes, self.steps);
        let (mut index, mut row) = (all.start / rows, all.start % rows);
        let mut done = 0;
        while done < all.len() {
            let count = (rows - row).min(all.len() - done);
            let first = index / middle * steps[0] + index % middle * steps[1] + row * steps[2];
            let operand = match steps[3] {
                0 => Operand::Scalars(&operand[first..][..count]),
                _ => Operand::Rows(Matrix::new(
                    &operand[first + columns.start..],
                    count,
                    columns.len(),
                    0,
                )),
            };
            isa.combine(operation, output.block(done..done + count, 0..columns.len()), operand);
            (index, row, done) = (index + 1, 0, done + count);
        }
    }
}

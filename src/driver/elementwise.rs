//! Broadcasting: the same few loops for every pair of shapes.

use super::Piece;
use super::cuts::pieces;
use crate::kernel::api::elementwise::Operand;
use crate::kernel::api::quantized::{Combination, QuantizedKernels};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::element::Item;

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

    /// Has `combine` take each matrix of a piece, whose channels are rows of [`size`](Self::size) and
    /// whose rows are columns.
    #[inline]
    pub fn for_each<T: Item>(
        &self,
        Piece { channels: all, rows: columns, mut output, .. }: Piece<'_, T>,
        operand: &[T],
        mut combine: impl FnMut(MatrixMut<'_, T>, Operand<'_, T>),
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
            combine(output.block(done..done + count, 0..columns.len()), operand);
            (index, row, done) = (index + 1, 0, done + count);
        }
    }
}

/// Combines quantised bytes. Their kernel takes two runs, so a repeated operand is written out first,
/// for as many short rows as fit a block. That costs little beside the arithmetic.
pub(crate) fn combine_bytes(
    isa: impl QuantizedKernels,
    combination: &Combination,
    mut data: MatrixMut<'_, u8>,
    operand: Operand<'_, u8>,
) {
    const BLOCK: usize = 2048;
    let (columns, mut block) = (data.columns(), None);
    let at_once = if data.pitch_bytes() == columns { (BLOCK / columns).max(1) } else { 1 };
    for rows in pieces(0..data.rows(), at_once) {
        let mut run = data.block(rows.clone(), 0..columns).joined();
        if let (Operand::Rows(all), 1) = (operand, rows.len()) {
            isa.combine_bytes(run.row(0), all.row(rows.start), combination);
            continue;
        }
        #[allow(clippy::unnecessary_lazy_evaluations, reason = "it would be zeroed in every turn")]
        let block = block.get_or_insert_with(|| [0; BLOCK]);
        for (row, to) in rows.zip(block.chunks_mut(columns)) {
            match operand {
                Operand::Rows(all) => to.copy_from_slice(all.row(row)),
                Operand::Scalars(scalars) => to.fill(scalars[row]),
            }
        }
        for part in run.row(0).chunks_mut(BLOCK) {
            isa.combine_bytes(part, &block[..part.len()], combination);
        }
    }
}

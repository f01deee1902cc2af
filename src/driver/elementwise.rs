//! Elementwise operations. Broadcasting reduces every pair of shapes to a loop over matrices, whose operand
//! is either one row or a scalar for each row.

use super::{Piece, pieces};
use crate::cpu::blocking::streaming::BROADCAST_BYTES;
use crate::kernel::api::elementwise::{
    BinaryOp, ElementwiseKernels, Int8BinaryOp, Int8ElementwiseKernels, Operand,
};
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::{Activation, Item, Real};

/// Applies an activation to the one row of `data`, with the kernels that a convolution uses for it.
#[inline]
pub(crate) fn activation<T: Real>(
    isa: impl EpilogueKernel<T>,
    activation: Activation,
    mut data: MatrixMut<'_, T>,
) {
    let epilogue = Epilogue::only(activation);
    if !epilogue.is_idle() {
        isa.apply_epilogue(data.row(0), &epilogue);
    }
    epilogue.second_pass(isa, data);
}

/// A tensor as `[outer, middle, rows, columns]`, such that the operand is broadcast along every
/// other dimension.
pub(crate) struct Broadcast {
    sizes: [usize; 4],
    /// The operand's stride along each, which is zero where it is broadcast.
    strides: [usize; 4],
}

impl Broadcast {
    /// Each dimension of `operand` is 1 or that of `dims`, and none is zero. Neighbouring dimensions that
    /// broadcast alike are merged, so rows are as long as they can be.
    pub fn new(dims: [usize; 4], operand: [usize; 4]) -> Self {
        let (mut sizes, mut strides) = ([1; 4], [0; 4]);
        let (mut axis, mut stride) = (3, 1);
        for (size, own) in dims.into_iter().zip(operand).rev().filter(|&(size, _)| size > 1) {
            if sizes[axis] > 1 && (strides[axis] > 0) != (own > 1) {
                axis -= 1;
            }
            if sizes[axis] == 1 && own > 1 {
                strides[axis] = stride;
            }
            sizes[axis] *= size;
            stride *= own;
        }
        Self { sizes, strides }
    }

    /// The rows of the whole tensor, and their length.
    pub fn size(&self) -> [usize; 2] {
        let [outer, middle, rows, columns] = self.sizes;
        [outer * middle * rows, columns]
    }

    /// Applies `op` to a piece whose `channels` are rows of [`size`](Self::size), and whose `rows` are
    /// columns of it.
    pub fn binary<T: Real>(
        &self,
        isa: impl ElementwiseKernels<T>,
        op: BinaryOp,
        piece: Piece<'_, T>,
        operand: &[T],
    ) {
        self.for_each(piece, operand, |data, operand| isa.binary(op, data, operand));
    }

    /// [`binary`](Self::binary) for int8.
    pub fn binary_int8(
        &self,
        isa: impl Int8ElementwiseKernels,
        op: &Int8BinaryOp,
        piece: Piece<'_, u8>,
        operand: &[u8],
    ) {
        self.for_each(piece, operand, |data, operand| binary_int8(isa, op, data, operand));
    }

    /// Calls `apply` on each matrix of a piece, with its operand.
    #[inline]
    fn for_each<T: Item>(
        &self,
        Piece { channels: all, rows: columns, mut output, .. }: Piece<'_, T>,
        operand: &[T],
        mut apply: impl FnMut(MatrixMut<'_, T>, Operand<'_, T>),
    ) {
        let ([_, middle, rows, _], strides) = (self.sizes, self.strides);
        let (mut index, mut row) = (all.start / rows, all.start % rows);
        let mut done = 0;
        while done < all.len() {
            let count = (rows - row).min(all.len() - done);
            let first =
                index / middle * strides[0] + index % middle * strides[1] + row * strides[2];
            let values = &operand[first..];
            let operand = match strides[3] {
                0 => Operand::Scalars(&values[..count]),
                _ => Operand::Rows(Matrix::new(&values[columns.start..], count, columns.len(), 0)),
            };
            apply(output.block(done..done + count, 0..columns.len()), operand);
            (index, row, done) = (index + 1, 0, done + count);
        }
    }
}

/// The int8 kernel takes two slices of one length, so a broadcast operand is written out first, for as
/// many short rows as fit a block. That costs little beside the arithmetic.
fn binary_int8(
    isa: impl Int8ElementwiseKernels,
    op: &Int8BinaryOp,
    mut data: MatrixMut<'_, u8>,
    operand: Operand<'_, u8>,
) {
    let (columns, mut block) = (data.columns(), None);
    let at_once =
        if data.pitch_bytes() == columns { (BROADCAST_BYTES / columns).max(1) } else { 1 };
    for rows in pieces(0..data.rows(), at_once) {
        let mut run = data.block(rows.clone(), 0..columns).joined();
        if let (Operand::Rows(all), 1) = (operand, rows.len()) {
            isa.binary_int8(run.row(0), all.row(rows.start), op);
            continue;
        }
        #[allow(
            clippy::unnecessary_lazy_evaluations,
            reason = "it would be zeroed in every iteration"
        )]
        let block = block.get_or_insert_with(|| [0; BROADCAST_BYTES]);
        let targets = block.chunks_mut(columns);
        match operand {
            Operand::Rows(all) => {
                rows.zip(targets).for_each(|(row, to)| to.copy_from_slice(all.row(row)))
            }
            Operand::Scalars(scalars) => {
                scalars[rows].iter().zip(targets).for_each(|(&scalar, to)| to.fill(scalar))
            }
        }
        for part in run.row(0).chunks_mut(BROADCAST_BYTES) {
            isa.binary_int8(part, &block[..part.len()], op);
        }
    }
}

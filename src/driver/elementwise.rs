//! Elementwise operations. Broadcasting reduces every pair of shapes to a loop over matrices, each of
//! whose operands is a matrix, one row, or a scalar for each row.

use super::{Piece, pieces};
use crate::cpu::blocking::streaming::{
    BROADCAST_BYTES, BROADCAST_FLOATS, MIN_JOINED_ROWS, SHORT_ROW,
};
use crate::kernel::api::elementwise::{
    ElementwiseKernels, Int8BinaryOp, Int8ElementwiseKernels, Operand,
};
use crate::kernel::api::epilogue::{Epilogue, EpilogueKernel};
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::{Activation, Binary, Item, Real};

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

/// A tensor as `[outer, middle, rows, columns]`, where neighbouring dimensions differ in which of the two
/// operands is broadcast.
pub(crate) struct Broadcast {
    sizes: [usize; 4],
    /// Each operand's stride along each, which is zero where it is broadcast.
    strides: [[usize; 4]; 2],
}

impl Broadcast {
    /// Each dimension of `dims` is that of one of the `operands`, whose others are 1, and none is zero.
    /// Neighbouring dimensions that broadcast alike are merged, so rows are as long as they can be.
    #[inline]
    pub fn new(dims: [usize; 4], operands: [[usize; 4]; 2]) -> Self {
        let (mut sizes, mut strides) = ([1; 4], [[0; 4]; 2]);
        let (mut axis, mut lens, mut previous) = (4, [1; 2], [false; 2]);
        for index in (0..4).rev().filter(|&index| dims[index] > 1) {
            let varies = [operands[0][index] > 1, operands[1][index] > 1];
            if varies != previous {
                (axis, previous) = (axis - 1, varies);
                for side in 0..2 {
                    strides[side][axis] = if varies[side] { lens[side] } else { 0 };
                }
            }
            sizes[axis] *= dims[index];
            lens = [lens[0] * operands[0][index], lens[1] * operands[1][index]];
        }
        Self { sizes, strides }
    }

    /// The rows of the whole tensor, and their length.
    pub fn size(&self) -> [usize; 2] {
        let [outer, middle, rows, columns] = self.sizes;
        [outer * middle * rows, columns]
    }

    /// Applies `op` to a piece whose `channels` are rows of [`size`](Self::size), and whose `rows` are
    /// columns of it. Without `left` it works in place.
    pub fn binary<T: Real, K: ElementwiseKernels<T>>(
        &self,
        isa: K,
        op: Binary,
        piece: Piece<'_, T>,
        left: Option<&[T]>,
        right: &[T],
    ) {
        // Scalars are written out only for rows that hold no whole vector, since each is written many times.
        let has_scalars = self.strides[0][3] == 0 || self.strides[1][3] == 0;
        let is_short = self.sizes[3] < if has_scalars { K::MIN_COLUMNS } else { SHORT_ROW };
        let joins = is_short && piece.rows.len() == self.sizes[3];
        self.for_each(piece, left, right, |to, left, right| {
            match joins && to.rows() >= MIN_JOINED_ROWS {
                true => binary_on_joined_rows(isa, op, to, left, right),
                false => isa.binary(op, to, left, right),
            }
        });
    }

    /// [`binary`](Self::binary) for int8.
    pub fn binary_int8(
        &self,
        isa: impl Int8ElementwiseKernels,
        op: &Int8BinaryOp,
        piece: Piece<'_, u8>,
        operand: &[u8],
    ) {
        self.for_each(piece, None, operand, |data, _, operand| binary_int8(isa, op, data, operand));
    }

    /// Calls `apply` on each matrix of a piece, with its operands.
    #[inline]
    fn for_each<'a, T: Item>(
        &self,
        Piece { channels: all, rows: columns, mut output, .. }: Piece<'_, T>,
        left: Option<&'a [T]>,
        right: &'a [T],
        mut apply: impl FnMut(MatrixMut<'_, T>, Option<Operand<'_, T>>, Operand<'_, T>),
    ) {
        let [_, middles, rows, _] = self.sizes;
        // On a tiny tensor the divisions would take as long as the work.
        let [mut outer, mut middle, mut row] = match all.start {
            0 => [0; 3],
            start => [start / rows / middles, start / rows % middles, start % rows],
        };
        let mut done = 0;
        while done < all.len() {
            let count = (rows - row).min(all.len() - done);
            let operand = |values: &'a [T], strides: [usize; 4]| {
                let first = outer * strides[0] + middle * strides[1] + row * strides[2];
                let values = &values[first..];
                match strides[3] {
                    0 => Operand::Scalars(&values[..count]),
                    _ => Operand::Rows(Matrix::new(
                        &values[columns.start..],
                        count,
                        columns.len(),
                        strides[2],
                    )),
                }
            };
            let left = left.map(|left| operand(left, self.strides[0]));
            apply(
                output.block(done..done + count, 0..columns.len()),
                left,
                operand(right, self.strides[1]),
            );
            (outer, middle) =
                if middle + 1 == middles { (outer + 1, 0) } else { (outer, middle + 1) };
            (row, done) = (0, done + count);
        }
    }
}

/// Gives the kernel as many short rows as fit a block as one row. The rows of `to` adjoin.
#[inline(never)]
fn binary_on_joined_rows<T: Real>(
    isa: impl ElementwiseKernels<T>,
    op: Binary,
    mut to: MatrixMut<'_, T>,
    left: Option<Operand<'_, T>>,
    right: Operand<'_, T>,
) {
    let (columns, mut blocks) = (to.columns(), (None, None));
    for rows in pieces(0..to.rows(), BROADCAST_FLOATS / columns) {
        let left = left.map(|left| joined(left.rows(rows.clone()), columns, &mut blocks.0));
        let right = joined(right.rows(rows.clone()), columns, &mut blocks.1);
        isa.binary(op, to.block(rows, 0..columns).joined(), left, right);
    }
}

/// The rows of an operand as one. If it is broadcast, it is written out in `block`. A repeated row that an
/// earlier call has written stays there.
#[inline]
fn joined<'a, T: Real>(
    operand: Operand<'a, T>,
    columns: usize,
    block: &'a mut Option<[T; BROADCAST_FLOATS]>,
) -> Operand<'a, T> {
    let (is_new, empty) = (block.is_none(), || [T::default(); BROADCAST_FLOATS]);
    let values = match operand {
        Operand::Rows(rows) if rows.pitch_bytes() > 0 => return Operand::Rows(rows.joined()),
        Operand::Rows(rows) => {
            let values = &mut block.get_or_insert_with(empty)[..rows.rows() * columns];
            if is_new {
                values[..columns].copy_from_slice(rows.row(0));
                let mut done = columns;
                while done < values.len() {
                    values.copy_within(..done.min(values.len() - done), done);
                    done *= 2;
                }
            }
            values
        }
        Operand::Scalars(scalars) => {
            let values = &mut block.get_or_insert_with(empty)[..scalars.len() * columns];
            let mut rows = MatrixMut::new(values, scalars.len(), columns, columns);
            for column in 0..columns {
                rows.block(0..scalars.len(), column..column + 1).set_column(scalars);
            }
            values
        }
    };
    Operand::Rows(Matrix::new(values, 1, values.len(), 0))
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

//! The product of two tensors. A pass makes a [`Layer`](super::layer::Layer) of one with constant weights.

use super::walk::Walk;
use crate::element::ElementType::{self, F32};
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types};

pub struct MatMul {
    /// Gemm's `transB`: the right matrices are stored by columns.
    pub by_columns: bool,
}

impl Operator for MatMul {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[F32])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (left, right, by_columns) = (&args[0].dims, &args[1].dims, self.by_columns);
        let wrong = || error!(WrongShape, "shapes {left:?} and {right:?} cannot be multiplied");
        // A vector is a matrix whose other axis is missing from the output.
        let (left_batch, rows, depth) = match **left {
            [] => return Err(wrong()),
            [depth] => (&[][..], None, depth),
            [ref batch @ .., rows, depth] => (batch, Some(rows), depth),
        };
        let (right_batch, columns) = match **right {
            [own] if own == depth => (&[][..], None),
            [ref batch @ .., columns, own] if by_columns && own == depth => (batch, Some(columns)),
            [ref batch @ .., own, columns] if !by_columns && own == depth => (batch, Some(columns)),
            _ => return Err(wrong()),
        };
        let (left_batch, right_batch) = (Dims::new(left_batch)?, Dims::new(right_batch)?);
        let batch = left_batch.broadcast(&right_batch)?;
        let walk = Walk::broadcast(&batch, [&left_batch, &right_batch]);
        let output = Dims::new([&batch, rows.as_slice(), columns.as_slice()].concat())?;
        let (rows, columns) = (rows.unwrap_or(1), columns.unwrap_or(1));
        Ok(Prepared::run(output, move |call| {
            let ((left, output), right) = (call.ends::<f32, f32>(), call.input::<f32>(1));
            for (matrix, [a, b]) in output.chunks_mut(rows * columns).zip(walk.offsets()) {
                let right = &right[b * depth * columns..][..depth * columns];
                for (row, sums) in matrix.chunks_mut(columns).enumerate() {
                    let left = &left[(a * rows + row) * depth..][..depth];
                    sums.fill(0.0);
                    if by_columns {
                        add_products(left, right, sums);
                        continue;
                    }
                    for (factor, right) in left.iter().zip(right.chunks(columns)) {
                        sums.iter_mut().zip(right).for_each(|(sum, x)| *sum += factor * x);
                    }
                }
            }
            Ok(())
        }))
    }
}

/// Adds to each of `sums` the dot product of `vector` and its row of `matrix`.
pub(super) fn add_products(vector: &[f32], matrix: &[f32], sums: &mut [f32]) {
    // Eight accumulators, so that the compiler can use vectors without changing the order.
    let (body, tail) = vector.as_chunks::<8>();
    for (sum, row) in sums.iter_mut().zip(matrix.chunks(vector.len().max(1))) {
        let (row_body, row_tail) = row.as_chunks::<8>();
        let mut lanes = [0.0; 8];
        for (a, b) in body.iter().zip(row_body) {
            lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
        }
        let rest = tail.iter().zip(row_tail).map(|(a, b)| a * b);
        *sum += lanes.into_iter().chain(rest).sum::<f32>();
    }
}

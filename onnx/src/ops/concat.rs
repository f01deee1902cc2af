//! Concat, which can dequantise its inputs on the way.

use neonconv::{Context, Int8};

use super::BYTES;
use super::quantize::{Params, dequantized};
use super::walk::pieces;
use crate::element::ElementType::{self, F32};
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Args, Call, Dims, MEMORY_COST, Operator, Prepared, Types, Work};

#[derive(Clone, Copy)]
pub struct Concat {
    pub axis: i64,
}

/// The output as rows, each of which is made from one row of every input.
struct Rows {
    width: usize,
    /// Those of the inputs' rows.
    lens: Vec<usize>,
}

impl Concat {
    fn rows(self, args: Args<'_>) -> Result<(Dims, Rows)> {
        let first = &args[0].dims;
        let (axis, mut total) = (first.axis(self.axis)?, 0usize);
        for arg in args.0.iter().flatten() {
            let dims = &arg.dims;
            let agree = dims.len() == first.len() && dims.with(axis, 0)? == first.with(axis, 0)?;
            ensure!(agree, WrongShape, "shapes {first:?} and {dims:?} do not join on axis {axis}");
            total = total.saturating_add(dims[axis]);
        }
        let output = first.with(axis, total)?;
        let inner = output.around(axis)[2];
        let lens = args.0.iter().map(|arg| arg.as_ref().map_or(0, |arg| arg.dims[axis] * inner));
        Ok((output, Rows { width: total * inner, lens: lens.collect() }))
    }
}

impl Operator for Concat {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.same(0..inputs.0.len())?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let ((output, rows), element) = (self.rows(args)?, args[0].element);
        if output.count() == rows.width {
            return Ok(Prepared::new(output, Work::Join));
        }
        Ok(Prepared::by_rows(output, rows.width, MEMORY_COST, &[], move |call| {
            with_number!(element, T => rows.copy::<T>(call));
            Ok(())
        }))
    }

    fn only_moves(&self) -> bool {
        true
    }
}

/// Joins tensors of bytes, each with its own quantisation, as floats.
pub struct DequantizingConcat {
    pub concat: Concat,
    pub params: Vec<Params>,
}

impl Operator for DequantizingConcat {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.all(BYTES).map(|_| vec![F32])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let ((output, rows), params) = (self.concat.rows(args)?, self.params.clone());
        Ok(Prepared::by_values(
            output,
            MEMORY_COST,
            &[],
            move |call| with_int8!(params[0].element, T => rows.dequantize::<T>(call, &params)),
        ))
    }
}

impl Rows {
    fn copy<T: Number>(&self, call: &mut Call<'_>) {
        /// The output that every input adds to before the next block begins. It stays in L1.
        const BLOCK_BYTES: usize = 8192;
        let width = self.width;
        let rows = (BLOCK_BYTES / size_of::<T>() / width).max(1);
        let firsts = (call.start / width..).step_by(rows);
        for (block, first) in call.output::<T>(0).chunks_mut(rows * width).zip(firsts) {
            let mut start = 0;
            for (input, &len) in self.lens.iter().enumerate().filter(|(_, len)| **len > 0) {
                let (rows, from) =
                    (block.chunks_exact_mut(width), &call.input::<T>(input)[first * len..]);
                match len {
                    1 => rows.zip(from).for_each(|(row, &x)| row[start] = x),
                    _ => rows.zip(from.chunks_exact(len)).for_each(|(row, part)| {
                        row[start..][..len].copy_from_slice(part);
                    }),
                }
                start += len;
            }
        }
    }

    fn dequantize<T: Int8 + Number>(&self, call: &mut Call<'_>, params: &[Params]) -> Result<()> {
        let (block, mut end) = (call.output::<f32>(0), 0);
        for (input, (&len, &params)) in self.lens.iter().zip(params).enumerate() {
            let (bytes, own) = (call.input::<T>(input), end..end + len);
            end = own.end;
            for (row, index, skipped) in pieces(block, call.start, self.width) {
                let (first, last) = (own.start.max(skipped), own.end.min(skipped + row.len()));
                if first < last {
                    let from = &bytes[index * len + first - own.start..][..last - first];
                    dequantize(
                        call.context,
                        params,
                        from,
                        &mut row[first - skipped..last - skipped],
                    )?;
                }
            }
        }
        Ok(())
    }
}

fn dequantize<T: Int8 + Number>(
    context: &mut Context,
    params: Params,
    from: &[T],
    to: &mut [f32],
) -> Result<()> {
    /// Fewer values do not repay a call of the kernel.
    const SHORT: usize = 32;
    if from.len() >= SHORT {
        return Ok(params.typed()?.dequantize(context, from, to)?);
    }
    let zero = T::from_int(params.zero_point);
    to.iter_mut().zip(from).for_each(|(to, &x)| *to = dequantized(x, params.scale, zero));
    Ok(())
}

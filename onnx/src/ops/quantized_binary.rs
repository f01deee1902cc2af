//! Arithmetic between two tensors of quantised bytes.

use neonconv::{Context, Int8, Int8Sum, Shape, elementwise};

use super::BYTES;
use super::arithmetic::Binary;
use super::quantize::Params;
use super::walk::Walk;
use crate::element::{ElementType, Number};
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types, Work, kernel};

/// Add or Mul on quantised bytes.
pub struct QuantizedBinary {
    pub op: Binary,
    /// Of the two inputs, and of the output.
    pub params: [Params; 3],
}

/// The sum with these quantisations of its inputs and of its output.
pub(super) fn sum<T: Int8 + Number>(params: [Params; 3]) -> Result<Int8Sum<T>> {
    let [a, b, result] = params.map(Params::typed);
    Ok(Int8Sum::new([a?, b?, result?])?)
}

impl Operator for QuantizedBinary {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(BYTES)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        with_int8!(args[0].element, T => {
            if self.op == Binary::Add && args[0].dims == args[1].dims {
                let sum = sum::<T>(self.params)?;
                return Ok(Prepared::run(args[0].dims.clone(), move |call| {
                    let ((input, output), operand) = (call.ends(), call.input(1));
                    Ok(sum.run(call.context, input, operand, output)?)
                }));
            }
            let apply = match self.op {
                Binary::Add => elementwise::add_int8::<T>,
                _ => elementwise::mul_int8::<T>,
            };
            let [a, b, result] = self.params.map(Params::typed::<T>);
            let (inputs, result) = ([a?, b?], result?);
            on_kernel(args, move |context, data, operand, first| {
                let all = [inputs[first], inputs[1 - first], result];
                apply(context, data.0, data.1, operand.0, operand.1, all)
            })
        })
    }
}

/// The step of neonconv's int8 sum or product, which work in place on four axes and broadcast only their operand.
/// `apply` also gets the index of the input that the data came from.
fn on_kernel<T: Number>(
    args: Args<'_>,
    apply: impl Fn(&mut Context, (Shape, &mut [T]), (Shape, &[T]), usize) -> neonconv::Result<()>
    + Send
    + Sync
    + 'static,
) -> Result<Prepared> {
    let output = args[0].dims.broadcast(&args[1].dims)?;
    let is_whole = |input: usize| args[input].dims.count() == output.count();
    let first = usize::from(!is_whole(0) && is_whole(1));
    let expand = (!is_whole(first)).then(|| Walk::broadcast(&output, [&args[first].dims]));

    let (all, own) = (output.raised(4), args[1 - first].dims.raised(output.len().max(4)));
    let outer = all.len() - 4;
    let blocks = Walk::new(&all[..outer], [&own.broadcast_strides(all.len())]);
    let shape = move |dims: &Dims| {
        Shape::new(dims[outer], dims[outer + 1], dims[outer + 2], dims[outer + 3])
    };
    let run = kernel(move |call| {
        let (data, operand) = (call.output::<T>(0), call.input::<T>(1 - first));
        if let Some(walk) = &expand {
            walk.copy(call.input(first), 0, data);
        }
        let (all, own) = (shape(&all)?, shape(&own)?);
        for (data, [start]) in data.chunks_exact_mut(all.len()).zip(blocks.offsets()) {
            apply(call.context, (all, data), (own, &operand[start..][..own.len()]), first)?;
        }
        Ok(())
    });
    let work = if is_whole(first) { Work::InPlace(first, run) } else { Work::Run(run) };
    Ok(Prepared::new(output, work))
}

//! Arithmetic between two tensors of quantised bytes.

use neonconv::{Int8, Int8Sum, elementwise};

use super::BYTES;
use super::arithmetic::Binary;
use super::broadcast::{Broadcast, whole_inputs};
use super::quantize::Params;
use super::walk::Walk;
use crate::element::{ElementType, Number};
use crate::error::Result;
use crate::ir::{Args, MEMORY_COST, Operator, Prepared, Types};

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
        with_int8!(args[0].element, T => self.prepare_for::<T>(args))
    }
}

impl QuantizedBinary {
    /// neonconv's sum and product work in place and broadcast only their operand, so the output starts as the
    /// other input. Only a sum that does not broadcast can be written apart.
    fn prepare_for<T: Int8 + Number>(&self, args: Args<'_>) -> Result<Prepared> {
        let output = args[0].dims.broadcast(&args[1].dims)?;
        let (whole, reusable) = whole_inputs(args, &output, true);
        let is_sum = self.op == Binary::Add;
        let apart = (is_sum && whole == [true; 2]).then(|| sum(self.params)).transpose()?;
        let apply = if is_sum { elementwise::add_int8::<T> } else { elementwise::mul_int8 };
        let [a, b, result] = self.params.map(Params::typed::<T>);
        let (sides, result, first) = ([a?, b?], result?, usize::from(whole == [false, true]));
        let walk = Walk::broadcast(&output, [&args[first].dims]);
        let broadcast = Broadcast::new(&output, [&output, &args[1 - first].dims]);
        Ok(Prepared::by_values(output, 2 * MEMORY_COST, reusable, move |call| {
            let first = if call.input::<T>(1).is_empty() { 1 } else { first };
            let quantizations = [sides[first], sides[1 - first], result];
            let (data, operand) = (call.input::<T>(first), call.input(1 - first));
            let (block, start) = (call.output(0), call.start);
            match (&apart, data) {
                (_, []) => {}
                (Some(sum), _) => {
                    let [a, b] = [data, operand].map(|all| &all[start..][..block.len()]);
                    return Ok(sum.run(call.context, a, b, block)?);
                }
                (None, _) => walk.copy_block(data, 0, block, start),
            }
            broadcast.for_each(
                [&[], operand],
                block,
                start,
                |[(shape, _), (own, operand)], data| {
                    apply(call.context, shape, data, own, operand, quantizations)
                },
            )
        }))
    }
}

//! Arithmetic between two tensors of quantised bytes.

use neonconv::{Int8, Int8Sum, elementwise};

use super::BYTES;
use super::arithmetic::{Binary, on_kernel};
use super::quantize::Params;
use crate::element::{ElementType, Number};
use crate::error::Result;
use crate::ir::{Args, Operator, Prepared, Types};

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
            on_kernel(args, true, move |context, data, operand, first| {
                let all = [inputs[first], inputs[1 - first], result];
                apply(context, data.0, data.1, operand.0, operand.1, all)
            })
        })
    }
}

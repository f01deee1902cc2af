//! Arithmetic between two tensors of quantised bytes.

use neonconv::elementwise;

use super::BYTES;
use super::arithmetic::{Binary, on_kernel};
use super::quantize::Params;
use crate::element::ElementType;
use crate::error::Result;
use crate::ir::{Args, Operator, Prepared, Types};

/// Add or Mul on quantised bytes.
pub struct QuantizedBinary {
    pub op: Binary,
    /// Of the two inputs, and of the output.
    pub params: [Params; 3],
}

impl Operator for QuantizedBinary {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(BYTES)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        with_int8!(args[0].element, T => {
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

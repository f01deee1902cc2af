//! An int8 layer that adds a residual to its bytes.

use neonconv::{Int8, Int8Sum};

use super::chain::Layers;
use super::conv::Fit;
use super::quantize::Params;
use super::quantized_binary::sum;
use super::walk::Walk;
use crate::element::{ElementType, Number, Stored};
use crate::error::Result;
use crate::ir::{Args, Operator, Prepared, Types};

/// Its inputs are the data and the residual.
pub struct QuantizedResidual<T: Int8> {
    layers: Layers<T>,
    sum: Int8Sum<T>,
}

impl<T: Int8 + Number> QuantizedResidual<T> {
    /// `params` are those of the layer's output, of the residual and of their sum. A layer whose output is
    /// cropped takes none.
    pub fn new(layers: &Layers<T>, params: [Params; 3]) -> Option<Self> {
        let sum = sum(params).ok().filter(|_| !layers.crops())?;
        Some(Self { layers: layers.clone(), sum })
    }
}

impl<T: Int8 + Number + Stored> Operator for QuantizedResidual<T> {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[T::TYPE])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (conv, sum, residual) = (self.layers.chain.clone(), self.sum.clone(), &args[1].dims);
        let Fit { input: shape, output: own, .. } = self.layers.fit(&args[0].dims)?;
        let (output, name) = (own.broadcast(residual)?, conv.kernel_name(shape));
        let (own_len, len) = (own.count(), output.count());
        if own_len == len && residual.count() == len {
            let prepared = Prepared::run(output, move |call| {
                let ((input, output), residual) = (call.ends(), call.input(1));
                Ok(conv.run_add_int8(call.context, shape, input, residual, &sum, output)?)
            });
            return Ok(prepared.named(name));
        }

        // One of them broadcasts, so both are written out in full.
        let walks = [&own, residual].map(|dims| Walk::broadcast(&output, [dims]));
        let prepared = Prepared::run(output, move |call| {
            let ((input, output), (left, right)) =
                (call.ends(), call.scratch::<T>().split_at_mut(len));
            conv.run(call.context, shape, input, &mut output[..own_len])?;
            walks[0].copy(output, 0, left);
            walks[1].copy(call.input(1), 0, &mut right[..len]);
            Ok(sum.run(call.context, left, &right[..len], output)?)
        });
        Ok(prepared.scratch::<T>(len.saturating_mul(2)).named(name))
    }
}

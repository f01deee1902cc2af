//! Functions of one tensor that keep its shape.

use neonconv::{Activation, axis};

use super::FLOATS;
use crate::element::ElementType::{self, F32};
use crate::error::Result;
use crate::ir::{Args, Operator, Prepared, Types};

/// An activation that neonconv has a kernel for, and that a convolution can take in.
pub struct Activate(pub Activation);

impl Operator for Activate {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(FLOATS)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (activation, element) = (self.0, args[0].element);
        Ok(Prepared::in_place(args[0].dims.clone(), move |call| {
            with_float!(element, T => {
                let data = call.output::<T>(0);
                Ok(activation.run(call.context, data)?)
            })
        }))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

/// Softmax and LogSoftmax.
pub struct Softmax {
    pub axis: i64,
    /// Before opset 13, the axes after `axis` count as part of it.
    pub flattens: bool,
    pub log: bool,
}

impl Operator for Softmax {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[F32])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let dims = &args[0].dims;
        let around @ [_, len, inner] = dims.along(dims.axis(self.axis)?, self.flattens);
        if !self.log {
            return Ok(Prepared::run(dims.clone(), move |call| {
                let (input, output) = call.ends();
                Ok(axis::softmax(call.context, around, input, output)?)
            }));
        }
        Ok(Prepared::in_place(dims.clone(), move |call| {
            for block in call.output::<f32>(0).chunks_exact_mut(len * inner) {
                (0..inner).for_each(|start| log_softmax(&mut block[start..], inner));
            }
            Ok(())
        }))
    }
}

fn log_softmax(lane: &mut [f32], step: usize) {
    let largest = lane.iter().step_by(step).copied().fold(f32::NEG_INFINITY, f32::max);
    // A sum in f32 would drop the small terms of a long axis.
    let sum: f64 = lane.iter().step_by(step).map(|x| f64::from(libm::expf(x - largest))).sum();
    let log_sum = libm::log(sum) as f32;
    lane.iter_mut().step_by(step).for_each(|x| *x = *x - largest - log_sum);
}

//! Functions of one tensor that keep its shape.

use neonconv::Activation;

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
        let (dims, log) = (&args[0].dims, self.log);
        let [_, len, inner] = dims.around(dims.axis(self.axis)?);
        let (len, inner) = if self.flattens { (len * inner, 1) } else { (len, inner) };
        Ok(Prepared::in_place(dims.clone(), move |call| {
            for block in call.output::<f32>(0).chunks_exact_mut(len * inner) {
                (0..inner).for_each(|start| softmax(&mut block[start..], inner, log));
            }
            Ok(())
        }))
    }
}

fn softmax(lane: &mut [f32], step: usize, log: bool) {
    let largest = lane.iter().step_by(step).copied().fold(f32::NEG_INFINITY, f32::max);
    // A sum in f32 would drop the small terms of a long axis.
    let mut sum = 0.0;
    for x in lane.iter_mut().step_by(step) {
        let term = libm::expf(*x - largest);
        sum += f64::from(term);
        *x = if log { *x - largest } else { term };
    }
    let (sum, log_sum) = (sum as f32, libm::log(sum) as f32);
    lane.iter_mut().step_by(step).for_each(|x| *x = if log { *x - log_sum } else { *x / sum });
}

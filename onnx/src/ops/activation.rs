//! Functions of one tensor that keep its shape.

use neonconv::Activation::{self, Gelu, Sigmoid, Silu, Tanh};
use neonconv::axis;

use super::FLOATS;
use super::unary::LIBM_COST;
use crate::element::ElementType::{self, F32};
use crate::error::Result;
use crate::ir::{Args, MEMORY_COST, Operator, Prepared, Types};

/// An activation that neonconv has a kernel for, and that a convolution can take in.
pub struct Activate(pub Activation);

impl Operator for Activate {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(FLOATS)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (activation, element) = (self.0, args[0].element);
        let is_smooth = matches!(activation, Sigmoid | Silu | Gelu | Tanh);
        let cost = if is_smooth { 3 * MEMORY_COST } else { MEMORY_COST };
        Ok(Prepared::by_values(args[0].dims.clone(), cost, &[0], move |call| {
            with_float!(element, T => {
                let data = call.in_place::<T>();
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
        Ok(Prepared::by_rows(dims.clone(), len * inner, LIBM_COST, &[0], move |call| {
            for block in call.in_place::<f32>().chunks_exact_mut(len * inner) {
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

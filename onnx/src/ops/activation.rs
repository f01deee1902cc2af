//! Functions of one tensor that keep its shape.

use neonconv::Activation;

use super::{FLOATS, NUMBERS_BUT_F16};
use crate::element::ElementType::{self, F32};
use crate::element::Number;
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

/// Any other function of one value, in a plain loop. The functions come from libm, whose bits do not depend
/// on the system.
#[derive(Clone, Copy)]
pub struct Unary {
    /// Takes a value and `alpha`.
    pub float: fn(f32, f32) -> f32,
    pub int: Option<fn(i64) -> i64>,
    pub alpha: f32,
}

impl Unary {
    pub fn of(float: fn(f32, f32) -> f32) -> Self {
        Self { float, int: None, alpha: 0.0 }
    }

    pub fn with_ints(self, int: fn(i64) -> i64) -> Self {
        Self { int: Some(int), ..self }
    }
}

impl Operator for Unary {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(if self.int.is_some() { NUMBERS_BUT_F16 } else { &[F32] })?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (Self { float, int, alpha }, element) = (*self, args[0].element);
        Ok(Prepared::in_place(args[0].dims.clone(), move |call| {
            match int.filter(|_| element != F32) {
                Some(int) => with_number!(element, T => {
                    call.output::<T>(0).iter_mut().for_each(|x| *x = T::from_int(int(x.int())));
                }),
                None => call.output::<f32>(0).iter_mut().for_each(|x| *x = float(*x, alpha)),
            }
            Ok(())
        }))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

pub fn elu(x: f32, alpha: f32) -> f32 {
    if x < 0.0 { alpha * libm::expm1f(x) } else { x }
}

/// In a form that does not overflow.
pub fn softplus(x: f32, _: f32) -> f32 {
    x.max(0.0) + libm::log1pf(libm::expf(-x.abs()))
}

pub fn mish(x: f32, _: f32) -> f32 {
    x * libm::tanhf(softplus(x, 0.0))
}

/// GELU's form with tanh, as a sigmoid, since `1 + tanh` cancels.
pub fn gelu_tanh(x: f32, _: f32) -> f32 {
    const TWICE_ROOT_OF_TWO_OVER_PI: f32 = 1.595_769;
    x / (1.0 + libm::expf(-TWICE_ROOT_OF_TWO_OVER_PI * (x + 0.044_715 * x * x * x)))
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

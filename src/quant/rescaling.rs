//! The quantisation of an int8 pooling.

use crate::quant::params::QuantParams;

/// What the bytes of a pooling's input and output mean.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rescaling {
    pub input: QuantParams,
    pub output: QuantParams,
}

/// How a pooling's output relates to its input. Floats need no parameters, so they have `()`.
pub(crate) trait Rescale {
    /// Whether an element means the same in the input and in the output.
    fn is_identity(&self) -> bool;

    /// The factor that takes the sum of `count` inputs to their mean, in the output's units.
    fn multiplier(&self, count: f32) -> f32;
}

impl Rescale for Rescaling {
    fn is_identity(&self) -> bool {
        self.input == self.output
    }

    fn multiplier(&self, count: f32) -> f32 {
        self.input.scale / (self.output.scale * count)
    }
}

impl Rescale for () {
    fn is_identity(&self) -> bool {
        true
    }

    fn multiplier(&self, count: f32) -> f32 {
        1.0 / count
    }
}

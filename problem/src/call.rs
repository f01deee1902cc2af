//! A problem made ready to be called again and again, for the programs that measure it.

use std::hint::black_box;

use neonconv::{Context, Result, Shape};

use crate::data::Data;
use crate::operator::Operator;
use crate::problem::Problem;

/// An operator with its seeded input, and room for its output.
pub struct Call {
    operator: Operator,
    shape: Shape,
    input: Vec<f32>,
    residual: Option<Vec<f32>>,
    output: Vec<f32>,
}

impl Call {
    pub fn new(problem: &Problem) -> Result<Self> {
        let data = Data::seeded(problem)?;
        let (operator, shape) = (problem.build(&data)?, problem.shape()?);
        let mut output = vec![0.0; operator.output_shape(shape)?.len()];
        operator.prepare(&data.input, &mut output);
        Ok(Self { operator, shape, input: data.input, residual: data.residual, output })
    }

    /// The kernel that [`run`](Self::run) uses on this CPU.
    pub fn kernel_name(&self) -> String {
        self.operator.kernel_name(self.shape)
    }

    pub fn run(&mut self, context: &mut Context) -> Result<()> {
        let Self { operator, shape, input, residual, output } = black_box(self);
        operator.run_prepared(context, *shape, input, residual.as_deref(), output)
    }
}

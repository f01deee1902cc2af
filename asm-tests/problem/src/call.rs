//! A problem made ready to be called again and again, for the programs that measure it.

use std::hint::black_box;

use neonconv::{Context, Result, Shape};

use crate::data::Data;
use crate::element::Buffer;
use crate::operator::Operator;
use crate::problem::Problem;

/// An operator with its input, and room for its output, in its own element type.
pub struct Call {
    operator: Operator,
    shape: Shape,
    input: Buffer,
    residual: Option<Buffer>,
    pub output: Buffer,
}

impl Call {
    /// On the problem's seeded data.
    pub fn new(problem: &Problem) -> Result<Self> {
        Self::on(problem, Data::seeded(problem)?)
    }

    pub fn on(problem: &Problem, data: Data) -> Result<Self> {
        let (operator, shape) = (problem.build(&data)?, problem.shape()?);
        let [from, to] = problem.elements();
        let mut output = Buffer::new(to, vec![f32::NAN; operator.output_shape(shape)?.len()]);
        let input = Buffer::new(from, data.input);
        let residual = data.residual.map(|residual| Buffer::new(to, residual));
        operator.prepare(input.bytes(), output.bytes_mut());
        Ok(Self { operator, shape, input, residual, output })
    }

    /// The kernel that [`run`](Self::run) uses on this CPU.
    pub fn kernel_name(&self) -> String {
        self.operator.kernel_name(self.shape)
    }

    pub fn run(&mut self, context: &mut Context) -> Result<()> {
        let Self { operator, shape, input, residual, output } = black_box(self);
        let residual = residual.as_ref().map(Buffer::bytes);
        operator.call(context, *shape, input.bytes(), residual, output.bytes_mut())
    }

    /// Runs into the bytes of another buffer, which starts as a copy of [`output`](Self::output).
    pub fn run_into(&self, context: &mut Context, output: &mut [u8]) -> Result<()> {
        let residual = self.residual.as_ref().map(Buffer::bytes);
        self.operator.call(context, self.shape, self.input.bytes(), residual, output)
    }
}

//! Builds a problem's operator.

use neonconv::{Context, Conv2d, Padding, Pool2d, Resize2d, Result, Shape};

use crate::data::Data;
use crate::problem::{Op, Problem, Windows};
use crate::step::{Function, Step};

impl Problem {
    /// Builds the operator, with the weights and per-channel values of `data`.
    pub fn build(&self, data: &Data) -> Result<Operator> {
        let [top, left, bottom, right] = self.padding;
        let padding = Padding::new(top, left, bottom, right);
        let (pool, algorithm) = match (self.op, self.windows) {
            (Op::Conv(algorithm), _) => {
                let start = if self.transposed { Conv2d::transposed } else { Conv2d::builder };
                let mut conv = start(self.input[1], self.out_channels, self.kernel)
                    .stride(self.stride)
                    .dilation(self.dilation)
                    .groups(self.groups)
                    .padding(padding)
                    .output_padding(self.output_padding)
                    .activation(self.activation)
                    .algorithm(algorithm);
                if self.bias {
                    conv = conv.bias(&data.bias);
                }
                if self.scale_shift {
                    conv = conv.scale_shift(&data.scale, &data.shift);
                }
                if self.prelu {
                    conv = conv.prelu(&data.slopes);
                }
                return conv.build(&data.weights).map(Operator::Conv);
            }
            (Op::Step(step), _) => return self.build_step(step, data),
            (Op::Max(a), Windows::Sliding) => (Pool2d::max(self.kernel), a),
            (Op::Max(a), Windows::Global) => (Pool2d::global_max(), a),
            (Op::Max(a), Windows::Adaptive) => (Pool2d::adaptive_max(self.kernel), a),
            (Op::Average(a), Windows::Sliding) => (Pool2d::average(self.kernel), a),
            (Op::Average(a), Windows::Global) => (Pool2d::global_average(), a),
            (Op::Average(a), Windows::Adaptive) => (Pool2d::adaptive_average(self.kernel), a),
        };
        pool.stride(self.stride)
            .dilation(self.dilation)
            .padding(padding)
            .ceil_mode(self.ceil_mode)
            .count_include_pad(self.count_include_pad)
            .algorithm(algorithm)
            .build()
            .map(Operator::Pool)
    }

    fn build_step(&self, step: Step, data: &Data) -> Result<Operator> {
        let resize = match step {
            Step::Nearest => Resize2d::nearest(self.kernel),
            Step::Bilinear | Step::Corners => {
                Resize2d::bilinear(self.kernel, step == Step::Corners)
            }
            _ => {
                let ([n, c, h, w], Data { weights, bias, scale, .. }) = (self.operand, data);
                let (weights, bias, scale) = (weights.clone(), bias.clone(), scale.clone());
                return Ok(Operator::Function(Box::new(Function {
                    step,
                    activation: self.activation,
                    operand_shape: Shape::new(n, c, h, w)?,
                    data: Data { weights, bias, scale, ..Data::default() },
                    at_end: self.seed % 2 == 1,
                })));
            }
        };
        resize.map(Operator::Resize)
    }
}

/// Any operator, behind the calls that they share.
#[derive(Clone, Debug)]
pub enum Operator {
    Conv(Conv2d),
    Pool(Pool2d),
    Resize(Resize2d),
    Function(Box<Function>),
}

macro_rules! either {
    ($operator:expr, $method:ident($($argument:expr),*)) => {
        match $operator {
            Operator::Conv(conv) => conv.$method($($argument),*),
            Operator::Pool(pool) => pool.$method($($argument),*),
            Operator::Resize(resize) => resize.$method($($argument),*),
            Operator::Function(function) => function.$method($($argument),*),
        }
    };
}

impl Operator {
    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        either!(self, output_shape(shape))
    }

    pub fn kernel_name(&self, shape: Shape) -> String {
        either!(self, kernel_name(shape))
    }

    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[f32],
        residual: Option<&[f32]>,
        output: &mut [f32],
    ) -> Result<()> {
        self.prepare(input, output);
        self.run_prepared(context, shape, input, residual, output)
    }

    /// Copies the input of a step in place to its output.
    pub fn prepare(&self, input: &[f32], output: &mut [f32]) {
        if matches!(self, Self::Function(function) if function.step.is_in_place()) {
            output.copy_from_slice(input);
        }
    }

    /// The call of the library alone.
    pub fn run_prepared(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[f32],
        residual: Option<&[f32]>,
        output: &mut [f32],
    ) -> Result<()> {
        match (self, residual) {
            (Self::Conv(conv), Some(residual)) => {
                conv.run_add(context, shape, input, residual, output)
            }
            _ => either!(self, run(context, shape, input, output)),
        }
    }

    pub fn run_reference(&self, shape: Shape, input: &[f32], output: &mut [f32]) -> Result<()> {
        either!(self, run_reference(shape, input, output))
    }
}

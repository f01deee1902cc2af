//! One operation with its seeded data, and a line of text that stands for it.
//!
//! The `selftest` example includes this module too, so it uses `std` and the public API only.

mod data;
pub mod digest;
mod text;

pub use data::Data;
use neonconv::{
    Activation, Context, Conv2d, ConvAlgorithm, Padding, Pool2d, PoolAlgorithm, Result, Shape,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Conv(ConvAlgorithm),
    Max(PoolAlgorithm),
    Average(PoolAlgorithm),
}

/// What a problem's `kernel` means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Windows {
    Sliding,
    /// Nothing: the window is the plane.
    Global,
    /// The size of the output.
    Adaptive,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Problem {
    pub op: Op,
    /// NCHW.
    pub input: [usize; 4],
    pub windows: Windows,
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    /// Top, left, bottom, right.
    pub padding: [usize; 4],
    pub out_channels: usize,
    pub groups: usize,
    pub bias: bool,
    pub scale_shift: bool,
    pub residual: bool,
    pub activation: Activation,
    pub ceil_mode: bool,
    pub count_include_pad: bool,
    pub seed: u32,
}

impl Problem {
    /// A 3x3 window with every default, and as many output as input channels.
    pub fn new(op: Op, input: [usize; 4]) -> Self {
        Self {
            op,
            input,
            windows: Windows::Sliding,
            kernel: [3, 3],
            stride: [1, 1],
            dilation: [1, 1],
            padding: [0; 4],
            out_channels: input[1],
            groups: 1,
            bias: false,
            scale_shift: false,
            residual: false,
            activation: Activation::None,
            ceil_mode: false,
            count_include_pad: false,
            seed: 1,
        }
    }

    pub fn shape(&self) -> Result<Shape> {
        let [n, c, h, w] = self.input;
        Shape::new(n, c, h, w)
    }

    /// Builds the operator, with the weights and per-channel values of `data`.
    pub fn build(&self, data: &Data) -> Result<Operator> {
        let [top, left, bottom, right] = self.padding;
        let padding = Padding::new(top, left, bottom, right);
        let (pool, algorithm) = match (self.op, self.windows) {
            (Op::Conv(algorithm), _) => {
                let mut conv = Conv2d::builder(self.input[1], self.out_channels, self.kernel)
                    .stride(self.stride)
                    .dilation(self.dilation)
                    .groups(self.groups)
                    .padding(padding)
                    .activation(self.activation)
                    .algorithm(algorithm);
                if self.bias {
                    conv = conv.bias(&data.bias);
                }
                if self.scale_shift {
                    conv = conv.scale_shift(&data.scale, &data.shift);
                }
                return conv.build(&data.weights).map(Operator::Conv);
            }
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

    /// Builds the operator and runs it on `data`.
    pub fn run(&self, context: &mut Context, data: &Data) -> Result<Vec<f32>> {
        let (operator, shape) = (self.build(data)?, self.shape()?);
        let mut output = vec![f32::NAN; operator.output_shape(shape)?.len()];
        operator.run(context, shape, &data.input, data.residual.as_deref(), &mut output)?;
        Ok(output)
    }

    /// The output of `run_reference`.
    ///
    /// That takes no residual, so the last two steps then come from the reference of a 1x1 layer
    /// that changes nothing else: `-0 + x * 1 + residual * 1` is the rounded sum.
    pub fn reference(&self, data: &Data) -> Result<Vec<f32>> {
        let activation = if data.residual.is_some() { Activation::None } else { self.activation };
        let (operator, shape) = (Self { activation, ..*self }.build(data)?, self.shape()?);
        let mut output = vec![f32::NAN; operator.output_shape(shape)?.len()];
        operator.run_reference(shape, &data.input, &mut output)?;
        let Some(residual) = data.residual.as_ref().filter(|residual| !residual.is_empty()) else {
            return Ok(output);
        };
        let add = Self {
            kernel: [1, 1],
            out_channels: 1,
            bias: true,
            activation: self.activation,
            ..Self::new(Op::Conv(ConvAlgorithm::Auto), [1, 2, 1, output.len()])
        };
        output.extend(residual);
        add.reference(&Data {
            input: output,
            weights: vec![1.0; 2],
            bias: vec![-0.0],
            ..Data::default()
        })
    }
}

/// Either operator, behind the calls that they share.
#[derive(Clone, Debug)]
pub enum Operator {
    Conv(Conv2d),
    Pool(Pool2d),
}

macro_rules! either {
    ($operator:expr, $method:ident($($argument:expr),*)) => {
        match $operator {
            Operator::Conv(conv) => conv.$method($($argument),*),
            Operator::Pool(pool) => pool.$method($($argument),*),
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

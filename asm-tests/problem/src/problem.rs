//! The settings of one operation.

use neonconv::{Activation, ConvAlgorithm, PoolAlgorithm, Result, Shape};

use crate::element::Element;
use crate::step::Step;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Conv(ConvAlgorithm),
    Max(PoolAlgorithm),
    Average(PoolAlgorithm),
    Step(Step),
}

impl Op {
    /// Every operation under every algorithm.
    pub fn all() -> impl Iterator<Item = Self> {
        use ConvAlgorithm::*;
        let conv = [
            Auto,
            FastMath,
            SlidingWindow,
            SlidingWindowPacked,
            DepthwiseC4,
            DepthwiseWindow,
            DepthwiseRows,
        ];
        let pool =
            [PoolAlgorithm::Auto, PoolAlgorithm::Basic, PoolAlgorithm::Rows, PoolAlgorithm::Tiles];
        let pools = pool.map(Self::Max).into_iter().chain(pool.map(Self::Average));
        conv.map(Self::Conv)
            .into_iter()
            .chain(pools)
            .chain(Step::ALL.map(|step| Self::Step(step.0)))
    }

    /// Convolution and pooling under every algorithm.
    pub fn windowed() -> impl Iterator<Item = Self> {
        Self::all().filter(|op| !matches!(op, Self::Step(_)))
    }

    /// This operation under every algorithm. Building fails under those that have no code for it.
    pub fn variants(self) -> impl Iterator<Item = Self> {
        Self::all().filter(move |other| other.name() == self.name())
    }

    /// This operation under the algorithm of that name, if it has one.
    pub fn under(self, algorithm: &str) -> Option<Self> {
        self.variants().find(|op| op.algorithm() == algorithm)
    }

    pub fn is_port(self) -> bool {
        !matches!(
            self,
            Self::Conv(ConvAlgorithm::Auto | ConvAlgorithm::FastMath)
                | Self::Max(PoolAlgorithm::Auto)
                | Self::Average(PoolAlgorithm::Auto)
                | Self::Step(_)
        )
    }

    /// Whether the library has this operation in that element type.
    pub fn takes(self, element: Element) -> bool {
        use Step::*;
        match self {
            _ if self.is_port() => element == Element::F32,
            Self::Step(step) if step.is_along_axis() => element == Element::F32,
            Self::Step(Transpose) => true,
            Self::Step(step) if element.is_int8() => {
                step.resizes() || matches!(step, Activate | Add | Mul | Narrow | Widen)
            }
            _ => true,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Conv(_) => "conv",
            Self::Max(_) => "max",
            Self::Average(_) => "avg",
            Self::Step(step) => step.name(),
        }
    }

    pub fn algorithm(self) -> String {
        match self {
            Self::Conv(algorithm) => format!("{algorithm:?}"),
            Self::Max(algorithm) | Self::Average(algorithm) => format!("{algorithm:?}"),
            Self::Step(_) => "Auto".into(),
        }
    }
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
    pub element: Element,
    /// NCHW.
    pub input: [usize; 4],
    pub windows: Windows,
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    /// Top, left, bottom, right.
    pub padding: [usize; 4],
    pub transposed: bool,
    pub output_padding: [usize; 2],
    pub out_channels: usize,
    pub groups: usize,
    pub bias: bool,
    pub scale_shift: bool,
    pub residual: bool,
    pub activation: Activation,
    /// In place of the activation.
    pub prelu: bool,
    /// The NCHW of a step's second operand.
    pub operand: [usize; 4],
    /// With it, a step on two floats writes to a third slice. Its first operand is then part of the input, and
    /// is broadcast along each axis that has a 1 here, unless the second one is.
    pub apart: Option<[usize; 4]>,
    /// For the left and the right operand of a matrix product: whether it is stored transposed, and whether
    /// the batch shares one matrix.
    pub by_columns: [bool; 2],
    pub shared: [bool; 2],
    /// The input's axis for each of a transpose's output.
    pub order: [usize; 4],
    pub ceil_mode: bool,
    pub count_include_pad: bool,
    /// Under int8: one scale for all the weights.
    pub per_tensor: bool,
    /// Under int8: weights of -128 too.
    pub full_range: bool,
    /// Under int8: weights with zero points, of either kind of byte.
    pub asymmetric: bool,
    /// Under int8: a pooling's output has another scale and zero point than its input.
    pub rescale: bool,
    pub seed: u32,
}

impl Problem {
    /// A 3x3 window with every default, and as many output as input channels.
    pub fn new(op: Op, input: [usize; 4]) -> Self {
        Self {
            op,
            element: Element::F32,
            input,
            windows: Windows::Sliding,
            kernel: [3, 3],
            stride: [1, 1],
            dilation: [1, 1],
            padding: [0; 4],
            transposed: false,
            output_padding: [0, 0],
            out_channels: input[1],
            groups: 1,
            bias: false,
            scale_shift: false,
            residual: false,
            activation: Activation::None,
            prelu: false,
            operand: [1; 4],
            apart: None,
            by_columns: [false; 2],
            shared: [false; 2],
            order: [0, 1, 2, 3],
            ceil_mode: false,
            count_include_pad: false,
            per_tensor: false,
            full_range: false,
            asymmetric: false,
            rescale: false,
            seed: 1,
        }
    }

    /// The same in another element type, without the steps after a sum that this type lacks or, like an
    /// int8 residual, takes in another order.
    pub fn with_element(self, element: Element) -> Self {
        if !(element.is_int8() && matches!(self.op, Op::Conv(_))) {
            return Self { element, apart: self.apart.filter(|_| !element.is_int8()), ..self };
        }
        let activation = match self.activation {
            bounds @ (Activation::Relu | Activation::Clamp { .. }) => bounds,
            _ => Activation::None,
        };
        Self { element, activation, scale_shift: false, residual: false, prelu: false, ..self }
    }

    /// The element types of the input and of the output.
    pub fn elements(&self) -> [Element; 2] {
        match self.op {
            Op::Step(Step::Pixels(_) | Step::Narrow) => [Element::F32, self.element],
            Op::Step(Step::Widen) => [self.element, Element::F32],
            _ => [self.element; 2],
        }
    }

    pub fn shape(&self) -> Result<Shape> {
        let [n, c, h, w] = self.input;
        Shape::new(n, c, h, w)
    }

    /// The inputs that one output depends on, padding included. Adaptive windows vary, and count
    /// as their share of the plane. For a transposed convolution, the taps of all its phases.
    pub fn taps(&self) -> usize {
        let ([_, channels, height, width], [rows, columns]) = (self.input, self.kernel);
        match (self.op, self.windows) {
            (Op::Conv(_), _) => channels / self.groups.max(1) * rows * columns,
            (Op::Step(Step::MatMul), _) => width,
            (Op::Step(_), _) => 1,
            (_, Windows::Sliding) => rows * columns,
            (_, Windows::Global) => height * width,
            (_, Windows::Adaptive) => height.div_ceil(rows.max(1)) * width.div_ceil(columns.max(1)),
        }
    }
}

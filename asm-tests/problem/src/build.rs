//! Builds a problem's operator.

use neonconv::{Conv2d, Int8, Int8Weights, Padding, Pool2d, Resize2d, Result, Shape};
use neonconv::{Conv2dBuilder, ConvAlgorithm, Pool2dBuilder};

use crate::data::Data;
use crate::element::{Buffer, Element};
use crate::function::Function;
use crate::matmul::Product;
use crate::operator::{Kind, Operator};
use crate::problem::{Op, Problem, Windows};
use crate::resize::Resize;
use crate::step::Step;

impl Problem {
    /// Builds the operator, with the weights and per-channel values of `data`.
    pub fn build(&self, data: &Data) -> Result<Operator> {
        let pool =
            |start: Pool2dBuilder, algorithm| self.build_pool(start.algorithm(algorithm), data);
        let kind = match (self.op, self.windows) {
            (Op::Conv(algorithm), _) => self.build_conv(algorithm, data),
            (Op::Step(Step::MatMul), _) => Ok(self.build_product(data)),
            (Op::Step(step), _) => self.build_step(step, data),
            (Op::Max(a), Windows::Sliding) => pool(Pool2d::max(self.kernel), a),
            (Op::Max(a), Windows::Global) => pool(Pool2d::global_max(), a),
            (Op::Max(a), Windows::Adaptive) => pool(Pool2d::adaptive_max(self.kernel), a),
            (Op::Average(a), Windows::Sliding) => pool(Pool2d::average(self.kernel), a),
            (Op::Average(a), Windows::Global) => pool(Pool2d::global_average(), a),
            (Op::Average(a), Windows::Adaptive) => pool(Pool2d::adaptive_average(self.kernel), a),
        };
        let sum = [data.int8.output, data.int8.operand, data.int8.sum()];
        Ok(Operator { kind: kind?, elements: self.elements(), sum })
    }

    fn build_product(&self, data: &Data) -> Kind {
        match Buffer::new(self.element, data.weights.clone()) {
            Buffer::F32(right) => Kind::Product(Box::new(Product::new(*self, right))),
            Buffer::F16(right) => Kind::ProductF16(Box::new(Product::new(*self, right))),
            _ => panic!("no product of {:?}", self.element),
        }
    }

    fn sides(&self) -> Padding {
        let [top, left, bottom, right] = self.padding;
        Padding::new(top, left, bottom, right)
    }

    fn build_conv(&self, algorithm: ConvAlgorithm, data: &Data) -> Result<Kind> {
        let start = if self.transposed { Conv2d::transposed } else { Conv2d::builder };
        let mut conv = start(self.input[1], self.out_channels, self.kernel)
            .stride(self.stride)
            .dilation(self.dilation)
            .groups(self.groups)
            .padding(self.sides())
            .output_padding(self.output_padding)
            .activation(self.activation)
            .algorithm(algorithm);
        if self.bias && !self.element.is_int8() {
            conv = conv.bias(&data.bias);
        }
        if self.scale_shift {
            conv = conv.scale_shift(&data.scale, &data.shift);
        }
        if self.prelu {
            conv = conv.prelu(&data.slopes);
        }
        match self.element {
            Element::F32 => conv.build(&data.weights).map(Kind::Conv),
            Element::F16 => conv.build_f16(&data.weights).map(Kind::ConvF16),
            Element::U8 => self.finish_int8(conv, data).map(Kind::ConvU8),
            Element::I8 => self.finish_int8(conv, data).map(Kind::ConvI8),
        }
    }

    fn finish_int8<T>(&self, conv: Conv2dBuilder, data: &Data) -> Result<Conv2d<T>>
    where
        T: Int8 + TryFrom<i16>,
    {
        let values: Vec<_> = data.weights.iter().map(|&weight| weight as i8).collect();
        let (scales, zeros) = (&data.int8.weight_scales, &data.int8.weight_zeros);
        let unsigned = |all: &[i8]| Vec::from_iter(all.iter().map(|&x| x as u8 ^ 0x80));
        let bytes =
            (self.asymmetric && self.seed & 2 != 0).then(|| [unsigned(&values), unsigned(zeros)]);
        let mut weights = match &bytes {
            Some([values, zeros]) => Int8Weights::asymmetric(values, scales, zeros),
            None if self.asymmetric => Int8Weights::asymmetric(&values, scales, zeros),
            None => Int8Weights::new(&values, scales),
        };
        if self.bias {
            weights = weights.bias(&data.int8.bias);
        }
        conv.build_int8(weights, data.int8.input.typed()?, data.int8.output.typed()?)
    }

    fn build_pool(&self, pool: Pool2dBuilder, Data { int8, .. }: &Data) -> Result<Kind> {
        let pool = pool
            .stride(self.stride)
            .dilation(self.dilation)
            .padding(self.sides())
            .ceil_mode(self.ceil_mode)
            .count_include_pad(self.count_include_pad);
        match self.element {
            Element::F32 => pool.build().map(Kind::Pool),
            Element::F16 => pool.build_f16().map(Kind::PoolF16),
            Element::U8 => {
                pool.build_int8(int8.input.typed()?, int8.output.typed()?).map(Kind::PoolU8)
            }
            Element::I8 => {
                pool.build_int8(int8.input.typed()?, int8.output.typed()?).map(Kind::PoolI8)
            }
        }
    }

    fn build_step(&self, step: Step, data: &Data) -> Result<Kind> {
        let resize = match step {
            Step::Nearest => Resize2d::nearest(self.kernel),
            Step::Bilinear | Step::Corners => {
                Resize2d::bilinear(self.kernel, step == Step::Corners)
            }
            _ => {
                let ([n, c, h, w], Data { weights, bias, scale, int8, .. }) = (self.operand, data);
                let operand = Buffer::new(self.element, weights.clone());
                let (bias, scale, int8) = (bias.clone(), scale.clone(), int8.clone());
                return Ok(Kind::Function(Box::new(Function {
                    step,
                    element: self.element,
                    activation: self.activation,
                    operand_shape: Shape::new(n, c, h, w)?,
                    operand,
                    apart: self.apart,
                    order: self.order,
                    data: Data { bias, scale, int8, ..Data::default() },
                    at_end: self.seed % 2 == 1,
                    tables: Default::default(),
                })));
            }
        };
        match self.element {
            Element::F32 => resize.map(Resize::new).map(Kind::Resize),
            Element::F16 => resize.map(Resize::new).map(Kind::ResizeF16),
            Element::U8 => resize.map(Resize::new).map(Kind::ResizeU8),
            Element::I8 => resize.map(Resize::new).map(Kind::ResizeI8),
        }
    }
}

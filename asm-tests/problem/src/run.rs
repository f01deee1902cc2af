//! What takes an operator to know of a problem: its seeded data, its outputs and its work.

use neonconv::{Activation, Context, ConvAlgorithm, Result, Shape};

use crate::data::Data;
use crate::element::Element;
use crate::int8::{self, Int8Data};
use crate::noise::noise;
use crate::plain::{leaky, position};
use crate::problem::{Op, Problem};
use crate::step::Step;

impl Data {
    /// The data that the problem's seed stands for. The digests depend on it, so it never changes.
    pub fn seeded(problem: &Problem) -> Result<Self> {
        let mut data = Self::floats(problem)?;
        let (element, is_step) = (problem.element, matches!(problem.op, Op::Step(_)));
        if element.is_int8() {
            let len = data.weights.len();
            data.weights =
                if is_step { int8::bytes(problem, 1, len) } else { int8::weights(problem, len) };
            data.int8 = Int8Data::seeded(problem, &data.weights);
        }
        if problem.elements()[0].is_int8() {
            data.input = int8::bytes(problem, 0, data.input.len());
        }
        if problem.residual && matches!(problem.op, Op::Conv(_)) {
            let outputs = problem.build(&data)?.output_shape(problem.shape()?)?.len();
            data.residual = Some(match element.is_int8() {
                true => int8::bytes(problem, 5, outputs),
                false => noise(problem.seed, 5, outputs),
            });
        }
        // A convolution's own values stay as they are: `build_f16` must round them.
        if problem.elements()[0] == Element::F16 {
            let operand = is_step.then_some(&mut data.weights);
            let tensors = [Some(&mut data.input), data.residual.as_mut(), operand];
            tensors.into_iter().flatten().flatten().for_each(|x| *x = element.round(*x));
        }
        Ok(data)
    }

    fn floats(problem: &Problem) -> Result<Self> {
        let stream = |stream, len| noise(problem.seed, stream, len);
        let shape = problem.shape()?;
        // Sums of raw noise are exact up to 2, which would hide a wrong order.
        let is_wide = matches!(problem.op, Op::Step(Step::Activate | Step::Narrow | Step::Softmax));
        let range = if is_wide { 9.7 } else { 0.7 };
        let input = stream(0, shape.len()).iter().map(|x| x * range).collect();
        if problem.op == Op::Step(Step::MatMul) {
            let [n, c, h, w] = problem.right_dims();
            let weights = stream(1, Shape::new(n, c, h, w)?.len());
            return Ok(Self { input, weights, ..Self::default() });
        }
        if let Op::Step(step) = problem.op {
            let ([n, c, h, w], planes) = (problem.operand, problem.input[1].min(4));
            if step == Step::Norm {
                let len = Shape::new(n, c, h, w)?.len();
                let (weights, bias) = (stream(1, len), stream(2, len));
                return Ok(Self { input, weights, bias, ..Self::default() });
            }
            let len = if step.has_operand() { Shape::new(n, c, h, w)?.len() } else { 0 };
            let scale = stream(3, planes).iter().map(|x| 0.6 + 0.4 * x).collect();
            let (weights, bias) = (stream(1, len), stream(2, planes));
            return Ok(Self { input, weights, bias, scale, ..Self::default() });
        }
        let Op::Conv(_) = problem.op else {
            return Ok(Self { input, ..Self::default() });
        };
        let (channels, [rows, columns]) = (problem.out_channels, problem.kernel);
        Ok(Self {
            input,
            weights: stream(1, channels * (problem.input[1] / problem.groups) * rows * columns),
            bias: stream(2, channels),
            scale: stream(3, channels),
            shift: stream(4, channels),
            slopes: if problem.prelu { stream(6, channels) } else { Vec::new() },
            ..Self::default()
        })
    }
}

impl Problem {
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
    /// that changes nothing else: `-0 + x * 1 + residual * 1` is the rounded sum. In int8 the
    /// reference of a sum follows.
    pub fn reference(&self, data: &Data) -> Result<Vec<f32>> {
        let linear = Self { activation: Activation::None, prelu: false, ..*self };
        let is_linear = data.residual.is_some() && !self.element.is_int8();
        let operator = if is_linear { &linear } else { self }.build(data)?;
        let (shape, out) = (self.shape()?, operator.output_shape(self.shape()?)?);
        let mut output = vec![f32::NAN; out.len()];
        operator.run_reference(shape, &data.input, &mut output)?;
        let Some(residual) = data.residual.as_ref().filter(|residual| !residual.is_empty()) else {
            return Ok(output);
        };
        if self.element.is_int8() {
            let int8 =
                Int8Data { input: data.int8.output, output: data.int8.sum(), ..data.int8.clone() };
            let add = Self::new(Op::Step(Step::Add), out.dims()).with_element(self.element);
            let data = Data { input: output, weights: residual.clone(), int8, ..Data::default() };
            return Self { operand: out.dims(), ..add }.reference(&data);
        }
        let add = Self {
            element: self.element,
            kernel: [1, 1],
            out_channels: 1,
            bias: true,
            activation: if self.prelu { Activation::None } else { self.activation },
            ..Self::new(Op::Conv(ConvAlgorithm::Auto), [1, 2, 1, output.len()])
        };
        output.extend(residual);
        let mut output = add.reference(&Data {
            input: output,
            weights: vec![1.0; 2],
            bias: vec![-0.0],
            ..Data::default()
        })?;
        for (index, x) in output.iter_mut().enumerate().filter(|_| self.prelu) {
            let slope = self.element.round(data.slopes[position(out.dims(), index)[1]]);
            *x = self.element.round(leaky(*x, slope));
        }
        Ok(output)
    }

    /// The output's NCHW, from an operator of one channel, which has next to no weights to pack.
    pub fn output(&self) -> Result<[usize; 4]> {
        let [images, channels, height, width] = self.input;
        if self.op == Op::Step(Step::MatMul) {
            return Ok([images, channels, height, self.out_channels]);
        }
        if let Op::Step(step) = self.op {
            let [height, width] = if step.resizes() { self.kernel } else { [height, width] };
            return Ok(step.output([images, channels, height, width], self.order));
        }
        let op = self.op.under("Auto").unwrap_or(self.op);
        let input = [0, 1, height, width];
        let thin = Self { op, input, out_channels: 1, groups: 1, element: Element::F32, ..*self };
        let [_, _, height, width] =
            thin.build(&Data::seeded(&thin)?)?.output_shape(thin.shape()?)?.dims();
        Ok([images, self.out_channels, height, width])
    }

    /// The multiply-adds of a direct convolution, or the taps of a pooling.
    pub fn operations(&self) -> Result<u64> {
        let [images, channels, height, width] = self.output()?;
        let plane = if self.transposed { self.input[2] * self.input[3] } else { height * width };
        let factors = [images, channels, plane, self.taps()].into_iter();
        Ok(factors.fold(1, |product, factor| product.saturating_mul(factor as u64)))
    }
}

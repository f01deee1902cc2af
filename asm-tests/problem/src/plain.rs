//! References for the functions, which have none in the library's API.

use neonconv::layout::PixelFormat;
use neonconv::{Activation, Context, ConvAlgorithm, Result, Shape};

use crate::data::Data;
use crate::element::{Buffer, Element};
use crate::function::Function;
use crate::int8::{Grid, Int8Data};
use crate::problem::{Op, Problem};
use crate::step::{Step, pixel_len};

/// A number as NEON sees it, which on armv7 is never subnormal.
fn flush(x: f64) -> f64 {
    let flushes = cfg!(target_arch = "arm") && x.abs() < f32::MIN_POSITIVE.into();
    if flushes { 0f64.copysign(x) } else { x }
}

pub(crate) fn add(a: f32, b: f32) -> f32 {
    flush((flush(a.into()) as f32 + flush(b.into()) as f32).into()) as f32
}

pub(crate) fn mul(a: f32, b: f32) -> f32 {
    flush(flush(a.into()) * flush(b.into())) as f32
}

fn maximum(a: f32, b: f32) -> f32 {
    let greater = std::cmp::max_by(flush(a.into()), flush(b.into()), f64::total_cmp);
    if a.is_nan() || b.is_nan() { f32::NAN } else { greater as f32 }
}

/// `sum + a * b`, which armv7 does not fuse.
pub(crate) fn mla(sum: f32, a: f32, b: f32) -> f32 {
    if cfg!(target_arch = "arm") { add(sum, mul(a, b)) } else { a.mul_add(b, sum) }
}

pub(crate) fn leaky(x: f32, slope: f32) -> f32 {
    if flush(x.into()) < 0.0 { mul(x, slope) } else { x }
}

/// Where float number `index` of a tensor of `dims` lies.
pub fn position([_, c, h, w]: [usize; 4], index: usize) -> [usize; 4] {
    [index / (c * h * w), index / (h * w) % c, index / w % h, index % w]
}

/// The number of the float at `position` in an operand of `dims`, which repeats along its ones.
pub fn broadcast_index(dims: [usize; 4], position: [usize; 4]) -> usize {
    dims.into_iter().zip(position).fold(0, |index, (size, at)| index * size + at % size)
}

impl Function {
    pub fn run_reference(&self, shape: Shape, input: &[f32], output: &mut [f32]) -> Result<()> {
        let (dims @ [_, channels, height, width], data) =
            (self.output_shape(shape)?.dims(), &self.data);
        if self.step == Step::Transpose {
            self.transpose_reference(shape, input, output);
            return Ok(());
        }
        if self.step.is_along_axis() {
            self.axis_reference(shape, input, output);
            return Ok(());
        }
        if self.element.is_int8() {
            return self.bytes_reference(dims, input, output);
        }
        let operands = self.operand.floats();
        let (first_dims, first) = self.first_operand(shape, input);
        for index in 0..shape.len() {
            let at @ [image, channel, row, column] = position(dims, index);
            let x = first[broadcast_index(first_dims, at)];
            let operand = || operands[broadcast_index(self.operand_shape.dims(), at)];
            let pixel = (image * height + row) * width + column;
            match (self.step, self.activation) {
                (Step::Activate, Activation::None) => output[index] = x,
                (Step::Activate, Activation::LeakyRelu { alpha }) => {
                    output[index] = leaky(x, self.element.round(alpha))
                }
                (Step::Activate, activation) => {
                    return convolved(self.element, activation, input, output);
                }
                (Step::Add, _) => output[index] = add(x, operand()),
                (Step::Mul, _) => output[index] = mul(x, operand()),
                (Step::Prelu, _) => output[index] = leaky(x, operand()),
                (Step::Sub, _) => output[index] = add(x, -operand()),
                (Step::Div, _) => output[index] = (f64::from(x) / f64::from(operand())) as f32,
                (Step::Minimum, _) => output[index] = -maximum(-x, -operand()),
                (Step::Maximum, _) => output[index] = maximum(x, operand()),
                (Step::MatMul, _) => unreachable!("a product has its own reference"),
                (Step::ToNchw, _) => output[index] = input[pixel * channels + channel],
                (Step::ToNhwc, _) => output[pixel * channels + channel] = x,
                (Step::Pixels(format), _) => {
                    let byte = self.byte(format, shape, input, index);
                    let (mean, deviation) = (data.bias[channel], data.scale[channel]);
                    let scale = (1.0 / (255.0 * f64::from(deviation))) as f32;
                    output[index] = add(mul(byte.into(), scale), -mean / deviation);
                }
                (Step::Narrow | Step::Widen, _) => output[index] = x,
                (Step::Transpose | Step::Softmax | Step::Mean | Step::Norm, _) => {
                    unreachable!("see above")
                }
                (Step::Nearest | Step::Bilinear | Step::Corners, _) => {
                    unreachable!("not a function")
                }
            }
        }
        // A sum, a product or a quotient of f16 that was first rounded to f32 is none the worse.
        output.iter_mut().for_each(|x| *x = self.element.round(*x));
        Ok(())
    }

    fn bytes_reference(&self, dims: [usize; 4], input: &[f32], output: &mut [f32]) -> Result<()> {
        let Int8Data { input: from, operand: other, output: to, .. } = self.data.int8;
        let steps = |grid: Grid, byte: f32| byte - f32::from(grid.zero_point);
        let byte = |steps: f32| {
            let steps = if steps.is_nan() { 0.0 } else { steps.round_ties_even() };
            self.element.round(steps + f32::from(to.zero_point))
        };
        let is_near_a_tie = |y: f32| {
            let slack = 2e-6 * y.abs().max(1.0);
            byte((y - slack) / to.scale) != byte((y + slack) / to.scale)
        };
        if self.step == Step::Activate {
            let reals: Vec<_> = input.iter().map(|&x| from.real(x)).collect();
            convolved(Element::F32, self.activation, &reals, output)?;
        }
        let operands = self.operand.floats();
        for (index, (&x, y)) in input.iter().zip(output).enumerate() {
            let at = || broadcast_index(self.operand_shape.dims(), position(dims, index));
            let (a, b) = (steps(from, x), || steps(other, operands[at()]));
            *y = match self.step {
                // A table has the arithmetic of aarch64, which no reference has on armv7. That shows
                // only beside a tie, where the entry is left to the oracle and the digests.
                Step::Activate if cfg!(target_arch = "arm") && is_near_a_tie(*y) => {
                    self.entry(x)?
                }
                Step::Activate => byte(*y / to.scale),
                Step::Add => byte(a * (from.scale / to.scale) + b() * (other.scale / to.scale)),
                Step::Mul => byte(a * b() * (from.scale * other.scale / to.scale)),
                Step::Narrow => byte(x / to.scale),
                _ => from.real(x),
            };
        }
        Ok(())
    }

    /// What the library's table has for one byte.
    fn entry(&self, byte: f32) -> Result<f32> {
        let mut alone = Buffer::new(self.element, vec![byte]);
        self.run(&mut Context::new(), Shape::new(1, 1, 1, 1)?, &[], alone.bytes_mut())?;
        Ok(alone.floats()[0])
    }

    /// The byte that float number `index` of the planes comes from.
    pub fn byte(&self, format: PixelFormat, shape: Shape, input: &[f32], index: usize) -> u8 {
        let dims @ [_, _, height, width] = shape.dims();
        let [image, channel, row, column] = position(dims, index);
        let byte = match format {
            PixelFormat::Grey => 0,
            PixelFormat::Bgr => 2 - channel,
            _ => channel,
        };
        let pixel = (image * height + row) * width + column;
        self.pixels(format, shape, input)[pixel * pixel_len(format) + byte]
    }
}

/// The activation of `-0 + x * 1`, from the reference of a convolution.
fn convolved(
    element: Element,
    activation: Activation,
    input: &[f32],
    output: &mut [f32],
) -> Result<()> {
    let images = input.len().min(1);
    let copy = Problem::new(Op::Conv(ConvAlgorithm::Auto), [images, 1, 1, input.len().max(1)]);
    let conv = Problem { element, activation, kernel: [1, 1], bias: true, ..copy };
    let data = Data { weights: vec![1.0], bias: vec![-0.0], ..Data::default() };
    conv.build(&data)?.run_reference(conv.shape()?, input, output)
}

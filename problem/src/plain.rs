//! References for the functions, which have none in the library's API.

use neonconv::layout::PixelFormat;
use neonconv::{Activation, Conv2d, Result, Shape};

use crate::function::Function;
use crate::step::{Step, pixel_len};

/// A number as NEON sees it, which on armv7 is never subnormal.
fn flush(x: f64) -> f64 {
    let flushes = cfg!(target_arch = "arm") && x.abs() < f32::MIN_POSITIVE.into();
    if flushes { 0f64.copysign(x) } else { x }
}

fn add(a: f32, b: f32) -> f32 {
    flush((flush(a.into()) as f32 + flush(b.into()) as f32).into()) as f32
}

fn mul(a: f32, b: f32) -> f32 {
    flush(flush(a.into()) * flush(b.into())) as f32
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
        let operands = self.operand.floats();
        for index in 0..shape.len() {
            let (x, at @ [image, channel, row, column]) = (input[index], position(dims, index));
            let operand = || operands[broadcast_index(self.operand_shape.dims(), at)];
            let pixel = (image * height + row) * width + column;
            match (self.step, self.activation) {
                (Step::Activate, Activation::None) => output[index] = x,
                (Step::Activate, Activation::LeakyRelu { alpha }) => {
                    output[index] = leaky(x, alpha)
                }
                (Step::Activate, activation) => return convolved(activation, input, output),
                (Step::Add, _) => output[index] = add(x, operand()),
                (Step::Mul, _) => output[index] = mul(x, operand()),
                (Step::Prelu, _) => output[index] = leaky(x, operand()),
                (Step::ToNchw, _) => output[index] = input[pixel * channels + channel],
                (Step::ToNhwc, _) => output[pixel * channels + channel] = x,
                (Step::Pixels(format), _) => {
                    let byte = self.byte(format, shape, input, index);
                    let (mean, deviation) = (data.bias[channel], data.scale[channel]);
                    let scale = (1.0 / (255.0 * f64::from(deviation))) as f32;
                    output[index] = add(mul(byte.into(), scale), -mean / deviation);
                }
                (Step::Nearest | Step::Bilinear | Step::Corners, _) => {
                    unreachable!("not a function")
                }
            }
        }
        Ok(())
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
fn convolved(activation: Activation, input: &[f32], output: &mut [f32]) -> Result<()> {
    let conv = Conv2d::builder(1, 1, [1, 1]).bias(&[-0.0]).activation(activation).build(&[1.0])?;
    conv.run_reference(Shape::new(1, 1, 1, input.len())?, input, output)
}

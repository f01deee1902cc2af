//! The steps between layers, of which all but a resize are functions of the library.

use neonconv::layout::{self, PixelFormat};
use neonconv::{Activation, Context, ErrorKind, Resize2d, Result, Shape, elementwise};

use crate::data::Data;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// The problem's activation alone.
    Activate,
    /// These three take the data's weights as an operand of the problem's `operand` shape.
    Add,
    Mul,
    Prelu,
    /// These three resize to the problem's `kernel`.
    Nearest,
    Bilinear,
    Corners,
    ToNchw,
    ToNhwc,
    /// The problem's input is the shape of the planes. The data's bias and scale are their means and
    /// deviations, and the pixels are bytes of its input.
    Pixels(PixelFormat),
}

impl Step {
    pub const ALL: [(Self, &str); 13] = [
        (Self::Activate, "activate"),
        (Self::Add, "add"),
        (Self::Mul, "mul"),
        (Self::Prelu, "prelu"),
        (Self::Nearest, "nearest"),
        (Self::Bilinear, "bilinear"),
        (Self::Corners, "corners"),
        (Self::ToNchw, "to_nchw"),
        (Self::ToNhwc, "to_nhwc"),
        (Self::Pixels(PixelFormat::Grey), "grey"),
        (Self::Pixels(PixelFormat::Rgb), "rgb"),
        (Self::Pixels(PixelFormat::Rgba), "rgba"),
        (Self::Pixels(PixelFormat::Bgr), "bgr"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|entry| entry.0 == self).expect("a listed step").1
    }

    pub fn has_operand(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::Prelu)
    }

    pub fn resizes(self) -> bool {
        matches!(self, Self::Nearest | Self::Bilinear | Self::Corners)
    }

    pub fn is_in_place(self) -> bool {
        self == Self::Activate || self.has_operand()
    }
}

/// The bytes of a pixel.
pub(crate) fn pixel_len(format: PixelFormat) -> usize {
    match format {
        PixelFormat::Grey => 1,
        PixelFormat::Rgba => 4,
        _ => 3,
    }
}

/// A function of the library with all but its input and its output.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) step: Step,
    pub(crate) activation: Activation,
    pub(crate) operand_shape: Shape,
    /// Without its input.
    pub(crate) data: Data,
    /// Whether pixels are the last bytes of the input or its first, so that guard pages meet both ends.
    pub(crate) at_end: bool,
}

impl Function {
    /// The input's shape, unless the function refuses more than the lengths of empty slices.
    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        match self.run(&mut Context::new(), shape, &[], &mut []) {
            Err(error) if error.kind() != ErrorKind::WrongLength => Err(error),
            _ => Ok(shape),
        }
    }

    /// The functions choose their instruction set as a resize does.
    pub fn kernel_name(&self, shape: Shape) -> String {
        let resize = self.output_shape(shape).and_then(|_| Resize2d::nearest([1, 1]));
        match resize.map(|resize| resize.kernel_name(shape)) {
            Ok(name) => {
                format!("{}/{}", name.split('/').next().unwrap_or_default(), self.step.name())
            }
            Err(error) => format!("none ({error})"),
        }
    }

    /// A step in place finds its input in `output`.
    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[f32],
        output: &mut [f32],
    ) -> Result<()> {
        let (Data { weights, bias, scale, .. }, own) = (&self.data, self.operand_shape);
        match self.step {
            Step::Activate => self.activation.run(context, output),
            Step::Add => elementwise::add(context, shape, output, own, weights),
            Step::Mul => elementwise::mul(context, shape, output, own, weights),
            Step::Prelu => elementwise::prelu(context, shape, output, own, weights),
            Step::ToNchw => layout::nhwc_to_nchw(context, shape, input, output),
            Step::ToNhwc => layout::nchw_to_nhwc(context, shape, input, output),
            Step::Pixels(format) => {
                let pixels = self.pixels(format, shape, input);
                layout::pixels_to_nchw(context, shape, format, pixels, bias, scale, output)
            }
            Step::Nearest | Step::Bilinear | Step::Corners => {
                unreachable!("a resize is an operator")
            }
        }
    }

    pub(crate) fn pixels<'a>(
        &self,
        format: PixelFormat,
        shape: Shape,
        input: &'a [f32],
    ) -> &'a [u8] {
        let bytes: &[u8] = bytemuck::cast_slice(input);
        let len = input.len() / shape.dims()[1] * pixel_len(format);
        if self.at_end { &bytes[bytes.len() - len..] } else { &bytes[..len] }
    }
}

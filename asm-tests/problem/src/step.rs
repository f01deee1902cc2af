//! The steps between layers, of which all but a resize are functions of the library.

use neonconv::elementwise::Binary;
use neonconv::layout::PixelFormat;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// The problem's activation alone.
    Activate,
    /// These seven take the data's weights as an operand of the problem's `operand` shape.
    Add,
    Mul,
    Prelu,
    Sub,
    Div,
    Minimum,
    Maximum,
    /// Each plane times a matrix of the data's weights, which has `out_channels` columns.
    MatMul,
    /// These three resize to the problem's `kernel`.
    Nearest,
    Bilinear,
    Corners,
    ToNchw,
    ToNhwc,
    /// By the problem's `order`.
    Transpose,
    /// These three work along the height. See `axis.rs`.
    Softmax,
    Mean,
    Norm,
    /// The problem's input is the shape of the planes. The data's bias and scale are their means and
    /// deviations, and the pixels are bytes of its input.
    Pixels(PixelFormat),
    /// From f32 to the problem's element type and back: quantising, rounding to f16, or a copy.
    Narrow,
    Widen,
}

impl Step {
    pub const ALL: [(Self, &str); 24] = [
        (Self::Activate, "activate"),
        (Self::Add, "add"),
        (Self::Mul, "mul"),
        (Self::Prelu, "prelu"),
        (Self::Sub, "sub"),
        (Self::Div, "div"),
        (Self::Minimum, "minimum"),
        (Self::Maximum, "maximum"),
        (Self::MatMul, "matmul"),
        (Self::Nearest, "nearest"),
        (Self::Bilinear, "bilinear"),
        (Self::Corners, "corners"),
        (Self::ToNchw, "to_nchw"),
        (Self::ToNhwc, "to_nhwc"),
        (Self::Transpose, "transpose"),
        (Self::Softmax, "softmax"),
        (Self::Mean, "mean"),
        (Self::Norm, "norm"),
        (Self::Pixels(PixelFormat::Grey), "grey"),
        (Self::Pixels(PixelFormat::Rgb), "rgb"),
        (Self::Pixels(PixelFormat::Rgba), "rgba"),
        (Self::Pixels(PixelFormat::Bgr), "bgr"),
        (Self::Narrow, "narrow"),
        (Self::Widen, "widen"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|entry| entry.0 == self).expect("a listed step").1
    }

    pub fn binary(self) -> Option<Binary> {
        Some(match self {
            Self::Add => Binary::Add,
            Self::Mul => Binary::Mul,
            Self::Prelu => Binary::Prelu,
            Self::Sub => Binary::Sub,
            Self::Div => Binary::Div,
            Self::Minimum => Binary::Min,
            Self::Maximum => Binary::Max,
            _ => return None,
        })
    }

    pub fn has_operand(self) -> bool {
        self.binary().is_some()
    }

    /// These move bits, so they have the same instruction set in every element type.
    pub fn transposes(self) -> bool {
        matches!(self, Self::ToNchw | Self::ToNhwc | Self::Transpose)
    }

    pub fn is_along_axis(self) -> bool {
        matches!(self, Self::Softmax | Self::Mean | Self::Norm)
    }

    /// The output's NCHW, unless the step resizes.
    pub fn output(self, input @ [n, c, _, w]: [usize; 4], order: [usize; 4]) -> [usize; 4] {
        match self {
            Self::Mean => [n, c, 1, w],
            Self::Transpose => order.map(|axis| input[axis]),
            _ => input,
        }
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

//! What convolutions and pooling share. A signal is a plane of height 1.

use neonconv::{AutoPad, Padding, Shape};

use crate::error::Result;
use crate::ir::Dims;

/// The attributes of a sliding window, as `[height, width]`.
#[derive(Clone, Copy)]
pub struct Window {
    /// The number of spatial axes, if any attribute tells it.
    pub axes: Option<usize>,
    pub kernel: Option<[usize; 2]>,
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub padding: Padding,
    pub auto_pad: AutoPad,
}

impl Window {
    /// A tensor's dimensions as NCHW.
    pub fn planes(&self, dims: &Dims) -> Result<[usize; 4]> {
        match (&**dims, self.axes) {
            (&[n, c, w], None | Some(1)) => Ok([n, c, 1, w]),
            (&[n, c, h, w], None | Some(2)) => Ok([n, c, h, w]),
            ([_, _, _, _, _, ..], None) => bail!(Unsupported, "a window of more than 2 dimensions"),
            _ => bail!(WrongShape, "shape {dims:?} does not have the dimensions of the window"),
        }
    }
}

pub fn shape([n, c, h, w]: [usize; 4]) -> Result<Shape> {
    Ok(Shape::new(n, c, h, w)?)
}

/// The inverse of [`Window::planes`], for a tensor of `rank` dimensions.
pub fn dims_of(planes: [usize; 4], rank: usize) -> Result<Dims> {
    Dims::new([&planes[..2], &planes[6 - rank..]].concat())
}

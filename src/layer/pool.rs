//! The checked settings of a pooling, and the order of its sums.

use core::fmt;

use crate::layer::geometry::Window;
use crate::quant::rescaling::Rescaling;

/// What pooling makes of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Max,
    Average,
}

/// An average of more cells than this is summed in blocks, whose sums are added in f64.
pub(crate) const LARGE_WINDOW: usize = 1 << 16;

/// The terms of such a block, down a column or across the columns, and in a whole plane. No running
/// sum in f32 then takes more than 512 terms, which bounds the error by 4e-5.
pub(crate) const LINE_BLOCK: usize = 256;
pub(crate) const PLANE_BLOCK: usize = 4096;

/// A whole plane of f16 or of bytes is always summed in blocks of this many cells, which fit L1 as f32.
pub(crate) const NARROW_BLOCK: usize = 2048;

/// How pooling lays its windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Windows {
    Sliding(Window),
    /// One window, which its geometry gives as a kernel of the plane's size.
    Global,
    /// PyTorch's windows for an output of `[height, width]`. On an axis where the output does not
    /// divide the input they vary, and only `input` and `output` of the geometry describe them.
    Adaptive([usize; 2]),
}

impl fmt::Display for Windows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sliding(window) => window.fmt(f),
            Self::Global => f.write_str("global pooling"),
            Self::Adaptive(output) => write!(f, "adaptive pooling to {output:?}"),
        }
    }
}

/// A pooling operator.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PoolLayer {
    pub reduction: Reduction,
    pub windows: Windows,
    pub ceil_mode: bool,
    pub count_include_pad: bool,
    /// Only int8 has one.
    pub rescaling: Option<Rescaling>,
}

//! The checked settings of a pooling, and the order of its sums.

use core::fmt;

use crate::layer::geometry::Window;
use crate::numeric::{Item, arith};
use crate::quant::{Rescale, Rescaling, round};

/// What pooling makes of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Max,
    Average,
}

impl Reduction {
    /// What padding stands for: it changes no result, not even the sign of a zero.
    #[inline]
    pub const fn identity(self) -> f32 {
        match self {
            Self::Max => f32::NEG_INFINITY,
            Self::Average => -0.0,
        }
    }

    #[inline]
    pub fn join(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Max => arith::max(a, b),
            Self::Average => arith::add(a, b),
        }
    }
}

// These sizes define the order of a sum, and so its bits. They are not for tuning.

/// An average of more cells than this is summed in blocks, whose sums are added in f64.
pub(crate) const LARGE_WINDOW: usize = 1 << 16;

/// The terms of such a block, down a column or across the columns. With [`PLANE_BLOCK`], no running
/// sum in f32 then takes more than 512 terms, which bounds the error by 4e-5.
pub(crate) const LINE_BLOCK: usize = 256;

/// The cells of such a block in a whole plane of f32.
pub(crate) const PLANE_BLOCK: usize = 4096;

/// A whole plane of f16 or int8 is always summed in blocks of this many cells, which fit L1 as f32.
pub(crate) const CONVERTED_BLOCK: usize = 2048;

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

/// A pooling operator. `R` is its element's [`Item::Rescaling`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct PoolLayer<R = ()> {
    pub reduction: Reduction,
    pub windows: Windows,
    pub ceil_mode: bool,
    pub count_include_pad: bool,
    pub rescaling: R,
}

/// An element as pooling sees it. Every type is reduced in f32.
pub(crate) trait Pooled: Item<Rescaling: Rescale> {
    /// If its sums must be exact, the most elements whose sum f32 is sure to hold.
    const EXACT_TERMS: Option<usize> = None;

    /// The cells of each block, if the sum of a whole plane of `len` cells goes in blocks.
    fn plane_block(_len: usize) -> Option<usize> {
        Some(CONVERTED_BLOCK)
    }

    /// The number, or a byte's distance from its zero point.
    fn decode(self, rescaling: &Self::Rescaling) -> f32;

    /// The element nearest to such a value. In int8, NaN gives the zero point.
    fn encode(value: f32, rescaling: &Self::Rescaling) -> Self;

    /// The maximum of two elements, as they are.
    fn maximum(self, other: Self, rescaling: &Self::Rescaling) -> Self {
        Self::encode(arith::max(self.decode(rescaling), other.decode(rescaling)), rescaling)
    }
}

impl Pooled for f32 {
    fn plane_block(len: usize) -> Option<usize> {
        (len > LARGE_WINDOW).then_some(PLANE_BLOCK)
    }

    fn decode(self, _: &()) -> f32 {
        self
    }

    fn encode(value: f32, _: &()) -> Self {
        value
    }
}

#[cfg(feature = "f16")]
impl Pooled for half::f16 {
    #[inline]
    fn decode(self, _: &()) -> f32 {
        self.to_f32()
    }

    #[inline]
    fn encode(value: f32, _: &()) -> Self {
        Self::from_f32(value)
    }
}

impl Pooled for u8 {
    /// Each term is within 255 of zero, and f32 holds every integer up to 2^24.
    const EXACT_TERMS: Option<usize> = Some(1 << 16);

    #[inline]
    fn decode(self, rescaling: &Rescaling) -> f32 {
        rescaling.input.steps(self)
    }

    #[inline]
    fn encode(value: f32, rescaling: &Rescaling) -> Self {
        rescaling.output.byte(round(value))
    }

    #[inline]
    fn maximum(self, other: Self, Rescaling { input, .. }: &Rescaling) -> Self {
        input.signed(self).max(input.signed(other)) as u8 ^ input.flip
    }
}

//! The activations, and their scalar definitions.

use crate::base::{Result, ensure, error};
use crate::numeric::element::{Real, Stored};
use crate::numeric::smooth::{self, Fused};

/// The function that a convolution applies last, after scale, shift and residual. NaN stays NaN.
///
/// The smooth ones, from `Sigmoid` on, are within 1e-6 of `max(1, |exact|)`, and in f16 another 1.5 ulps.
/// They are finite for finite input, and reach their limits at the infinities.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// The value as it is.
    #[default]
    None,
    /// `max(x, 0)`.
    Relu,
    /// `min(max(x, min), max)`. ReLU6 is `Clamp { min: 0.0, max: 6.0 }`.
    Clamp {
        /// The lower bound, which may be negative infinity.
        min: f32,
        /// The upper bound, which may be infinity.
        max: f32,
    },
    /// `x * min(max(x * (1 / 6) + 0.5, 0), 1)`, with each step rounded.
    HardSwish,
    /// `alpha * x` below zero, and else `x`. [`prelu`](crate::Conv2dBuilder::prelu) has a slope for
    /// each channel.
    LeakyRelu {
        /// The slope below zero, which is finite. ONNX's default is 0.01.
        alpha: f32,
    },
    /// `min(max(alpha * x + beta, 0), 1)`, with each step rounded.
    HardSigmoid {
        /// The slope, which is finite. ONNX's default is 0.2, and PyTorch has 1 / 6.
        alpha: f32,
        /// The value at zero, which is finite. Both have 0.5.
        beta: f32,
    },
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// `x * sigmoid(x)`, also called swish.
    Silu,
    /// `x * (1 + erf(x / sqrt(2))) / 2`: the exact form, not the one with tanh.
    Gelu,
    /// The hyperbolic tangent.
    Tanh,
}

impl Activation {
    /// Refuses an empty range and numbers that are not finite. Turns a bound or a `beta` of -0 into
    /// +0, which every ISA treats alike.
    pub(crate) fn checked(self) -> Result<Self> {
        Ok(match self {
            Self::Clamp { min, max } => {
                ensure!(
                    min <= max,
                    InvalidSetting,
                    "clamp needs min <= max, but has min {min} and max {max}"
                );
                Self::Clamp { min: min + 0.0, max: max + 0.0 }
            }
            Self::LeakyRelu { alpha } => {
                ensure!(
                    alpha.is_finite(),
                    InvalidSetting,
                    "leaky ReLU needs a finite alpha, but has {alpha}"
                );
                self
            }
            Self::HardSigmoid { alpha, beta } => {
                ensure!(
                    alpha.is_finite() && beta.is_finite(),
                    InvalidSetting,
                    "hard sigmoid needs a finite alpha and beta, but has alpha {alpha} and beta {beta}"
                );
                Self::HardSigmoid { alpha, beta: beta + 0.0 }
            }
            _ => self,
        })
    }

    /// The definition that the kernels match.
    #[inline]
    pub(crate) fn apply<T: Real>(self, x: T) -> T {
        let of = T::narrow;
        let clamp = |x: T, min, max| x.greater(of(min)).lesser(of(max));
        let gate = |alpha, beta| clamp(x.times(of(alpha)).plus(of(beta)), 0.0, 1.0);
        match self {
            Self::None => x,
            Self::Relu => x.greater(of(0.0)),
            Self::Clamp { min, max } => clamp(x, min, max),
            Self::HardSwish => x.times(gate(1.0 / 6.0, 0.5)),
            Self::LeakyRelu { alpha } if x.flush().widen() < 0.0 => x.times(of(alpha)),
            Self::LeakyRelu { .. } => x,
            Self::HardSigmoid { alpha, beta } => gate(alpha, beta),
            Self::Sigmoid => x.sigmoid(),
            Self::Silu => x.silu(),
            Self::Gelu => out_of_line(smooth::gelu, x),
            Self::Tanh => out_of_line(smooth::tanh, x),
        }
    }

    /// [`apply`](Self::apply) with the results of aarch64 on every target, for the tables of int8.
    #[inline(never)]
    pub(crate) fn apply_as_aarch64(self, x: f32) -> f32 {
        let gate = |alpha, beta| f32::clamp(x * alpha + beta, 0.0, 1.0);
        match self {
            Self::None => x,
            Self::Relu => x.clamp(0.0, f32::INFINITY),
            Self::Clamp { min, max } => x.clamp(min, max),
            Self::HardSwish => x * gate(1.0 / 6.0, 0.5),
            Self::LeakyRelu { alpha } if x < 0.0 => x * alpha,
            Self::LeakyRelu { .. } => x,
            Self::HardSigmoid { alpha, beta } => gate(alpha, beta),
            Self::Sigmoid => smooth::sigmoid(Fused(x)).0,
            Self::Silu => smooth::silu(Fused(x)).0,
            Self::Gelu => smooth::gelu(Fused(x)).0,
            Self::Tanh => smooth::tanh(Fused(x)).0,
        }
    }

    /// [`checked`](Self::checked), with the numbers rounded to `T`.
    pub(crate) fn checked_for<T: Real + Stored>(self) -> Result<Self> {
        let round = |x| T::narrow(x).widen();
        let overflow = || error!(InvalidSetting, "{} cannot hold {self:?}: use f32", T::NAME);
        let rounded = match self.checked()? {
            Self::Clamp { min, max } => {
                // A bound may overflow outwards, where it stops no finite value anyway. One that
                // overflows inwards would make every result infinite.
                let to_infinity = |bound: f32| bound.is_finite() && round(bound) == f32::INFINITY;
                if to_infinity(min) || to_infinity(-max) {
                    return Err(overflow());
                }
                Self::Clamp { min: round(min), max: round(max) }
            }
            Self::LeakyRelu { alpha } => Self::LeakyRelu { alpha: round(alpha) },
            Self::HardSigmoid { alpha, beta } => {
                Self::HardSigmoid { alpha: round(alpha), beta: round(beta) }
            }
            other => other,
        };
        rounded.checked().map_err(|_| overflow())
    }
}

/// Keeps a long sequence out of the many loops that [`Activation::apply`] is inlined into.
#[inline(never)]
fn out_of_line<T: Real>(function: impl Fn(T::Smooth) -> T::Smooth, x: T) -> T {
    T::narrow(function(x.widen().into()).into())
}

//! The last step of a convolution.

use crate::arith;
use crate::error::{Result, ensure};

/// The function that a convolution applies last, after scale, shift and residual. NaN stays NaN.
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
}

impl Activation {
    /// Refuses an empty range, and turns a bound of -0 into +0, which every ISA treats alike.
    pub(crate) fn checked(self) -> Result<Self> {
        let Self::Clamp { min, max } = self else {
            return Ok(self);
        };
        ensure!(
            min <= max,
            InvalidSetting,
            "clamp needs min <= max, but has min {min} and max {max}"
        );
        Ok(Self::Clamp { min: min + 0.0, max: max + 0.0 })
    }

    /// The definition that the kernels match.
    #[inline]
    pub(crate) fn apply(self, x: f32) -> f32 {
        let clamp = |x, min, max| arith::min(arith::max(x, min), max);
        match self {
            Self::None => x,
            Self::Relu => arith::max(x, 0.0),
            Self::Clamp { min, max } => clamp(x, min, max),
            Self::HardSwish => {
                let gate = arith::add(arith::mul(x, 1.0 / 6.0), 0.5);
                arith::mul(x, clamp(gate, 0.0, 1.0))
            }
        }
    }
}

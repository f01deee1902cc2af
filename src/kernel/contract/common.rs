//! Kernels that several families use. Compiled Rust has no NEON on armv7, so even copies are asm.

use crate::activation::Activation;
use crate::arith;
use crate::kernel::{Isa, Matrix, MatrixMut};

pub(crate) trait CommonKernels: Isa {
    /// Copies every `step`-th float of each row of `from` to the same row of `to`. The rows of
    /// `from` end with the last float that is copied.
    fn gather(self, to: MatrixMut<'_>, from: Matrix<'_>, step: usize);

    /// Applies the steps after the sum in place.
    fn finish(self, sums: &mut [f32], finish: Finish<'_>);
}

/// The steps after the sum, for outputs of one channel.
#[derive(Clone, Copy)]
pub(crate) struct Finish<'a> {
    pub scale_shift: Option<[f32; 2]>,
    /// One for each sum.
    pub residual: Option<&'a [f32]>,
    pub activation: Activation,
}

impl Finish<'_> {
    /// Whether there is no step to take.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.scale_shift.is_none()
            && self.residual.is_none()
            && matches!(self.activation, Activation::None)
    }

    /// The result for sum number `index`.
    #[inline]
    pub fn apply(&self, index: usize, mut sum: f32) -> f32 {
        if let Some([scale, shift]) = self.scale_shift {
            sum = arith::add(arith::mul(sum, scale), shift);
        }
        if let Some(residual) = self.residual {
            sum = arith::add(sum, residual[index]);
        }
        self.activation.apply(sum)
    }
}

/// The steps after the sum as asm reads them: it tests `flags`, and loads whole vectors of
/// `constants`.
#[derive(Clone, Copy)]
#[cfg_attr(not(any(target_arch = "aarch64", target_arch = "arm")), allow(dead_code))]
pub(crate) struct Steps {
    /// The lower bound, the upper bound, 1/6 and 1/2.
    pub constants: [[f32; 4]; 4],
    pub flags: u32,
}

#[cfg_attr(not(any(target_arch = "aarch64", target_arch = "arm")), allow(dead_code))]
impl Steps {
    /// Bit 0: scale and shift.
    pub const SCALE: u32 = 1;
    /// Bit 1: add a residual.
    pub const RESIDUAL: u32 = 2;
    /// Bit 2: apply the lower bound.
    pub const LOWER: u32 = 4;
    /// Bit 3, only with bit 2: apply the upper bound.
    pub const UPPER: u32 = 8;
    /// Bit 4, never with bit 2: hard swish, whose gate has the bounds.
    pub const SWISH: u32 = 16;

    #[inline]
    pub fn new(scale: bool, residual: bool, activation: Activation) -> Self {
        let (flags, lower, upper) = match activation {
            Activation::None => (0, 0.0, 0.0),
            Activation::Relu => (Self::LOWER, 0.0, 0.0),
            Activation::Clamp { min, max } => (Self::LOWER | Self::UPPER, min, max),
            Activation::HardSwish => (Self::SWISH, 0.0, 1.0),
        };
        Self {
            constants: [[lower; 4], [upper; 4], [1.0 / 6.0; 4], [0.5; 4]],
            flags: flags
                | (u32::from(scale) * Self::SCALE)
                | (u32::from(residual) * Self::RESIDUAL),
        }
    }
}

/// Panics unless `from` has the rows of `to`, and just the floats that `step` picks for them.
#[inline]
pub(in crate::kernel) fn check_gather(to: &MatrixMut<'_>, from: &Matrix<'_>, step: usize) {
    let last = to.columns().wrapping_sub(1).checked_mul(step);
    assert!(to.rows() > 0 && to.rows() == from.rows() && to.columns() > 0);
    assert!(from.columns() > 0 && last == Some(from.columns() - 1));
}

/// Where tiles of `tile` start that cover `len`, which is at least one tile. The last overlaps the
/// one before.
#[inline]
pub(crate) fn tiles(len: usize, tile: usize) -> impl Iterator<Item = usize> {
    let last = len - tile;
    (0..len.div_ceil(tile)).map(move |index| (index * tile).min(last))
}

//! The operations on two floats, and their scalar definitions.

use crate::numeric::activation::Activation;
use crate::numeric::element::Real;

/// An operation on two tensors of f32 or f16, which broadcast. Each result is rounded once.
///
/// ```
/// use neonconv::{Context, Shape, elementwise::Binary};
///
/// let (column, row) = (Shape::new(1, 1, 2, 1)?, Shape::new(1, 1, 1, 3)?);
/// let (context, mut table) = (&mut Context::new(), [0.0; 6]);
/// Binary::Sub.run(context, column, &[10.0, 20.0], row, &[1.0, 2.0, 3.0], &mut table)?;
/// assert_eq!(table, [9.0, 8.0, 7.0, 19.0, 18.0, 17.0]);
/// Binary::Div.run_in_place(context, Shape::new(1, 1, 2, 3)?, &mut table, column, &[2.0, -1.0])?;
/// assert_eq!(table, [4.5, 4.0, 3.5, -19.0, -18.0, -17.0]);
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Binary {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`, as IEEE 754 has it on every CPU.
    Div,
    /// The lesser, or NaN if either is. -0 is below +0.
    Min,
    /// The greater, or NaN if either is. +0 is above -0.
    Max,
    /// `a * b` where `a` is below zero, and else `a`.
    Prelu,
}

impl Binary {
    /// The definition that the kernels match.
    #[inline(always)]
    pub(crate) fn apply<T: Real>(self, a: T, b: T) -> T {
        match self {
            Self::Add => a.plus(b),
            Self::Sub => a.plus(T::narrow(-b.widen())),
            Self::Mul => a.times(b),
            // armv7 divides in VFP, which keeps subnormals.
            Self::Div => T::narrow(a.widen() / b.widen()),
            Self::Min => a.lesser(b),
            Self::Max => a.greater(b),
            Self::Prelu => Activation::LeakyRelu { alpha: b.widen() }.apply(a),
        }
    }
}

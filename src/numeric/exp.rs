//! The exponential of a softmax, as one fixed sequence of rounded operations.
//!
//! `exp(x) = 2^n * (1 + r * P(r))`, where `x = r + n * ln 2`. `kernel/neon/axis.rs` has the same as asm.

use core::f32::consts::{LN_2, LOG2_E};

use crate::numeric::smooth::{Lanes, ROUNDER};

/// `P`, highest power first: a minimax fit, within 1e-7 of `exp` on `|r| <= ln 2 / 2`.
pub(crate) const POLYNOMIAL: [f32; 5] =
    [0.008290229, 0.041898392, 0.1666764, 0.49999145, 0.9999997];

/// Arguments are clamped to this, where `2^n` has become exactly 0.
pub(crate) const LEAST: f32 = -88.0;

/// The exponential of an `x` that is not positive. That of 0 is exactly 1.
#[inline(always)]
pub(crate) fn exp<L: Lanes>(x: L) -> L {
    let x = x.max(x.splat(LEAST));
    let rounded = x.mul(x.splat(LOG2_E)).add(x.splat(ROUNDER));
    let r = x.mla(rounded.sub(x.splat(ROUNDER)), x.splat(-LN_2));
    let mut sum = x.splat(POLYNOMIAL[0]);
    for &coefficient in &POLYNOMIAL[1..] {
        sum = x.splat(coefficient).mla(sum, r);
    }
    let power = rounded.to_exponent();
    power.mla(power, sum.mul(r))
}

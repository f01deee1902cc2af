//! The smooth activations, each as one fixed sequence of rounded operations.
//!
//! All are built on `exp(-x) = 2^n * D(r) / N(r)`, where `x = r - n * ln 2` and `N(r) = D(-r)` is the
//! quadratic `r * (r + B) + 2 * B`. Sigmoid and tanh are quotients anyway, so that fraction costs no
//! division of its own. `kernel/neon/activation.rs` has the same sequences as asm.

use core::f32::consts::{LN_2, LOG2_E};

use crate::numeric::arith;

/// A scalar or a vector of f32, whose lanes have the results of [`arith`]. A second operand of `max` and `min` is
/// never zero or NaN.
pub(crate) trait Lanes: Copy {
    /// `value` in every lane. It takes `self` as proof that the CPU has such lanes.
    fn splat(self, value: f32) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    /// `self + a * b`.
    fn mla(self, a: Self, b: Self) -> Self;
    /// See [`arith::fraction`].
    fn fraction(self, whole: Self) -> Self;
    fn max(self, bound: Self) -> Self;
    fn min(self, bound: Self) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    /// The low nine bits, moved to the sign and the exponent.
    fn to_exponent(self) -> Self;
}

/// Adding it rounds to an integer `n`, and leaves the exponent of `2^n` in the low bits.
pub(crate) const ROUNDER: f32 = (3 << 22) as f32 + 127.0;

/// Padé's 6, moved to where `N / D` is nearest to `exp` on `|r| <= ln 2 / 2`: within 9.2e-7.
pub(crate) const B: f32 = 6.01046;

/// `x` times this polynomial in `x * x`, highest power first, is a minimax fit to the logit of the
/// normal distribution. It costs GELU 4.4e-7, and 1.1e-8 beyond ±5.
pub(crate) const GELU: [f32; 7] =
    [2.4934945e-9, -2.106847e-7, 6.939467e-6, -1.02722384e-4, -9.3126866e-5, 0.07270601, 1.5957534];

/// The ranges that arguments are clamped to. At the lower end the denominator overflows, which gives
/// exactly 0, and at the upper end the quotient is exactly 1, on armv7 too.
pub(crate) const SIGMOID_RANGE: [f32; 2] = [-88.0, 20.0];
pub(crate) const GELU_RANGE: [f32; 2] = [-7.29, 6.0];
pub(crate) const TANH_LIMIT: f32 = 10.0;

/// `r`, `D(r)` and `2^n * D(r)`.
#[inline(always)]
fn exponential<L: Lanes>(x: L) -> [L; 3] {
    let rounded = x.mul(x.splat(-LOG2_E)).add(x.splat(ROUNDER));
    let r = x.mla(rounded.sub(x.splat(ROUNDER)), x.splat(LN_2));
    let d = r.sub(x.splat(B)).mul(r).add(x.splat(2.0 * B));
    [r, d, rounded.to_exponent().mul(d)]
}

/// The sigmoid of an `x` that is in range.
#[inline(always)]
fn logistic<L: Lanes>(x: L) -> L {
    let [r, d, scaled] = exponential(x);
    let n = d.mla(r, x.splat(2.0 * B));
    n.fraction(scaled.add(n))
}

#[inline(always)]
pub(crate) fn sigmoid<L: Lanes>(x: L) -> L {
    logistic(x.max(x.splat(SIGMOID_RANGE[0])).min(x.splat(SIGMOID_RANGE[1])))
}

#[inline(always)]
pub(crate) fn silu<L: Lanes>(x: L) -> L {
    let x = x.max(x.splat(SIGMOID_RANGE[0]));
    logistic(x.min(x.splat(SIGMOID_RANGE[1]))).mul(x)
}

#[inline(always)]
pub(crate) fn gelu<L: Lanes>(x: L) -> L {
    let x = x.max(x.splat(GELU_RANGE[0]));
    let clamped = x.min(x.splat(GELU_RANGE[1]));
    let (square, mut sum) = (clamped.mul(clamped), x.splat(GELU[0]));
    for &coefficient in &GELU[1..] {
        sum = x.splat(coefficient).mla(sum, square);
    }
    logistic(clamped.mul(sum)).mul(x)
}

/// Near zero `d` and `scaled` cancel exactly, so small results keep their relative accuracy.
#[inline(always)]
pub(crate) fn tanh<L: Lanes>(x: L) -> L {
    let clamped = x.abs().min(x.splat(TANH_LIMIT));
    let [r, d, scaled] = exponential(clamped.add(clamped));
    let part = d.sub(scaled).mla(r, x.splat(2.0 * B));
    part.fraction(scaled.add(scaled).add(part)).copysign(x)
}

/// A float with the arithmetic of aarch64 on any target, for f16 and int8.
#[derive(Clone, Copy)]
pub(crate) struct Fused(pub f32);

impl From<f32> for Fused {
    #[inline]
    fn from(x: f32) -> Self {
        Self(x)
    }
}

impl From<Fused> for f32 {
    #[inline]
    fn from(x: Fused) -> Self {
        x.0
    }
}

macro_rules! scalar {
    ($($name:ident($this:ident $(, $operand:ident: $kind:ty)*) = $result:expr;)+) => {$(
        #[inline(always)]
        fn $name($this $(, $operand: $kind)*) -> Self {
            $result
        }
    )+};
}

impl Lanes for f32 {
    scalar! {
        splat(self, value: f32) = value;
        add(self, other: f32) = arith::add(self, other);
        sub(self, other: f32) = arith::add(self, -other);
        mul(self, other: f32) = arith::mul(self, other);
        mla(self, a: f32, b: f32) = arith::mla(self, a, b);
        fraction(self, whole: f32) = arith::fraction(self, whole);
        max(self, bound: f32) = arith::max(self, bound);
        min(self, bound: f32) = arith::min(self, bound);
        abs(self) = f32::abs(self);
        copysign(self, sign: f32) = f32::copysign(self, sign);
        to_exponent(self) = f32::from_bits(self.to_bits() << 23);
    }
}

impl Lanes for Fused {
    scalar! {
        splat(self, value: f32) = Self(value);
        add(self, other: Self) = Self(self.0 + other.0);
        sub(self, other: Self) = Self(self.0 - other.0);
        mul(self, other: Self) = Self(self.0 * other.0);
        mla(self, a: Self, b: Self) = Self(arith::fused(self.0, a.0, b.0));
        fraction(self, whole: Self) = Self(self.0 / whole.0);
        max(self, bound: Self) = if self.0 < bound.0 { bound } else { self };
        min(self, bound: Self) = if self.0 > bound.0 { bound } else { self };
        abs(self) = Self(self.0.abs());
        copysign(self, sign: Self) = Self(self.0.copysign(sign.0));
        to_exponent(self) = Self(self.0.to_exponent());
    }
}

#[cfg(test)]
mod tests {
    use crate::Activation::{self, Gelu, Sigmoid, Silu, Tanh};

    fn exact(activation: Activation, x: f64) -> f64 {
        match activation {
            Sigmoid => 1.0 / (1.0 + libm::exp(-x)),
            Silu => x / (1.0 + libm::exp(-x)),
            Gelu => x * libm::erfc(-x / 2f64.sqrt()) / 2.0,
            _ => libm::tanh(x),
        }
    }

    /// Checks every `step`-th bit pattern, and prints the largest errors.
    fn sweep(step: usize) {
        for (activation, range) in [
            (Sigmoid, 0.0..=1.0),
            (Tanh, -1.0..=1.0),
            (Silu, -0.3..=f32::MAX),
            (Gelu, -0.2..=f32::MAX),
        ] {
            let mut worst = (0.0, 0.0);
            for x in (0..=u32::MAX).step_by(step).map(f32::from_bits).filter(|x| x.is_finite()) {
                let (got, want) = (activation.apply(x), exact(activation, x.into()));
                assert!(range.contains(&got), "{activation:?} of {x:e} is {got:e}");
                let error = (f64::from(got) - want).abs() / want.abs().max(1.0);
                if error > worst.0 {
                    worst = (error, x);
                }
            }
            println!("{activation:?}: {:.2e} at {}", worst.0, worst.1);
            assert!(worst.0 <= 1e-6, "{activation:?} is off by {:e} at {}", worst.0, worst.1);
        }
    }

    #[test]
    fn a_sample_of_floats_is_within_the_bound() {
        sweep(if cfg!(target_arch = "x86_64") { 2003 } else { 100_003 });
    }

    #[test]
    #[ignore = "takes minutes"]
    fn a_dense_sweep_is_within_the_bound() {
        sweep(13);
    }

    #[test]
    fn the_limits_are_reached_and_nan_is_kept() {
        let (inf, max) = (f32::INFINITY, f32::MAX);
        for (activation, want) in [
            (Sigmoid, [0.0, 0.0, 1.0, 1.0]),
            (Silu, [0.0, 0.0, max, inf]),
            (Gelu, [0.0, 0.0, max, inf]),
            (Tanh, [-1.0, -1.0, 1.0, 1.0]),
        ] {
            assert_eq!([-inf, -max, max, inf].map(|x| activation.apply(x)), want, "{activation:?}");
            assert!(activation.apply(f32::NAN).is_nan(), "{activation:?}");
        }
    }
}

//! The functions of one value that neonconv has no kernel for.

use super::NUMBERS_BUT_F16;
use crate::element::ElementType::{self, F32};
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Args, Call, MEMORY_COST, Operator, Prepared, Types};

/// The multiply-adds that take as long as a call of libm.
pub(super) const LIBM_COST: usize = 128;

/// Each is exact, comes from libm or is plain arithmetic, so its bits do not depend on the system.
#[derive(Clone, Copy)]
pub enum Unary {
    Neg,
    Abs,
    /// For integers. That of floats is an activation.
    Relu,
    Sqrt,
    Reciprocal,
    Floor,
    Ceil,
    Round,
    Exp,
    Log,
    Erf,
    Sin,
    Cos,
    Elu {
        alpha: f32,
    },
    Softplus,
    Mish,
    GeluTanh,
}

impl Unary {
    fn cost(self) -> usize {
        match self {
            Self::Neg | Self::Abs | Self::Relu | Self::Floor | Self::Ceil | Self::Round => {
                MEMORY_COST
            }
            Self::Sqrt | Self::Reciprocal | Self::Log => 3 * MEMORY_COST,
            _ => LIBM_COST,
        }
    }

    fn run_int<T: Number>(self, call: &mut Call<'_>) {
        match self {
            Self::Neg => map(call, |x: T| T::from_int(x.int().wrapping_neg())),
            Self::Abs => map(call, |x: T| T::from_int(x.int().wrapping_abs())),
            _ => map(call, |x: T| T::from_int(x.int().max(0))),
        }
    }

    /// Each function has a loop of its own, which the compiler can vectorise.
    fn run_float(self, call: &mut Call<'_>) {
        match self {
            Self::Neg => map(call, |x: f32| -x),
            Self::Abs => map(call, f32::abs),
            Self::Relu => map(call, |x: f32| x.max(0.0)),
            Self::Sqrt => map(call, f32::sqrt),
            Self::Reciprocal => map(call, f32::recip),
            Self::Floor => map(call, f32::floor),
            Self::Ceil => map(call, f32::ceil),
            Self::Round => map(call, f32::round_ties_even),
            Self::Exp => map(call, libm::expf),
            Self::Log => map(call, log),
            Self::Erf => map(call, libm::erff),
            Self::Sin => map(call, libm::sinf),
            Self::Cos => map(call, libm::cosf),
            Self::Elu { alpha } => map(call, |x| if x < 0.0 { alpha * libm::expm1f(x) } else { x }),
            Self::Softplus => map(call, softplus),
            Self::Mish => map(call, |x| x * libm::tanhf(softplus(x))),
            Self::GeluTanh => map(call, gelu_tanh),
        }
    }
}

impl Operator for Unary {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        let takes_ints = matches!(self, Self::Neg | Self::Abs | Self::Relu);
        Ok(vec![inputs.all(if takes_ints { NUMBERS_BUT_F16 } else { &[F32] })?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (function, element) = (*self, args[0].element);
        Ok(Prepared::by_values(args[0].dims.clone(), self.cost(), &[0], move |call| {
            match element {
                F32 => function.run_float(call),
                _ => with_number!(element, T => function.run_int::<T>(call)),
            }
            Ok(())
        }))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

/// Applies `function` to the first input of a loop, which the output may have replaced.
pub(super) fn map<T: Number>(call: &mut Call<'_>, function: impl Fn(T) -> T) {
    match call.blocks::<T, T>() {
        ([], data) => data.iter_mut().for_each(|x| *x = function(*x)),
        (input, output) => output.iter_mut().zip(input).for_each(|(y, &x)| *y = function(x)),
    }
}

/// Within 1.5 ulps, and without a branch or a table, so that it can be vectorised.
///
/// With `x = 2^n * (1 + f)` and `s = f / (2 + f)`, the logarithm of `1 + f` is the series `2 * atanh(s)`, whose
/// first term `2 * s` is `f - s * f`.
#[inline(always)]
fn log(x: f32) -> f32 {
    /// Its product with any exponent is exact.
    const LN_2_HIGH: f32 = 45_426.0 / 65_536.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let (normal, shift) = if x < f32::MIN_POSITIVE { (x * (1 << 23) as f32, 23) } else { (x, 0) };
    let bits = normal.to_bits() as i32;
    let n = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let f = f32::from_bits(bits.wrapping_sub(n << 23) as u32) - 1.0;
    let (n, s) = ((n - shift) as f32, f / (2.0 + f));
    let z = s * s;
    let rest = z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * (2.0 / 9.0))));
    let finite = (n * LN_2_HIGH + f) - (s * (f - rest) - n * LN_2_LOW);
    let beyond = if x == 0.0 { f32::NEG_INFINITY } else { f32::NAN };
    let positive = if x == f32::INFINITY { x } else { finite };
    if x > 0.0 { positive } else { beyond }
}

/// In a form that does not overflow.
fn softplus(x: f32) -> f32 {
    x.max(0.0) + libm::log1pf(libm::expf(-x.abs()))
}

/// GELU's form with tanh, as a sigmoid, since `1 + tanh` cancels.
fn gelu_tanh(x: f32) -> f32 {
    const TWICE_ROOT_OF_TWO_OVER_PI: f32 = 1.595_769;
    x / (1.0 + libm::expf(-TWICE_ROOT_OF_TWO_OVER_PI * (x + 0.044_715 * x * x * x)))
}

#[test]
fn a_logarithm_is_within_its_bound() {
    let near_one = (0.5f32.to_bits()..2f32.to_bits()).step_by(101);
    for x in (1..f32::INFINITY.to_bits()).step_by(20_011).chain(near_one).map(f32::from_bits) {
        let want = libm::log(x.into());
        let ulp = f64::from((want as f32).abs().next_up() - (want as f32).abs());
        assert!((f64::from(log(x)) - want).abs() <= 1.5 * ulp, "{x:e} gives {:e}", log(x));
    }
    let infinity = f32::INFINITY;
    assert_eq!([0.0, -0.0, 1.0, infinity].map(log), [-infinity, -infinity, 0.0, infinity]);
    assert!([-1e-40, -1.0, -infinity, f32::NAN].into_iter().all(|x| log(x).is_nan()));
}

//! Arithmetic between two tensors that broadcast.

use neonconv::{Float, elementwise};

use super::broadcast::{Broadcast, whole_inputs};
use super::unary::map;
use super::walk::Walk;
use super::{FLOATS, NUMBERS, NUMBERS_BUT_F16};
use crate::element::ElementType::{self, F32};
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Args, Call, MEMORY_COST, Operator, Prepared, Types};

#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    /// Its result has the divisor's sign.
    Mod,
    /// Its result has the dividend's sign.
    Fmod,
    PRelu,
}

impl Operator for Binary {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        let divides = matches!(self, Self::Div | Self::Mod | Self::Fmod);
        Ok(vec![inputs.all(if divides { NUMBERS_BUT_F16 } else { NUMBERS })?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (op, element) = (*self, args[0].element);
        if let Some(kernel) = op.kernel().filter(|_| FLOATS.contains(&element)) {
            return with_float!(element, T => on_kernel::<T>(kernel, args));
        }
        pairwise(args, move |walk, call| {
            with_number!(element, T => walk.zip(call, |a: T, b: T| op.apply(a, b)));
        })
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

impl Binary {
    fn kernel(self) -> Option<elementwise::Binary> {
        Some(match self {
            Self::Add => elementwise::Binary::Add,
            Self::Sub => elementwise::Binary::Sub,
            Self::Mul => elementwise::Binary::Mul,
            Self::Div => elementwise::Binary::Div,
            Self::Min => elementwise::Binary::Min,
            Self::Max => elementwise::Binary::Max,
            Self::PRelu => elementwise::Binary::Prelu,
            Self::Mod | Self::Fmod => return None,
        })
    }

    /// Integers wrap, and give zero where they are divided by it.
    fn apply<T: Number>(self, a: T, b: T) -> T {
        let zero = T::zeroed();
        let by_type = |float: fn(f64, f64) -> f64, int: fn(i64, i64) -> i64| match T::IS_FLOAT {
            true => T::from_float(float(a.float(), b.float())),
            false => T::from_int(int(a.int(), b.int())),
        };
        match self {
            Self::Add => by_type(|a, b| a + b, i64::wrapping_add),
            Self::Sub => by_type(|a, b| a - b, i64::wrapping_sub),
            Self::Mul => by_type(|a, b| a * b, i64::wrapping_mul),
            Self::Div => by_type(|a, b| a / b, |a, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
            Self::Fmod => by_type(libm::fmod, |a, b| a.checked_rem(b).unwrap_or(0)),
            Self::Mod => match Self::Fmod.apply(a, b) {
                rest if rest == zero => by_type(|_, b| 0f64.copysign(b), |_, _| 0),
                rest if (rest < zero) != (b < zero) => Self::Add.apply(rest, b),
                rest => rest,
            },
            Self::Min if b < a || b.is_nan() => b,
            Self::Max if b > a || b.is_nan() => b,
            Self::PRelu if a < zero => Self::Mul.apply(a, b),
            Self::Min | Self::Max | Self::PRelu => a,
        }
    }
}

/// The step of floats on neonconv's kernels. It may overwrite an input that has the output's shape.
fn on_kernel<T: Float + Number>(op: elementwise::Binary, args: Args<'_>) -> Result<Prepared> {
    use elementwise::Binary::{Add, Max, Min, Mul};
    let output = args[0].dims.broadcast(&args[1].dims)?;
    let (_, reusable) = whole_inputs(args, &output, matches!(op, Add | Mul | Min | Max));
    let broadcast = Broadcast::new(&output, [&args[0].dims, &args[1].dims]);
    Ok(Prepared::by_values(output, MEMORY_COST, reusable, move |call| {
        let (inputs, block) = ([call.input::<T>(0), call.input(1)], call.output(0));
        broadcast.for_each(
            inputs,
            block,
            call.start,
            |[(a_shape, a), (b_shape, b)], output| match (a, b) {
                ([], _) => op.run_in_place(call.context, a_shape, output, b_shape, b),
                (_, []) => op.run_in_place(call.context, b_shape, output, a_shape, a),
                _ => op.run(call.context, a_shape, a, b_shape, b, output),
            },
        )
    }))
}

/// The base and the exponent may differ in type.
pub struct Pow;

impl Operator for Pow {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.among([1], NUMBERS_BUT_F16)?;
        Ok(vec![inputs.among([0], NUMBERS_BUT_F16)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (base, exponent) = (args[0].element, args[1].element);
        let constant =
            args[1].value.as_ref().filter(|value| base == F32 && value.dims.count() == 1);
        if let Some(run) = constant.and_then(|value| simple_power(value.float(0))) {
            let output = args[0].dims.broadcast(&args[1].dims)?;
            return Ok(Prepared::by_values(output, MEMORY_COST, &[0], move |call| {
                run(call);
                Ok(())
            }));
        }
        pairwise(args, move |walk, call| {
            with_number!(base, A => with_number!(exponent, B => walk.zip(call, power::<A, B>)));
        })
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

/// A loop that the compiler can vectorise, for the exponents that norms and GELU have.
fn simple_power(exponent: f64) -> Option<fn(&mut Call<'_>)> {
    Some(match exponent {
        2.0 => |call| map(call, |x: f32| x * x),
        3.0 => |call| map(call, |x: f32| (x.float() * x.float() * x.float()) as f32),
        // Unlike a root, a power takes -0 to +0 and negative infinity to infinity.
        0.5 => |call| map(call, |x: f32| if x == f32::NEG_INFINITY { -x } else { x + 0.0 }.sqrt()),
        _ => return None,
    })
}

fn power<A: Number, B: Number>(base: A, exponent: B) -> A {
    match u32::try_from(exponent.int()) {
        Ok(whole) if !A::IS_FLOAT && !B::IS_FLOAT => A::from_int(base.int().wrapping_pow(whole)),
        _ if exponent.float() == 2.0 => A::from_float(base.float() * base.float()),
        _ => A::from_float(libm::pow(base.float(), exponent.float())),
    }
}

/// The step of a plain loop over two inputs.
pub(super) fn pairwise(
    args: Args<'_>,
    run: impl Fn(&Walk<2>, &mut Call<'_>) + Send + Sync + 'static,
) -> Result<Prepared> {
    let output = args[0].dims.broadcast(&args[1].dims)?;
    let walk = Walk::broadcast(&output, [&args[0].dims, &args[1].dims]);
    Ok(Prepared::by_values(output, 2 * MEMORY_COST, &[], move |call| {
        run(&walk, call);
        Ok(())
    }))
}

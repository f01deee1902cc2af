//! Operators on shapes and types, which move no value to another place.

use neonconv::convert;

use super::{INDICES, NUMBERS_BUT_F16};
use crate::element::ElementType::{self, Bool, F16, F32, I64};
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Args, Constant, Dims, MEMORY_COST, Operator, Prepared, Types, Work};

/// The same values in another shape. The second input is the new shape, or the axes.
#[derive(Clone, Copy)]
pub enum Reshape {
    To { allow_zero: bool },
    Flatten { axis: i64 },
    Squeeze,
    Unsqueeze,
}

impl Operator for Reshape {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        moved_type(inputs)
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (dims, given) = (&args[0].dims, args.optional_ints(1)?);
        let axes = given.as_deref().unwrap_or_default();
        Ok(Prepared::view(match *self {
            Self::To { allow_zero } => reshaped(dims, axes, allow_zero)?,
            Self::Flatten { axis } => {
                let axis = if axis == dims.len() as i64 { dims.len() } else { dims.axis(axis)? };
                Dims::new([dims[..axis].iter().product(), dims[axis..].iter().product()])?
            }
            Self::Squeeze => {
                let axes = dims.axes(axes)?;
                let are_ones = axes.iter().all(|&axis| dims[axis] == 1);
                ensure!(are_ones, WrongShape, "axes {axes:?} of {dims:?} are not all of size 1");
                let stays =
                    |axis: &usize| dims[*axis] != 1 || !(axes.is_empty() || axes.contains(axis));
                Dims::new(Vec::from_iter((0..dims.len()).filter(stays).map(|axis| dims[axis])))?
            }
            Self::Unsqueeze => {
                let mut output = vec![1; dims.len() + axes.len()];
                let axes = Dims::new(&output[..])?.axes(axes)?;
                let own = output.iter_mut().enumerate().filter(|(axis, _)| !axes.contains(axis));
                own.zip(dims.iter()).for_each(|((_, to), &size)| *to = size);
                Dims::new(output)?
            }
        }))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[1]
    }

    fn only_moves(&self) -> bool {
        true
    }
}

/// The types of an operator that moves its first input, as told by the integers of any others.
pub(super) fn moved_type(inputs: Types<'_>) -> Result<Vec<ElementType>> {
    for input in (1..inputs.0.len()).filter(|&input| inputs.0[input].is_some()) {
        inputs.among([input], INDICES)?;
    }
    Ok(vec![inputs.same([0])?])
}

fn reshaped(dims: &Dims, shape: &[i64], allow_zero: bool) -> Result<Dims> {
    let wrong = || error!(WrongShape, "shape {dims:?} cannot become {shape:?}");
    let free = shape.iter().position(|&size| size == -1);
    let size = |(axis, &size): (usize, &i64)| match size {
        _ if Some(axis) == free => Ok(1),
        0 if !allow_zero => dims.get(axis).copied().ok_or_else(wrong),
        _ => Dims::size(size),
    };
    let mut output = Dims::new(shape.iter().enumerate().map(size).collect::<Result<Vec<_>>>()?)?;
    if let Some(axis) = free {
        output = output.with(axis, dims.count().checked_div(output.count()).ok_or_else(wrong)?)?;
    }
    if output.count() == dims.count() { Ok(output) } else { Err(wrong()) }
}

/// Shape and Size.
pub enum Measure {
    Shape { start: i64, end: i64 },
    Size,
}

impl Operator for Measure {
    fn types(&self, _: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![I64])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (dims, rank) = (&args[0].dims, args[0].dims.len() as i64);
        let within = |axis: i64| if axis < 0 { (axis + rank).max(0) } else { axis.min(rank) };
        let value = match *self {
            Self::Size => Constant::scalar(dims.count() as i64)?,
            Self::Shape { start, end } => {
                let sizes = (within(start)..within(end)).map(|axis| dims[axis as usize] as i64);
                Constant::list(&Vec::from_iter(sizes))?
            }
        };
        Ok(Prepared::new(value.dims.clone(), Work::Known(value)))
    }

    fn reads_values(&self) -> bool {
        false
    }
}

pub struct Range;

impl Operator for Range {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(NUMBERS_BUT_F16)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (start, limit, delta) = (args[0].single()?, args[1].single()?, args[2].single()?);
        let element = start.element;
        let ((float, float_step), (int, int_step)) =
            ((start.float(0), delta.float(0)), (start.int(0), delta.int(0)));
        ensure!(float_step != 0.0, WrongShape, "its step is zero");
        let span = match element {
            F32 => f64::from((limit.float(0) - float) as f32),
            _ => (i128::from(limit.int(0)) - i128::from(int)) as f64,
        };
        let output = Dims::from_ints(&[((span / float_step).ceil() as i64).max(0)])?;
        Ok(Prepared::run(output, move |call| {
            with_number!(element, T => for (to, at) in call.output::<T>(0).iter_mut().zip(0i64..) {
                *to = match element {
                    F32 => T::from_float(float + at as f64 * float_step),
                    _ => T::from_int(int.wrapping_add(at.wrapping_mul(int_step))),
                };
            });
            Ok(())
        }))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[0, 1, 2]
    }
}

pub struct Cast(pub ElementType);

impl Operator for Cast {
    fn types(&self, _: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![self.0])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (from, to) = (args[0].element, self.0);
        Ok(Prepared::by_values(args[0].dims.clone(), MEMORY_COST, &[], move |call| {
            match (from, to) {
                (F32, F16) => {
                    let (input, output) = call.blocks();
                    convert::to_f16(call.context, input, output)?;
                }
                (F16, F32) => {
                    let (input, output) = call.blocks();
                    convert::to_f32(call.context, input, output)?;
                }
                (_, Bool) => {
                    with_number!(from, A => map(call.blocks(), |x: A| u8::from(x.float() != 0.0)))
                }
                _ => {
                    with_number!(from, A => with_number!(to, B => map(call.blocks(), cast::<A, B>)))
                }
            }
            Ok(())
        }))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

fn cast<A: Number, B: Number>(x: A) -> B {
    if A::IS_FLOAT { B::from_float(x.float()) } else { B::from_int(x.int()) }
}

fn map<A: Copy, B>((input, output): (&[A], &mut [B]), function: impl Fn(A) -> B) {
    output.iter_mut().zip(input).for_each(|(to, &x)| *to = function(x));
}

//! Comparisons, and choices by a condition.

use super::arithmetic::pairwise;
use super::walk::Walk;
use crate::element::ElementType::{self, Bool};
use crate::error::Result;
use crate::ir::{Args, Operator, Prepared, Types, Work};

/// Not is `Equal` to false.
#[derive(Clone, Copy, PartialEq)]
pub enum Compare {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
}

impl Operator for Compare {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        match self {
            Self::And | Self::Or => inputs.all(&[Bool])?,
            _ => inputs.same([0, 1])?,
        };
        Ok(vec![Bool])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (op, element) = (*self, args[0].element);
        pairwise(args, move |walk, call| {
            with_number!(element, T => walk.zip(call, |a: T, b: T| u8::from(op.holds(a, b))));
        })
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

impl Compare {
    fn holds<T: PartialOrd + Default>(self, a: T, b: T) -> bool {
        match self {
            Self::Equal => a == b,
            Self::Less => a < b,
            Self::LessOrEqual => a <= b,
            Self::Greater => a > b,
            Self::GreaterOrEqual => a >= b,
            Self::And => a != T::default() && b != T::default(),
            Self::Or => a != T::default() || b != T::default(),
        }
    }
}

pub struct Where;

impl Operator for Where {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.among([0], &[Bool])?;
        Ok(vec![inputs.same([1, 2])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let dims = [0, 1, 2].map(|input| &args[input].dims);
        let (output, element) = (dims[0].broadcast(dims[1])?.broadcast(dims[2])?, args[1].element);
        let walk = Walk::broadcast(&output, dims);
        Ok(Prepared::run(output, move |call| {
            with_number!(element, T => {
                let (condition, yes, no) = (call.input::<u8>(0), call.input(1), call.input(2));
                for (to, [c, y, n]) in call.output::<T>(0).iter_mut().zip(walk.offsets()) {
                    *to = if condition[c] != 0 { yes[y] } else { no[n] };
                }
            });
            Ok(())
        }))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

/// One output of an If. Its inputs are the condition, and that output of each branch.
pub struct Select;

impl Operator for Select {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Where.types(inputs)
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let input = if args[0].single()?.int(0) != 0 { 1 } else { 2 };
        Ok(Prepared::new(args[input].dims.clone(), Work::View { input, offset: 0 }))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[0]
    }
}

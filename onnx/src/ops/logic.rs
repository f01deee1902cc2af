//! Comparisons, and choices by a condition.

use super::arithmetic::pairwise;
use super::walk::Walk;
use crate::element::ElementType::{self, Bool};
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Args, Call, MEMORY_COST, Operator, Prepared, Types, Work};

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
        Ok(Prepared::by_values(output, MEMORY_COST, &[], move |call| {
            with_number!(element, T => choose::<T>(&walk, call));
            Ok(())
        }))
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

/// Each input is along a row or the same for all of it, and the compiler vectorises a loop for each case.
fn choose<T: Number>(walk: &Walk<3>, call: &mut Call<'_>) {
    fn fill<T>(row: &mut [T], condition: &[u8], pairs: impl Iterator<Item = (T, T)>) {
        for ((to, &condition), (yes, no)) in row.iter_mut().zip(condition).zip(pairs) {
            *to = if condition != 0 { yes } else { no };
        }
    }
    let (condition, yes, no) = (call.input::<u8>(0), call.input::<T>(1), call.input::<T>(2));
    for (row, [c, y, n]) in walk.rows_of(call.output::<T>(0), call.start) {
        let (condition, yes, no) =
            (&condition[c as usize..], &yes[y as usize..], &no[n as usize..]);
        let (one_yes, one_no) = (yes[0], no[0]);
        match walk.steps {
            [0, yes_step, no_step] => {
                match if condition[0] != 0 { (yes, yes_step) } else { (no, no_step) } {
                    (values, 0) => row.fill(values[0]),
                    (values, _) => row.copy_from_slice(&values[..row.len()]),
                }
            }
            [_, 0, 0] => fill(row, condition, condition.iter().map(|_| (one_yes, one_no))),
            [_, 0, _] => fill(row, condition, no.iter().map(|&no| (one_yes, no))),
            [_, _, 0] => fill(row, condition, yes.iter().map(|&yes| (yes, one_no))),
            _ => fill(row, condition, yes.iter().copied().zip(no.iter().copied())),
        }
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

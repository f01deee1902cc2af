//! What the graph, the passes and the planner ask of an operator.

use std::any::Any;
use std::ops::Index;

use super::constant::Constant;
use super::dims::Dims;
use super::step::Prepared;
use crate::element::ElementType;
use crate::error::Result;

/// The most values of a tensor that decides a shape or a branch.
pub const MAX_SHAPE_VALUES: usize = 4096;

/// An operation with its attributes. Types are known when a model loads, and shapes when a run is planned.
pub trait Operator: Any + Send + Sync {
    /// Checks the types of the inputs, and gives those of the outputs.
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>>;

    /// Checks the shapes of the inputs, and gives those of the outputs with the work that fills them. The
    /// work is not run if every output is empty.
    fn prepare(&self, args: Args<'_>) -> Result<Prepared>;

    /// The inputs whose values [`prepare`](Self::prepare) reads.
    fn shape_inputs(&self) -> &'static [usize] {
        &[]
    }

    /// Whether the outputs depend on the inputs' values, and not only on their shapes.
    fn reads_values(&self) -> bool {
        true
    }

    /// Whether each output value is a function of the input values at its place, after broadcasting.
    fn is_pointwise(&self) -> bool {
        false
    }

    /// Whether each output value is a copy of an input value, so that quantised bytes can stand for floats.
    fn only_moves(&self) -> bool {
        false
    }
}

/// The types of a node's inputs. An optional one may be absent.
#[derive(Clone, Copy)]
pub struct Types<'a>(pub &'a [Option<ElementType>]);

impl Types<'_> {
    /// The one type that those of these inputs that are present share.
    pub fn same(self, inputs: impl IntoIterator<Item = usize>) -> Result<ElementType> {
        let mut types = inputs.into_iter().filter_map(|input| *self.0.get(input)?);
        let first = types.next().ok_or_else(|| error!(InvalidModel, "an input is missing"))?;
        match types.find(|&other| other != first) {
            Some(other) => bail!(InvalidModel, "its inputs mix {first} with {other}"),
            None => Ok(first),
        }
    }

    /// As [`same`](Self::same), and the type is among the `allowed`.
    pub fn among(
        self,
        inputs: impl IntoIterator<Item = usize>,
        allowed: &[ElementType],
    ) -> Result<ElementType> {
        let element = self.same(inputs)?;
        ensure!(allowed.contains(&element), Unsupported, "an input of {element}");
        Ok(element)
    }

    /// As [`among`](Self::among), for all inputs.
    pub fn all(self, allowed: &[ElementType]) -> Result<ElementType> {
        self.among(0..self.0.len(), allowed)
    }
}

/// An input as the planner knows it.
#[derive(Clone)]
pub struct Arg {
    pub element: ElementType,
    pub dims: Dims,
    pub value: Option<Constant>,
}

impl From<Constant> for Arg {
    fn from(value: Constant) -> Self {
        Self { element: value.element, dims: value.dims.clone(), value: Some(value) }
    }
}

impl Arg {
    /// The values of one of the operator's [`shape_inputs`](Operator::shape_inputs).
    pub fn small(&self) -> Result<&Constant> {
        let small = self.value.as_ref().filter(|_| self.dims.count() <= MAX_SHAPE_VALUES);
        small.ok_or_else(|| {
            error!(Unsupported, "a shape depends on more than {MAX_SHAPE_VALUES} values")
        })
    }

    pub fn ints(&self) -> Result<Vec<i64>> {
        Ok(self.small()?.ints())
    }

    pub fn floats(&self) -> Result<Vec<f64>> {
        let value = self.small()?;
        Ok((0..self.dims.count()).map(|index| value.float(index)).collect())
    }

    /// As [`small`](Self::small), for an input of one value.
    pub fn single(&self) -> Result<&Constant> {
        ensure!(self.dims.count() == 1, WrongShape, "shape {:?} is not one value", self.dims);
        self.small()
    }

    /// Refuses any other shape. `what` names the input.
    pub fn expect(&self, what: &str, dims: &[usize]) -> Result<()> {
        ensure!(*self.dims == *dims, WrongShape, "{what} has shape {:?}, not {dims:?}", self.dims);
        Ok(())
    }
}

/// A node's inputs. Indexing is for the required ones, which the importer has checked.
#[derive(Clone, Copy)]
pub struct Args<'a>(pub &'a [Option<Arg>]);

impl<'a> Args<'a> {
    pub fn get(self, input: usize) -> Option<&'a Arg> {
        self.0.get(input)?.as_ref()
    }

    pub fn optional_ints(self, input: usize) -> Result<Option<Vec<i64>>> {
        self.get(input).map(Arg::ints).transpose()
    }
}

impl Index<usize> for Args<'_> {
    type Output = Arg;

    fn index(&self, input: usize) -> &Arg {
        self.get(input).expect("the input is required")
    }
}

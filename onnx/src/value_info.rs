//! What a model declares of its inputs and outputs.

use std::fmt;

use crate::element::ElementType;
use crate::error::Result;
use crate::tensor::Tensor;

/// The name, type and shape of an input or output, as the file declares them. It is displayed as
/// `"images" f32[batch, 3, 320, 320]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueInfo {
    pub(crate) name: String,
    pub(crate) element: ElementType,
    pub(crate) dims: Option<Vec<Dim>>,
}

/// The size of one axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dim {
    /// Always this size.
    Fixed(usize),
    /// Any size. The name is empty if the file gives none.
    Free(String),
}

impl ValueInfo {
    /// The name in the graph.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of the values.
    pub fn element_type(&self) -> ElementType {
        self.element
    }

    /// The size of each axis, unless the file leaves even their number free.
    pub fn dims(&self) -> Option<&[Dim]> {
        self.dims.as_deref()
    }

    /// Refuses a tensor that cannot be this input.
    pub(crate) fn check(&self, tensor: Tensor<'_>) -> Result<()> {
        let Tensor { element, dims, .. } = tensor;
        ensure!(element == self.element, WrongTensor, "input {self} was given {element}");
        let fits = |(dim, size): (&Dim, &usize)| !matches!(dim, Dim::Fixed(own) if own != size);
        let all_fit = |own: &[Dim]| own.len() == dims.len() && own.iter().zip(dims).all(fits);
        ensure!(self.dims().is_none_or(all_fit), WrongShape, "input {self} was given {dims:?}");
        Ok(())
    }
}

impl fmt::Display for ValueInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |dim: &Dim| match dim {
            Dim::Fixed(size) => size.to_string(),
            Dim::Free(name) if name.is_empty() => "?".into(),
            Dim::Free(name) => name.escape_debug().to_string(),
        };
        let words = self.dims().map_or(vec!["...".into()], |dims| dims.iter().map(word).collect());
        write!(f, "{:?} {}[{}]", self.name, self.element, words.join(", "))
    }
}

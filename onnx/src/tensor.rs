//! The tensors that a session takes and gives.

use std::fmt;

use crate::element::{Element, ElementType};
use crate::error::Result;

/// A view of values in row-major order, with their dimensions. A scalar has none.
///
/// ```
/// use neonconv_onnx::Tensor;
///
/// let matrix = Tensor::new(&[2, 2], &[1i64, 2, 3, 4])?;
/// assert_eq!(matrix.values::<i64>()?[2], 3);
/// assert!(matrix.values::<f32>().is_err());
/// # Ok::<(), neonconv_onnx::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Tensor<'a> {
    pub(crate) element: ElementType,
    pub(crate) dims: &'a [usize],
    pub(crate) bytes: &'a [u8],
}

impl<'a> Tensor<'a> {
    /// # Errors
    ///
    /// If the number of values is not the product of the dimensions.
    pub fn new<T: Element>(dims: &'a [usize], values: &'a [T]) -> Result<Self> {
        let (count, given) = (dims.iter().fold(1, |n, dim| dim.saturating_mul(n)), values.len());
        ensure!(count == given, WrongTensor, "shape {dims:?} has {count} values, not {given}");
        Ok(Self { element: T::TYPE, dims, bytes: bytemuck::cast_slice(values) })
    }

    /// The size of each axis.
    pub fn dims(&self) -> &'a [usize] {
        self.dims
    }

    /// The type of the values.
    pub fn element_type(&self) -> ElementType {
        self.element
    }

    /// The values.
    ///
    /// # Errors
    ///
    /// If they are not of type `T`.
    pub fn values<T: Element>(&self) -> Result<&'a [T]> {
        let (own, asked) = (self.element, T::TYPE);
        ensure!(own == asked, WrongTensor, "the tensor holds {own}, not {asked}");
        Ok(if self.bytes.is_empty() { &[] } else { bytemuck::checked::cast_slice(self.bytes) })
    }
}

impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({}{:?})", self.element, self.dims)
    }
}

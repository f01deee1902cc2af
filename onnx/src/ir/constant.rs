//! A tensor whose values are known before a run.

use std::sync::Arc;

use bytemuck::Pod;

use super::buffer::Buffer;
use super::dims::Dims;
use crate::element::{Element, ElementType, Number, typed};
use crate::error::Result;
use crate::tensor::Tensor;

/// Clones share the values.
#[derive(Clone)]
pub struct Constant {
    pub element: ElementType,
    pub dims: Dims,
    pub bytes: Arc<Buffer>,
}

impl Constant {
    pub fn copy_of(tensor: Tensor<'_>) -> Result<Self> {
        let (dims, bytes) = (Dims::new(tensor.dims)?, Buffer::copy_of(tensor.bytes)?.into());
        Ok(Self { element: tensor.element, dims, bytes })
    }

    pub fn scalar<T: Element>(value: T) -> Result<Self> {
        Self::copy_of(Tensor::new(&[], &[value])?)
    }

    pub fn list<T: Element>(values: &[T]) -> Result<Self> {
        Self::copy_of(Tensor::new(&[values.len()], values)?)
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        typed(&self.bytes)
    }

    /// The value at `index`, of any type.
    pub fn float(&self, index: usize) -> f64 {
        with_number!(self.element, T => self.values::<T>()[index].float())
    }

    pub fn int(&self, index: usize) -> i64 {
        with_number!(self.element, T => self.values::<T>()[index].int())
    }

    pub fn ints(&self) -> Vec<i64> {
        (0..self.dims.count()).map(|index| self.int(index)).collect()
    }

    /// The value, if there is exactly one.
    pub fn only(&self) -> Option<f64> {
        (self.dims.count() == 1).then(|| self.float(0))
    }
}

//! A resize with its element type, which the library's leaves to each call.

use std::marker::PhantomData;

use neonconv::{Context, Element, Resize2d, Result, Shape};

#[derive(Clone, Debug)]
pub(crate) struct Resize<T>(Resize2d, PhantomData<T>);

impl<T: Element> Resize<T> {
    pub fn new(resize: Resize2d) -> Self {
        Self(resize, PhantomData)
    }

    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        self.0.output_shape(shape)
    }

    pub fn kernel_name(&self, shape: Shape) -> String {
        self.0.kernel_name_for::<T>(shape)
    }

    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        output: &mut [T],
    ) -> Result<()> {
        self.0.run(context, shape, input, output)
    }

    pub fn run_reference(&self, shape: Shape, input: &[T], output: &mut [T]) -> Result<()> {
        self.0.run_reference(shape, input, output)
    }
}

//! The convolution operator.

use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;

use super::ConvAlgorithm;
use super::float::Float;
use super::plan::{Layer, Plan};
use crate::base::{Result, ensure};
use crate::context::Context;
use crate::layer::{ConvLayer, Geometry, Shape};
use crate::numeric::{Element, Item};

/// A dense, grouped or depthwise 2-D convolution, forward or transposed, with its weights packed.
///
/// It is immutable, so threads can share it, and a clone shares its weights. Each output is the
/// sum with its bias, then scale, shift, residual and activation, in that order.
/// [`Conv2dBuilder`](crate::Conv2dBuilder) has a `build` method for each element type.
///
/// ```
/// use neonconv::{Context, Conv2d, Shape};
///
/// // Depthwise: as many groups as channels.
/// let conv = Conv2d::builder(2, 2, [1, 2]).groups(2).build(&[1.0, 1.0, 1.0, -1.0])?;
/// let mut output = [0.0; 2];
/// conv.run(&mut Context::new(), Shape::new(1, 2, 1, 2)?, &[5.0, 3.0, 5.0, 3.0], &mut output)?;
/// assert_eq!(output, [8.0, 2.0]);
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone)]
pub struct Conv2d<T: Element = f32> {
    pub(super) plan: Arc<Plan<ConvLayer<T::Item>, T::Item>>,
    pub(super) algorithm: ConvAlgorithm,
}

impl<T: Element> Conv2d<T> {
    /// The shape of the output for an input of `shape`.
    ///
    /// # Errors
    ///
    /// If the input has other channels than the convolution, the kernel is larger than the padded
    /// input, a transposed convolution's padding leaves no output, or a size overflows.
    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        Ok(self.plan.shapes(shape)?.1)
    }

    /// Convolves `input`, of `shape`, into `output`.
    ///
    /// # Errors
    ///
    /// As [`output_shape`](Self::output_shape); also if a slice's length is not its shape's, or
    /// scratch memory cannot be had. The output is then untouched.
    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        output: &mut [T],
    ) -> Result<()> {
        self.plan.run(context, shape, T::items(input), None, T::items_mut(output))
    }

    /// Computes the bits of [`run`](Self::run) with a slow, plain loop, for testing.
    ///
    /// # Errors
    ///
    /// As `run`.
    pub fn run_reference(&self, shape: Shape, input: &[T], output: &mut [T]) -> Result<()> {
        self.plan.run_reference(shape, T::items(input), T::items_mut(output))
    }

    /// The kernel that runs for `shape` on this CPU, as `ISA/kernel`, or `none (why)` for a shape
    /// that `run` refuses. On aarch64 a tuned kernel ends in the kind of core that it is scheduled
    /// for, such as `@a53`. The names are for people and may change.
    pub fn kernel_name(&self, shape: Shape) -> String {
        self.plan.kernel_name(shape)
    }
}

impl<T: Float> Conv2d<T> {
    /// As [`run`](Self::run), and adds `residual`, of the output's shape, before the activation.
    ///
    /// ```
    /// use neonconv::{Activation, Context, Conv2d, Shape};
    ///
    /// let conv = Conv2d::builder(1, 1, [1, 1]).activation(Activation::Relu).build(&[2.0])?;
    /// let (shape, mut output) = (Shape::new(1, 1, 1, 2)?, [0.0; 2]);
    /// conv.run_add(&mut Context::new(), shape, &[1.0, 2.0], &[-3.0, -3.0], &mut output)?;
    /// assert_eq!(output, [0.0, 1.0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `run`.
    pub fn run_add(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        residual: &[T],
        output: &mut [T],
    ) -> Result<()> {
        self.plan.run(context, shape, input, Some(residual), output)
    }
}

impl<T: Element> fmt::Debug for Conv2d<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layer = &self.plan.layer;
        f.debug_struct("Conv2d")
            .field("element", &format_args!("{}", T::NAME))
            .field("in_channels", &layer.in_channels)
            .field("out_channels", &layer.out_channels)
            .field("groups", &layer.groups)
            .field("window", &layer.window)
            .field("transposed", &layer.deconv.is_some())
            .field("activation", &layer.activation)
            .field("prelu", &layer.slopes.is_some())
            .field("algorithm", &self.algorithm)
            .finish_non_exhaustive()
    }
}

impl<T: Item> Layer for ConvLayer<T> {
    fn geometry(&self, shape: Shape) -> Result<Geometry> {
        let ([_, in_channels, h, w], expected) = (shape.dims(), self.in_channels);
        ensure!(
            in_channels == expected,
            WrongShape,
            "input shape {shape} has {in_channels} channels, but the convolution takes {expected}"
        );
        let [y, x] = match &self.deconv {
            None => self.window.over([h, w], false)?,
            Some(deconv) => deconv.window.over([h, w])?,
        };
        Ok(Geometry { in_channels, out_channels: self.out_channels, y, x })
    }

    fn cost(&self, Geometry { y, x, .. }: &Geometry) -> usize {
        let mut taps = self.weights.taps();
        if self.deconv.is_some() {
            taps = taps / y.stride / x.stride;
        }
        // Loads and stores dominate an output with few taps.
        taps + 16
    }
}

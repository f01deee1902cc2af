//! The sum of two int8 tensors, alone or after a convolution.

use core::fmt;
use core::marker::PhantomData;

use super::Conv2d;
use super::link::{AnyPlan, Call};
use super::parallel_for::{BY_CHANNELS, MEMORY_COST, parallel_for};
use super::plan::check_len;
use crate::base::Result;
use crate::context::Context;
use crate::cpu::Cpu;
use crate::kernel::api::elementwise::{Int8BinaryOp, Int8ElementwiseKernels};
use crate::layer::Shape;
use crate::quant::{Int8, Quantization};

/// The sum of two tensors of `u8` or `i8` that have one shape, with the bytes of
/// [`add_int8`](crate::elementwise::add_int8). [A convolution](Conv2d::run_add_int8) can take it on the way.
///
/// ```
/// use neonconv::{Context, Int8Sum, Quantization};
///
/// let (by_half, by_one) = (Quantization::new(0.5, 100u8)?, Quantization::new(1.0, 0)?);
/// let (sum, mut output) = (Int8Sum::new([by_half, by_one, by_one])?, [0; 3]);
/// sum.run(&mut Context::new(), &[104, 105, 0], &[10; 3], &mut output)?;
/// assert_eq!(output, [12, 12, 0]); // From 12, 12.5 and -40.
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone)]
pub struct Int8Sum<T> {
    pub(super) op: Int8BinaryOp,
    element: PhantomData<T>,
}

impl<T: Int8> Int8Sum<T> {
    /// From the quantisations `[of_input, of_operand, of_result]`.
    ///
    /// # Errors
    ///
    /// If the result's scale is so small beside the others that f32 overflows.
    pub fn new(quantizations: [Quantization<T>; 3]) -> Result<Self> {
        let op = Int8BinaryOp::add(quantizations.map(|each| each.params())).checked()?;
        Ok(Self { op, element: PhantomData })
    }

    /// Adds `input` and `operand` into `output`.
    ///
    /// # Errors
    ///
    /// If the lengths differ. The output is then untouched.
    pub fn run(
        &self,
        context: &mut Context,
        input: &[T],
        operand: &[T],
        output: &mut [T],
    ) -> Result<()> {
        let (len, cpu) = (input.len(), Cpu::detect_vectors());
        check_len("operand", operand.len(), len, "the input")?;
        check_len("output", output.len(), len, "the input")?;
        let output = ([1, 1, len, 1], T::items_mut(output));
        parallel_for(context, output, BY_CHANNELS, MEMORY_COST, &|mut piece| {
            let from = [input, operand].map(|all| &T::items(all)[piece.rows.clone()]);
            with_isa!(cpu, |isa| isa.binary_int8_into(piece.output.row(0), from, &self.op));
        })
    }
}

impl<T> fmt::Debug for Int8Sum<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Int8Sum").finish_non_exhaustive()
    }
}

impl<T: Int8> Conv2d<T> {
    /// Gives the bytes of [`run`](Self::run) followed by `sum`, whose input is the convolution's output and
    /// whose operand is `residual`. So unlike that of floats, this residual comes after the activation.
    ///
    /// ```
    /// use neonconv::{Context, Conv2d, Int8Sum, Int8Weights, Quantization, Shape};
    ///
    /// let (unit, by_two) = (Quantization::new(1.0, 0u8)?, Quantization::new(2.0, 0)?);
    /// let conv = Conv2d::builder(1, 1, [1, 1]).build_int8(Int8Weights::new(&[3], &[1.0]), unit, unit)?;
    /// let (sum, mut output) = (Int8Sum::new([unit, unit, by_two])?, [0; 2]);
    /// conv.run_add_int8(&mut Context::new(), Shape::new(1, 1, 1, 2)?, &[1, 2], &[5, 10], &sum, &mut output)?;
    /// assert_eq!(output, [4, 8]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `run`.
    pub fn run_add_int8(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        residual: &[T],
        sum: &Int8Sum<T>,
        output: &mut [T],
    ) -> Result<()> {
        let (input, residual) = (T::items(input), Some(T::items(residual)));
        let (sum, output) = (Some(&sum.op), T::items_mut(output));
        self.plan.run_finished(context, Call { shape, input, residual, sum, output }, None)
    }
}

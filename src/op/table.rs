//! Any function of a quantised value.

use core::fmt;
use core::marker::PhantomData;

use super::parallel_for::{BY_CHANNELS, MEMORY_COST, parallel_for};
use crate::base::Result;
use crate::context::Context;
use crate::cpu::Cpu;
use crate::kernel::api::elementwise::Int8ElementwiseKernels;
use crate::numeric::Activation;
use crate::quant::{Int8, Quantization};

/// A function of one `u8` or `i8`, as a table of its 256 results.
///
/// Each is dequantised, passed to the function in f32, and quantised. An activation has the arithmetic
/// of aarch64 on every CPU.
///
/// ```
/// use neonconv::{Activation, Context, Quantization, Table};
///
/// let (input, output) = (Quantization::new(0.5, 128u8)?, Quantization::new(1.0 / 256.0, 0)?);
/// let (context, mut data) = (&mut Context::new(), [0, 128, 130]);
/// Activation::Sigmoid.build_int8(input, output)?.run(context, &mut data)?;
/// assert_eq!(data, [0, 128, 187]);
/// Table::new(output, output, |x| x * x).run(context, &mut data)?;
/// assert_eq!(data, [0, 64, 137]);
/// # Ok::<(), neonconv::Error>(())
/// ```
#[derive(Clone)]
pub struct Table<T> {
    pub(super) entries: [u8; 256],
    element: PhantomData<T>,
}

impl<T: Int8> Table<T> {
    /// Dequantises each value by `input`, applies `function` and quantises by `output`. With the
    /// identity it only changes the quantisation.
    pub fn new(
        input: Quantization<T>,
        output: Quantization<T>,
        function: impl Fn(f32) -> f32,
    ) -> Self {
        let entry =
            |byte| output.params().quantize(function(input.params().dequantize(byte as u8)));
        Self { entries: core::array::from_fn(entry), element: PhantomData }
    }

    /// Replaces each of `data` by its result.
    ///
    /// # Errors
    ///
    /// Only if the context cannot get the memory for its threads.
    pub fn run(&self, context: &mut Context, data: &mut [T]) -> Result<()> {
        let (dims, cpu) = ([1, 1, data.len(), 1], Cpu::detect_vectors());
        parallel_for(context, (dims, T::items_mut(data)), BY_CHANNELS, MEMORY_COST, &|mut piece| {
            with_isa!(cpu, |isa| isa.look_up(piece.output.row(0), &self.entries));
        })
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").finish_non_exhaustive()
    }
}

impl Activation {
    /// The activation between two quantisations. Its table is the same on every CPU.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run).
    pub fn build_int8<T: Int8>(
        self,
        input: Quantization<T>,
        output: Quantization<T>,
    ) -> Result<Table<T>> {
        let activation = self.checked()?;
        Ok(Table::new(input, output, |x| activation.apply_as_aarch64(x)))
    }
}

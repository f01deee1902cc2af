//! Converting between f32 and int8.

use super::parallel_for::parallel_convert;
use crate::base::Result;
use crate::context::Context;
use crate::cpu::Cpu;
use crate::kernel::api::elementwise::Int8ElementwiseKernels;
use crate::quant::{Int8, Quantization};

impl<T: Int8> Quantization<T> {
    /// ONNX's `QuantizeLinear`, exactly: divides by the scale, rounds to the nearest integer with ties
    /// to even, adds the zero point and saturates. NaN gives the zero point.
    ///
    /// ```
    /// use neonconv::{Context, Quantization};
    ///
    /// let (quantization, context) = (Quantization::new(0.5, 10u8)?, &mut Context::new());
    /// let (mut bytes, mut floats) = ([0; 4], [0.0; 4]);
    /// quantization.quantize(context, &[1.1, 1.25, -100.0, f32::NAN], &mut bytes)?;
    /// assert_eq!(bytes, [12, 12, 0, 10]);
    /// quantization.dequantize(context, &bytes, &mut floats)?;
    /// assert_eq!(floats, [1.0, 1.0, -5.0, 0.0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the lengths differ. The output is then untouched.
    pub fn quantize(self, context: &mut Context, input: &[f32], output: &mut [T]) -> Result<()> {
        let (params, cpu) = (self.params(), Cpu::detect_vectors());
        parallel_convert(context, (input, T::items_mut(output)), |to, from| {
            with_isa!(cpu, |isa| isa.quantize(to, from, params));
        })
    }

    /// ONNX's `DequantizeLinear`: subtracts the zero point and multiplies by the scale. As there, a
    /// product beyond the range of f32 is an infinity, which takes a scale above 1e36.
    ///
    /// # Errors
    ///
    /// As [`quantize`](Self::quantize).
    pub fn dequantize(self, context: &mut Context, input: &[T], output: &mut [f32]) -> Result<()> {
        let (params, cpu) = (self.params(), Cpu::detect_vectors());
        parallel_convert(context, (T::items(input), output), |to, from| {
            with_isa!(cpu, |isa| isa.dequantize(to, from, params));
        })
    }
}

//! Elementwise operations on int8, which give the same bytes on every target.

use crate::base::{Result, ensure};
use crate::cpu::Isa;
use crate::quant::{QuantParams, round};

/// Each kernel panics unless its slices are as long as each other.
pub(crate) trait Int8ElementwiseKernels: Isa {
    fn quantize(self, to: &mut [u8], from: &[f32], params: QuantParams);

    fn dequantize(self, to: &mut [f32], from: &[u8], params: QuantParams);

    fn binary_int8(self, data: &mut [u8], operand: &[u8], op: &Int8BinaryOp);

    /// [`binary_int8`](Self::binary_int8) from the data and the operand in `from` to a third slice.
    fn binary_int8_into(self, to: &mut [u8], from: [&[u8]; 2], op: &Int8BinaryOp);

    /// Replaces each byte by its entry in the table.
    fn look_up(self, data: &mut [u8], table: &[u8; 256]);
}

/// The sum or the product of two quantised values.
#[derive(Clone, Copy)]
pub(crate) struct Int8BinaryOp {
    /// The quantisation of the data, of the operand and of the result.
    pub params: [QuantParams; 3],
    /// The factors that convert to the result's scale: one for each term of a sum, or one and a zero.
    pub multipliers: [f32; 2],
    pub is_mul: bool,
}

impl Int8BinaryOp {
    pub fn add(params: [QuantParams; 3]) -> Self {
        let [a, b, result] = params.map(|each| each.scale);
        Self { params, multipliers: [a / result, b / result], is_mul: false }
    }

    pub fn mul(params: [QuantParams; 3]) -> Self {
        let [a, b, result] = params.map(|each| each.scale);
        Self { params, multipliers: [a * b / result, 0.0], is_mul: true }
    }

    /// Refuses scales under which a result could overflow f32.
    pub fn checked(self) -> Result<Self> {
        let [a, b, result] = self.params.map(|each| each.scale);
        ensure!(
            (2.0 * self.max_magnitude()).is_finite(),
            InvalidSetting,
            "the scales {a:e} and {b:e} overflow in units of the result's scale {result:e}: use a larger one"
        );
        Ok(self)
    }

    /// A bound on a result's distance from the zero point, before it saturates.
    #[inline]
    pub fn max_magnitude(&self) -> f32 {
        let [a, b] = self.multipliers;
        (a + b) * if self.is_mul { 255.0 * 255.0 } else { 255.0 }
    }

    /// The definition that the kernels match. Nothing is fused, and a subnormal term cannot move a
    /// sum across a tie, so armv7 agrees.
    #[inline]
    pub(in crate::kernel) fn apply(&self, x: u8, operand: u8) -> u8 {
        let ([of_x, of_operand, result], [a, b]) = (self.params, self.multipliers);
        let (x, y) = (of_x.steps(x), of_operand.steps(operand));
        result.byte(round(if self.is_mul { x * y * a } else { x * a + y * b }))
    }
}

//! The steps on quantised bytes, which give the same bytes on every target.

use crate::cpu::Isa;
use crate::quant::params::QuantParams;
use crate::quant::params::round;

/// Each kernel panics unless its slices are as long as each other.
pub(crate) trait QuantizedKernels: Isa {
    fn quantize(self, to: &mut [u8], from: &[f32], params: QuantParams);

    fn dequantize(self, to: &mut [f32], from: &[u8], params: QuantParams);

    fn combine_bytes(self, data: &mut [u8], operand: &[u8], combination: &Combination);

    /// Replaces each byte by its entry.
    fn look_up(self, data: &mut [u8], table: &[u8; 256]);
}

/// The sum or the product of two quantised values.
#[derive(Clone, Copy)]
pub(crate) struct Combination {
    /// Those of the data, the operand and the result.
    pub grids: [QuantParams; 3],
    /// A sum has one for each term. A product has one, and then zero.
    pub multipliers: [f32; 2],
    pub is_product: bool,
}

impl Combination {
    pub fn sum(grids: [QuantParams; 3]) -> Self {
        let [a, b, result] = grids.map(|params| params.scale);
        Self { grids, multipliers: [a / result, b / result], is_product: false }
    }

    pub fn product(grids: [QuantParams; 3]) -> Self {
        let [a, b, result] = grids.map(|params| params.scale);
        Self { grids, multipliers: [a * b / result, 0.0], is_product: true }
    }

    /// No result is further than this from the zero point, before it saturates.
    #[inline]
    pub fn reach(&self) -> f32 {
        let [a, b] = self.multipliers;
        (a + b) * if self.is_product { 255.0 * 255.0 } else { 255.0 }
    }

    /// The definition that the kernels match. Nothing is fused, and a subnormal term cannot move a
    /// sum across a tie, so armv7 agrees.
    #[inline]
    pub(in crate::kernel) fn apply(&self, x: u8, operand: u8) -> u8 {
        let ([of_x, of_operand, result], [a, b]) = (self.grids, self.multipliers);
        let (x, y) = (of_x.steps(x), of_operand.steps(operand));
        result.byte(round(if self.is_product { x * y * a } else { x * a + y * b }))
    }
}

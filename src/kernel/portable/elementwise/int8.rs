//! Elementwise operations on int8.

use crate::cpu::Portable;
use crate::kernel::api::elementwise::{Int8BinaryOp, Int8ElementwiseKernels};
use crate::quant::QuantParams;

impl Int8ElementwiseKernels for Portable {
    fn quantize(self, to: &mut [u8], from: &[f32], params: QuantParams) {
        assert!(to.len() == from.len());
        to.iter_mut().zip(from).for_each(|(to, &x)| *to = params.quantize(x));
    }

    fn dequantize(self, to: &mut [f32], from: &[u8], params: QuantParams) {
        assert!(to.len() == from.len());
        to.iter_mut().zip(from).for_each(|(to, &byte)| *to = params.dequantize(byte));
    }

    fn binary_int8(self, data: &mut [u8], operand: &[u8], op: &Int8BinaryOp) {
        assert!(data.len() == operand.len());
        data.iter_mut().zip(operand).for_each(|(x, &y)| *x = op.apply(*x, y));
    }

    fn binary_int8_into(self, to: &mut [u8], [data, operand]: [&[u8]; 2], op: &Int8BinaryOp) {
        assert!(to.len() == data.len() && to.len() == operand.len());
        to.iter_mut().zip(data).zip(operand).for_each(|((to, &x), &y)| *to = op.apply(x, y));
    }

    fn look_up(self, data: &mut [u8], table: &[u8; 256]) {
        data.iter_mut().for_each(|x| *x = table[usize::from(*x)]);
    }
}

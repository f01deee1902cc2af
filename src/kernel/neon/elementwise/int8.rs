//! The steps on quantised bytes, around each ISA's `quantized_asm!`.
//!
//! Integers become floats, and floats are rounded, by way of [`ROUNDER`]: on the large cores its
//! additions have two pipes, and conversions half of one.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::whole_tiles;
use crate::kernel::api::quantized::{Combination, QuantizedKernels};
use crate::quant::params::QuantParams;
use crate::quant::params::ROUNDER;

impl QuantizedKernels for Neon {
    fn quantize(self, to: &mut [u8], from: &[f32], params: QuantParams) {
        let (to, from) = quantize(to, from, &constants([params.scale; 2], [params; 3]));
        Portable.quantize(to, from, params);
    }

    fn dequantize(self, mut to: &mut [f32], mut from: &[u8], params: QuantParams) {
        // armv7 would flush the results of a subnormal scale.
        if params.scale.is_normal() {
            (to, from) = dequantize(to, from, &constants([params.scale; 2], [params; 3]));
        }
        Portable.dequantize(to, from, params);
    }

    #[inline]
    fn combine_bytes(self, mut data: &mut [u8], mut operand: &[u8], combination: &Combination) {
        // The kernels narrow to 16 bits without saturating.
        if combination.reach() < 32000.0 {
            let kernel = if combination.is_product { product } else { sum };
            let constants = &constants(combination.multipliers, combination.grids);
            (data, operand) = kernel(data, operand, constants);
        }
        Portable.combine_bytes(data, operand, combination);
    }

    fn look_up(self, data: &mut [u8], table: &[u8; 256]) {
        let (tiles, rest) = data.as_chunks_mut();
        look_up(tiles, table);
        Portable.look_up(rest, table);
    }
}

type Constants = [[u32; 4]; 8];

/// `c0` two floats; `c1` and `c2` the zero points of the inputs, and `c3` the flip, as bytes; `c4` the
/// rounder; `c5` the zero point of the result, in 16 bits.
#[inline]
fn constants(floats: [f32; 2], [first, second, result]: [QuantParams; 3]) -> Constants {
    let ([a, b], bytes) = (floats.map(f32::to_bits), |byte: u8| [u32::from(byte) * 0x0101_0101; 4]);
    [
        [a, b, a, b],
        bytes(first.zero as u8),
        bytes(second.zero as u8),
        bytes(result.flip),
        [ROUNDER.to_bits(); 4],
        [u32::from(i16::from(result.zero) as u16) * 0x0001_0001; 4],
        [0; 4],
        [0; 4],
    ]
}

/// A kernel over whole tiles of 16, which returns the rest.
macro_rules! kernel {
    ($name:ident, $to:ty, $from:ty) => {
        fn $name<'a, 'b>(
            to: &'a mut [$to],
            from: &'b [$from],
            constants: &Constants,
        ) -> (&'a mut [$to], &'b [$from]) {
            let ((to, from), rest) = whole_tiles::<16, _, _>(to, from);
            if !to.is_empty() {
                // SAFETY: both have `count` tiles, and there are eight vectors of constants.
                unsafe {
                    neon_asm!(
                        load_constants!(8),
                        quantized_asm!($name),
                        to = inout(reg) to.as_mut_ptr() => _,
                        from = inout(reg) from.as_ptr() => _,
                        count = inout(reg) to.len() => _,
                        constants = in(reg) constants,
                    );
                }
            }
            rest
        }
    };
}

kernel!(quantize, u8, f32);
kernel!(dequantize, f32, u8);
kernel!(sum, u8, u8);
kernel!(product, u8, u8);

fn look_up(tiles: &mut [[u8; 64]], table: &[u8; 256]) {
    if !tiles.is_empty() {
        // SAFETY: there are `count` tiles, and the table has 256 bytes.
        unsafe {
            neon_asm!(
                quantized_asm!(look_up),
                data = inout(reg) tiles.as_mut_ptr() => _,
                count = inout(reg) tiles.len() => _,
                table = inout(reg) table.as_ptr() => _,
            );
        }
    }
}

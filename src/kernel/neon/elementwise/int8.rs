//! Elementwise operations on int8, around the loops in each ISA's `elementwise/int8.rs`.
//!
//! Integers are converted to floats, and floats are rounded, by adding [`ROUNDER`]. A large core has two
//! pipes for those additions, but only half of one for conversions.

use core::ops::RangeInclusive;

use crate::cpu::{Neon, Portable};
use crate::kernel::api::elementwise::{Int8BinaryOp, Int8ElementwiseKernels};
use crate::kernel::api::gather::whole_tiles;
use crate::numeric::arith::ARMV7;
use crate::quant::{QuantParams, ROUNDER};

/// The binary kernels narrow to i16 without saturating, so larger results go to the portable kernel.
const MAX_MAGNITUDE: f32 = 32000.0;

/// aarch64 divides by a reciprocal and a remainder, neither of which may leave the normal floats.
const RECIPROCAL_SCALES: RangeInclusive<f32> = 1e-20..=1e20;

/// The bytes that one iteration of `int8_look_up!` takes.
const LOOK_UP_TILE: usize = if ARMV7 { 64 } else { 96 };

impl Int8ElementwiseKernels for Neon {
    fn quantize(self, mut to: &mut [u8], mut from: &[f32], params: QuantParams) {
        if ARMV7 || RECIPROCAL_SCALES.contains(&params.scale) {
            let mut constants = constants([params.scale, 1.0 / params.scale], [params; 3]);
            [constants[6], constants[7]] =
                [-512.0, 512.0].map(|steps| [(steps * params.scale).to_bits(); 4]);
            (to, from) = quantize(self, to, from, &constants);
        }
        Portable.quantize(to, from, params);
    }

    fn dequantize(self, mut to: &mut [f32], mut from: &[u8], params: QuantParams) {
        // armv7 would flush the results of a subnormal scale.
        if params.scale.is_normal() {
            (to, from) = dequantize(self, to, from, &constants([params.scale; 2], [params; 3]));
        }
        Portable.dequantize(to, from, params);
    }

    #[inline]
    fn binary_int8(self, mut data: &mut [u8], mut operand: &[u8], op: &Int8BinaryOp) {
        if op.max_magnitude() < MAX_MAGNITUDE {
            let kernel = if op.is_mul { mul } else { add };
            let constants = &constants(op.multipliers, op.params);
            (data, operand) = kernel(self, data, None, operand, constants);
        }
        Portable.binary_int8(data, operand, op);
    }

    #[inline]
    fn binary_int8_into(
        self,
        mut to: &mut [u8],
        [mut data, mut operand]: [&[u8]; 2],
        op: &Int8BinaryOp,
    ) {
        if op.max_magnitude() < MAX_MAGNITUDE {
            let kernel = if op.is_mul { mul } else { add };
            let constants = &constants(op.multipliers, op.params);
            (to, operand) = kernel(self, to, Some(data), operand, constants);
            data = &data[data.len() - to.len()..];
        }
        Portable.binary_int8_into(to, [data, operand], op);
    }

    fn look_up(self, data: &mut [u8], table: &[u8; 256]) {
        let (tiles, rest) = data.as_chunks_mut();
        look_up(self, tiles, table);
        Portable.look_up(rest, table);
    }
}

type Constants = [[u32; 4]; 8];

/// `c0` holds the two scales or multipliers. `c1` and `c2` hold the inputs' zero points and `c3` the sign
/// flip, all as bytes. `c4` holds the rounder, and `c5` the result's zero point as i16. Quantising has the
/// bounds of its inputs in `c6` and `c7`.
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

/// Defines a kernel that runs `$loop` over whole tiles of 16, and returns the tails. One of two inputs
/// reads the first from `$data`, or in place if that is `None`.
macro_rules! int8_elementwise_kernel {
    ($name:ident, $loop:ident, $to:ty, $from:ty $(, $data:ident)?) => {
        fn $name<'a, 'b>(
            _: Neon,
            to: &'a mut [$to],
            $($data: Option<&[u8]>,)?
            from: &'b [$from],
            constants: &Constants,
        ) -> (&'a mut [$to], &'b [$from]) {
            $(assert!($data.is_none_or(|data| data.len() == to.len()));)?
            let ((to, from), rest) = whole_tiles::<16, _, _>(to, from);
            if !to.is_empty() {
                let (count, to) = (to.len(), to.as_mut_ptr());
                // SAFETY: each slice has `count` tiles, and there are eight vectors of constants.
                unsafe {
                    neon_asm!(
                        load_vector_constants!(8),
                        $loop!(),
                        to = inout(reg) to => _,
                        $($data = inout(reg) $data.map_or(to.cast_const().cast(), <[u8]>::as_ptr) => _,)?
                        from = inout(reg) from.as_ptr() => _,
                        count = inout(reg) count => _,
                        constants = in(reg) constants,
                    );
                }
            }
            rest
        }
    };
}

int8_elementwise_kernel!(quantize, int8_quantize, u8, f32);
int8_elementwise_kernel!(dequantize, int8_dequantize, f32, u8);
int8_elementwise_kernel!(add, int8_add, u8, u8, data);
int8_elementwise_kernel!(mul, int8_mul, u8, u8, data);

fn look_up(_: Neon, tiles: &mut [[u8; LOOK_UP_TILE]], table: &[u8; 256]) {
    if !tiles.is_empty() {
        // SAFETY: there are `count` tiles, and the table has 256 bytes.
        unsafe {
            int8_look_up!(
                data = inout(reg) tiles.as_mut_ptr() => _,
                count = inout(reg) tiles.len() => _,
                table = inout(reg) table.as_ptr() => _,
            );
        }
    }
}

//! Elementwise operations on int8.

use core::arch::x86_64::*;

use bytemuck::cast;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::elementwise::{Int8BinaryOp, Int8ElementwiseKernels};
use crate::kernel::api::gather::whole_tiles;
use crate::quant::QuantParams;

impl Int8ElementwiseKernels for Avx2 {
    fn quantize(self, to: &mut [u8], from: &[f32], params: QuantParams) {
        let (tiles, rest) = whole_tiles(to, from);
        // SAFETY: the token proves AVX2.
        unsafe { quantize(tiles.0, tiles.1, params) };
        Portable.quantize(rest.0, rest.1, params);
    }

    fn dequantize(self, to: &mut [f32], from: &[u8], params: QuantParams) {
        let (tiles, rest) = whole_tiles(to, from);
        // SAFETY: the token proves AVX2.
        unsafe { dequantize(tiles.0, tiles.1, params) };
        Portable.dequantize(rest.0, rest.1, params);
    }

    fn binary_int8(self, data: &mut [u8], operand: &[u8], op: &Int8BinaryOp) {
        let (tiles, rest) = whole_tiles(data, operand);
        // SAFETY: the token proves AVX2.
        unsafe { binary(tiles.0, None, tiles.1, *op) };
        Portable.binary_int8(rest.0, rest.1, op);
    }

    fn binary_int8_into(self, to: &mut [u8], [data, operand]: [&[u8]; 2], op: &Int8BinaryOp) {
        let ((tiles, rest), data) = (whole_tiles(to, operand), data.as_chunks());
        // SAFETY: the token proves AVX2.
        unsafe { binary(tiles.0, Some(data.0), tiles.1, *op) };
        Portable.binary_int8_into(rest.0, [data.1, rest.1], op);
    }

    fn look_up(self, data: &mut [u8], table: &[u8; 256]) {
        let (tiles, rest) = data.as_chunks_mut();
        // SAFETY: the token proves AVX2.
        unsafe { look_up(tiles, table) };
        Portable.look_up(rest, table);
    }
}

#[target_feature(enable = "avx2")]
fn quantize(to: &mut [[u8; 16]], from: &[[f32; 16]], params: QuantParams) {
    let quotient = |floats| {
        let quotient = _mm256_div_ps(floats, _mm256_set1_ps(params.scale));
        _mm256_and_ps(quotient, _mm256_cmp_ps::<_CMP_ORD_Q>(quotient, quotient))
    };
    for (to, &from) in to.iter_mut().zip(from) {
        let [low, high]: [__m256; 2] = cast(from);
        *to = bytes([quotient(low), quotient(high)], params);
    }
}

#[target_feature(enable = "avx2")]
fn dequantize(to: &mut [[f32; 16]], from: &[[u8; 16]], params: QuantParams) {
    let scale = _mm256_set1_ps(params.scale);
    for (to, &from) in to.iter_mut().zip(from) {
        let [low, high] = steps(from, params);
        *to = cast([_mm256_mul_ps(low, scale), _mm256_mul_ps(high, scale)]);
    }
}

/// Without `data` it works in place.
#[target_feature(enable = "avx2")]
fn binary(to: &mut [[u8; 16]], data: Option<&[[u8; 16]]>, operand: &[[u8; 16]], op: Int8BinaryOp) {
    let Int8BinaryOp { params: [of_x, of_y, result], multipliers: [a, b], is_mul } = op;
    let (a, b) = (_mm256_set1_ps(a), _mm256_set1_ps(b));
    let apply = |x, y| match is_mul {
        true => _mm256_mul_ps(_mm256_mul_ps(x, y), a),
        false => _mm256_add_ps(_mm256_mul_ps(x, a), _mm256_mul_ps(y, b)),
    };
    for (index, (to, &operand)) in to.iter_mut().zip(operand).enumerate() {
        let (x, y) = (steps(data.map_or(*to, |data| data[index]), of_x), steps(operand, of_y));
        *to = bytes([apply(x[0], y[0]), apply(x[1], y[1])], result);
    }
}

/// A shuffle picks from 16 entries, and gives zero for an index with its top bit set.
#[target_feature(enable = "avx2")]
fn look_up(tiles: &mut [[u8; 32]], table: &[u8; 256]) {
    for tile in tiles {
        let (mut indices, mut entries) = (cast(*tile), _mm256_setzero_si256());
        for &part in table.as_chunks::<16>().0 {
            let part = _mm256_broadcastsi128_si256(cast(part));
            let in_part = _mm256_adds_epu8(indices, _mm256_set1_epi8(0x70));
            entries = _mm256_or_si256(entries, _mm256_shuffle_epi8(part, in_part));
            indices = _mm256_sub_epi8(indices, _mm256_set1_epi8(16));
        }
        *tile = cast(entries);
    }
}

/// As [`QuantParams::steps`].
#[inline]
#[target_feature(enable = "avx2")]
fn steps(bytes: [u8; 16], params: QuantParams) -> [__m256; 2] {
    let signed = _mm_xor_si128(cast(bytes), _mm_set1_epi8(params.flip as i8));
    let zero = _mm256_set1_epi32(params.zero.into());
    let widen = |eight| _mm256_cvtepi32_ps(_mm256_sub_epi32(_mm256_cvtepi8_epi32(eight), zero));
    [widen(signed), widen(_mm_unpackhi_epi64(signed, signed))]
}

/// As [`QuantParams::byte`] of the rounded `steps`, which are not NaN. What is too large to convert becomes
/// the least integer, so only the upper end needs a bound.
#[inline]
#[target_feature(enable = "avx2")]
fn bytes([low, high]: [__m256; 2], params: QuantParams) -> [u8; 16] {
    let round = |steps| _mm256_cvtps_epi32(_mm256_min_ps(steps, _mm256_set1_ps(512.0)));
    let steps = _mm256_packs_epi32(round(low), round(high));
    let values = _mm256_adds_epi16(steps, _mm256_set1_epi16(params.zero.into()));
    let [first, second]: [__m128i; 2] = cast(values);
    let signed = _mm_shuffle_epi32::<0b11_01_10_00>(_mm_packs_epi16(first, second));
    cast(_mm_xor_si128(signed, _mm_set1_epi8(params.flip as i8)))
}

//! The microkernel of int8: 8 channels by 4 pixels, on cells of two input channels. `vmull` and `vmlal`
//! add two taps in i16, and `vpadal` adds a cell's two channels into i32.
//!
//! These multiply lane by lane, so four cells of pixels meet four cells of channels along a diagonal.
//! Swapping the pixels gives the other three, and the accumulators stay like that until they are bytes.

mod pack;

use core::mem::offset_of;

use self::pack::{Pair, pack};
use crate::cpu::{Core, Neon};
use crate::kernel::api::gemm::{
    Entry, Indirection, Microkernel, Panel, Planes, Tile, Tiles, check_gemv,
};
use crate::kernel::{Matrix, MatrixMut};
use crate::quant::ROUNDER;

// SAFETY: there is one tile, of this size.
unsafe impl Microkernel<u8> for Neon {
    type Cell = Pair;
    const MR: usize = 8;
    const NR: usize = 4;
    const KR: usize = 2;
    const LANES: usize = 4;

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, u8, Pair>, tiles: impl Tiles<u8, Pair>) {
        let quant = panel.epilogue.quant;
        let args = &Args {
            bias: panel.padded_bias(),
            multipliers: panel.padded_multipliers(),
            zero: [quant.output.zero.into(); _],
            lower: [quant.lower; _],
            upper: [quant.upper; _],
            flip: [quant.output.flip; _],
            rounder: [ROUNDER; _],
            square: SQUARE,
            weights: panel.weights,
            table: panel.table.entries(),
            pitch: panel.output_pitch,
            first: panel.bias.is_some(),
            last: panel.last,
            pairs_fit: panel.epilogue.pairs_fit,
        };
        let kc = panel.table.kc();
        // SAFETY: the caller's contract.
        tiles.for_each(
            #[inline(always)]
            |tile| unsafe { tile_8x4(args, kc, tile) },
        );
    }

    #[inline(always)]
    fn partial_lanes(_: usize) -> [&'static [[u8; 4]]; 2] {
        [&[[0, 1, 2, 3], [4, 5, 6, 7]], &[[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0]]]
    }

    #[inline(always)]
    unsafe fn sum_taps(self, vector: *const Pair, table: &Indirection<Pair>, sums: &mut [i32]) {
        // SAFETY: the caller's contract.
        unsafe { sum_taps(vector, table, sums.first_chunk_mut().expect("a sum for each lane")) }
    }

    #[inline]
    fn gemv(self, _: &Core, column: &[Pair], weights: Matrix<'_, Pair>, accumulators: &mut [i32]) {
        gemv(column, weights, accumulators);
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_, Pair>, from: Planes<'_, u8>) {
        pack(to, from);
    }
}

/// What the tiles of one panel share. There are too few general registers for it all, so the asm loads
/// fields as it needs them.
#[repr(C, align(16))]
struct Args {
    bias: [i32; 8],
    /// One `vldm` loads these into q0-q7.
    zero: [i16; 8],
    lower: [i8; 16],
    upper: [i8; 16],
    flip: [u8; 16],
    rounder: [f32; 4],
    square: [u8; 16],
    multipliers: [f32; 8],
    weights: *const Pair,
    table: *const Entry,
    pitch: usize,
    first: bool,
    last: bool,
    pairs_fit: bool,
}

/// For each channel and pixel of a square of four, its byte among the four diagonals.
const SQUARE: [u8; 16] = {
    let (mut bytes, mut index) = ([0; 16], 0);
    while index < 16 {
        let (channel, pixel) = (index / 4, index % 4);
        bytes[index as usize] = 4 * (channel ^ pixel) + channel;
        index += 1;
    }
    bytes
};

/// Adds the inputs in q4 to every diagonal. Under `second_tap`, d9 holds a second tap.
#[rustfmt::skip]
macro_rules! diagonals {
    ($second:ident) => {
        concat!(
            "vmull.s8 q0, d8, d12\n", "vmull.s8 q1, d8, d13\n", "vrev32.16 q5, q4\n", $second!(0 1, 9),
            "vmull.s8 q2, d10, d12\n", "vmull.s8 q3, d10, d13\n", "vrev64.32 q4, q4\n", $second!(2 3, 11),
            "vpadal.s16 q8, q0\n", "vpadal.s16 q12, q1\n",
            "vmull.s8 q0, d8, d12\n", "vmull.s8 q1, d8, d13\n", "vrev64.32 q5, q5\n", $second!(0 1, 9),
            "vpadal.s16 q9, q2\n", "vpadal.s16 q13, q3\n",
            "vmull.s8 q2, d10, d12\n", "vmull.s8 q3, d10, d13\n", $second!(2 3, 11),
            "vpadal.s16 q10, q0\n", "vpadal.s16 q14, q1\n",
            "vpadal.s16 q11, q2\n", "vpadal.s16 q15, q3",
        )
    };
}

#[rustfmt::skip]
macro_rules! second_tap {
    ($low:literal $high:literal, $input:literal) => {
        concat!("vmlal.s8 q", $low, ", d", $input, ", d14\n", "vmlal.s8 q", $high, ", d", $input, ", d15\n")
    };
}

macro_rules! no_tap {
    ($($unused:tt)+) => {
        ""
    };
}

/// One operation in place on each listed register.
macro_rules! on_each {
    ($op:literal, [$($to:literal)+], $with:literal) => {
        concat!($($op, " q", $to, ", q", $to, $with, "\n",)+)
    };
}

/// q0-q3 hold the products, q4 and q5 the inputs of two taps, q6 and q7 their weights, and q8-q15 the
/// accumulators, as `[channels 0-3 or 4-7][channel ^ pixel]`.
///
/// # Safety
///
/// As `Microkernel::compute`.
#[inline(always)]
#[rustfmt::skip]
unsafe fn tile_8x4(args: &Args, kc: usize, tile: Tile<u8, Pair, 1>) {
    // SAFETY: `Gemm::check` covers the tile's taps, outputs and partial sums, and nothing is loaded early.
    unsafe {
        neon_asm!(
            "ldrb r0, [{args}, #{FIRST}]",
            "ldr r2, [{args}, #{WEIGHTS}]",
            "ldr r3, [{args}, #{TABLE}]",
            "cmp r0, #0",
            "bne 4f",
            "vldm {partials}, {{d16-d31}}",
            "b 5f",
            "4:",
            "vld1.32 {{q11, q12}}, [{args}]",
            "vmov q8, q11", "vmov q9, q11", "vmov q10, q11",
            "vmov q13, q12", "vmov q14, q12", "vmov q15, q12",
            "5:",
            "subs {kc}, {kc}, #2",
            "blo 6f",
            "ldrb r0, [{args}, #{PAIRS_FIT}]",
            "cmp r0, #0",
            "beq 6f",
            "2:",
            "ldm r3!, {{r0, r1}}",
            "vld1.8 {{d12-d15}}, [r2]!",
            "vld1.8 {{d8}}, [{input}], r0",
            "vld1.8 {{d9}}, [{input}], r1",
            "pld [r2, #256]",
            "subs {kc}, {kc}, #2",
            diagonals!(second_tap),
            "bhs 2b",
            "6:",
            "adds {kc}, {kc}, #2",
            "beq 7f",
            "3:",
            "ldr r0, [r3], #4",
            "vld1.8 {{d12, d13}}, [r2]!",
            "vld1.8 {{d8}}, [{input}], r0",
            "subs {kc}, {kc}, #1",
            diagonals!(no_tap),
            "bne 3b",
            "7:",
            "ldrb r0, [{args}, #{LAST}]",
            "cmp r0, #0",
            "bne 8f",
            "vstm {partials}, {{d16-d31}}",
            "b 9f",
            "8:",
            "add r0, {args}, #{ZERO}",
            "ldr r1, [{args}, #{PITCH}]",
            "vldm r0, {{d0-d15}}",
            on_each!("vcvt.f32.s32", [8 9 10 11 12 13 14 15], ""),
            on_each!("vmul.f32", [8 9 10 11], ", q6"),
            on_each!("vmul.f32", [12 13 14 15], ", q7"),
            // NEON here converts only towards zero. What is too large to round this way saturates.
            on_each!("vadd.f32", [8 9 10 11 12 13 14 15], ", q4"),
            on_each!("vqsub.s32", [8 9 10 11 12 13 14 15], ", q4"),
            "vqmovn.s32 d16, q8", "vqmovn.s32 d17, q9", "vqmovn.s32 d18, q10", "vqmovn.s32 d19, q11",
            "vqmovn.s32 d20, q12", "vqmovn.s32 d21, q13", "vqmovn.s32 d22, q14", "vqmovn.s32 d23, q15",
            on_each!("vqadd.s16", [8 9 10 11], ", q0"),
            "vqmovn.s16 d16, q8", "vqmovn.s16 d17, q9", "vqmovn.s16 d18, q10", "vqmovn.s16 d19, q11",
            on_each!("vmax.s8", [8 9], ", q1"),
            on_each!("vmin.s8", [8 9], ", q2"),
            on_each!("veor", [8 9], ", q3"),
            "vtbl.8 d0, {{d16, d17}}, d10", "vtbl.8 d1, {{d16, d17}}, d11",
            "vtbl.8 d2, {{d18, d19}}, d10", "vtbl.8 d3, {{d18, d19}}, d11",
            "vst1.32 {{d0[0]}}, [{outputs}], r1", "vst1.32 {{d0[1]}}, [{outputs}], r1",
            "vst1.32 {{d1[0]}}, [{outputs}], r1", "vst1.32 {{d1[1]}}, [{outputs}], r1",
            "vst1.32 {{d2[0]}}, [{outputs}], r1", "vst1.32 {{d2[1]}}, [{outputs}], r1",
            "vst1.32 {{d3[0]}}, [{outputs}], r1", "vst1.32 {{d3[1]}}, [{outputs}]",
            "9:",
            FIRST = const offset_of!(Args, first),
            LAST = const offset_of!(Args, last),
            WEIGHTS = const offset_of!(Args, weights),
            TABLE = const offset_of!(Args, table),
            PITCH = const offset_of!(Args, pitch),
            ZERO = const offset_of!(Args, zero),
            PAIRS_FIT = const offset_of!(Args, pairs_fit),
            args = in(reg) args,
            partials = in(reg) tile.partials,
            input = inout(reg) tile.inputs[0] => _,
            outputs = inout(reg) tile.outputs => _,
            kc = inout(reg) kc => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _,
        );
    }
}

/// d0 holds a tap, and q1 the sums.
///
/// # Safety
///
/// As `Microkernel::sum_taps`.
#[inline(always)]
unsafe fn sum_taps(vector: *const Pair, table: &Indirection<Pair>, sums: &mut [i32; 4]) {
    // SAFETY: the vector has each of the table's taps, of which there is at least one.
    unsafe {
        neon_asm!(
            "vmov.i32 q1, #0",
            "2:",
            "ldr {step}, [{table}], #4",
            "vld1.8 {{d0}}, [{input}], {step}",
            "subs {kc}, {kc}, #1",
            "vpaddl.s8 d0, d0",
            "vaddw.s16 q1, q1, d0",
            "bne 2b",
            "vst1.32 {{q1}}, [{sums}]",
            input = inout(reg) vector => _,
            table = inout(reg) table.entries() => _,
            kc = inout(reg) table.kc() => _,
            sums = in(reg) sums,
            step = out(reg) _,
        );
    }
}

/// One pixel of 32 channels: d0 the tap, q1 and q2 its weights, q3-q6 the products, q8-q15 the accumulators.
#[inline]
#[rustfmt::skip]
fn gemv(column: &[Pair], weights: Matrix<'_, Pair>, accumulators: &mut [i32]) {
    let panels = check_gemv(8, column, weights, accumulators);
    // SAFETY: by the check there are 32 accumulators, and each panel has a weight for every tap.
    unsafe {
        neon_asm!(
            "vldm {accumulators}, {{d16-d31}}",
            "2:",
            "vld1.16 {{d0[]}}, [{column}]!",
            "vld1.8 {{q1}}, [{panel0}]!", "vld1.8 {{q2}}, [{panel1}]!",
            "pld [{panel0}, #256]", "pld [{panel1}, #256]",
            "vmull.s8 q3, d2, d0", "vmull.s8 q4, d3, d0", "vmull.s8 q5, d4, d0", "vmull.s8 q6, d5, d0",
            "vld1.8 {{q1}}, [{panel2}]!", "vld1.8 {{q2}}, [{panel3}]!",
            "vpadal.s16 q8, q3", "vpadal.s16 q9, q4", "vpadal.s16 q10, q5", "vpadal.s16 q11, q6",
            "vmull.s8 q3, d2, d0", "vmull.s8 q4, d3, d0", "vmull.s8 q5, d4, d0", "vmull.s8 q6, d5, d0",
            "pld [{panel2}, #256]", "pld [{panel3}, #256]",
            "subs {kc}, {kc}, #1",
            "vpadal.s16 q12, q3", "vpadal.s16 q13, q4", "vpadal.s16 q14, q5", "vpadal.s16 q15, q6",
            "bne 2b",
            "vstm {accumulators}, {{d16-d31}}",
            accumulators = in(reg) accumulators.as_mut_ptr(),
            column = inout(reg) column.as_ptr() => _,
            panel0 = inout(reg) panels[0] => _,
            panel1 = inout(reg) panels[1] => _,
            panel2 = inout(reg) panels[2] => _,
            panel3 = inout(reg) panels[3] => _,
            kc = inout(reg) column.len() => _,
        );
    }
}

//! The product in int8: `vmull` and `vmlal` sum two taps in 16 bits, and `vpadal` adds a cell's two
//! channels into 32.
//!
//! These multiply lane by lane, so four cells of pixels meet four cells of channels along a diagonal.
//! Swapping the pixels gives the other three, and the sums stay like that until they are bytes.

use core::mem::offset_of;

use crate::cpu::{Core, Neon};
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{
    DOT, DenseKernels, Int8Ending, Pair, Panel, PanelTile, PanelTiles, Product, check_dot,
};
use crate::quant::params::ROUNDER;
use crate::quant::requantizer::Requantizer;

/// The other numbers of a [`Requantizer`], as whole vectors for asm to load in this order.
#[repr(C, align(16))]
struct Bounds {
    zero: [i16; 8],
    lower: [i8; 16],
    upper: [i8; 16],
    flip: [u8; 16],
}

impl From<&Requantizer> for Bounds {
    #[inline]
    fn from(&Requantizer { output, lower, upper, .. }: &Requantizer) -> Self {
        Self {
            zero: [output.zero.into(); _],
            lower: [lower; _],
            upper: [upper; _],
            flip: [output.flip; _],
        }
    }
}

impl DenseKernels<u8> for Neon {
    type Cell = Pair;
    const LANES: usize = 4;
    const TILE: usize = 4;

    fn multiply(self, product: Product<'_, u8, Pair>) {
        let quant = product.epilogue.quant;
        let (bounds, rounder) = (quant.into(), [ROUNDER; 4]);
        product.run(Tiles { bounds, rounder, square: SQUARE, pairs_fit: quant.pairs_fit });
    }

    #[inline]
    fn dot(self, _: &Core, taps: &[Pair], weights: Matrix<'_, Pair>, sums: &mut [i32; DOT]) {
        dot(taps, weights, sums);
    }
}

/// One `vldm` loads the first three.
#[repr(C)]
struct Tiles {
    bounds: Bounds,
    rounder: [f32; 4],
    square: [u8; 16],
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

/// Adds the inputs in q4 to every diagonal. With `$second` text, d9 is a second tap's.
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

macro_rules! second_tap {
    ($low:literal $high:literal, $input:literal) => {
        concat!(
            "vmlal.s8 q",
            $low,
            ", d",
            $input,
            ", d14\nvmlal.s8 q",
            $high,
            ", d",
            $input,
            ", d15\n"
        )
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

impl PanelTiles<u8, Pair, Int8Ending> for Tiles {
    const LANES: usize = 4;
    const VECTORS: usize = 1;

    #[inline(always)]
    unsafe fn tile<const VECTORS: usize>(
        &self,
        panel: &Panel<u8, Pair, Int8Ending>,
        tile: PanelTile<u8, Pair, VECTORS>,
    ) {
        // SAFETY: the caller's contract.
        unsafe { tile_8x4(self, panel, tile) }
    }
}

/// 8 channels by 4 pixels. q0-q3 the products, q4 and q5 the inputs of two taps, q6 and q7 their
/// weights, and q8-q15 the sums, as `[half of the panel][channel ^ pixel]`. There are too few general
/// registers for all of a panel's fields, so the asm loads them as it needs them.
#[inline(always)]
#[rustfmt::skip]
unsafe fn tile_8x4<const VECTORS: usize>(
    tiles: &Tiles,
    panel: &Panel<u8, Pair, Int8Ending>,
    tile: PanelTile<u8, Pair, VECTORS>,
) {
    type Own = Panel<u8, Pair, Int8Ending>;
    // SAFETY: the product's check covers the tile's taps, outputs and totals, and nothing is loaded ahead.
    unsafe {
        neon_asm!(
            "ldrb r0, [{panel}, #{first}]",
            "ldr r2, [{panel}, #{weights}]",
            "ldr r3, [{panel}, #{table}]",
            "cmp r0, #0",
            "bne 4f",
            "vldm {totals}, {{d16-d31}}",
            "b 5f",
            "4:",
            "vld1.32 {{q11, q12}}, [{panel}]",
            "vmov q8, q11", "vmov q9, q11", "vmov q10, q11",
            "vmov q13, q12", "vmov q14, q12", "vmov q15, q12",
            "5:",
            "subs {depth}, {depth}, #2",
            "blo 6f",
            "ldrb r0, [{tiles}, #{pairs_fit}]",
            "cmp r0, #0",
            "beq 6f",
            "2:",
            "ldm r3!, {{r0, r1}}",
            "vld1.8 {{d12-d15}}, [r2]!",
            "vld1.8 {{d8}}, [{input}], r0",
            "vld1.8 {{d9}}, [{input}], r1",
            "pld [r2, #256]",
            "subs {depth}, {depth}, #2",
            diagonals!(second_tap),
            "bhs 2b",
            "6:",
            "adds {depth}, {depth}, #2",
            "beq 7f",
            "3:",
            "ldr r0, [r3], #4",
            "vld1.8 {{d12, d13}}, [r2]!",
            "vld1.8 {{d8}}, [{input}], r0",
            "subs {depth}, {depth}, #1",
            diagonals!(no_tap),
            "bne 3b",
            "7:",
            "ldrb r0, [{panel}, #{last}]",
            "cmp r0, #0",
            "bne 8f",
            "vstm {totals}, {{d16-d31}}",
            "b 9f",
            "8:",
            "add r0, {panel}, #{multipliers}",
            "ldr r1, [{panel}, #{pitch}]",
            "vld1.32 {{q6, q7}}, [r0]",
            "vldm {tiles}, {{d0-d11}}",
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
            first = const offset_of!(Own, first),
            last = const offset_of!(Own, last),
            weights = const offset_of!(Own, weights),
            table = const offset_of!(Own, table),
            pitch = const offset_of!(Own, pitch),
            multipliers = const offset_of!(Own, ending),
            pairs_fit = const offset_of!(Tiles, pairs_fit),
            tiles = in(reg) tiles,
            panel = in(reg) panel,
            totals = in(reg) tile.totals,
            input = inout(reg) tile.inputs[0] => _,
            outputs = inout(reg) tile.outputs => _,
            depth = inout(reg) panel.depth => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _,
        );
    }
}

/// One pixel of 32 channels: d0 the tap, q1 and q2 its weights, q3-q6 the products, q8-q15 the sums.
#[inline]
#[rustfmt::skip]
fn dot(taps: &[Pair], weights: Matrix<'_, Pair>, sums: &mut [i32; DOT]) {
    let panels = check_dot(taps, weights);
    if taps.is_empty() {
        return;
    }
    // SAFETY: by `check_dot` each panel has a weight for every tap.
    unsafe {
        neon_asm!(
            "vldm {sums}, {{d16-d31}}",
            "2:",
            "vld1.16 {{d0[]}}, [{taps}]!",
            "vld1.8 {{q1}}, [{panel0}]!", "vld1.8 {{q2}}, [{panel1}]!",
            "pld [{panel0}, #256]", "pld [{panel1}, #256]",
            "vmull.s8 q3, d2, d0", "vmull.s8 q4, d3, d0", "vmull.s8 q5, d4, d0", "vmull.s8 q6, d5, d0",
            "vld1.8 {{q1}}, [{panel2}]!", "vld1.8 {{q2}}, [{panel3}]!",
            "vpadal.s16 q8, q3", "vpadal.s16 q9, q4", "vpadal.s16 q10, q5", "vpadal.s16 q11, q6",
            "vmull.s8 q3, d2, d0", "vmull.s8 q4, d3, d0", "vmull.s8 q5, d4, d0", "vmull.s8 q6, d5, d0",
            "pld [{panel2}, #256]", "pld [{panel3}, #256]",
            "subs {depth}, {depth}, #1",
            "vpadal.s16 q12, q3", "vpadal.s16 q13, q4", "vpadal.s16 q14, q5", "vpadal.s16 q15, q6",
            "bne 2b",
            "vstm {sums}, {{d16-d31}}",
            sums = in(reg) sums.as_mut_ptr(),
            taps = inout(reg) taps.as_ptr() => _,
            panel0 = inout(reg) panels[0] => _,
            panel1 = inout(reg) panels[1] => _,
            panel2 = inout(reg) panels[2] => _,
            panel3 = inout(reg) panels[3] => _,
            depth = inout(reg) taps.len() => _,
        );
    }
}

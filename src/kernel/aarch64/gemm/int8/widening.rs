//! The microkernel without `sdot`: 8 channels by 8 pixels, on cells of two input channels. `smull` and
//! `smlal` add two taps in i16, and `sadalp` adds a cell's two channels into i32.
//!
//! These multiply lane by lane, so four cells of pixels meet four cells of channels along a diagonal.
//! Swapping the pixels in twos, the channels in pairs, or both, gives the other three diagonals. The
//! accumulators stay like that until they are bytes.

use core::mem::offset_of;

use super::pack::{Pair, pack_pair_tiles, pack_pairs};
use super::requantize::{ADDS_OFFSET, Bounds};
use super::sums::sum_pairs;
use crate::cpu::blocking::gemm::Packing;
use crate::cpu::{Core, Neon};
use crate::kernel::aarch64::gemm::{FIRST_PASS, LAST_PASS, pass_bits};
use crate::kernel::api::gemm::{Indirection, Microkernel, Panel, Planes, Tile, Tiles, check_gemv};
use crate::kernel::{Matrix, MatrixMut};

// SAFETY: there is one tile, of this size.
unsafe impl Microkernel<u8> for Neon {
    type Cell = Pair;
    const MR: usize = 8;
    const NR: usize = 8;
    const KR: usize = 2;
    const LANES: usize = 8;
    const PACKING: Packing = Packing::Tiles;

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, u8, Pair>, tiles: impl Tiles<u8, Pair>) {
        let constants = &Constants {
            bounds: Bounds::new(panel.epilogue.quant, false),
            bias: panel.padded_bias(),
            multipliers: panel.padded_multipliers(),
        };
        let pass = pass_bits(panel) | constants.bounds.pass_bit();
        let pairs = if panel.epilogue.pairs_fit { panel.table.kc() / 2 } else { 0 };
        // SAFETY: the caller's contract.
        tiles.for_each(
            #[inline(always)]
            |tile| unsafe { tile_8x8(panel, constants, pass, pairs, tile) },
        );
    }

    #[inline(always)]
    fn partial_lanes(_: usize) -> [&'static [[u8; 4]]; 2] {
        [
            &[[0, 1, 2, 3], [2, 3, 0, 1], [4, 5, 6, 7], [6, 7, 4, 5]],
            &[[0, 1, 2, 3], [1, 0, 3, 2], [4, 5, 6, 7], [5, 4, 7, 6]],
        ]
    }

    #[inline(always)]
    unsafe fn sum_taps(self, vector: *const Pair, table: &Indirection<Pair>, sums: &mut [i32]) {
        // SAFETY: the caller's contract.
        unsafe { sum_pairs(vector, table, sums) }
    }

    #[inline]
    fn gemv(self, _: &Core, column: &[Pair], weights: Matrix<'_, Pair>, accumulators: &mut [i32]) {
        gemv(column, weights, accumulators);
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_, Pair>, from: Planes<'_, u8>) {
        pack_pairs(to, from);
    }

    #[inline]
    fn pack_tiles(self, to: MatrixMut<'_, Pair>, from: Planes<'_, u8>) {
        if to.rows() < 4 { self.pack_each_tile(to, from) } else { pack_pair_tiles(to, from) }
    }
}

/// What the tiles of one panel load.
#[repr(C)]
struct Constants {
    bounds: Bounds,
    bias: [i32; 8],
    multipliers: [f32; 8],
}

/// For each channel and pixel of a square of four, its byte among the four diagonals.
static SQUARE: [u8; 16] = {
    let (mut bytes, mut index) = ([0; 16], 0);
    while index < 16 {
        let (channel, pixel) = (index / 4, index % 4);
        let diagonal = channel ^ pixel;
        bytes[index as usize] = 4 * diagonal + (pixel ^ (diagonal & 1));
        index += 1;
    }
    bytes
};

/// The products of two taps, and the addition of earlier ones to their accumulators.
#[rustfmt::skip]
macro_rules! smlal_two_taps {
    ($to:literal = $a:literal * $b:literal, $c:literal * $d:literal; $accumulator:literal += $from:literal) => {
        concat!(
            "smull v", $to, ".8h, v", $a, ".8b, v", $b, ".8b\n",
            "smlal v", $to, ".8h, v", $c, ".8b, v", $d, ".8b\n",
            "sadalp v", $accumulator, ".4s, v", $from, ".8h",
        )
    };
}

/// The same for one tap, in each bracket.
#[rustfmt::skip]
macro_rules! smull_one_tap {
    ($([$to:literal = $a:literal * $b:literal $(; $accumulator:literal += $from:literal)?])+) => {
        concat!($(
            "smull v", $to, ".8h, v", $a, ".8b, v", $b, ".8b\n",
            $("sadalp v", $accumulator, ".4s, v", $from, ".8h\n",)?
        )+)
    };
}

/// Starts four accumulators, and prefetches the next line of two rows of the outputs.
#[rustfmt::skip]
macro_rules! start_diagonals {
    ($bias:literal: $a:literal $b:literal $c:literal $d:literal) => {
        concat!(
            "mov v", $a, ".16b, v", $bias, ".16b\n", "prfm pstl1keep, [{prefetch}, #64]\n",
            "mov v", $b, ".16b, v", $bias, ".16b\n", "add {prefetch}, {prefetch}, {pitch}\n",
            "mov v", $c, ".16b, v", $bias, ".16b\n", "prfm pstl1keep, [{prefetch}, #64]\n",
            "mov v", $d, ".16b, v", $bias, ".16b\n", "add {prefetch}, {prefetch}, {pitch}",
        )
    };
}

/// 8 channels by 8 pixels. The operands have 64 bits, which the A72 dispatches twice as fast and the
/// A53 issues in pairs.
///
/// v0-v3 the products. v4-v7 the low pixels, those swapped, the high pixels and those swapped, and
/// v8-v11 the same of the second tap. v12 and v13 four channels' weights for the two taps, and v14 and
/// v15 those swapped. v16-v31 the accumulators, as `[channels 0-3 or 4-7][weights swapped][inputs]`.
///
/// # Safety
///
/// As `Microkernel::compute`. The first `pairs` of taps go two at a time, and the table has them.
#[inline(always)]
#[rustfmt::skip]
unsafe fn tile_8x8(panel: &Panel<'_, '_, u8, Pair>, constants: &Constants, pass: u32, pairs: usize, tile: Tile<u8, Pair, 1>) {
    // SAFETY: `Gemm::check` covers the tile's taps, outputs and partial sums. The loads after the last
    // iteration take the weights' spare taps. A prefetch cannot fault.
    unsafe {
        neon_asm!(
            "tbz {pass:w}, #{FIRST_PASS}, 4f",
            "ldp q0, q2, [{bounds}, #{BIAS}]",
            "ext v1.16b, v0.16b, v0.16b, #8",
            "ext v3.16b, v2.16b, v2.16b, #8",
            start_diagonals!(0: 16 17 18 19),
            start_diagonals!(1: 20 21 22 23),
            start_diagonals!(2: 24 25 26 27),
            start_diagonals!(3: 28 29 30 31),
            "b 5f",
            "4:",
            move_partials!("ld1" 16 19, 20 23, 24 27, 28 31),
            "5:",
            "cbz {iterations}, 6f",
            "ldr {t0}, [{table}], #16",
            "ldr d4, [{low}]", "movi v2.8b, #0",
            "ldr d12, [{weights}]", "movi v3.8b, #0",
            "ldr d8, [{low}, {t0}]",
            "ldr d13, [{weights}, #16]",
            "b 3f",

            "2:",
            "ldp {t0}, {prefetch}, [{table}], #16",
            "ldr d4, [{low}, {offset}]",
            smlal_two_taps!(2 = 6 * 14, 10 * 15; 28 += 0),
            "ldr d8, [{low}, {t0}]",
            smlal_two_taps!(3 = 7 * 14, 11 * 15; 29 += 1), "prfm pldl1keep, [{high}, {prefetch}]",
            "3:",
            "ldr d6, [{high}, {offset}]", "rev32 v5.4h, v4.4h",
            "ldr d10, [{high}, {t0}]", "rev32 v9.4h, v8.4h",
            smlal_two_taps!(0 = 4 * 12, 8 * 13; 30 += 2), "ldp {offset}, {prefetch}, [{table}], #16",
            smlal_two_taps!(1 = 5 * 12, 9 * 13; 31 += 3),
            "rev32 v7.4h, v6.4h", "rev32 v11.4h, v10.4h",
            smlal_two_taps!(2 = 6 * 12, 10 * 13; 16 += 0), "prfm pldl1keep, [{high}, {prefetch}]",
            smlal_two_taps!(3 = 7 * 12, 11 * 13; 17 += 1),
            "rev64 v14.2s, v12.2s", "ldr d12, [{weights}, #8]",
            "rev64 v15.2s, v13.2s", "ldr d13, [{weights}, #24]",
            smlal_two_taps!(0 = 4 * 14, 8 * 15; 18 += 2), "prfm pldl1keep, [{weights}, #192]",
            smlal_two_taps!(1 = 5 * 14, 9 * 15; 19 += 3), "prfm pldl2keep, [{weights}, {l2_weights}]",
            smlal_two_taps!(2 = 6 * 14, 10 * 15; 20 += 0), "add {weights}, {weights}, #32",
            smlal_two_taps!(3 = 7 * 14, 11 * 15; 21 += 1), "subs {iterations}, {iterations}, #1",
            smlal_two_taps!(0 = 4 * 12, 8 * 13; 22 += 2),
            smlal_two_taps!(1 = 5 * 12, 9 * 13; 23 += 3),
            smlal_two_taps!(2 = 6 * 12, 10 * 13; 24 += 0),
            smlal_two_taps!(3 = 7 * 12, 11 * 13; 25 += 1),
            "rev64 v14.2s, v12.2s", "ldr d12, [{weights}]",
            "rev64 v15.2s, v13.2s", "ldr d13, [{weights}, #16]",
            smlal_two_taps!(0 = 4 * 14, 8 * 15; 26 += 2),
            smlal_two_taps!(1 = 5 * 14, 9 * 15; 27 += 3), "b.ne 2b",
            smlal_two_taps!(2 = 6 * 14, 10 * 15; 28 += 0),
            smlal_two_taps!(3 = 7 * 14, 11 * 15; 29 += 1),
            "sadalp v30.4s, v2.8h",
            "sadalp v31.4s, v3.8h",

            "6:",
            "cbz {rest}, 8f",
            "7:",
            "ldp d12, d13, [{weights}], #16",
            "ldr d4, [{low}, {offset}]",
            "ldr d6, [{high}, {offset}]",
            "rev64 v14.2s, v12.2s", "ldr {offset}, [{table}], #16",
            "rev64 v15.2s, v13.2s", "rev32 v5.4h, v4.4h",
            "rev32 v7.4h, v6.4h", "subs {rest}, {rest}, #1",
            smull_one_tap!(
                [0 = 4 * 12] [1 = 5 * 12] [2 = 6 * 12; 16 += 0] [3 = 7 * 12; 17 += 1]
                [0 = 4 * 14; 18 += 2] [1 = 5 * 14; 19 += 3] [2 = 6 * 14; 20 += 0] [3 = 7 * 14; 21 += 1]
                [0 = 4 * 13; 22 += 2] [1 = 5 * 13; 23 += 3] [2 = 6 * 13; 24 += 0] [3 = 7 * 13; 25 += 1]
                [0 = 4 * 15; 26 += 2] [1 = 5 * 15; 27 += 3] [2 = 6 * 15; 28 += 0] [3 = 7 * 15; 29 += 1]
            ),
            "sadalp v30.4s, v2.8h", "prfm pldl1keep, [{weights}, #192]",
            "sadalp v31.4s, v3.8h", "b.ne 7b",

            "8:",
            "tbnz {pass:w}, #{LAST_PASS}, 4f",
            move_partials!("st1" 16 19, 20 23, 24 27, 28 31),
            "b 9f",
            "4:",
            "ldp q6, q7, [{bounds}, #{MULTIPLIERS}]",
            load_bounds!(),
            "ldr q8, [{square}]",
            "ext v4.16b, v6.16b, v6.16b, #8",
            "ext v5.16b, v7.16b, v7.16b, #8",
            scale_and_round!(16 * "v6.4s", 18 * "v6.4s", 17 * "v6.4s", 19 * "v6.4s"),
            scale_and_round!(20 * "v4.4s", 22 * "v4.4s", 21 * "v4.4s", 23 * "v4.4s"),
            saturate_to_i16!(16 17, 18 19),
            scale_and_round!(24 * "v7.4s", 26 * "v7.4s", 25 * "v7.4s", 27 * "v7.4s"),
            saturate_to_i16!(20 21, 22 23),
            scale_and_round!(28 * "v5.4s", 30 * "v5.4s", 29 * "v5.4s", 31 * "v5.4s"),
            saturate_to_i16!(24 25, 26 27, 28 29, 30 31),
            i16_to_outputs!(16 20, 18 22, 24 28, 26 30),
            "tbl v16.16b, {{v16.16b}}, v8.16b",
            "tbl v18.16b, {{v18.16b}}, v8.16b",
            "tbl v24.16b, {{v24.16b}}, v8.16b",
            "tbl v26.16b, {{v26.16b}}, v8.16b",
            "zip1 v0.4s, v16.4s, v18.4s",
            "zip2 v1.4s, v16.4s, v18.4s",
            "zip1 v2.4s, v24.4s, v26.4s",
            "zip2 v3.4s, v24.4s, v26.4s",
            store_lane_rows!("{outputs}", "d": 0[0], 0[1], 1[0], 1[1], 2[0], 2[1], 3[0], 3[1]),
            "9:",
            FIRST_PASS = const FIRST_PASS,
            LAST_PASS = const LAST_PASS,
            ADDS_OFFSET = const ADDS_OFFSET,
            BIAS = const offset_of!(Constants, bias),
            MULTIPLIERS = const offset_of!(Constants, multipliers),
            bounds = in(reg) constants,
            square = in(reg) &SQUARE,
            pass = in(reg) pass,
            weights = inout(reg) panel.weights => _,
            table = inout(reg) panel.table.entries() => _,
            iterations = inout(reg) pairs => _,
            rest = inout(reg) panel.table.kc() - 2 * pairs => _,
            pitch = in(reg) panel.output_pitch,
            low = in(reg) tile.inputs[0],
            high = in(reg) tile.inputs[0].wrapping_add(4),
            outputs = inout(reg) tile.outputs => _,
            partials = in(reg) tile.partials,
            l2_weights = in(reg) tile.l2_weights,
            offset = inout(reg) 0usize => _,
            prefetch = inout(reg) tile.outputs => _,
            t0 = out(reg) _,
        );
    }
}

/// One pixel of 32 channels: v16 the tap, v0-v3 its weights, v4-v11 the products, v24-v31 the accumulators.
#[inline]
#[rustfmt::skip]
fn gemv(column: &[Pair], weights: Matrix<'_, Pair>, accumulators: &mut [i32]) {
    let (panels, accumulators) = (check_gemv(8, column, weights, accumulators), accumulators.as_mut_ptr());
    // SAFETY: by the check there are 32 accumulators, and each panel has a weight for every tap.
    unsafe {
        neon_asm!(
            "ld1 {{v24.4s-v27.4s}}, [{low}]",
            "ld1 {{v28.4s-v31.4s}}, [{high}]",
            "2:",
            "ld1r {{v16.8h}}, [{column}], #2",
            "ldr q0, [{panel0}], #16",
            "ldr q1, [{panel1}], #16",
            "ldr q2, [{panel2}], #16",
            "ldr q3, [{panel3}], #16",
            "smull v4.8h, v0.8b, v16.8b", "prfm pldl1keep, [{panel0}, #256]",
            "smull2 v5.8h, v0.16b, v16.16b", "prfm pldl1keep, [{panel1}, #256]",
            "smull v6.8h, v1.8b, v16.8b", "prfm pldl1keep, [{panel2}, #256]",
            "smull2 v7.8h, v1.16b, v16.16b", "prfm pldl1keep, [{panel3}, #256]",
            "sadalp v24.4s, v4.8h", "smull v8.8h, v2.8b, v16.8b",
            "sadalp v25.4s, v5.8h", "smull2 v9.8h, v2.16b, v16.16b",
            "sadalp v26.4s, v6.8h", "smull v10.8h, v3.8b, v16.8b",
            "sadalp v27.4s, v7.8h", "smull2 v11.8h, v3.16b, v16.16b",
            "sadalp v28.4s, v8.8h", "subs {kc}, {kc}, #1",
            "sadalp v29.4s, v9.8h",
            "sadalp v30.4s, v10.8h",
            "sadalp v31.4s, v11.8h", "b.ne 2b",
            "st1 {{v24.4s-v27.4s}}, [{low}]",
            "st1 {{v28.4s-v31.4s}}, [{high}]",
            low = in(reg) accumulators,
            high = in(reg) accumulators.add(16),
            column = inout(reg) column.as_ptr() => _,
            panel0 = inout(reg) panels[0] => _,
            panel1 = inout(reg) panels[1] => _,
            panel2 = inout(reg) panels[2] => _,
            panel3 = inout(reg) panels[3] => _,
            kc = inout(reg) column.len() => _,
        );
    }
}

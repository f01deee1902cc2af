//! The microkernel with `smmla`: 8 channels by 12 pixels, or by 4, on cells of eight input channels.
//!
//! A register holds the cells of two channels or of two pixels, and an accumulator their four products:
//! both pixels of the first channel, and then of the second. v0-v3 hold the inputs and v28-v31 the weights.
//! The accumulators lie from v4 on, as `[pair of channels][pair of pixels]`. After the last pass they move
//! to where `sdot` has them, and take its epilogue.

use super::dot_tile::Constants;
use super::pack::{Octet, pack_octets};
use crate::cpu::{Core, NeonI8mm};
use crate::kernel::api::gemm::{Microkernel, Panel, Planes, Tile, Tiles, Width, check_gemv};
use crate::kernel::{Matrix, MatrixMut};

// SAFETY: `compute` picks the tile of the panel's width.
unsafe impl Microkernel<u8> for NeonI8mm {
    type Cell = Octet;
    const MR: usize = 8;
    const NR: usize = 12;
    const KR: usize = 8;
    const LANES: usize = 4;
    const FUSES: bool = true;

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, u8, Octet>, tiles: impl Tiles<u8, Octet>) {
        // SAFETY: each tile has the panel's width and its own constants. The rest is the caller's contract.
        unsafe {
            match panel.width {
                Width::Full => tile_8x12(self, panel, &Constants::full(panel), tiles),
                _ => tile_8x4(self, panel, &Constants::plain(panel), tiles),
            }
        }
    }

    #[inline(always)]
    fn partial_lanes(pixels: usize) -> [&'static [[u8; 4]]; 2] {
        const PIXELS: &[[u8; 4]] = &[
            [0, 1, 0, 1],
            [2, 3, 2, 3],
            [4, 5, 4, 5],
            [6, 7, 6, 7],
            [8, 9, 8, 9],
            [10, 11, 10, 11],
        ];
        [&[[0, 0, 1, 1], [2, 2, 3, 3], [4, 4, 5, 5], [6, 6, 7, 7]], &PIXELS[..pixels / 2]]
    }

    #[inline(always)]
    fn lifts(panel: &Panel<'_, '_, u8, Octet>) -> [i32; 8] {
        Constants::lifts(panel)
    }

    #[inline]
    fn gemv(
        self,
        _: &Core,
        column: &[Octet],
        weights: Matrix<'_, Octet>,
        accumulators: &mut [i32],
    ) {
        gemv(self, column, weights, accumulators);
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_, Octet>, from: Planes<'_, u8>) {
        pack_octets(to, from);
    }
}

/// Adds the products of the four registers of weights with one of inputs.
#[rustfmt::skip]
macro_rules! smmla_panel {
    ($a:tt $b:tt $c:tt $d:tt += $inputs:tt) => { concat!(
        "smmla v", $a, ".4s, v28.16b, v", $inputs, ".16b\n",
        "smmla v", $b, ".4s, v29.16b, v", $inputs, ".16b\n",
        "smmla v", $c, ".4s, v30.16b, v", $inputs, ".16b\n",
        "smmla v", $d, ".4s, v31.16b, v", $inputs, ".16b",
    ) };
}

/// One loop over the taps, around what each does with its inputs. It leaves the order to the core.
#[rustfmt::skip]
macro_rules! smmla_taps {
    ($($line:expr,)+) => { lines!(
        "2:",
        "ldp q30, q31, [{weights}, #32]",
        "ldp q28, q29, [{weights}], #64",
        $($line,)+
        "ldp {offset}, {prefetch}, [{table}], #16",
        "prfm pldl1keep, [{weights}, #384]",
        "prfm pldl2keep, [{weights}, {l2_weights}]",
        "prfm pldl1keep, [{input_end}, {prefetch}]",
        "subs {kc}, {kc}, #1",
        "b.ne 2b",
    ) };
}

// Half way through one channel's four copies of the bias starts a vector with two of each of a pair.
dot_tile!(tile_8x12<3>(NeonI8mm "i8mm", tile: Octet, constants: Constants<4>),
    accumulators: [4 7, 8 11, 12 15, 16 19, 20 23, 24 27],
    start: load_i32_bias!([8: 4 5 6 7 8 9] [40: 10 11 12 13 14 15] [72: 16 17 18 19 20 21] [104: 22 23 24 25 26 27]),
    head: "mov {prefetch}, #0",
    k_loop: smmla_taps!(
        "ldr q0, [{input0}, {offset}]", smmla_panel!(4 10 16 22 += 0),
        "ldr q1, [{high0}, {offset}]", smmla_panel!(5 11 17 23 += 1),
        "ldr q2, [{input1}, {offset}]", smmla_panel!(6 12 18 24 += 2),
        "ldr q3, [{high1}, {offset}]", smmla_panel!(7 13 19 25 += 3),
        "ldr q0, [{input2}, {offset}]", smmla_panel!(8 14 20 26 += 0),
        "ldr q1, [{high2}, {offset}]", smmla_panel!(9 15 21 27 += 1),
        "prfm pldl1keep, [{high1}, {prefetch}]",
    ),
    requantize: concat!(
        zip_pairs!(".2d" [28 31 = 26 27] [27 30 = 24 25] [26 29 = 22 23] [22 25 = 20 21] [21 24 = 18 19] [20 23 = 16 17]),
        zip_pairs!(".2d" [16 19 = 14 15] [15 18 = 12 13] [14 17 = 10 11] [10 13 = 8 9] [9 12 = 6 7] [8 11 = 4 5]),
        requantize_8x12!(load_addends),
    ),
    input1 = in(reg) tile.inputs[1],
    input2 = in(reg) tile.inputs[2],
    high0 = in(reg) tile.inputs[0].wrapping_add(2),
    high1 = in(reg) tile.inputs[1].wrapping_add(2),
    high2 = in(reg) tile.inputs[2].wrapping_add(2),
    addends = in(reg) &constants.addends,
);

dot_tile!(tile_8x4<1>(NeonI8mm "i8mm", tile: Octet, constants: Constants<2>),
    accumulators: [4 7, 8 11],
    start: load_i32_bias!([0: 4 5] [16: 6 7] [32: 8 9] [48: 10 11]),
    head: "",
    k_loop: smmla_taps!(
        "ldr q0, [{input0}, {offset}]", smmla_panel!(4 6 8 10 += 0),
        "ldr q1, [{high0}, {offset}]", smmla_panel!(5 7 9 11 += 1),
    ),
    requantize: concat!(
        zip_pairs!(".2d" [14 15 = 10 11] [12 13 = 8 9] [10 11 = 6 7] [8 9 = 4 5]),
        requantize_8x4!(),
    ),
    high0 = in(reg) tile.inputs[0].wrapping_add(2),
);

/// Gives each of two accumulators two channels' sums from the next vector at `at`, in its even lanes.
#[rustfmt::skip]
macro_rules! load_spread {
    ($($a:tt $b:tt),+) => { concat!($("ldr q1, [{at}], #16\n", zip_pairs!(".4s" [$a $b = 1 1]),)+) };
}

/// The reverse.
#[rustfmt::skip]
macro_rules! store_even_lanes {
    ($($a:tt $b:tt),+) => { concat!($("uzp1 v1.4s, v", $a, ".4s, v", $b, ".4s\n", "str q1, [{sums}], #16\n",)+) };
}

/// One pixel of 32 channels: v0 the tap, v28-v31 its weights, and v4-v19 the accumulators, whose odd lanes
/// are those of a second pixel that is not there.
#[inline]
#[rustfmt::skip]
fn gemv(_: NeonI8mm, column: &[Octet], weights: Matrix<'_, Octet>, accumulators: &mut [i32]) {
    let (panels, accumulators) = (check_gemv(8, column, weights, accumulators), accumulators.as_mut_ptr());
    // SAFETY: the token proves the instructions. By the check there are 32 accumulators, and each panel has
    // a weight for every tap.
    unsafe {
        neon_asm!(
            ".arch_extension i8mm",
            load_spread!(4 5, 6 7, 8 9, 10 11, 12 13, 14 15, 16 17, 18 19),
            "2:",
            "ldr d0, [{column}], #8",
            "ld1 {{v28.16b-v31.16b}}, [{panel0}], #64", smmla_panel!(4 5 6 7 += 0),
            "ld1 {{v28.16b-v31.16b}}, [{panel1}], #64", smmla_panel!(8 9 10 11 += 0),
            "ld1 {{v28.16b-v31.16b}}, [{panel2}], #64", smmla_panel!(12 13 14 15 += 0),
            "ld1 {{v28.16b-v31.16b}}, [{panel3}], #64", smmla_panel!(16 17 18 19 += 0),
            "subs {kc}, {kc}, #1",
            "b.ne 2b",
            store_even_lanes!(4 5, 6 7, 8 9, 10 11, 12 13, 14 15, 16 17, 18 19),
            at = inout(reg) accumulators => _,
            sums = inout(reg) accumulators => _,
            column = inout(reg) column.as_ptr() => _,
            panel0 = inout(reg) panels[0] => _,
            panel1 = inout(reg) panels[1] => _,
            panel2 = inout(reg) panels[2] => _,
            panel3 = inout(reg) panels[3] => _,
            kc = inout(reg) column.len() => _,
        );
    }
}

//! The microkernel of f32: 8 channels by 4 pixels, with shorter tiles for the last channels.

mod tiles;

use core::ptr::null;

use self::tiles::*;
use crate::cpu::blocking::gemm::Packing;
use crate::cpu::{Core, Neon};
use crate::kernel::api::gemm::{
    EpilogueArgs, Microkernel, Panel, Planes, Stored, Tiles, Width, check_gemv,
};
use crate::kernel::{Matrix, MatrixMut};

// SAFETY: `compute` picks the tile of the panel's rows. A tile of fewer than eight channels loads four
// weights from its lane on, which the spare taps cover.
unsafe impl Microkernel<f32> for Neon {
    type Cell = f32;
    const MR: usize = 8;
    const NR: usize = 4;
    const KR: usize = 1;
    const LANES: usize = 4;
    const WHOLE_PANELS: bool = false;
    const PACKING: Packing = Packing::Tiles;

    #[inline(always)]
    fn tile_rows(_: Width, lane: usize, left: usize) -> usize {
        if lane == 0 && left >= 8 { 8 } else { left.min(8 - lane).min(4) }
    }

    #[inline(always)]
    unsafe fn compute(self, panel: &Panel<'_, '_, f32, f32>, tiles: impl Tiles<f32, f32>) {
        let args = &Args {
            bias: panel.bias.map_or(null(), <[f32]>::as_ptr),
            pitch: panel.output_pitch,
            epilogue: EpilogueArgs::of(panel),
            weights: panel.weights.wrapping_add(panel.lane),
            table: panel.table.entries(),
            kc: panel.table.kc(),
        };
        // SAFETY: each tile has the panel's rows, and the rest is the caller's contract.
        unsafe {
            match panel.rows.len() {
                8 if panel.table.pitch() == Some(4) => adjacent_8x4(args, tiles),
                8 => tile_8x4(args, tiles),
                4 => tile_4x4(args, tiles),
                3 => tile_3x4(args, tiles),
                2 => tile_2x4(args, tiles),
                _ => tile_1x4(args, tiles),
            }
        }
    }

    #[inline(always)]
    fn after_tiles(self, stored: Stored<'_, '_, f32>) {
        stored.second_pass(self);
    }

    #[inline]
    fn gemv(self, _: &Core, column: &[f32], weights: Matrix<'_>, accumulators: &mut [f32]) {
        gemv(column, weights, accumulators);
    }

    #[inline]
    fn pack(self, to: MatrixMut<'_>, from: Planes<'_, f32>) {
        from.gather(self, to);
    }

    #[inline]
    fn pack_tiles(self, to: MatrixMut<'_>, from: Planes<'_, f32>) {
        pack_tiles(to, from);
    }
}

/// Loads the next tap of the four panels, and adds its products with a lane of d0.
#[rustfmt::skip]
macro_rules! f32_gemv_tap {
    ($lane:literal) => { concat!(
        "vld1.32 {{d4-d7}}, [{panel0}]!\n",
        "vld1.32 {{d8-d11}}, [{panel1}]!\n",
        "vld1.32 {{d12-d15}}, [{panel2}]!\n",
        "vmla.f32 q8, q2, d0[", $lane, "]\n",
        "vmla.f32 q9, q3, d0[", $lane, "]\n",
        "vld1.32 {{d4-d7}}, [{panel3}]!\n",
        "vmla.f32 q10, q4, d0[", $lane, "]\n",
        "vmla.f32 q11, q5, d0[", $lane, "]\n",
        "vmla.f32 q12, q6, d0[", $lane, "]\n",
        "vmla.f32 q13, q7, d0[", $lane, "]\n",
        "vmla.f32 q14, q2, d0[", $lane, "]\n",
        "vmla.f32 q15, q3, d0[", $lane, "]\n",
    ) };
}

/// One pixel of 32 channels, two taps an iteration. d0 holds the taps, q2-q7 their weights, and q8-q15
/// the accumulators.
#[inline]
fn gemv(column: &[f32], weights: Matrix<'_>, accumulators: &mut [f32]) {
    let panels = check_gemv(8, column, weights, accumulators);
    // SAFETY: by the check there are 32 accumulators, and each panel has a weight for every tap.
    unsafe {
        neon_asm!(
            "vldm {accumulators}, {{d16-d31}}",
            "subs {kc}, {kc}, #2",
            "blo 3f",
            "2:",
            "vld1.32 {{d0}}, [{column}]!",
            "pld [{panel0}, #256]",
            "pld [{panel1}, #256]",
            "pld [{panel2}, #256]",
            "pld [{panel3}, #256]",
            f32_gemv_tap!(0),
            "subs {kc}, {kc}, #2",
            f32_gemv_tap!(1),
            "bhs 2b",
            "3:",
            "tst {kc}, #1",
            "beq 4f",
            "vld1.32 {{d0[0]}}, [{column}]",
            f32_gemv_tap!(0),
            "4:",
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

/// Row by row, so that the loads run along memory: four tiles an iteration, then the rest one by one.
#[inline]
fn pack_tiles(to: MatrixMut<'_>, from: Planes<'_, f32>) {
    let [from] = Planes { step: 1, ..from }.channels(from.count, 4 * to.rows());
    assert!(to.columns() == 4 * from.rows());
    // SAFETY: by the check, `to` has four floats for each tile of each row.
    unsafe {
        neon_asm!(
            "2:",
            "mov {source}, {from}",
            "mov {target}, {to}",
            "subs {left}, {tiles}, #4",
            "blo 4f",
            "3:",
            "pld [{source}, {from_pitch}, lsl #1]",
            "vldm {source}!, {{d0-d7}}",
            "subs {left}, {left}, #4",
            "vst1.32 {{q0}}, [{target}], {to_pitch}",
            "vst1.32 {{q1}}, [{target}], {to_pitch}",
            "vst1.32 {{q2}}, [{target}], {to_pitch}",
            "vst1.32 {{q3}}, [{target}], {to_pitch}",
            "bhs 3b",
            "4:",
            "adds {left}, {left}, #4",
            "beq 6f",
            "5:",
            "vld1.32 {{q0}}, [{source}]!",
            "subs {left}, {left}, #1",
            "vst1.32 {{q0}}, [{target}], {to_pitch}",
            "bne 5b",
            "6:",
            "add {from}, {from}, {from_pitch}",
            "add {to}, {to}, #16",
            "subs {rows}, {rows}, #1",
            "bne 2b",
            from = inout(reg) from.row_ptr(0) => _,
            to = inout(reg) to.row_ptr(0) => _,
            from_pitch = in(reg) from.pitch_bytes(),
            to_pitch = in(reg) to.pitch_bytes(),
            rows = inout(reg) from.rows() => _,
            tiles = in(reg) to.rows(),
            source = out(reg) _,
            target = out(reg) _,
            left = out(reg) _,
        );
    }
}

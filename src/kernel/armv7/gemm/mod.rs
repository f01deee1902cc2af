//! The matrix product of dense convolutions.

mod int8;
mod pack;
mod tiles;

use crate::cpu::Core;
use crate::cpu::Neon;
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{DOT, DenseKernels, Product, check_dot, check_scatter};

impl DenseKernels for Neon {
    type Cell = f32;
    const LANES: usize = 4;
    const TILE: usize = 4;

    fn multiply(self, product: Product<'_>) {
        product.run(self, self);
    }

    #[inline]
    fn dot(self, _: &Core, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
        dot(taps, weights, sums);
    }

    #[inline]
    fn scatter(self, to: &mut [f32], from: Matrix<'_>) {
        scatter(to, from);
    }
}

/// Tile 32 channels x 1 pixel, two taps a trip. d0 the taps, q2-q7 their weights, q8-q15 the sums.
#[inline]
fn dot(taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
    let panels = check_dot(taps, weights);
    // SAFETY: by `check_dot` each panel has a weight for every tap.
    unsafe {
        neon_asm!(
            "vldm {sums}, {{d16-d31}}",
            "subs {depth}, {depth}, #2",
            "blo 3f",
            "2:",
            "vld1.32 {{d0}}, [{taps}]!",
            "pld [{panel0}, #256]",
            "pld [{panel1}, #256]",
            "pld [{panel2}, #256]",
            "pld [{panel3}, #256]",
            "vld1.32 {{d4-d7}}, [{panel0}]!",
            "vld1.32 {{d8-d11}}, [{panel1}]!",
            "vld1.32 {{d12-d15}}, [{panel2}]!",
            "vmla.f32 q8, q2, d0[0]",
            "vmla.f32 q9, q3, d0[0]",
            "vld1.32 {{d4-d7}}, [{panel3}]!",
            "vmla.f32 q10, q4, d0[0]",
            "vmla.f32 q11, q5, d0[0]",
            "vmla.f32 q12, q6, d0[0]",
            "vmla.f32 q13, q7, d0[0]",
            "vmla.f32 q14, q2, d0[0]",
            "vmla.f32 q15, q3, d0[0]",
            "subs {depth}, {depth}, #2",
            "vld1.32 {{d4-d7}}, [{panel0}]!",
            "vld1.32 {{d8-d11}}, [{panel1}]!",
            "vld1.32 {{d12-d15}}, [{panel2}]!",
            "vmla.f32 q8, q2, d0[1]",
            "vmla.f32 q9, q3, d0[1]",
            "vld1.32 {{d4-d7}}, [{panel3}]!",
            "vmla.f32 q10, q4, d0[1]",
            "vmla.f32 q11, q5, d0[1]",
            "vmla.f32 q12, q6, d0[1]",
            "vmla.f32 q13, q7, d0[1]",
            "vmla.f32 q14, q2, d0[1]",
            "vmla.f32 q15, q3, d0[1]",
            "bhs 2b",
            "3:",
            "tst {depth}, #1",
            "beq 4f",
            "vld1.32 {{d0[0]}}, [{taps}]",
            "vld1.32 {{d4-d7}}, [{panel0}]!",
            "vld1.32 {{d8-d11}}, [{panel1}]!",
            "vld1.32 {{d12-d15}}, [{panel2}]!",
            "vmla.f32 q8, q2, d0[0]",
            "vmla.f32 q9, q3, d0[0]",
            "vld1.32 {{d4-d7}}, [{panel3}]!",
            "vmla.f32 q10, q4, d0[0]",
            "vmla.f32 q11, q5, d0[0]",
            "vmla.f32 q12, q6, d0[0]",
            "vmla.f32 q13, q7, d0[0]",
            "vmla.f32 q14, q2, d0[0]",
            "vmla.f32 q15, q3, d0[0]",
            "4:",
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

/// Row by row, so that the loads run along memory: four tiles a trip, then the rest one by one.
#[inline]
fn scatter(to: &mut [f32], from: Matrix<'_>) {
    let tiles = check_scatter(to, from, <Neon as DenseKernels>::TILE);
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
            to = inout(reg) to.as_mut_ptr() => _,
            from_pitch = in(reg) from.pitch_bytes(),
            to_pitch = in(reg) from.rows() * 16,
            rows = inout(reg) from.rows() => _,
            tiles = in(reg) tiles,
            source = out(reg) _,
            target = out(reg) _,
            left = out(reg) _,
        );
    }
}

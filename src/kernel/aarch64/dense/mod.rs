//! The matrix product of dense convolutions.

mod tiles;

use super::Neon;
use crate::kernel::contract::dense::{
    DOT, DenseKernels, Offsets, Product, check_dot, check_scatter,
};
use crate::kernel::{Matrix, MatrixMut};

impl DenseKernels for Neon {
    const LANES: usize = 4;
    const TILE: usize = 12;
    const BIAS_COPIES: usize = 12;

    fn multiply(self, product: Product<'_>) {
        product.run(self);
    }

    #[inline]
    fn dot(self, input: &[f32], offsets: &Offsets, weights: Matrix<'_>, sums: &mut [f32; DOT]) {
        dot(input, offsets, weights, sums);
    }

    #[inline]
    fn scatter(self, to: MatrixMut<'_>, from: &[f32]) {
        scatter(to, from);
    }
}

/// Tile 32 channels x 1 pixel. v16 the input, v0-v7 its weights, v24-v31 the sums.
#[inline]
fn dot(input: &[f32], offsets: &Offsets, weights: Matrix<'_>, sums: &mut [f32; DOT]) {
    let (input, panels) = check_dot(input, offsets, weights);
    let sums = sums.as_mut_ptr();
    // SAFETY: by `check_dot` the input and each panel have every tap of the table.
    unsafe {
        neon_asm!(
            "ld1 {{v24.4s-v27.4s}}, [{low}]",
            "ld1 {{v28.4s-v31.4s}}, [{high}]",
            "2:",
            "ldr s16, [{input}]",
            "ldp q0, q1, [{panel0}], #32",
            "ldp q2, q3, [{panel1}], #32",
            "ldr {step}, [{steps}], #8",
            "fmla v24.4s, v0.4s, v16.s[0]",
            "fmla v25.4s, v1.4s, v16.s[0]",
            "ldp q4, q5, [{panel2}], #32",
            "fmla v26.4s, v2.4s, v16.s[0]",
            "fmla v27.4s, v3.4s, v16.s[0]",
            "ldp q6, q7, [{panel3}], #32",
            "add {input}, {input}, {step}",
            "fmla v28.4s, v4.4s, v16.s[0]",
            "fmla v29.4s, v5.4s, v16.s[0]",
            "subs {depth}, {depth}, #1",
            "fmla v30.4s, v6.4s, v16.s[0]",
            "fmla v31.4s, v7.4s, v16.s[0]",
            "b.ne 2b",
            "st1 {{v24.4s-v27.4s}}, [{low}]",
            "st1 {{v28.4s-v31.4s}}, [{high}]",
            low = in(reg) sums,
            high = in(reg) sums.add(16),
            input = inout(reg) input => _,
            panel0 = inout(reg) panels[0] => _,
            panel1 = inout(reg) panels[1] => _,
            panel2 = inout(reg) panels[2] => _,
            panel3 = inout(reg) panels[3] => _,
            steps = inout(reg) offsets.steps() => _,
            depth = inout(reg) offsets.depth() => _,
            step = out(reg) _,
        );
    }
}

#[inline]
fn scatter(to: MatrixMut<'_>, from: &[f32]) {
    check_scatter(&to, from, Neon::TILE);
    // SAFETY: by the check, `from` has twelve floats for each row of twelve.
    unsafe {
        neon_asm!(
            "2:",
            "ld1 {{v0.4s-v2.4s}}, [{from}], #48",
            "subs {rows}, {rows}, #1",
            "st1 {{v0.4s-v2.4s}}, [{to}], {pitch}",
            "b.ne 2b",
            from = inout(reg) from.as_ptr() => _,
            to = inout(reg) to.row_ptr(0) => _,
            pitch = in(reg) to.pitch_bytes(),
            rows = inout(reg) to.rows() => _,
        );
    }
}

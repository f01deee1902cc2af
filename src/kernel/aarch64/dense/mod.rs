//! The matrix product of dense convolutions.

#[macro_use]
mod frame;
#[macro_use]
mod schedules;
mod tiles;

use self::tiles::{A53, A55, Wide};
use super::Neon;
use crate::kernel::Matrix;
use crate::kernel::cores::Schedule;
use crate::kernel::contract::dense::{DOT, DenseKernels, Product, Tiles, check_dot};

impl DenseKernels for Neon {
    const LANES: usize = 4;
    const TILE: usize = 12;
    const COPIES: bool = true;

    fn multiply(self, product: Product<'_>) {
        // Apart, so that each keeps its own values in registers.
        #[inline(never)]
        fn run(isa: Neon, product: Product<'_>, tiles: impl Tiles) { product.run(isa, tiles); }
        match product.core.schedule {
            Schedule::A53 => run(self, product, A53),
            Schedule::A55 => run(self, product, A55),
            Schedule::Wide => run(self, product, Wide),
        }
    }

    #[inline]
    fn dot(self, taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
        dot(taps, weights, sums);
    }

    #[inline]
    fn scatter(self, to: &mut [f32], from: Matrix<'_>) {
        crate::kernel::portable::dense::scatter::<12>(to, from);
    }
}

/// Tile 32 channels x 1 pixel, two taps a trip. v16 the taps, v0-v15 their weights, v24-v31 the sums.
#[inline]
fn dot(taps: &[f32], weights: Matrix<'_>, sums: &mut [f32; DOT]) {
    let panels = check_dot(taps, weights);
    let sums = sums.as_mut_ptr();
    // SAFETY: by `check_dot` each panel has a weight for every tap.
    unsafe {
        neon_asm!(
            "ld1 {{v24.4s-v27.4s}}, [{low}]",
            "ld1 {{v28.4s-v31.4s}}, [{high}]",
            "subs {depth}, {depth}, #2",
            "b.lo 3f",
            "2:",
            "ldr d16, [{taps}], #8",
            "ld1 {{v0.4s-v3.4s}}, [{panel0}], #64",
            "ld1 {{v4.4s-v7.4s}}, [{panel1}], #64",
            "ld1 {{v8.4s-v11.4s}}, [{panel2}], #64",
            "ld1 {{v12.4s-v15.4s}}, [{panel3}], #64",
            "subs {depth}, {depth}, #2",
            "fmla v24.4s, v0.4s, v16.s[0]",
            "prfm pldl1keep, [{panel0}, #128]",
            "fmla v25.4s, v1.4s, v16.s[0]",
            "prfm pldl1keep, [{taps}, #128]",
            "fmla v26.4s, v4.4s, v16.s[0]",
            "prfm pldl1keep, [{panel1}, #128]",
            "fmla v27.4s, v5.4s, v16.s[0]",
            "fmla v28.4s, v8.4s, v16.s[0]",
            "prfm pldl1keep, [{panel2}, #128]",
            "fmla v29.4s, v9.4s, v16.s[0]",
            "fmla v30.4s, v12.4s, v16.s[0]",
            "prfm pldl1keep, [{panel3}, #128]",
            "fmla v31.4s, v13.4s, v16.s[0]",
            "fmla v24.4s, v2.4s, v16.s[1]",
            "prfm pldl2keep, [{panel0}, #768]",
            "fmla v25.4s, v3.4s, v16.s[1]",
            "fmla v26.4s, v6.4s, v16.s[1]",
            "prfm pldl2keep, [{panel1}, #768]",
            "fmla v27.4s, v7.4s, v16.s[1]",
            "fmla v28.4s, v10.4s, v16.s[1]",
            "prfm pldl2keep, [{panel2}, #768]",
            "fmla v29.4s, v11.4s, v16.s[1]",
            "fmla v30.4s, v14.4s, v16.s[1]",
            "prfm pldl2keep, [{panel3}, #768]",
            "fmla v31.4s, v15.4s, v16.s[1]",
            "b.hs 2b",
            "3:",
            "tbz {depth}, #0, 4f",
            "ldr s16, [{taps}]",
            "ldp q0, q1, [{panel0}]",
            "ldp q2, q3, [{panel1}]",
            "ldp q4, q5, [{panel2}]",
            "ldp q6, q7, [{panel3}]",
            "fmla v24.4s, v0.4s, v16.s[0]",
            "fmla v25.4s, v1.4s, v16.s[0]",
            "fmla v26.4s, v2.4s, v16.s[0]",
            "fmla v27.4s, v3.4s, v16.s[0]",
            "fmla v28.4s, v4.4s, v16.s[0]",
            "fmla v29.4s, v5.4s, v16.s[0]",
            "fmla v30.4s, v6.4s, v16.s[0]",
            "fmla v31.4s, v7.4s, v16.s[0]",
            "4:",
            "st1 {{v24.4s-v27.4s}}, [{low}]",
            "st1 {{v28.4s-v31.4s}}, [{high}]",
            low = in(reg) sums,
            high = in(reg) sums.add(16),
            taps = inout(reg) taps.as_ptr() => _,
            panel0 = inout(reg) panels[0] => _,
            panel1 = inout(reg) panels[1] => _,
            panel2 = inout(reg) panels[2] => _,
            panel3 = inout(reg) panels[3] => _,
            depth = inout(reg) taps.len() => _,
        );
    }
}


//! Depthwise kernels. A vector is a row of a tile, a quarter of a run, or a pixel's eight channels.

/// The text of the epilogue and the stores, for brackets of `sum: spare` of one channel. `step` leads
/// from one sum's outputs to the next one's.
macro_rules! finish_rows {
    (step: $step:literal, sums: $([$($sum:tt: $spare:tt),+])+) => {
        concat!(
            epilogue!(
                f16,
                scale: [
                    "ld2r {{v0.8h, v1.8h}}, [{pair}]",
                    $(each!(f16, "fmul", [$($sum: 0),+]), each!(f16, "fadd", [$($sum: 1),+])),+
                ],
                residual: [$(
                    concat!($("ld1 {{v", $spare, ".8h}}, [{residual}], ", $step, "\n",)+),
                    each!(f16, "fadd", [$($sum: $spare),+])
                ),+],
                sums: $([$($sum: $spare),+])+,
            ),
            $($("\nst1 {{v", $sum, ".8h}}, [{output}], ", $step,)+)+
        )
    };
}

mod lanes;
mod runs;
mod tiles;

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::api::depthwise::{DepthwiseKernels, Lanes, Planes, Runs};

impl DepthwiseKernels<f16> for NeonF16 {
    fn tiles(self, planes: Planes<'_, f16>) {
        let (tall, rows) = (planes.suits_rows(7), planes.rows.len());
        let tallest = planes.suits_rows(14) && rows.div_ceil(14) * 2 == rows.div_ceil(7);
        match planes.window() {
            (3, 1, 1) if tallest => tiles::k3s1_tallest(self, planes),
            (3, 1, 1) if tall => tiles::k3s1_tall(self, planes),
            (3, 2, 2) if tall => tiles::k3s2_tall(self, planes),
            (5, 1, 1) if tall => tiles::k5s1_tall(self, planes),
            (5, 2, 2) if tall => tiles::k5s2_tall(self, planes),
            (3, 1, 1) => tiles::k3s1(self, planes),
            (3, 1, _) => tiles::k3s1x2(self, planes),
            (3, _, 1) => tiles::k3s2x1(self, planes),
            (3, _, _) => tiles::k3s2(self, planes),
            (_, 1, _) => tiles::k5s1(self, planes),
            _ => tiles::k5s2(self, planes),
        }
    }

    fn runs(self, runs: Runs<'_, f16>) {
        runs::any(self, runs);
    }

    fn lanes(self, lanes: Lanes<'_, f16>) {
        lanes::any(self, lanes);
    }
}

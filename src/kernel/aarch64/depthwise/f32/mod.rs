//! The tuned depthwise kernels.

/// The text of the epilogue, for brackets of two sums and two spares. `pair` is the address of the
/// scale, and `step` leads to the next bracket's residual.
macro_rules! finish_rows {
    (pair: $pair:literal, step: $step:literal, sums: $([$a:tt $b:tt: $c:tt $d:tt])+) => {
        epilogue!(
            f32,
            scale: [
                concat!("ldur d0, ", $pair),
                "dup v1.4s, v0.s[1]",
                each!(f32, "fmul", [$($a, $b),+], "v0.s[0]"),
                each!(f32, "fadd", [$($a, $b),+], "v1.4s"),
            ],
            residual: [
                $(concat!("ld1 {{v", $c, ".4s, v", $d, ".4s}}, [{residual}], ", $step),)+
                each!(f32, "fadd", [$($a: $c, $b: $d),+]),
            ],
            sums: [$($a: $c, $b: $d),+],
        )
    };
}

mod lanes;
mod runs;
mod tiles;

use crate::cpu::Neon;
use crate::cpu::Schedule;
use crate::kernel::api::depthwise::{DepthwiseKernels, Lanes, Planes, Runs};

impl DepthwiseKernels for Neon {
    fn tiles(self, mut planes: Planes<'_>) {
        // Out of order, four rows of whole cache lines stream to memory without being read first.
        // More rows, or a prefetch, would stop that.
        let streams =
            planes.core.schedule == Schedule::OutOfOrder && planes.writes_lines_past_cache();
        planes.prefetches_output = !streams;
        let tall = planes.suits_rows(7) && !streams;
        match planes.window() {
            (3, 1, 1) if tall => tiles::k3s1_tall(planes),
            (3, 2, 2) if tall => tiles::k3s2_tall(planes),
            (3, 1, 1) => tiles::k3s1(planes),
            (3, 1, _) => tiles::k3s1x2(planes),
            (3, _, 1) => tiles::k3s2x1(planes),
            (3, _, _) => tiles::k3s2(planes),
            (_, 1, _) => tiles::k5s1(planes),
            _ => tiles::k5s2(planes),
        }
    }

    fn runs(self, runs: Runs<'_>) {
        runs::any(runs);
    }

    fn lanes(self, lanes: Lanes<'_>) {
        lanes::any(lanes);
    }
}

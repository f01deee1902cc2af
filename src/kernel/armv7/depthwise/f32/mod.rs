//! The tuned depthwise kernels.

/// The text of the epilogue, for brackets of two sums and two spares. `pair` and `residual` lead `at`
/// to those operands, and `step` to the next bracket's residual.
macro_rules! finish_rows {
    (pair: $pair:literal, residual: $residual:literal, step: $step:literal, sums: $([$a:tt $b:tt: $c:tt $d:tt])+) => {
        epilogue!(
            scale: [
                $pair,
                "vldr d0, [{at}]",
                "vdup.32 q1, d0[1]",
                each!("vmul", [$($a, $b),+], "d0[0]"),
                each!("vadd", [$($a, $b),+], "q1"),
            ],
            residual: [
                $residual,
                $(
                    concat!("vld1.32 {{q", $c, ", q", $d, "}}, [{at}]", $step),
                    each!("vadd", [$a: $c, $b: $d])
                ),+,
            ],
            sums: $([$a: $c, $b: $d])+,
        )
    };
}

mod lanes;
mod runs;
mod tiles;

use crate::cpu::Neon;
use crate::kernel::api::depthwise::{DepthwiseKernels, Lanes, Planes, Runs};

impl DepthwiseKernels for Neon {
    fn tile_rows(size: usize) -> usize {
        if size == 3 { 4 } else { 2 }
    }

    fn tiles(self, planes: Planes<'_>) {
        match planes.window() {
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

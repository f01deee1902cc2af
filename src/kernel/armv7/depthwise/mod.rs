//! The tuned depthwise kernels.

/// The text of the scale, the shift and the residual, for brackets of two sums and two spares.
/// `$pair` is the address of the scale, and `$step` leads to the next bracket's residual. It
/// overwrites q0 and q1, and takes the labels 73 and 74.
macro_rules! scale_and_add {
    ($pair:literal, $step:literal, $([$a:tt $b:tt: $c:tt $d:tt])+) => {
        concat!(
            "tst {flags}, #3\n",
            "beq 74f\n",
            "tst {flags}, #1\n",
            "beq 73f\n",
            "vldr d0, ", $pair, "\n",
            "vdup.32 q1, d0[1]\n",
            $("vmul.f32 q", $a, ", q", $a, ", d0[0]\n", "vmul.f32 q", $b, ", q", $b, ", d0[0]\n",)+
            $("vadd.f32 q", $a, ", q", $a, ", q1\n", "vadd.f32 q", $b, ", q", $b, ", q1\n",)+
            "tst {flags}, #2\n",
            "beq 74f\n",
            "73:\n",
            $(
                "vld1.32 {{q", $c, ", q", $d, "}}, [{residual}]", $step, "\n",
                "vadd.f32 q", $a, ", q", $a, ", q", $c, "\n",
                "vadd.f32 q", $b, ", q", $b, ", q", $d, "\n",
            )+
            "74:",
        )
    };
}

mod runs;
mod tiles;

use super::Neon;
use crate::kernel::contract::depthwise::{DepthwiseKernels, Planes, Runs};

impl DepthwiseKernels for Neon {
    fn tile_rows(size: usize) -> usize {
        if size == 3 { 4 } else { 2 }
    }

    fn tiles(self, planes: Planes<'_>) {
        match (planes.geometry.x.kernel, planes.geometry.x.stride) {
            (3, 1) => tiles::k3s1(planes),
            (3, _) => tiles::k3s2(planes),
            (_, 1) => tiles::k5s1(planes),
            _ => tiles::k5s2(planes),
        }
    }

    fn runs(self, runs: Runs<'_>) {
        runs::any(runs);
    }
}

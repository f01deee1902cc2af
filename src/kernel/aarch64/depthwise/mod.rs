//! The tuned depthwise kernels.

/// The text of the scale, the shift and the residual, for brackets of two sums and two spares.
/// `$pair` is the address of the scale, and `$step` leads to the next bracket's residual. It
/// overwrites v0 and v1, and takes the labels 73 and 74.
macro_rules! scale_and_add {
    ($pair:literal, $step:literal, $([$a:tt $b:tt: $c:tt $d:tt])+) => {
        concat!(
            "tst {flags:w}, #3\n",
            "b.eq 74f\n",
            "tbz {flags:w}, #0, 73f\n",
            "ldur d0, ", $pair, "\n",
            "dup v1.4s, v0.s[1]\n",
            $(
                "fmul v", $a, ".4s, v", $a, ".4s, v0.s[0]\n",
                "fmul v", $b, ".4s, v", $b, ".4s, v0.s[0]\n",
            )+
            $(
                "fadd v", $a, ".4s, v", $a, ".4s, v1.4s\n",
                "fadd v", $b, ".4s, v", $b, ".4s, v1.4s\n",
            )+
            "tbz {flags:w}, #1, 74f\n",
            "73:\n",
            $("ld1 {{v", $c, ".4s, v", $d, ".4s}}, [{residual}], ", $step, "\n",)+
            $(
                "fadd v", $a, ".4s, v", $a, ".4s, v", $c, ".4s\n",
                "fadd v", $b, ".4s, v", $b, ".4s, v", $d, ".4s\n",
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

//! The tuned depthwise kernels.

/// The text of the epilogue, for brackets of two sums and two spares. `pair` is the address of the
/// scale, and `step` leads to the next bracket's residual.
macro_rules! finish_rows {
    (pair: $pair:literal, step: $step:literal, sums: $([$a:tt $b:tt: $c:tt $d:tt])+) => {
        epilogue!(
            scale: [
                concat!("ldur d0, ", $pair),
                "dup v1.4s, v0.s[1]",
                each!("fmul", [$($a, $b),+], "v0.s[0]"),
                each!("fadd", [$($a, $b),+], "v1.4s"),
            ],
            residual: [
                $(concat!("ld1 {{v", $c, ".4s, v", $d, ".4s}}, [{residual}], ", $step),)+
                each!("fadd", [$($a: $c, $b: $d),+]),
            ],
            sums: [$($a: $c, $b: $d),+],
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

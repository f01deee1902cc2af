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

mod lanes;
mod runs;
mod tiles;

use super::Neon;
use crate::kernel::contract::depthwise::{DepthwiseKernels, Lanes, Planes, Runs};

impl DepthwiseKernels for Neon {
    fn tiles(self, planes: Planes<'_>) {
        match planes.window() {
(3, 1, 1) if suits_seven_rows(&planes) => tiles::k3s1_tall(planes),
(3, 2, 2) if suits_seven_rows(&planes) => tiles::k3s2_tall(planes),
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

/// Whether tiles of seven rows cost less than those of four. A tile costs about a row more than it
/// has, and two rows of tiles, in and out, must fit the L1 cache.
fn suits_seven_rows(planes: &Planes<'_>) -> bool {
    let (rows, geometry) = (planes.rows.len(), planes.geometry);
    let cost = |tile: usize| rows.div_ceil(tile) * (tile + 1);
    let floats = geometry.y.stride * geometry.x.input + geometry.x.output;
    rows >= 7 && cost(7) <= cost(4) && floats <= planes.core.l1 / (2 * 7 * size_of::<f32>())
}

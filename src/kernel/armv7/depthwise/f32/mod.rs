//! Depthwise kernels of f32.

/// The text of the epilogue, for brackets of two accumulators and two spares. `scale_shift` and
/// `residual` point `at` to those operands, and `step` advances it to the next bracket's residual.
macro_rules! dw_epilogue {
    (scale_shift: $scale_shift:literal, residual: $residual:literal, step: $step:literal, accs: $([$a:tt $b:tt: $c:tt $d:tt])+) => {
        epilogue!(
            scale: [
                $scale_shift,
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
            accumulators: $([$a: $c, $b: $d])+,
        )
    };
}

mod channels_last;
mod direct;
mod packed;

use crate::cpu::Neon;
use crate::kernel::api::depthwise::{ChannelsLast, DepthwiseKernels, Direct, Packed};

impl DepthwiseKernels for Neon {
    fn min_direct_rows(size: usize) -> usize {
        if size == 3 { 4 } else { 2 }
    }

    fn direct(self, problem: Direct<'_>) {
        match problem.window() {
            (3, 1, 1) => direct::k3s1(problem),
            (3, 1, _) => direct::k3s1x2(problem),
            (3, _, 1) => direct::k3s2x1(problem),
            (3, _, _) => direct::k3s2(problem),
            (_, 1, _) => direct::k5s1(problem),
            _ => direct::k5s2(problem),
        }
    }

    fn packed(self, problem: Packed<'_>) {
        packed::convolve(problem);
    }

    fn channels_last(self, problem: ChannelsLast<'_>) {
        channels_last::convolve(problem);
    }
}

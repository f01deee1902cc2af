//! Depthwise kernels of f32.

/// The epilogue of one channel, for brackets of two accumulators and two spares. `$step` advances the
/// residual from one bracket to the next.
macro_rules! dw_f32_epilogue {
    ($step:literal, $([$a:tt $b:tt: $c:tt $d:tt])+) => {
        epilogue!(
            f32,
            scale: [
                "ldur d0, [{scale_shift}]",
                "dup v1.4s, v0.s[1]",
                each!(f32, "fmul", [$($a, $b),+], "v0.s[0]"),
                each!(f32, "fadd", [$($a, $b),+], "v1.4s"),
            ],
            residual: [
                $(concat!("ld1 {{v", $c, ".4s, v", $d, ".4s}}, [{residual}], ", $step),)+
                each!(f32, "fadd", [$($a: $c, $b: $d),+]),
            ],
            accumulators: [$($a: $c, $b: $d),+],
        )
    };
}

#[macro_use]
mod schedules;

mod channels_last;
mod direct;
mod packed;

use crate::cpu::Neon;
use crate::cpu::blocking::depthwise::streams_output;
use crate::kernel::api::depthwise::{ChannelsLast, DepthwiseKernels, Direct, Packed};

impl DepthwiseKernels for Neon {
    fn direct(self, mut problem: Direct<'_>) {
        let (address, row_bytes) =
            (problem.output.row_ptr(0).addr(), size_of::<f32>() * problem.geometry.x.output);
        let streams = streams_output(&problem.core, address, problem.total_rows, row_bytes);
        problem.prefetch_output = !streams;
        let tall = problem.suits_rows(7) && !streams;
        match problem.window() {
            (3, 1, 1) if tall => direct::k3s1_7rows(problem),
            (3, 2, 2) if tall => direct::k3s2_7rows(problem),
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

//! Depthwise kernels of f16.

/// Applies the epilogue of one channel to brackets of `accumulator: spare`, and stores them `$step`
/// apart.
macro_rules! dw_f16_store {
    ($step:literal, [$([$($acc:tt: $spare:tt),+])+]) => {
        concat!(
            epilogue!(
                f16,
                scale: [
                    "ld2r {{v0.8h, v1.8h}}, [{scale_shift}]",
                    $(each!(f16, "fmul", [$($acc: 0),+]), each!(f16, "fadd", [$($acc: 1),+])),+
                ],
                residual: [$(
                    concat!($("ld1 {{v", $spare, ".8h}}, [{residual}], ", $step, "\n",)+),
                    each!(f16, "fadd", [$($acc: $spare),+])
                ),+],
                accumulators: $([$($acc: $spare),+])+,
            ),
            $($("\nst1 {{v", $acc, ".8h}}, [{output}], ", $step,)+)+
        )
    };
}

#[macro_use]
mod schedules;

mod channels_last;
mod direct;
mod packed;

use half::f16;

use crate::cpu::NeonF16;
use crate::kernel::api::depthwise::{ChannelsLast, DepthwiseKernels, Direct, Packed};

impl DepthwiseKernels<f16> for NeonF16 {
    fn direct(self, problem: Direct<'_, f16>) {
        let (tall, rows) = (problem.suits_rows(7), problem.rows.len());
        // Tiles of 14 rows must not compute more rows than those of 7.
        let tallest = problem.suits_rows(14) && rows.div_ceil(14) * 2 == rows.div_ceil(7);
        match problem.window() {
            (3, 1, 1) if tallest => direct::k3s1_14rows(self, problem),
            (3, 1, 1) if tall => direct::k3s1_7rows(self, problem),
            (3, 2, 2) if tall => direct::k3s2_7rows(self, problem),
            (5, 1, 1) if tall => direct::k5s1_7rows(self, problem),
            (5, 2, 2) if tall => direct::k5s2_7rows(self, problem),
            (3, 1, 1) => direct::k3s1(self, problem),
            (3, 1, _) => direct::k3s1x2(self, problem),
            (3, _, 1) => direct::k3s2x1(self, problem),
            (3, _, _) => direct::k3s2(self, problem),
            (_, 1, _) => direct::k5s1(self, problem),
            _ => direct::k5s2(self, problem),
        }
    }

    fn packed(self, problem: Packed<'_, f16>) {
        packed::convolve(self, problem);
    }

    fn channels_last(self, problem: ChannelsLast<'_, f16>) {
        channels_last::convolve(self, problem);
    }
}

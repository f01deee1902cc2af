//! 3x3 and 5x5 in place, in tiles of one vector by 4, 7 or 14 rows.
//!
//! Each input row is loaded once, and added to every accumulator whose window holds it. The
//! [schedules](super::schedules) have the instructions.
//!
//! | Registers | Hold |
//! |---|---|
//! | v0-v4 | the weights, a row of the kernel each |
//! | v5-v7 | the inputs that are shifted in |
//! | v8-v12 | the inputs under each column of taps |
//! | v13, v14, v15, v30 | the masks, from the left |
//! | v16-v29 | the accumulators, an output row each |

use half::f16;

use crate::cpu::NeonF16;
use crate::cpu::Schedule::OutOfOrder;
use crate::kernel::api::depthwise::Direct;

/// Defines kernels whose tiles have so many `rows`. Each has its size, its strides and a schedule for
/// each kind of core. `store` pairs the accumulators with spares for the epilogue.
macro_rules! dw_f16_kernels {
    (
        rows: $rows:tt, accs: $accs:tt, store: $store:tt,
        $($name:ident: $size:tt $stride:tt { $($core:pat => $schedule:ident),+ },)+
    ) => {$(
        pub(super) fn $name(_: NeonF16, problem: Direct<'_, f16>) {
            match problem.core.schedule {$(
                $core => dw_direct!(
                    f16, problem, size: $size, stride: $stride, rows: $rows, scratch: [upper],
                    $schedule!($accs),
                    dw_f16_store!("{out_pitch}", $store),
                ),
            )+}
        }
    )+};
}

dw_f16_kernels!(
    rows: 4,
    accs: [16 17 18 19],
    store: [[16: 8, 17: 9, 18: 10, 19: 11]],
    k3s1: 3 [1, 1] { OutOfOrder => dw_f16_3x3_loads, _ => dw_f16_3x3_shifts },
    k3s2x1: 3 [2, 1] { OutOfOrder => dw_f16_3x3_loads, _ => dw_f16_3x3_shifts },
    k3s1x2: 3 [1, 2] { _ => dw_f16_3x3_strided },
    k3s2: 3 [2, 2] { _ => dw_f16_3x3_strided },
    k5s1: 5 [1, 1] { OutOfOrder => dw_f16_5x5_loads, _ => dw_f16_5x5_shifts },
    k5s2: 5 [2, 2] { _ => dw_f16_5x5_strided },
);

dw_f16_kernels!(
    rows: 7,
    accs: [16 17 18 19 20 21 22],
    store: [[16: 8, 17: 9, 18: 10, 19: 11, 20: 12, 21: 13, 22: 14]],
    k3s1_7rows: 3 [1, 1] { OutOfOrder => dw_f16_3x3_loads, _ => dw_f16_3x3_shifts },
    k3s2_7rows: 3 [2, 2] { _ => dw_f16_3x3_strided },
    k5s1_7rows: 5 [1, 1] { OutOfOrder => dw_f16_5x5_loads, _ => dw_f16_5x5_shifts },
    k5s2_7rows: 5 [2, 2] { _ => dw_f16_5x5_strided },
);

dw_f16_kernels!(
    rows: 14,
    accs: [16 17 18 19 20 21 22 23 24 25 26 27 28 29],
    store: [[16: 8, 17: 9, 18: 10, 19: 11, 20: 12, 21: 13, 22: 14] [23: 8, 24: 9, 25: 10, 26: 11, 27: 12, 28: 13, 29: 14]],
    k3s1_14rows: 3 [1, 1] { OutOfOrder => dw_f16_3x3_loads, _ => dw_f16_3x3_shifts },
);

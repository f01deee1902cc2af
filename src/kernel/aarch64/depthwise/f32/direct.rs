//! 3x3 and 5x5 in place, in tiles of 8 columns by 4 rows, or by 7 for 3x3.
//!
//! Each input row is loaded once, and added to every accumulator whose window holds it. The tables here
//! say which those are, and the [schedules](super::schedules) have the instructions.
//!
//! | Registers | Hold |
//! |---|---|
//! | v0-v4, v5-v9 | the inputs under each column of taps, for the left and the right four outputs |
//! | v10-v16 | the weights |
//! | v18, v17, v20, v19 | the masks, from the left |
//! | v21-v23 | the inputs that are shifted in at the ends |
//! | v24-v31 | the accumulators, two to a row. The last three of seven rows take what 3x3 leaves free |

use crate::cpu::Schedule::OutOfOrder;
use crate::kernel::api::depthwise::Direct;

/// Defines kernels that share a table of input `rows`. Each has its strides, and a schedule for each
/// kind of core.
macro_rules! dw_f32_kernels {
    (
        $(fn $name:ident: $stride:tt { $($core:pat => $schedule:ident),+ },)+
        size: $size:tt, height: $height:tt, rows: $rows:tt,
    ) => {$(
        pub(super) fn $name(problem: Direct<'_>) {
            match problem.core.schedule {$(
                $core => dw_direct!(
                    f32, problem, size: $size, stride: $stride, rows: $height,
                    scratch: [end, end_mask, first, second],
                    $schedule!($height, $rows),
                    dw_f32_store_rows!($height),
                ),
            )+}
        }
    )+};
}

/// Applies the epilogue to a tile of this height, and stores it. Each bracket is an output row's two
/// accumulators, and two spares.
#[rustfmt::skip]
macro_rules! dw_f32_store_rows {
    (4) => { dw_f32_store_rows!([24 25: 4 5] [26 27: 6 7] [28 29: 10 11] [30 31: 12 13]) };
    (7) => { dw_f32_store_rows!([24 25: 4 5] [26 27: 6 7] [28 29: 10 11] [30 31: 12 13] [8 9: 18 19] [14 15: 20 21] [16 17: 22 23]) };
    ($([$a:tt $b:tt: $c:tt $d:tt])+) => { concat!(
        dw_f32_epilogue!("{out_pitch}", $([$a $b: $c $d])+),
        $("\nst1 {{v", $a, ".4s, v", $b, ".4s}}, [{output}], {out_pitch}",)+
    ) };
}

dw_f32_kernels!(
    fn k3s1: [1, 1] { OutOfOrder => dw_f32_3x3_loads, _ => dw_f32_3x3_shifts },
    fn k3s1x2: [1, 2] { _ => dw_f32_3x3_strided },
    size: 3,
    height: 4,
    rows: [
        []                                 then 0,
        [(24 25: 0)]                       then 1,
        [(24 25: 1) (26 27: 0)]            then 2,
        [(24 25: 2) (26 27: 1) (28 29: 0)] then 3,
        [(26 27: 2) (28 29: 1) (30 31: 0)] then 4,
        [(28 29: 2) (30 31: 1)]            then 5,
        [(30 31: 2)]                       then [],
    ],
);

dw_f32_kernels!(
    fn k3s1_7rows: [1, 1] { OutOfOrder => dw_f32_3x3_loads, _ => dw_f32_3x3_shifts },
    size: 3,
    height: 7,
    rows: [
        []                                 then 0,
        [(24 25: 0)]                       then 1,
        [(24 25: 1) (26 27: 0)]            then 2,
        [(24 25: 2) (26 27: 1) (28 29: 0)] then 3,
        [(26 27: 2) (28 29: 1) (30 31: 0)] then 4,
        [(28 29: 2) (30 31: 1) (8 9: 0)]   then 5,
        [(30 31: 2) (8 9: 1) (14 15: 0)]   then 6,
        [(8 9: 2) (14 15: 1) (16 17: 0)]   then 7,
        [(14 15: 2) (16 17: 1)]            then 8,
        [(16 17: 2)]                       then [],
    ],
);

dw_f32_kernels!(
    fn k3s2: [2, 2] { _ => dw_f32_3x3_strided },
    fn k3s2x1: [2, 1] { OutOfOrder => dw_f32_3x3_loads, _ => dw_f32_3x3_shifts },
    size: 3,
    height: 4,
    rows: [
        []                      then 0,
        [(24 25: 0)]            then 1,
        [(24 25: 1)]            then 2,
        [(26 27: 0) (24 25: 2)] then 3,
        [(26 27: 1)]            then 4,
        [(28 29: 0) (26 27: 2)] then 5,
        [(28 29: 1)]            then 6,
        [(30 31: 0) (28 29: 2)] then 7,
        [(30 31: 1)]            then 8,
        [(30 31: 2)]            then [],
    ],
);

dw_f32_kernels!(
    fn k3s2_7rows: [2, 2] { _ => dw_f32_3x3_strided },
    size: 3,
    height: 7,
    rows: [
        []                      then 0,
        [(24 25: 0)]            then 1,
        [(24 25: 1)]            then 2,
        [(26 27: 0) (24 25: 2)] then 3,
        [(26 27: 1)]            then 4,
        [(28 29: 0) (26 27: 2)] then 5,
        [(28 29: 1)]            then 6,
        [(30 31: 0) (28 29: 2)] then 7,
        [(30 31: 1)]            then 8,
        [(8 9: 0) (30 31: 2)]   then 9,
        [(8 9: 1)]              then 10,
        [(14 15: 0) (8 9: 2)]   then 11,
        [(14 15: 1)]            then 12,
        [(16 17: 0) (14 15: 2)] then 13,
        [(16 17: 1)]            then 14,
        [(16 17: 2)]            then [],
    ],
);

dw_f32_kernels!(
    fn k5s1: [1, 1] { OutOfOrder => dw_f32_5x5_loads, _ => dw_f32_5x5_shifts },
    size: 5,
    height: 4,
    rows: [
        []                                            then 0,
        [(24 25: 0)]                                  then 1,
        [(24 25: 1) (26 27: 0)]                       then 2,
        [(24 25: 2) (26 27: 1) (28 29: 0)]            then 3,
        [(24 25: 3) (26 27: 2) (28 29: 1) (30 31: 0)] then 4,
        [(24 25: 4) (26 27: 3) (28 29: 2) (30 31: 1)] then 5,
        [(26 27: 4) (28 29: 3) (30 31: 2)]            then 6,
        [(28 29: 4) (30 31: 3)]                       then 7,
        [(30 31: 4)]                                  then [],
    ],
);

dw_f32_kernels!(
    fn k5s2: [2, 2] { _ => dw_f32_5x5_strided },
    size: 5,
    height: 4,
    rows: [
        []                                 then 0,
        [(24 25: 0)]                       then 1,
        [(24 25: 1)]                       then 2,
        [(24 25: 2) (26 27: 0)]            then 3,
        [(24 25: 3) (26 27: 1)]            then 4,
        [(24 25: 4) (26 27: 2) (28 29: 0)] then 5,
        [(26 27: 3) (28 29: 1)]            then 6,
        [(26 27: 4) (28 29: 2) (30 31: 0)] then 7,
        [(28 29: 3) (30 31: 1)]            then 8,
        [(28 29: 4) (30 31: 2)]            then 9,
        [(30 31: 3)]                       then 10,
        [(30 31: 4)]                       then [],
    ],
);

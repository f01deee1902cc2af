//! Transposing.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::transpose::{TransposeKernel, check_transpose};
use crate::kernel::{Matrix, MatrixMut};

/// Implements the transpose of `$T` by one kernel of square tiles, in a module of that name.
macro_rules! square_tiles {
    ($T:ident, $name:ident, $side:literal, $lines:tt) => {
        mod $T {
            use super::{Matrix, MatrixMut, Neon, Portable, TransposeKernel, check_transpose, tiles};

            impl TransposeKernel<$T> for Neon {
                #[inline]
                fn transpose(self, to: MatrixMut<'_, $T>, from: Matrix<'_, $T>) {
                    match from.rows().min(from.columns()) {
                        $side.. => $name(to, from),
                        _ => Portable.transpose(to, from),
                    }
                }
            }

            transpose_kernel!($name: $T, $side, $lines);
        }
    };
}

/// Loads or stores each register as the next row at `$at`.
#[rustfmt::skip]
macro_rules! move_tile_rows {
    ($op:literal, $at:literal: $($register:ident)+) => {
        concat!($($op, " {{", stringify!($register), "}}, [{", $at, "}], {", $at, "_pitch}\n",)+)
    };
}

// In each kernel the same registers hold the rows and then the columns.
square_tiles!(
    f32,
    transpose_4x4,
    4,
    [
        move_tile_rows!("vld1.32", "from": q0 q1 q2 q3),
        "vtrn.32 q0, q1",
        "vtrn.32 q2, q3",
        "vswp d1, d4",
        "vswp d3, d6",
        move_tile_rows!("vst1.32", "to": q0 q1 q2 q3),
    ]
);
square_tiles!(
    u16,
    transpose_4x4,
    4,
    [
        move_tile_rows!("vld1.16", "from": d0 d1 d2 d3),
        "vtrn.32 q0, q1",
        "vtrn.16 d0, d1",
        "vtrn.16 d2, d3",
        move_tile_rows!("vst1.16", "to": d0 d1 d2 d3),
    ]
);
square_tiles!(
    u8,
    transpose_8x8,
    8,
    [
        move_tile_rows!("vld1.8", "from": d0 d1 d2 d3 d4 d5 d6 d7),
        "vtrn.32 q0, q2",
        "vtrn.32 q1, q3",
        "vtrn.16 q0, q1",
        "vtrn.16 q2, q3",
        "vtrn.8 d0, d1",
        "vtrn.8 d2, d3",
        "vtrn.8 d4, d5",
        "vtrn.8 d6, d7",
        move_tile_rows!("vst1.8", "to": d0 d1 d2 d3 d4 d5 d6 d7),
    ]
);

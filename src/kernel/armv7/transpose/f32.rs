//! Transposing.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::transpose::{TransposeKernel, check_transpose};
use crate::kernel::{Matrix, MatrixMut};

impl TransposeKernel for Neon {
    #[inline]
    fn transpose(self, to: MatrixMut<'_>, from: Matrix<'_>) {
        match from.rows().min(from.columns()) {
            4.. => transpose_4x4(to, from),
            _ => Portable.transpose(to, from),
        }
    }
}

/// Transposes in tiles of 4x4. q0-q3 hold the rows and then the columns.
#[inline]
fn transpose_4x4(to: MatrixMut<'_>, from: Matrix<'_>) {
    check_transpose(&to, &from, 4);
    for row in tiles(from.rows(), 4) {
        for column in tiles(from.columns(), 4) {
            // SAFETY: by the check, the tile lies within `from` and its transpose within `to`.
            unsafe {
                neon_asm!(
                    "vld1.32 {{q0}}, [{from}], {from_pitch}",
                    "vld1.32 {{q1}}, [{from}], {from_pitch}",
                    "vld1.32 {{q2}}, [{from}], {from_pitch}",
                    "vld1.32 {{q3}}, [{from}]",
                    "vtrn.32 q0, q1",
                    "vtrn.32 q2, q3",
                    "vswp d1, d4",
                    "vswp d3, d6",
                    "vst1.32 {{q0}}, [{to}], {to_pitch}",
                    "vst1.32 {{q1}}, [{to}], {to_pitch}",
                    "vst1.32 {{q2}}, [{to}], {to_pitch}",
                    "vst1.32 {{q3}}, [{to}]",
                    from = inout(reg) from.row_ptr(row).add(column) => _,
                    to = inout(reg) to.row_ptr(column).add(row) => _,
                    from_pitch = in(reg) from.pitch_bytes(),
                    to_pitch = in(reg) to.pitch_bytes(),
                );
            }
        }
    }
}

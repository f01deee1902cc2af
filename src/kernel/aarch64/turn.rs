//! Transposing.

use super::Neon;
use crate::kernel::contract::common::tiles;
use crate::kernel::contract::turn::{TurnKernel, check_turn};
use crate::kernel::{Matrix, MatrixMut, Portable};

impl TurnKernel for Neon {
    #[inline]
    fn turn(self, to: MatrixMut<'_>, from: Matrix<'_>) {
        match from.rows().min(from.columns()) {
            4.. => fours(to, from),
            _ => Portable.turn(to, from),
        }
    }
}

/// Transposes in tiles of 4x4. v0-v3 rows, then columns; v4-v7 between the two.
#[inline]
fn fours(to: MatrixMut<'_>, from: Matrix<'_>) {
    check_turn(&to, &from, 4);
    for row in tiles(from.rows(), 4) {
        for column in tiles(from.columns(), 4) {
            // SAFETY: by the check, the tile lies within `from` and its transpose within `to`.
            unsafe {
                neon_asm!(
                    "ld1 {{v0.4s}}, [{from}], {from_pitch}",
                    "ld1 {{v1.4s}}, [{from}], {from_pitch}",
                    "ld1 {{v2.4s}}, [{from}], {from_pitch}",
                    "ld1 {{v3.4s}}, [{from}]",
                    "trn1 v4.4s, v0.4s, v1.4s",
                    "trn2 v5.4s, v0.4s, v1.4s",
                    "trn1 v6.4s, v2.4s, v3.4s",
                    "trn2 v7.4s, v2.4s, v3.4s",
                    "trn1 v0.2d, v4.2d, v6.2d",
                    "trn1 v1.2d, v5.2d, v7.2d",
                    "trn2 v2.2d, v4.2d, v6.2d",
                    "trn2 v3.2d, v5.2d, v7.2d",
                    "st1 {{v0.4s}}, [{to}], {to_pitch}",
                    "st1 {{v1.4s}}, [{to}], {to_pitch}",
                    "st1 {{v2.4s}}, [{to}], {to_pitch}",
                    "st1 {{v3.4s}}, [{to}]",
                    from = inout(reg) from.row_ptr(row).add(column) => _,
                    to = inout(reg) to.row_ptr(column).add(row) => _,
                    from_pitch = in(reg) from.pitch_bytes(),
                    to_pitch = in(reg) to.pitch_bytes(),
                );
            }
        }
    }
}

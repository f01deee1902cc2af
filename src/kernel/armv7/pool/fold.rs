//! The two steps of the general path: reducing columns, and transposing.

use crate::kernel::contract::common::tiles;
use crate::kernel::neon_pool::{if_add, reduction};
use crate::kernel::contract::pool::{check_fold, check_turn};
use crate::kernel::{Matrix, MatrixMut};

/// A fold of `$tile` columns at a time, from the top row down.
///
/// `$cells`, from q0, hold a row and then the scales; `$totals`, from q8, the results.
macro_rules! fold {
    ($name:ident, $op:tt, $tile:literal, $cells:literal, $totals:literal, $($total:literal: $cell:literal),+) => {
        #[inline]
        pub(super) fn $name(to: &mut [f32], from: Matrix<'_>, scales: &[f32]) {
            check_fold(to, &from, scales, $tile);
            for column in tiles(to.len(), $tile) {
                // SAFETY: by the check, the tile lies within `to`, every row and any scales.
                unsafe {
                    neon_asm!(
                        "/* A maximum leaves out {scales} and {scaled}. */",
                        "vld1.32 {{d8[], d9[]}}, [{identity}]",
                        $(concat!("vmov q", $total, ", q4"),)+
                        "2:",
                        concat!("vldm {from}, {{", $cells, "}}"),
                        "add {from}, {from}, {pitch}",
                        "subs {rows}, {rows}, #1",
                        op!($op, $($total = $total $cell),+),
                        "bne 2b",
                        if_add!(
                            $op,
                            "cmp {scaled}, #0\n",
                            "beq 3f\n",
                            "vldm {scales}, {{", $cells, "}}\n",
                            op!(mul, $($total = $total $cell),+),
                            "3:",
                        ),
                        concat!("vstm {to}, {{", $totals, "}}"),
                        from = inout(reg) from.row_ptr(0).add(column) => _,
                        rows = inout(reg) from.rows() => _,
                        pitch = in(reg) from.pitch_bytes(),
                        to = in(reg) to.as_mut_ptr().add(column),
                        scales = in(reg) scales.as_ptr().wrapping_add(column),
                        scaled = in(reg) scales.len(),
                        identity = in(reg) &const { reduction!($op).identity() },
                    );
                }
            }
        }
    };
}

fold!(max_16, max, 16, "d0-d7", "d16-d23", 8: 0, 9: 1, 10: 2, 11: 3);
fold!(max_4, max, 4, "d0-d1", "d16-d17", 8: 0);
fold!(average_16, add, 16, "d0-d7", "d16-d23", 8: 0, 9: 1, 10: 2, 11: 3);
fold!(average_4, add, 4, "d0-d1", "d16-d17", 8: 0);

/// Transposes in tiles of 4x4. q0-q3 rows, then columns.
#[inline]
pub(super) fn turn(to: MatrixMut<'_>, from: Matrix<'_>) {
    check_turn(&to, &from, 4);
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

//! A fold reduces each column of a matrix, with one vector lane for each column.

use crate::kernel::Matrix;
use crate::kernel::api::gather::tiles;
use crate::kernel::api::pool::check_fold;
use crate::kernel::neon::pool::if_average;

/// A fold of `$tile` columns at a time, from the top row down.
///
/// `$cells`, from v0, hold a row and then the scales; `$accumulators` start at v16.
macro_rules! pool_fold {
    ($name:ident, $op:tt, $tile:literal, $cells:literal, $accumulators:literal, $($acc:literal: $cell:literal),+) => {
        #[inline]
        pub(super) fn $name(to: &mut [f32], initial: &[f32], from: Matrix<'_>, scales: &[f32]) {
            check_fold(to, initial, &from, scales, $tile);
            // The accumulators are loaded from the top row, and `jump` leads from there to the others.
            let (top, rows, jump) = match initial {
                [] => (from.row_ptr(0), from.rows() - 1, from.pitch_bytes()),
                _ => {
                    let jump = from.row_ptr(0).expose_provenance().wrapping_sub(initial.as_ptr().addr());
                    (initial.as_ptr(), from.rows(), jump)
                }
            };
            for column in tiles(to.len(), $tile) {
                // SAFETY: by the check, the tile lies within `to`, every row, and any initial row
                // and scales.
                unsafe {
                    neon_asm!(
                        "/* A maximum leaves out {scales} and {scaled}. */",
                        concat!("ld1 {{", $accumulators, "}}, [{from}], {jump}"),
                        "cbz {rows}, 4f",
                        "2:",
                        concat!("ld1 {{", $cells, "}}, [{from}], {pitch}"),
                        "subs {rows}, {rows}, #1",
                        pool_op!($op, $($acc = $acc $cell),+),
                        "b.ne 2b",
                        "4:",
                        if_average!(
                            $op,
                            "cbz {scaled}, 3f\n",
                            "ld1 {{", $cells, "}}, [{scales}]\n",
                            pool_op!(mul, $($acc = $acc $cell),+),
                            "3:",
                        ),
                        concat!("st1 {{", $accumulators, "}}, [{to}]"),
                        from = inout(reg) top.add(column) => _,
                        rows = inout(reg) rows => _,
                        jump = in(reg) jump,
                        pitch = in(reg) from.pitch_bytes(),
                        to = in(reg) to.as_mut_ptr().add(column),
                        scales = in(reg) scales.as_ptr().wrapping_add(column),
                        scaled = in(reg) scales.len(),
                    );
                }
            }
        }
    };
}

pool_fold!(max_16, max, 16, "v0.4s-v3.4s", "v16.4s-v19.4s", 16: 0, 17: 1, 18: 2, 19: 3);
pool_fold!(max_4, max, 4, "v0.4s", "v16.4s", 16: 0);
pool_fold!(average_16, add, 16, "v0.4s-v3.4s", "v16.4s-v19.4s", 16: 0, 17: 1, 18: 2, 19: 3);
pool_fold!(average_4, add, 4, "v0.4s", "v16.4s", 16: 0);

//! A fold reduces each column of a matrix, with one vector lane for each column.

use crate::kernel::Matrix;
use crate::kernel::api::gather::tiles;
use crate::kernel::api::pool::check_fold;
use crate::kernel::neon::pool::{if_average, pool_reduction};

/// A fold of `$tile` columns at a time, from the top row down.
///
/// `$cells`, from q0, hold a row and then the scales; `$accumulators` start at q8.
macro_rules! pool_fold {
    ($name:ident, $op:tt, $tile:literal, $cells:literal, $accumulators:literal, $($acc:literal: $cell:literal),+) => {
        #[inline]
        pub(super) fn $name(to: &mut [f32], initial: &[f32], from: Matrix<'_>, scales: &[f32]) {
            check_fold(to, initial, &from, scales, $tile);
            let identities = &const { [pool_reduction!($op).identity(); $tile] };
            for column in tiles(to.len(), $tile) {
                // SAFETY: by the check, the tile lies within `to`, every row, and any initial row
                // and scales.
                unsafe {
                    neon_asm!(
                        "/* A maximum leaves out {scales} and {scaled}. */",
                        concat!("vldm {initial}, {{", $accumulators, "}}"),
                        "2:",
                        concat!("vldm {from}, {{", $cells, "}}"),
                        "add {from}, {from}, {pitch}",
                        "subs {rows}, {rows}, #1",
                        pool_op!($op, $($acc = $acc $cell),+),
                        "bne 2b",
                        if_average!(
                            $op,
                            "cmp {scaled}, #0\n",
                            "beq 3f\n",
                            "vldm {scales}, {{", $cells, "}}\n",
                            pool_op!(mul, $($acc = $acc $cell),+),
                            "3:",
                        ),
                        concat!("vstm {to}, {{", $accumulators, "}}"),
                        from = inout(reg) from.row_ptr(0).add(column) => _,
                        rows = inout(reg) from.rows() => _,
                        pitch = in(reg) from.pitch_bytes(),
                        to = in(reg) to.as_mut_ptr().add(column),
                        scales = in(reg) scales.as_ptr().wrapping_add(column),
                        scaled = in(reg) scales.len(),
                        initial = in(reg) if initial.is_empty() { identities.as_ptr() } else { initial.as_ptr().add(column) },
                    );
                }
            }
        }
    };
}

pool_fold!(max_16, max, 16, "d0-d7", "d16-d23", 8: 0, 9: 1, 10: 2, 11: 3);
pool_fold!(max_4, max, 4, "d0-d1", "d16-d17", 8: 0);
pool_fold!(average_16, add, 16, "d0-d7", "d16-d23", 8: 0, 9: 1, 10: 2, 11: 3);
pool_fold!(average_4, add, 4, "d0-d1", "d16-d17", 8: 0);

//! Transposing f32.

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

    #[inline]
    fn transpose_block(
        self,
        to: MatrixMut<'_>,
        from: Matrix<'_>,
        next: Matrix<'_>,
        prefetch_output: bool,
    ) {
        match (from.rows(), from.columns()) {
            (16.., 16..) => transpose_16x4(to, from, next, prefetch_output),
            _ => self.transpose(to, from),
        }
    }
}

/// Transposes four rows of a tile of 16x4 to the registers `$a` to `$d`, through v0-v7.
#[rustfmt::skip]
macro_rules! transpose_4_rows {
    ($a:literal $b:literal $c:literal $d:literal) => {
        concat!(
            "ldr q0, [{from}]\n",
            "ldr q1, [{from}, {from_pitch}]\n",
            "add {from}, {from}, {from_pitch}, lsl #1\n",
            "ldr q2, [{from}]\n",
            "ldr q3, [{from}, {from_pitch}]\n",
            "add {from}, {from}, {from_pitch}, lsl #1\n",
            "trn1 v4.4s, v0.4s, v1.4s\n",
            "prfm pldl1keep, [{next}]\n",
            "trn2 v5.4s, v0.4s, v1.4s\n",
            "add {next}, {next}, {from_pitch}\n",
            "trn1 v6.4s, v2.4s, v3.4s\n",
            "prfm pstl1keep, [{warm}]\n",
            "trn2 v7.4s, v2.4s, v3.4s\n",
            "add {warm}, {warm}, {warm_pitch}\n",
            "trn1 v", $a, ".2d, v4.2d, v6.2d\n",
            "trn2 v", $c, ".2d, v4.2d, v6.2d\n",
            "trn1 v", $b, ".2d, v5.2d, v7.2d\n",
            "trn2 v", $d, ".2d, v5.2d, v7.2d\n",
        )
    };
}

/// Transposes in tiles of 16x4, whose columns are in v16-v31. Each column is a whole cache line of the
/// output, which a core therefore need not read first.
///
/// A tile prefetches four lines of the next 16 rows. It prefetches its output through `warm`, which
/// without `prefetch_output` stays on a line that is already cached.
#[inline(never)]
fn transpose_16x4(to: MatrixMut<'_>, from: Matrix<'_>, next: Matrix<'_>, prefetch_output: bool) {
    check_transpose(&to, &from, 16);
    for row in tiles(from.rows(), 16) {
        let below = if row + 16 < from.rows() { from.row_ptr(row + 16) } else { next.row_ptr(0) };
        for column in tiles(from.columns(), 16) {
            let (top, target) =
                (from.row_ptr(row).wrapping_add(column), to.row_ptr(column).wrapping_add(row));
            // SAFETY: by the check, four tiles lie within `from` and their transpose within `to`.
            unsafe {
                neon_asm!(
                    "2:",
                    "mov {from}, {top}",
                    "add {top}, {top}, #16",
                    "subs {count}, {count}, #1",
                    transpose_4_rows!(16 20 24 28),
                    transpose_4_rows!(17 21 25 29),
                    transpose_4_rows!(18 22 26 30),
                    transpose_4_rows!(19 23 27 31),
                    "st1 {{v16.4s-v19.4s}}, [{to}], {to_pitch}",
                    "st1 {{v20.4s-v23.4s}}, [{to}], {to_pitch}",
                    "st1 {{v24.4s-v27.4s}}, [{to}], {to_pitch}",
                    "st1 {{v28.4s-v31.4s}}, [{to}], {to_pitch}",
                    "b.ne 2b",
                    top = inout(reg) top => _,
                    from = out(reg) _,
                    count = inout(reg) 4usize => _,
                    next = inout(reg) below.wrapping_add(column) => _,
                    to = inout(reg) target => _,
                    warm = inout(reg) if prefetch_output { target.cast_const() } else { top } => _,
                    warm_pitch = in(reg) if prefetch_output { to.pitch_bytes() } else { 0 },
                    from_pitch = in(reg) from.pitch_bytes(),
                    to_pitch = in(reg) to.pitch_bytes(),
                );
            }
        }
    }
}

// v0-v3 hold the rows and then the columns, and v4-v7 are temporaries.
transpose_kernel!(transpose_4x4: f32, 4, [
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
]);

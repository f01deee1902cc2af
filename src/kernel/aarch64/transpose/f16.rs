//! Transposing f16.

use half::f16;

use crate::cpu::blocking::CACHE_LINE;
use crate::cpu::{NeonF16, Portable};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::transpose::{TransposeKernel, check_transpose};
use crate::kernel::{Matrix, MatrixMut};

impl TransposeKernel<f16> for NeonF16 {
    #[inline]
    fn transpose(self, to: MatrixMut<'_, f16>, from: Matrix<'_, f16>) {
        match from.rows().min(from.columns()) {
            8.. => transpose_8x8(to, from),
            4.. => transpose_4x4(to, from),
            _ => Portable.transpose(to, from),
        }
    }

    /// Works in strips of eight rows, and prefetches the same strip of `next` before each.
    #[inline]
    fn transpose_block(
        self,
        mut to: MatrixMut<'_, f16>,
        from: Matrix<'_, f16>,
        next: Matrix<'_, f16>,
        _: bool,
    ) {
        let (rows, columns) = (from.rows(), from.columns());
        // Rows this close together are one stream, which the hardware prefetcher follows.
        if rows < 8 || from.pitch_bytes() <= 2 * CACHE_LINE {
            return self.transpose(to, from);
        }
        for top in tiles(rows, 8) {
            for row in top..top + 8 {
                // SAFETY: a prefetch takes any address.
                unsafe {
                    core::arch::asm!(
                        "prfm pldl2keep, [{0}]",
                        "prfm pldl2keep, [{0}, #64]",
                        in(reg) next.row_ptr(row),
                        options(nostack, readonly, preserves_flags),
                    );
                }
            }
            self.transpose(
                to.block(0..columns, top..top + 8),
                from.block(top..top + 8, 0..columns),
            );
        }
    }
}

/// Defines a transpose in square tiles of `$side`. Its stages alternate between v0-v7 and v16-v23.
macro_rules! transpose_kernel {
    ($name:ident, $side:literal, [$($line:literal,)+]) => {
        #[inline]
        fn $name(to: MatrixMut<'_, f16>, from: Matrix<'_, f16>) {
            check_transpose(&to, &from, $side);
            for row in tiles(from.rows(), $side) {
                for column in tiles(from.columns(), $side) {
                    // SAFETY: by the check, the tile lies within `from` and its transpose within `to`.
                    unsafe {
                        neon_asm!(
                            $($line,)+
                            from = inout(reg) from.row_ptr(row).add(column) => _,
                            to = inout(reg) to.row_ptr(column).add(row) => _,
                            from_pitch = in(reg) from.pitch_bytes(),
                            to_pitch = in(reg) to.pitch_bytes(),
                        );
                    }
                }
            }
        }
    };
}

transpose_kernel!(
    transpose_8x8,
    8,
    [
        "ld1 {{v0.8h}}, [{from}], {from_pitch}",
        "ld1 {{v1.8h}}, [{from}], {from_pitch}",
        "ld1 {{v2.8h}}, [{from}], {from_pitch}",
        "ld1 {{v3.8h}}, [{from}], {from_pitch}",
        "ld1 {{v4.8h}}, [{from}], {from_pitch}",
        "ld1 {{v5.8h}}, [{from}], {from_pitch}",
        "ld1 {{v6.8h}}, [{from}], {from_pitch}",
        "ld1 {{v7.8h}}, [{from}], {from_pitch}",
        "trn1 v16.8h, v0.8h, v1.8h",
        "trn2 v17.8h, v0.8h, v1.8h",
        "trn1 v18.8h, v2.8h, v3.8h",
        "trn2 v19.8h, v2.8h, v3.8h",
        "trn1 v20.8h, v4.8h, v5.8h",
        "trn2 v21.8h, v4.8h, v5.8h",
        "trn1 v22.8h, v6.8h, v7.8h",
        "trn2 v23.8h, v6.8h, v7.8h",
        "trn1 v0.4s, v16.4s, v18.4s",
        "trn2 v2.4s, v16.4s, v18.4s",
        "trn1 v1.4s, v17.4s, v19.4s",
        "trn2 v3.4s, v17.4s, v19.4s",
        "trn1 v4.4s, v20.4s, v22.4s",
        "trn2 v6.4s, v20.4s, v22.4s",
        "trn1 v5.4s, v21.4s, v23.4s",
        "trn2 v7.4s, v21.4s, v23.4s",
        "trn1 v16.2d, v0.2d, v4.2d",
        "trn2 v20.2d, v0.2d, v4.2d",
        "trn1 v17.2d, v1.2d, v5.2d",
        "trn2 v21.2d, v1.2d, v5.2d",
        "trn1 v18.2d, v2.2d, v6.2d",
        "trn2 v22.2d, v2.2d, v6.2d",
        "trn1 v19.2d, v3.2d, v7.2d",
        "trn2 v23.2d, v3.2d, v7.2d",
        "st1 {{v16.8h}}, [{to}], {to_pitch}",
        "st1 {{v17.8h}}, [{to}], {to_pitch}",
        "st1 {{v18.8h}}, [{to}], {to_pitch}",
        "st1 {{v19.8h}}, [{to}], {to_pitch}",
        "st1 {{v20.8h}}, [{to}], {to_pitch}",
        "st1 {{v21.8h}}, [{to}], {to_pitch}",
        "st1 {{v22.8h}}, [{to}], {to_pitch}",
        "st1 {{v23.8h}}, [{to}], {to_pitch}",
    ]
);
transpose_kernel!(
    transpose_4x4,
    4,
    [
        "ld1 {{v0.4h}}, [{from}], {from_pitch}",
        "ld1 {{v1.4h}}, [{from}], {from_pitch}",
        "ld1 {{v2.4h}}, [{from}], {from_pitch}",
        "ld1 {{v3.4h}}, [{from}], {from_pitch}",
        "trn1 v16.4h, v0.4h, v1.4h",
        "trn2 v17.4h, v0.4h, v1.4h",
        "trn1 v18.4h, v2.4h, v3.4h",
        "trn2 v19.4h, v2.4h, v3.4h",
        "trn1 v0.2s, v16.2s, v18.2s",
        "trn2 v2.2s, v16.2s, v18.2s",
        "trn1 v1.2s, v17.2s, v19.2s",
        "trn2 v3.2s, v17.2s, v19.2s",
        "st1 {{v0.4h}}, [{to}], {to_pitch}",
        "st1 {{v1.4h}}, [{to}], {to_pitch}",
        "st1 {{v2.4h}}, [{to}], {to_pitch}",
        "st1 {{v3.4h}}, [{to}], {to_pitch}",
    ]
);

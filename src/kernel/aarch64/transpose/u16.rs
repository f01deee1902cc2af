//! Transposing elements of 16 bits.

use crate::cpu::blocking::CACHE_LINE;
use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::transpose::{TransposeKernel, check_transpose};
use crate::kernel::{Matrix, MatrixMut};

impl TransposeKernel<u16> for Neon {
    #[inline]
    fn transpose(self, to: MatrixMut<'_, u16>, from: Matrix<'_, u16>) {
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
        mut to: MatrixMut<'_, u16>,
        from: Matrix<'_, u16>,
        next: Matrix<'_, u16>,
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
            let strip = from.block(top..top + 8, 0..columns);
            self.transpose(to.block(0..columns, top..top + 8), strip);
        }
    }
}

#[cfg(feature = "f16")]
impl TransposeKernel<half::f16> for crate::cpu::NeonF16 {
    #[inline]
    fn transpose(self, to: MatrixMut<'_, half::f16>, from: Matrix<'_, half::f16>) {
        Neon::from(self).transpose(to.cast::<u16>(), from.cast());
    }

    #[inline]
    fn transpose_block(
        self,
        to: MatrixMut<'_, half::f16>,
        from: Matrix<'_, half::f16>,
        next: Matrix<'_, half::f16>,
        prefetch_output: bool,
    ) {
        Neon::from(self).transpose_block(
            to.cast::<u16>(),
            from.cast(),
            next.cast(),
            prefetch_output,
        );
    }
}

transpose_kernel!(transpose_8x8: u16, 8, [
    move_tile_rows!("ld1" ".8h", "from": 0 1 2 3 4 5 6 7),
    transpose_2x2!(".8h" [16 17 = 0 1] [18 19 = 2 3] [20 21 = 4 5] [22 23 = 6 7]),
    transpose_2x2!(".4s" [0 2 = 16 18] [1 3 = 17 19] [4 6 = 20 22] [5 7 = 21 23]),
    transpose_2x2!(".2d" [16 20 = 0 4] [17 21 = 1 5] [18 22 = 2 6] [19 23 = 3 7]),
    move_tile_rows!("st1" ".8h", "to": 16 17 18 19 20 21 22 23),
]);
transpose_kernel!(transpose_4x4: u16, 4, [
    move_tile_rows!("ld1" ".4h", "from": 0 1 2 3),
    transpose_2x2!(".4h" [16 17 = 0 1] [18 19 = 2 3]),
    transpose_2x2!(".2s" [0 2 = 16 18] [1 3 = 17 19]),
    move_tile_rows!("st1" ".4h", "to": 0 1 2 3),
]);

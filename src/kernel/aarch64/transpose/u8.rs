//! Transposing bytes.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::transpose::{TransposeKernel, check_transpose};
use crate::kernel::{Matrix, MatrixMut};

impl TransposeKernel<u8> for Neon {
    #[inline]
    fn transpose(self, to: MatrixMut<'_, u8>, from: Matrix<'_, u8>) {
        match from.rows().min(from.columns()) {
            8.. => transpose_8x8(to, from),
            _ => Portable.transpose(to, from),
        }
    }
}

transpose_kernel!(transpose_8x8: u8, 8, [
    move_tile_rows!("ld1" ".8b", "from": 0 1 2 3 4 5 6 7),
    transpose_2x2!(".8b" [16 17 = 0 1] [18 19 = 2 3] [20 21 = 4 5] [22 23 = 6 7]),
    transpose_2x2!(".4h" [0 2 = 16 18] [1 3 = 17 19] [4 6 = 20 22] [5 7 = 21 23]),
    transpose_2x2!(".2s" [16 20 = 0 4] [17 21 = 1 5] [18 22 = 2 6] [19 23 = 3 7]),
    move_tile_rows!("st1" ".8b", "to": 16 17 18 19 20 21 22 23),
]);

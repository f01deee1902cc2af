//! Transposing.

use core::arch::x86_64::*;
use core::array::from_fn;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::gather::tiles;
use crate::kernel::api::transpose::{TransposeKernel, check_transpose};
use crate::kernel::{Matrix, MatrixMut};

impl TransposeKernel for Avx2 {
    fn transpose(self, to: MatrixMut<'_>, from: Matrix<'_>) {
        match from.rows().min(from.columns()) {
            // SAFETY: the token proves AVX2 and FMA.
            4.. => unsafe { transpose(to, from) },
            _ => Portable.transpose(to, from),
        }
    }
}

/// Transposes in tiles of 4x4.
#[target_feature(enable = "avx2,fma")]
fn transpose(to: MatrixMut<'_>, from: Matrix<'_>) {
    check_transpose(&to, &from, 4);
    for row in tiles(from.rows(), 4) {
        for column in tiles(from.columns(), 4) {
            // SAFETY: by the check, the tile lies within `from` and its transpose within `to`.
            unsafe {
                let floats = |below| _mm_loadu_ps(from.row_ptr(row + below).add(column));
                let [mut a, mut b, mut c, mut d] = [floats(0), floats(1), floats(2), floats(3)];
                _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
                for (index, floats) in [a, b, c, d].into_iter().enumerate() {
                    _mm_storeu_ps(to.row_ptr(column + index).add(row), floats);
                }
            }
        }
    }
}

/// Implements a transpose in square tiles whose rows are 128 bits. Each round interleaves the upper half
/// of the rows with the lower, and as many rounds as an index has bits exchange rows and columns.
macro_rules! shuffling_transpose {
    ($T:ty, $side:literal, $low:ident, $high:ident) => {
        impl TransposeKernel<$T> for Avx2 {
            fn transpose(self, to: MatrixMut<'_, $T>, from: Matrix<'_, $T>) {
                if from.rows().min(from.columns()) < $side {
                    return Portable.transpose(to, from);
                }
                check_transpose(&to, &from, $side);
                for row in tiles(from.rows(), $side) {
                    for column in tiles(from.columns(), $side) {
                        // SAFETY: the target has SSE2. By the check, the tile lies within `from` and its
                        // transpose within `to`.
                        unsafe {
                            let mut tile: [_; $side] = from_fn(|below| {
                                _mm_loadu_si128(from.row_ptr(row + below).add(column).cast())
                            });
                            for _ in 0..usize::ilog2($side) {
                                tile = from_fn(|at| match at % 2 {
                                    0 => $low(tile[at / 2], tile[(at + $side) / 2]),
                                    _ => $high(tile[at / 2], tile[(at + $side) / 2]),
                                });
                            }
                            for (index, values) in tile.into_iter().enumerate() {
                                _mm_storeu_si128(
                                    to.row_ptr(column + index).add(row).cast(),
                                    values,
                                );
                            }
                        }
                    }
                }
            }
        }
    };
}

shuffling_transpose!(u8, 16, _mm_unpacklo_epi8, _mm_unpackhi_epi8);
shuffling_transpose!(u16, 8, _mm_unpacklo_epi16, _mm_unpackhi_epi16);

#[cfg(feature = "f16")]
impl TransposeKernel<half::f16> for Avx2 {
    portable! {
        transpose(to: MatrixMut<'_, half::f16>, from: Matrix<'_, half::f16>);
    }
}

//! The loop over the tiles of a transpose, for both kinds of NEON.

/// Defines a transpose in square tiles of `$side`. The texts transpose one tile.
#[allow(unused_macros, reason = "only NEON has asm")]
macro_rules! transpose_kernel {
    ($name:ident: $T:ty, $side:literal, [$($line:expr,)+]) => {
        #[inline]
        fn $name(to: MatrixMut<'_, $T>, from: Matrix<'_, $T>) {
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

//! Binary operations on a matrix of floats, in place.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::activation::{ActivationKernels, UnaryOp};
use crate::kernel::api::elementwise::{BinaryOp, ElementwiseKernels, Operand};
use crate::kernel::neon::lanes;
use crate::kernel::neon::tile_run::tile_runs;
use crate::kernel::{Matrix, MatrixMut};

const TILE_BYTES: usize = 16 * Neon::UNROLL;

/// For each byte of a tile, its offset from the tile's end, as a negative i8.
const OFFSETS_FROM_END: [u32; 16] = {
    let (mut offsets, mut at) = ([0; 16], 0);
    while at < 64 {
        offsets[at / 4] |= ((at as u8).wrapping_sub(TILE_BYTES as u8) as u32) << (at % 4 * 8);
        at += 1;
    }
    offsets
};

/// Defines a kernel whose operand is a matrix. The operations find the data in `x` and the operand in `r`.
macro_rules! binary_rows_kernel {
    ($Token:ty, $T:ident, $name:ident, $($op:tt),+) => {
        #[inline(never)]
        fn $name(_: $Token, data: MatrixMut<'_, $T>, rows: Matrix<'_, $T>) {
            Operand::Rows(rows).check(&data);
            for run in tile_runs(data, lanes::<$T>()) {
                let gap = if run.is_vertical { rows.pitch_bytes() } else { run.gap };
                // SAFETY: the run lies within the data, and by the check the same run within the operand.
                unsafe {
                    map_binary_asm!($T, run, rows.row_ptr(run.row), gap, unrolled!($T, $($op),+));
                }
            }
        }
    };
}

/// Defines a kernel whose operand is a scalar for each row.
///
/// Contiguous rows are processed as one long row, so that no tile is redone or loses its alignment. The
/// tile that holds the end of a row selects, lane by lane, between that row's scalar in `c4` and the next
/// one's in `c5`. `{left}` counts the bytes that are left of the row.
macro_rules! binary_scalars_kernel {
    ($Token:ty, $T:ident, $name:ident, $op:ident) => {
        #[inline(never)]
        fn $name(_: $Token, mut data: MatrixMut<'_, $T>, scalars: &[$T]) {
            Operand::Scalars(scalars).check(&data);
            let (rows, columns, mut first) = (data.rows(), data.columns(), [0, 0]);
            let row = columns * size_of::<$T>();
            if rows > 1 && row >= TILE_BYTES + 16 && data.pitch_bytes() == row {
                // SAFETY: the last tile starts at or before the last row, which is longer than a tile.
                // There is a scalar for each row, and four vectors of constants.
                unsafe {
                    neon_asm!(
                        arch_extension!($T),
                        load_vector_constants!(4),
                        vector_op!($T 0 (load_splat c4, "{scalars}")),
                        "6:",
                        vector_op!($T 0 (load_splat c5, "{scalars}")),
                        "subs {left}, {left}, #{TILE_BYTES}",
                        "blo 3f",
                        "2:",
                        unrolled!($T, (load x, "{from}"), ($op t, x, c4)),
                        "subs {left}, {left}, #{TILE_BYTES}",
                        unrolled!($T, (store t, "{to}")),
                        "bhs 2b",
                        "3:",
                        vector_op!($T 0 (splat_byte c6, left)),
                        unrolled!($T, (load x, "{from}"), (greater_i8 m, c6, c_slot)),
                        unrolled!($T, (select m, c4, c5), ($op t, x, m)),
                        vector_op!($T 0 (copy c4, c5)),
                        "add {left}, {left}, {row}",
                        "subs {rows}, {rows}, #1",
                        unrolled!($T, (store t, "{to}")),
                        "bne 6b",
                        from = inout(reg) data.row_ptr(0) => _,
                        to = inout(reg) data.row_ptr(0) => _,
                        scalars = inout(reg) scalars.as_ptr() => _,
                        left = inout(reg) row => _,
                        row = in(reg) row,
                        rows = inout(reg) rows - 1 => _,
                        constants = in(reg) &OFFSETS_FROM_END,
                        TILE_BYTES = const TILE_BYTES,
                    );
                }
                first = [rows - 1, (TILE_BYTES - (rows - 1) * row % TILE_BYTES) / size_of::<$T>()];
            }
            let scalars = &scalars[first[0]..];
            for run in tile_runs(data.block(first[0]..rows, first[1]..columns), lanes::<$T>()) {
                // SAFETY: the run lies within the data, and there is a scalar for each slot.
                unsafe {
                    map_asm!($T, run,
                        concat!(load_scalar_constants!($T, per_slot), unrolled!($T, (splat r, [slot]))),
                        unrolled!($T, ($op t, x, r)),
                        constants = in(reg) &run.row_values(scalars),
                    );
                }
            }
        }
    };
}

macro_rules! binary_kernels {
    ($Token:ty, $T:ident) => {
        impl ElementwiseKernels<$T> for $Token {
            #[inline]
            fn binary(self, op: BinaryOp, data: MatrixMut<'_, $T>, operand: Operand<'_, $T>) {
                match (op, operand) {
                    _ if data.columns() < lanes::<$T>() => Portable.binary(op, data, operand),
                    (BinaryOp::Add, Operand::Rows(rows)) => add_rows(self, data, rows),
                    (BinaryOp::Mul, Operand::Rows(rows)) => mul_rows(self, data, rows),
                    (BinaryOp::Prelu, Operand::Rows(rows)) => prelu_rows(self, data, rows),
                    (BinaryOp::Add, Operand::Scalars(scalars)) => add_scalars(self, data, scalars),
                    (BinaryOp::Mul, Operand::Scalars(scalars)) => mul_scalars(self, data, scalars),
                    (BinaryOp::Prelu, Operand::Scalars(slopes)) => {
                        self.activate(data, UnaryOp::Prelu(slopes))
                    }
                }
            }
        }

        binary_rows_kernel!($Token, $T, add_rows, (add t, x, r));
        binary_rows_kernel!($Token, $T, mul_rows, (mul t, x, r));
        binary_rows_kernel!($Token, $T, prelu_rows, (negative t, x), (mul m, x, r), (select t, m, x));
        binary_scalars_kernel!($Token, $T, add_scalars, add);
        binary_scalars_kernel!($Token, $T, mul_scalars, mul);
    };
}

impl_for_floats!(binary_kernels);

//! Combining a matrix in place with a second operand.

use crate::cpu::{Neon, Portable};
use crate::kernel::api::activation::{ActivationKernels, Curve};
use crate::kernel::api::elementwise::{ElementwiseKernels, Operand, Operation};
use crate::kernel::neon::floats::{Floats, lanes};
use crate::kernel::neon::walk::walks;
use crate::kernel::{Matrix, MatrixMut};
use crate::numeric::element::Real;

impl<T: Real, K: Floats<Float = T>> ElementwiseKernels<T> for K {
    #[inline]
    fn combine(self, operation: Operation, data: MatrixMut<'_, T>, operand: Operand<'_, T>) {
        match (operation, operand) {
            _ if data.columns() < lanes::<T>() => Portable.combine(operation, data, operand),
            (Operation::Add, Operand::Rows(rows)) => add_rows(data, rows),
            (Operation::Mul, Operand::Rows(rows)) => mul_rows(data, rows),
            (Operation::Prelu, Operand::Rows(rows)) => prelu_rows(data, rows),
            (Operation::Add, Operand::Scalars(scalars)) => add_scalars(data, scalars),
            (Operation::Mul, Operand::Scalars(scalars)) => mul_scalars(data, scalars),
            (Operation::Prelu, Operand::Scalars(slopes)) => {
                self.activate(data, Curve::Prelu(slopes))
            }
        }
    }
}

macro_rules! with_rows {
    ($name:ident, [$($step:expr),+]) => {
        #[inline(never)]
        fn $name<T: Real>(data: MatrixMut<'_, T>, rows: Matrix<'_, T>) {
            Operand::Rows(rows).check(&data);
            for walk in walks(data, lanes::<T>()) {
                let gap = if walk.down { rows.pitch_bytes() } else { walk.gap };
                // SAFETY: the walk lies within the data, and by the check its twin within the rows.
                unsafe {
                    by_float!(T, walk_asm!(walk, other: rows.row_ptr(walk.row), gap: gap, [$($step,)+]));
                }
            }
        }
    };
}

with_rows!(add_rows, [all!(add t, x, r)]);
with_rows!(mul_rows, [all!(mul t, x, r)]);
with_rows!(prelu_rows, [all!(negative t, x), all!(mul m, x, r), all!(select t, m, x)]);

/// The bytes of a vector for each way.
const TILE: usize = 16 * Neon::WAYS;

/// For each byte of a tile, its place counted from the tile's end.
const FROM_END: [u32; 16] = {
    let (mut places, mut at) = ([0; 16], 0);
    while at < 64 {
        places[at / 4] |= ((at as u8).wrapping_sub(TILE as u8) as u32) << (at % 4 * 8);
        at += 1;
    }
    places
};

/// Rows that lie back to back are one run of whole tiles, which keep the alignment of the first. A
/// tile that holds the end of a row chooses between two scalars.
macro_rules! with_scalars {
    ($name:ident, $operation:tt) => {
        #[inline(never)]
        fn $name<T: Real>(mut data: MatrixMut<'_, T>, scalars: &[T]) {
            Operand::Scalars(scalars).check(&data);
            let (rows, columns, mut first) = (data.rows(), data.columns(), [0, 0]);
            let row = columns * size_of::<T>();
            if rows > 1 && row >= TILE + 16 && data.pitch_bytes() == row {
                // SAFETY: the last tile starts at or before the last row, which is longer than it.
                // There is a scalar for each row, and four vectors of constants.
                unsafe {
                    by_float!(T, neon_asm!(
                        form!(extension),
                        load_constants!(4),
                        step!(0 (load_splat c4, "{scalars}")),
                        "6:",
                        step!(0 (load_splat c5, "{scalars}")),
                        "subs {left}, {left}, #{TILE}",
                        "blo 3f",
                        "2:",
                        all!(load x, "{from}"),
                        all!($operation t, x, c4),
                        "subs {left}, {left}, #{TILE}",
                        all!(store t, "{to}"),
                        "bhs 2b",
                        "3:",
                        step!(0 (splat_byte c6, left)),
                        all!(load x, "{from}"),
                        all!(above m, c6, c_way),
                        all!(select m, c4, c5),
                        all!($operation t, x, m),
                        step!(0 (copy c4, c5)),
                        "add {left}, {left}, {row}",
                        "subs {rows}, {rows}, #1",
                        all!(store t, "{to}"),
                        "bne 6b",
                        from = inout(reg) data.row_ptr(0) => _,
                        to = inout(reg) data.row_ptr(0) => _,
                        scalars = inout(reg) scalars.as_ptr() => _,
                        left = inout(reg) row => _,
                        row = in(reg) row,
                        rows = inout(reg) rows - 1 => _,
                        constants = in(reg) &FROM_END,
                        TILE = const TILE,
                    ));
                }
                first = [rows - 1, (TILE - (rows - 1) * row % TILE) / size_of::<T>()];
            }
            let scalars = &scalars[first[0]..];
            for walk in walks(data.block(first[0]..rows, first[1]..columns), lanes::<T>()) {
                // SAFETY: the walk lies within the data, and there is a scalar for each way.
                unsafe {
                    by_float!(T, walk_asm!(
                        walk,
                        concat!(load_constants!(way floats), "\n", all!(splat r, [way])),
                        &walk.of_rows(scalars),
                        [all!($operation t, x, r),]
                    ));
                }
            }
        }
    };
}

with_scalars!(add_scalars, add);
with_scalars!(mul_scalars, mul);

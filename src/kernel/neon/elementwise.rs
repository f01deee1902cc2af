//! Combining a matrix in place with a second operand.

use super::walk::walks;
use crate::kernel::contract::activation::{ActivationKernels, Curve};
use crate::kernel::contract::elementwise::{ElementwiseKernels, Operand, Operation};
use crate::kernel::{Matrix, MatrixMut, Neon, Portable};

impl ElementwiseKernels for Neon {
    #[inline]
    fn combine(self, operation: Operation, data: MatrixMut<'_>, operand: Operand<'_>) {
        match (operation, operand) {
            _ if data.columns() < 4 => Portable.combine(operation, data, operand),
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
        fn $name(data: MatrixMut<'_>, rows: Matrix<'_>) {
            Operand::Rows(rows).check(&data);
            for walk in walks(data) {
                let gap = if walk.down { rows.pitch_bytes() } else { walk.gap };
                // SAFETY: the walk lies within the data, and by the check its twin within the rows.
                unsafe { walk_asm!(walk, other: rows.row_ptr(walk.row), gap: gap, [$($step,)+]) };
            }
        }
    };
}

with_rows!(add_rows, [all!(add t, x, r)]);
with_rows!(mul_rows, [all!(mul t, x, r)]);
with_rows!(prelu_rows, [all!(negative t, x), all!(mul m, x, r), all!(select t, m, x)]);

macro_rules! with_scalars {
    ($name:ident, $setup:expr, $step:expr) => {
        #[inline(never)]
        fn $name(data: MatrixMut<'_>, scalars: &[f32]) {
            for walk in walks(data) {
                // SAFETY: the walk lies within the data, and there is a scalar for each way.
                unsafe {
                    walk_asm!(
                        walk,
                        concat!(load_constants!(way floats), "\n", $setup),
                        &walk.of_rows(scalars),
                        [$step,]
                    );
                }
            }
        }
    };
}

with_scalars!(add_scalars, all!(splat r, [way]), all!(add t, x, r));
with_scalars!(mul_scalars, "", all!(mul t, x, [way]));

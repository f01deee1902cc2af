//! Binary operations on matrices of floats.

use core::iter::repeat;

use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::api::elementwise::{ElementwiseKernels, Operand};
use crate::numeric::{Binary, Real};

impl<T: Real> ElementwiseKernels<T> for Portable {
    #[inline(never)]
    fn binary(
        self,
        op: Binary,
        to: MatrixMut<'_, T>,
        left: Option<Operand<'_, T>>,
        right: Operand<'_, T>,
    ) {
        left.iter().chain([&right]).for_each(|operand| operand.check(&to));
        match op {
            // NEON on armv7 leaves division to this code, so it has loops of its own.
            Binary::Div => zip(to, left, right, |a, b| Binary::Div.apply(a, b)),
            _ => zip(to, left, right, |a, b| op.apply(a, b)),
        }
    }
}

#[inline]
fn zip<T: Real>(
    mut to: MatrixMut<'_, T>,
    left: Option<Operand<'_, T>>,
    right: Operand<'_, T>,
    function: impl Fn(T, T) -> T,
) {
    for row in 0..to.rows() {
        let to = to.row(row);
        match left {
            Some(Operand::Rows(rows)) => to.copy_from_slice(rows.row(row)),
            Some(Operand::Scalars(scalars)) => to.fill(scalars[row]),
            None => {}
        }
        let update = |(x, &y): (&mut T, &T)| *x = function(*x, y);
        match right {
            Operand::Rows(rows) => to.iter_mut().zip(rows.row(row)).for_each(update),
            Operand::Scalars(scalars) => to.iter_mut().zip(repeat(&scalars[row])).for_each(update),
        }
    }
}

//! The activations that run as a pass of their own.

use crate::cpu::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::api::activation::{ActivationKernels, UnaryOp};
use crate::numeric::Real;

impl<T: Real> ActivationKernels<T> for Portable {
    const MIN_COLUMNS: usize = 1;

    fn activate(self, mut outputs: MatrixMut<'_, T>, op: UnaryOp<'_, T>) {
        for row in 0..outputs.rows() {
            let activation = op.activation(row);
            outputs.row(row).iter_mut().for_each(|x| *x = activation.apply(*x));
        }
    }
}

//! The activations that run as a pass of their own.

use super::Portable;
use crate::kernel::MatrixMut;
use crate::kernel::contract::activation::{ActivationKernels, Curve};

impl ActivationKernels for Portable {
    const NARROWEST: usize = 1;

    fn activate(self, mut outputs: MatrixMut<'_>, curve: Curve<'_>) {
        for row in 0..outputs.rows() {
            let activation = curve.activation(row);
            outputs.row(row).iter_mut().for_each(|x| *x = activation.apply(*x));
        }
    }
}

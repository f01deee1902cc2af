//! Copies, and the steps after the sum.

use half::f16;

use crate::kernel::NeonHalf;
use crate::kernel::contract::activation::{ActivationKernels, Curve};
use crate::kernel::contract::common::{CommonKernels, GatherKernel};
use crate::kernel::contract::elementwise::{ElementwiseKernels, Operand, Operation};
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::{Matrix, MatrixMut, Portable};

impl ActivationKernels<f16> for NeonHalf {
    const NARROWEST: usize = 1;

    fn activate(self, outputs: MatrixMut<'_, f16>, curve: Curve<'_, f16>) {
        Portable.activate(outputs, curve);
    }
}

impl ElementwiseKernels<f16> for NeonHalf {
    fn combine(self, operation: Operation, data: MatrixMut<'_, f16>, operand: Operand<'_, f16>) {
        Portable.combine(operation, data, operand);
    }
}

impl CommonKernels<f16> for NeonHalf {
    fn finish(self, sums: &mut [f16], epilogue: &Epilogue<'_, f16>) {
        Portable.finish(sums, epilogue);
    }
}

impl GatherKernel<f16> for NeonHalf {
    fn gather(self, to: MatrixMut<'_, f16>, from: Matrix<'_, f16>, step: usize) {
        Portable.gather(to, from, step);
    }
}

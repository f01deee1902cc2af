//! Pooling of halves.

use half::f16;

use crate::kernel::aarch64::pool::strip::strip;
use crate::kernel::contract::pool::{CellKernels, Sweep, in_eights, sweep_strips};
use crate::kernel::neon::pool::conversion;
use crate::kernel::{Matrix, MatrixMut, Neon, NeonHalf, Portable};
use crate::layer::Reduction;
use crate::rescaling::Rescaling;

impl CellKernels<f16> for NeonHalf {
    type Floats = Neon;

    #[inline]
    fn floats(self) -> Neon {
        self.into()
    }

    fn decode(self, rescaling: &Rescaling, to: MatrixMut<'_>, from: Matrix<'_, f16>, _: usize) {
        // SAFETY: the runs are those of `in_eights`.
        let run = |to, from, groups| unsafe { decode(to, from, groups) };
        in_eights(to, from, run, |to, from| Portable.decode(rescaling, to, from, 0));
    }

    fn encode(self, rescaling: &Rescaling, to: MatrixMut<'_, f16>, from: Matrix<'_>, _: f32) {
        // SAFETY: the runs are those of `in_eights`.
        let run = |to, from, groups| unsafe { encode(to, from, groups) };
        in_eights(to, from, run, |to, from| Portable.encode(rescaling, to, from, 1.0));
    }

    fn sweep_cells(self, _: &Rescaling, reduction: Reduction, sweep: Sweep<'_, f16>) {
        assert!(reduction == Reduction::Max);
        sweep_strips!(sweep, f16::NEG_INFINITY, strip_f16);
    }
}

strip!(strip_f16, "fmax", ".8h", 2, ".arch_extension fp16");

conversion!(
    decode(f16 => f32),
    "",
    "ldr q1, [{from}], #16",
    "prfm pldl1keep, [{from}, #384]",
    "fcvtl v0.4s, v1.4h",
    "fcvtl2 v1.4s, v1.8h",
    "stp q0, q1, [{to}], #32",
);

conversion!(
    encode(f32 => f16),
    "",
    "ldp q0, q1, [{from}], #32",
    "fcvtn v0.4h, v0.4s",
    "fcvtn v1.4h, v1.4s",
    "stp d0, d1, [{to}], #16",
);

//! The microkernel with the bits of f16: the portable loops, compiled for wider vectors.

use half::f16;

use crate::cpu::{Avx2, Core, Portable};
use crate::kernel::api::gemm::{Microkernel, Panel, Planes, Stored, Tiles};
use crate::kernel::{Matrix, MatrixMut};

// SAFETY: the constants and the tile are those of the portable microkernel.
unsafe impl Microkernel<f16> for Avx2 {
    type Cell = f16;
    const MR: usize = <Portable as Microkernel<f16>>::MR;
    const NR: usize = <Portable as Microkernel<f16>>::NR;
    const KR: usize = 1;
    const LANES: usize = <Portable as Microkernel<f16>>::LANES;

    unsafe fn compute(self, panel: &Panel<'_, '_, f16, f16>, tiles: impl Tiles<f16, f16>) {
        // SAFETY: the caller's contract.
        self.enabled(
            #[inline(always)]
            || unsafe { Portable.compute(panel, tiles) },
        );
    }

    fn after_tiles(self, stored: Stored<'_, '_, f16>) {
        stored.whole_epilogue(self);
    }

    fn gemv(self, core: &Core, column: &[f16], weights: Matrix<'_, f16>, accumulators: &mut [f16]) {
        self.enabled(
            #[inline(always)]
            || Microkernel::<f16>::gemv(Portable, core, column, weights, accumulators),
        );
    }

    fn pack(self, to: MatrixMut<'_, f16>, from: Planes<'_, f16>) {
        from.gather(self, to);
    }
}

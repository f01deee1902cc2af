//! The microkernel with the bits of f16: the portable loops, compiled for wider vectors.

use core::ops::Range;

use half::f16;

use crate::cpu::{Avx2, Portable};
use crate::kernel::api::epilogue::Epilogue;
use crate::kernel::api::gemm::{Microkernel, Panel, Planes, Tiles, apply_to_stored};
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

    fn finish_epilogue(
        self,
        epilogue: &Epilogue<'_, f16>,
        outputs: &mut MatrixMut<'_, f16>,
        rows: Range<usize>,
        pixels: Range<usize>,
    ) {
        apply_to_stored(self, epilogue, outputs, rows, pixels);
    }

    fn gemv(self, column: &[f16], weights: Matrix<'_, f16>, accumulators: &mut [f16]) {
        self.enabled(
            #[inline(always)]
            || Microkernel::<f16>::gemv(Portable, column, weights, accumulators),
        );
    }

    fn pack(self, to: MatrixMut<'_, f16>, from: Planes<'_, f16>) {
        from.gather(self, to);
    }
}

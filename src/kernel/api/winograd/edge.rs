//! Winograd's tiles at one point that are too few for a tile of the GEMM. On a small plane that may be
//! all of them.

use crate::cpu::Core;
use crate::cpu::blocking::gemm::MAX_KC;
use crate::kernel::api::gemm::{GEMV_PANELS, GemmElement, MAX_MR, Microkernel, Partials};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::SPARE_TAPS;

/// One pass over those tiles, which starts from +0.
#[allow(dead_code, reason = "only strips read it all")]
pub(crate) struct Edge<'a, T: GemmElement> {
    /// A row for each input channel, and the spare taps.
    pub inputs: Matrix<'a, T>,
    /// The items from these to the inputs of the next call, which may be prefetched.
    pub next: usize,
    /// One row for each panel, with the spare taps.
    pub weights: Matrix<'a, T>,
    /// A row for each channel of whole panels.
    pub outputs: MatrixMut<'a, T>,
    pub first: bool,
    pub last: bool,
    /// As in [`Gemm`](crate::kernel::api::gemm::Gemm).
    pub partials: Option<Partials<'a, T>>,
    pub core: &'a Core,
}

impl<T: GemmElement<Accumulator = T>> Edge<'_, T> {
    /// Computes each tile by GEMVs.
    pub fn by_gemv<K: Microkernel<T, Cell = T>>(mut self, isa: K) {
        let column = &mut [T::default(); MAX_KC][..self.inputs.rows() - SPARE_TAPS];
        let accumulators = &mut [T::default(); GEMV_PANELS * MAX_MR][..GEMV_PANELS * K::MR];
        for tile in 0..self.inputs.columns() {
            self.inputs.block(0..column.len(), tile..tile + 1).get_column(column);
            for first in (0..self.weights.rows()).step_by(GEMV_PANELS) {
                let panels = first..self.weights.rows().min(first + GEMV_PANELS);
                let mut outputs =
                    self.outputs.block(panels.start * K::MR..panels.end * K::MR, tile..tile + 1);
                match self.first {
                    true => accumulators.fill(T::default()),
                    false => T::resume(&mut accumulators[..outputs.rows()], &outputs),
                }
                let weights = self.weights.block(panels.clone(), 0..self.weights.columns());
                isa.gemv(self.core, column, weights, accumulators);
                if let Some(Partials { sums, .. }) = &mut self.partials {
                    let partials = sums.block(panels, tile * K::MR..(tile + 1) * K::MR);
                    isa.join(accumulators, partials, self.first);
                }
                outputs.set_column(&accumulators[..outputs.rows()]);
            }
        }
    }
}

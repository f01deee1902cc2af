//! The weights of a band, which are picked out of the packed ones pass by pass.

use core::ops::Range;

use super::panels::panels;
use crate::cpu::blocking::gemm::MAX_KC;
use crate::cpu::blocking::gemm::indirect::BAND_CHANNELS;
use crate::driver::bands::Band;
use crate::kernel::api::gemm::{GemmElement, MAX_MR, Microkernel};
use crate::kernel::{Matrix, prefetch};
use crate::layer::{SPARE_TAPS, Weights};

pub(super) struct Picker<'a, C> {
    pub band: &'a Band,
    pub kernel: [usize; 2],
    /// Of [`CELLS`](Self::CELLS).
    pub room: &'a mut [C],
}

impl<C: Copy> Picker<'_, C> {
    pub const CELLS: usize = BAND_CHANNELS * (MAX_KC + SPARE_TAPS);

    /// As [`panels`], for at most [`BAND_CHANNELS`]. The `taps` count only those that the band keeps.
    pub fn panels<T: GemmElement, K: Microkernel<T, Cell = C>>(
        &mut self,
        weights: &Weights<T::Weight>,
        channels: &Range<usize>,
        taps: &Range<usize>,
    ) -> Matrix<'_, C> {
        const { assert!(BAND_CHANNELS.is_multiple_of(MAX_MR)) };
        let ([height, width], area) = (self.kernel, self.band.area());
        let inputs = taps.start / area..taps.end.div_ceil(area);
        let all = panels::<T, K>(
            weights,
            channels,
            &(inputs.start * height * width..inputs.end * height * width),
        );
        let offsets = &mut [0; MAX_KC][..taps.len()];
        let of_input =
            |input: usize| self.band.indices(width).map(move |tap| input * height * width + tap);
        let picked = (0..inputs.len()).flat_map(of_input).skip(taps.start % area);
        offsets.iter_mut().zip(picked).for_each(|(offset, tap)| *offset = tap * K::MR);

        let pitch = (taps.len() + SPARE_TAPS) * K::MR;
        for (panel, to) in self.room.chunks_exact_mut(pitch).take(all.rows()).enumerate() {
            let (from, next) = (all.row(panel), all.row((panel + 1).min(all.rows() - 1)));
            for (to, &offset) in to.chunks_exact_mut(K::MR).zip(&*offsets) {
                to.copy_from_slice(&from[offset..][..K::MR]);
                prefetch(&next[offset..][..1]);
            }
        }
        Matrix::new(self.room, all.rows(), pitch, pitch)
    }
}

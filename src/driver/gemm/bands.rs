//! Leaving out the taps of a dilated kernel that read only padding.
//!
//! A band is some rows of the output, with the part of the kernel that meets the input there. It runs as a
//! layer with that smaller kernel, whose weights are picked out pass by pass.

use core::ops::Range;

use crate::cpu::blocking::gemm::MAX_KC;
use crate::cpu::blocking::gemm::indirect::{BAND_CHANNELS, BAND_OVERHEAD_PIXELS};
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{GemmElement, MAX_MR, Microkernel};
use crate::layer::{Axis, Geometry, SPARE_TAPS, Weights};

use super::panels::panels;

#[derive(Clone)]
pub(super) struct Band {
    pub rows: Range<usize>,
    /// The rows and the columns of the kernel that are kept. Neither is empty.
    pub taps: [Range<usize>; 2],
}

/// The outputs for which each tap lies inside the input, unless there are none.
fn reaches(axis: &Axis) -> impl Iterator<Item = (usize, Range<usize>)> {
    let outputs = |tap: usize| (tap, axis.inside(tap * axis.dilation, axis.stride, axis.output));
    (0..axis.kernel).map(outputs).filter(|(_, outputs)| !outputs.is_empty())
}

/// From the first to the last tap that meets the input for any of `outputs`, or else just one.
fn kept(axis: &Axis, outputs: &Range<usize>) -> Range<usize> {
    let meets = |reach: &Range<usize>| reach.start < outputs.end && outputs.start < reach.end;
    let taps = reaches(axis).filter(|(_, reach)| meets(reach)).map(|(tap, _)| tap..tap + 1);
    taps.reduce(|first, last| first.start..last.end).unwrap_or(0..1)
}

impl Band {
    /// Every row and every tap.
    #[inline]
    pub fn whole(Geometry { y, x, .. }: &Geometry) -> Self {
        Self { rows: 0..y.output, taps: [0..y.kernel, 0..x.kernel] }
    }

    /// The bands of an output, unless they would save too little.
    pub fn all(geometry: &Geometry) -> Option<impl Iterator<Item = Self> + Clone> {
        let Geometry { y, x, .. } = geometry;
        // Either a band ends wherever a row of the kernel enters or leaves the input, or there is just one.
        let bands = |cut: bool| {
            let mut start = 0;
            core::iter::from_fn(move || {
                let edges = reaches(y).flat_map(|(_, reach)| [reach.start, reach.end]);
                let end = edges.filter(|&edge| cut && edge > start).min().unwrap_or(y.output);
                let rows = core::mem::replace(&mut start, end)..end;
                let taps = [kept(y, &rows), kept(x, &(0..x.output))];
                (!rows.is_empty()).then_some(Self { rows, taps })
            })
        };
        let cost = |band: Self| {
            (band.rows.len() * x.output + BAND_OVERHEAD_PIXELS).saturating_mul(band.area())
        };
        let [cut, uncut] =
            [true, false].map(|cut| bands(cut).map(cost).fold(0, usize::saturating_add));
        let plain = geometry.out_plane().saturating_mul(y.kernel * x.kernel);
        (cut.min(uncut) < plain - plain / 16).then(|| bands(cut < uncut))
    }

    /// The taps that are kept of each input channel.
    #[inline]
    pub fn area(&self) -> usize {
        self.taps[0].len() * self.taps[1].len()
    }

    /// The index of each in a kernel of `width` columns.
    pub fn indices(&self, width: usize) -> impl Iterator<Item = usize> + Clone {
        let [rows, columns] = self.taps.clone();
        rows.flat_map(move |row| columns.clone().map(move |column| row * width + column))
    }
}

/// Picks the weights of a band out of those of the whole kernel.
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
            let from = all.row(panel);
            for (to, &offset) in to.chunks_exact_mut(K::MR).zip(&*offsets) {
                to.copy_from_slice(&from[offset..][..K::MR]);
            }
        }
        Matrix::new(self.room, all.rows(), pitch, pitch)
    }
}

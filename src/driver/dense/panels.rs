//! Weights packed for the matrix product.

use alloc::vec::Vec;
use core::ops::Range;

use crate::buffer;
use crate::driver::cuts::pieces;
use crate::error::Result;
use crate::kernel::Matrix;
use crate::kernel::contract::dense::{DOT, DenseKernels, PANEL};

/// Sets of filters as `[set][slab][panel][tap][PANEL]`, and one spare tap for loading ahead.
///
/// A slab is the taps of one pass, so a product reads its weights as one stream.
pub(in crate::driver) struct Panels {
    floats: Vec<f32>,
    /// Slabs in a set, and panels in a slab.
    slabs: usize,
    panels: usize,
    /// Taps in a filter, and in a slab.
    taps: usize,
    depth: usize,
}

impl Panels {
    pub fn zeros(sets: usize, channels: usize, taps: usize, depth: usize) -> Result<Self> {
        let (slabs, panels) = (taps.div_ceil(depth), channels.div_ceil(PANEL));
        let rows = [slabs, panels, depth].into_iter().fold(sets, usize::saturating_mul);
        let floats = buffer::filled("packed weights", &[rows.saturating_add(1), PANEL], 0.0)?;
        Ok(Self { floats, slabs, panels, taps, depth })
    }

    /// The taps of each filter.
    pub fn taps(&self) -> usize {
        self.taps
    }

    /// The taps of each slab but the last, which may have fewer.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The weights of one channel, tap by tap, and then the last slab's unused ones.
    pub fn filter_mut(&mut self, set: usize, channel: usize) -> impl Iterator<Item = &mut f32> {
        let (panel, slab) = (self.depth * PANEL, self.panels * self.depth * PANEL);
        let set = &mut self.floats[set * self.slabs * slab..][..self.slabs * slab];
        set.chunks_mut(slab).flat_map(move |slab| {
            slab[channel / PANEL * panel..][channel % PANEL..panel].iter_mut().step_by(PANEL)
        })
    }

    /// Some taps of one slab, of some channels that start on a panel.
    #[inline]
    pub fn block(&self, set: usize, channels: &Range<usize>, taps: &Range<usize>) -> Matrix<'_> {
        let slab = if taps.start < self.depth { 0 } else { taps.start / self.depth };
        let panel = (set * self.slabs + slab) * self.panels + channels.start / PANEL;
        Matrix::new(
            &self.floats[((panel - slab) * self.depth + taps.start) * PANEL..],
            channels.len().div_ceil(PANEL),
            (taps.len() + 1) * PANEL,
            self.depth * PANEL,
        )
    }
}

/// Adds the taps of one pixel to `sums`, which has room for whole [`DOT`]s of the weights' channels.
#[inline]
pub(in crate::driver) fn dot(
    isa: impl DenseKernels,
    taps: &[f32],
    weights: Matrix<'_>,
    sums: &mut [f32],
) {
    let (sums, _) = sums.as_chunks_mut();
    for (index, panels) in pieces(0..weights.rows(), DOT / PANEL).enumerate() {
        isa.dot(taps, weights.block(panels, 0..weights.columns()), &mut sums[index]);
    }
}

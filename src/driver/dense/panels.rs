//! Weights packed for the matrix product.

use alloc::vec::Vec;
use core::ops::Range;

use crate::buffer;
use crate::error::Result;
use crate::kernel::Matrix;
use crate::kernel::contract::dense::{DOT, DenseKernels, PANEL};

/// Sets of filters as `[set][panel][tap][PANEL]`, and one spare panel's tap for loading ahead.
pub(in crate::driver) struct Panels {
    floats: Vec<f32>,
    /// Panels in a set.
    panels: usize,
    /// The floats of one panel.
    pitch: usize,
}

impl Panels {
    pub fn zeros(sets: usize, channels: usize, taps: usize) -> Result<Self> {
        let panels = channels.div_ceil(PANEL);
        let rows = sets.saturating_mul(panels).saturating_mul(taps).saturating_add(1);
        let floats = buffer::filled("packed weights", &[rows, PANEL], 0.0)?;
        Ok(Self { floats, panels, pitch: taps * PANEL })
    }

    /// The taps of each filter.
    pub fn taps(&self) -> usize {
        self.pitch / PANEL
    }

    /// The weights of one channel, tap by tap.
    pub fn filter_mut(&mut self, set: usize, channel: usize) -> impl Iterator<Item = &mut f32> {
        let panel =
            &mut self.floats[(set * self.panels + channel / PANEL) * self.pitch..][..self.pitch];
        panel[channel % PANEL..].iter_mut().step_by(PANEL)
    }

    /// Some taps of some channels, which start on a panel.
    #[inline]
    pub fn block(&self, set: usize, channels: &Range<usize>, taps: &Range<usize>) -> Matrix<'_> {
        let first = (set * self.panels + channels.start / PANEL) * self.pitch + taps.start * PANEL;
        Matrix::new(
            &self.floats[first..],
            channels.len().div_ceil(PANEL),
            (taps.len() + 1) * PANEL,
            self.pitch,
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
    for (index, panels) in super::pieces(0..weights.rows(), DOT / PANEL).enumerate() {
        isa.dot(taps, weights.block(panels, 0..weights.columns()), &mut sums[index]);
    }
}

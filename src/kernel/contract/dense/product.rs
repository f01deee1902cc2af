//! A product, and its one check.

use super::offsets::Offsets;
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::cores::Core;
use crate::kernel::matrix::{Matrix, MatrixMut};
use crate::weights::{PANEL, SPARE_TAPS};

/// Some taps of some pixels of some output channels.
pub(crate) struct Product<'a> {
    /// Each row holds `run` consecutive pixels, and their taps beyond.
    pub input: Matrix<'a>,
    /// A multiple of the ISA's lanes.
    pub run: usize,
    pub offsets: &'a Offsets,
    /// One row per panel, with the spare taps.
    pub weights: Matrix<'a>,
    /// The first channel's place in its panel.
    pub lane: usize,
    /// One row per channel, of whole vectors of pixels.
    pub sums: MatrixMut<'a>,
    /// What each channel starts from. Without it the sums go on.
    pub bias: Option<&'a [f32]>,
    /// Only the last pass has steps.
    pub epilogue: Epilogue<'a>,
    pub core: &'a Core,
    pub source: Source<'a>,
}

/// Where the input of a [`Product`] lies.
pub(crate) enum Source<'a> {
    Scratch,
    /// The same, and these rows are staged next, so tiles that have the time fetch them.
    ScratchBefore(Matrix<'a>),
    /// In the caller's planes, which the first band fetches as it goes.
    Planes,
    /// The same, and the other bands fetch these rows.
    PlanesBefore(Matrix<'a>),
    /// The same, for one whole panel. Its widest tiles also copy what they load, as
    /// `[tile][tap][pixel]`. Only for an ISA that [`COPIES`](super::DenseKernels::COPIES).
    PlanesTo(&'a mut [f32]),
}

impl Product<'_> {
    /// Panics unless every tile's loads and stores lie within the operands.
    #[inline(always)]
    pub(super) fn check(&self, lanes: usize) {
        let (channels, pixels, offsets) = (self.sums.rows(), self.sums.columns(), self.offsets);
        assert!(offsets.depth() > 0 && self.run > 0 && (self.run | pixels).is_multiple_of(lanes));
        assert!(self.input.rows().saturating_mul(self.run) >= pixels);
        assert!(self.input.columns().saturating_sub(offsets.last_cell()) >= self.run.min(pixels));
        assert!(self.lane < PANEL && self.weights.rows() >= (self.lane + channels).div_ceil(PANEL));
        assert!(self.weights.columns() >= (offsets.depth() + SPARE_TAPS) * PANEL);
        assert!(self.bias.is_none_or(|bias| bias.len() == channels));
        self.epilogue.check(&self.sums);
        if let Source::PlanesTo(to) = &self.source {
            assert!((self.lane, channels) == (0, PANEL) && to.len() / offsets.depth() >= pixels);
        }
    }
}

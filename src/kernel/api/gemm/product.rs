//! A product, and its one check.

use super::offsets::Offsets;
use super::summand::Summand;
use crate::cpu::Core;
use crate::kernel::matrix::{Matrix, MatrixMut};
use crate::layer::weights::{PANEL, SPARE_TAPS};

/// Some taps of some pixels of some output channels.
pub(crate) struct Product<'a, T: Summand = f32, C = T, S = <T as Summand>::Steps<'a>> {
    /// Each row holds `run` consecutive pixels, and their taps beyond.
    pub input: Matrix<'a, C>,
    /// A multiple of the ISA's lanes.
    pub run: usize,
    pub offsets: &'a Offsets<C>,
    /// One row per panel, with the spare taps.
    pub weights: Matrix<'a, C>,
    /// The first channel's place in its panel.
    pub lane: usize,
    /// One row per channel, of the pixels that an ISA has [`covered`](super::DenseKernels::covered).
    pub sums: MatrixMut<'a, T>,
    /// What each channel starts from. Without it the sums go on.
    pub bias: Option<&'a [T::Bias]>,
    /// For a narrow type that has several passes.
    pub waiting: Option<Waiting<'a, T>>,
    /// Only the last pass has steps.
    pub epilogue: S,
    pub core: &'a Core,
    pub source: Source<'a, T, C>,
}

/// Where the totals of a narrow type are between passes.
pub(crate) struct Waiting<'a, T: Summand> {
    /// A row for each panel, with [`PANEL`] totals for each pixel. A tile keeps its own in any order.
    pub totals: MatrixMut<'a, T::Total>,
    /// Whether this pass writes the outputs.
    pub last: bool,
    /// Set in both passes or in none, if there are just two. The sum of two f16 rounds the same with or
    /// without f32 between, so tiles may then keep their totals narrow.
    pub twice: bool,
}

/// Where the input of a [`Product`] lies.
pub(crate) enum Source<'a, T = f32, C = T> {
    Scratch,
    /// The same, and these rows are staged next, so tiles that have the time fetch them.
    ScratchBefore(Matrix<'a, T>),
    /// In the caller's planes, which the first band fetches as it goes.
    Planes,
    /// The same, and the other bands fetch these rows.
    PlanesBefore(Matrix<'a, T>),
    /// The same, for one whole panel. Its widest tiles also copy what they load, as
    /// `[tile][tap][pixel]`. Only for an ISA that [`COPIES`](super::DenseKernels::COPIES).
    PlanesTo(&'a mut [C]),
}

impl<'a, T: Copy, C> Source<'a, T, C> {
    /// Whether the input is in the caller's planes, and so not in the cache yet.
    #[inline(always)]
    pub(super) fn is_cold(&self) -> bool {
        matches!(self, Self::Planes | Self::PlanesBefore(_) | Self::PlanesTo(_))
    }

    /// The rows to fetch, and how many items of the first are done.
    #[inline(always)]
    pub(super) fn next(&self) -> Option<(Matrix<'a, T>, usize)> {
        match *self {
            Self::ScratchBefore(rows) | Self::PlanesBefore(rows) => Some((rows, 0)),
            _ => None,
        }
    }
}

impl<T: Summand, C: Copy, S> Product<'_, T, C, S> {
    /// Panics unless every tile's loads and stores lie within the operands, apart from the epilogue's.
    #[inline(always)]
    pub(super) fn check(&self, lanes: usize, halves: bool) {
        let (channels, pixels, offsets) = (self.sums.rows(), self.sums.columns(), self.offsets);
        assert!(offsets.depth() > 0 && self.run > 0 && self.run.is_multiple_of(lanes));
        assert!(pixels.is_multiple_of(lanes >> u32::from(halves && pixels > lanes)));
        assert!(self.input.rows().saturating_mul(self.run) >= pixels);
        assert!(self.input.columns().saturating_sub(offsets.last_cell()) >= self.run.min(pixels));
        assert!(self.lane < PANEL && self.weights.rows() >= (self.lane + channels).div_ceil(PANEL));
        assert!(self.weights.columns() >= (offsets.depth() + SPARE_TAPS) * PANEL);
        assert!(self.bias.is_none_or(|bias| bias.len() == channels));
        if let Some(Waiting { totals, .. }) = self.waiting.as_ref().filter(|_| T::NARROW) {
            assert!(totals.rows() >= (self.lane + channels).div_ceil(PANEL));
            assert!(totals.columns() / PANEL >= pixels);
        } else {
            assert!(!T::NARROW || self.bias.is_some());
        }
        if let Source::PlanesTo(to) = &self.source {
            assert!((self.lane, channels) == (0, PANEL) && to.len() / offsets.depth() >= pixels);
        }
    }
}

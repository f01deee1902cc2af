//! One pass of the GEMM, and its one check.

use super::element::GemmElement;
use super::indirection::Indirection;
use crate::cpu::Core;
use crate::cpu::blocking::gemm::TileShape;
use crate::kernel::matrix::{Matrix, MatrixMut};
use crate::layer::SPARE_TAPS;

/// One pass: it adds `kc` taps to some pixels of some output channels.
pub(crate) struct Gemm<'a, T: GemmElement, C> {
    /// Each row holds the first tap of `row_pixels` consecutive pixels, and their other taps beyond.
    pub inputs: Matrix<'a, C>,
    /// A whole number of vectors.
    pub row_pixels: usize,
    pub source: Source<'a, C>,
    pub table: &'a Indirection<C>,
    /// One row for each panel, as `[tap][MR]`, with the spare taps.
    pub weights: Matrix<'a, C>,
    /// The first channel's place in its panel.
    pub lane: usize,
    /// One row for each channel. The columns are those that tiles [cover](TileShape::covered).
    pub outputs: MatrixMut<'a, T>,
    /// What each channel's accumulators start from. Only the first pass has it.
    pub bias: Option<&'a [T::Accumulator]>,
    /// Whether this pass applies the epilogue and stores the results.
    pub last: bool,
    /// Several passes need this, unless the element has [`PARTIALS_IN_OUTPUT`](GemmElement).
    pub partials: Option<Partials<'a, T>>,
    pub epilogue: T::Epilogue<'a>,
    /// The most tiles whose inputs stay in L1 together.
    pub span: usize,
    pub core: &'a Core,
}

/// Where partial sums wait between passes.
pub(crate) struct Partials<'a, T: GemmElement> {
    /// A row for each panel, with `MR` sums for each pixel. A tile keeps its own in any order.
    pub sums: MatrixMut<'a, T::Partial>,
    /// May be set if there are just two passes, and then in both. The sum of two f16 rounds the same
    /// with or without f32 between, so the first pass need not widen its result.
    pub two_passes: bool,
}

/// Where the inputs of a [`Gemm`] lie.
pub(crate) enum Source<'a, C> {
    /// In the scratch, and so in the cache.
    Packed,
    /// In the caller's planes, which the first panel's tiles prefetch as they go.
    Planes,
    /// The same, for one whole panel, whose full tiles also pack what they load into this slice, as
    /// `[tile][tap][NR]`. A microkernel does so only under `Packing::InFirstPanel`.
    PackingInto(&'a mut [C]),
}

impl<T: GemmElement, C: Copy> Gemm<'_, T, C> {
    /// Panics unless the loads and stores of every tile lie within the operands.
    #[inline(always)]
    pub(in crate::kernel) fn check(&self, shape: TileShape) {
        let (channels, pixels, kc) = (self.outputs.rows(), self.outputs.columns(), self.table.kc());
        let (panels, [_, last_tap]) =
            ((self.lane + channels).div_ceil(shape.mr), self.table.extent());
        assert!(kc > 0 && self.span > 0 && pixels == shape.covered(pixels));
        assert!(self.row_pixels > 0 && self.row_pixels.is_multiple_of(shape.lanes));
        assert!(self.inputs.rows().saturating_mul(self.row_pixels) >= pixels);
        assert!(self.inputs.columns().saturating_sub(last_tap) >= self.row_pixels.min(pixels));
        assert!(self.lane < shape.mr && self.weights.rows() >= panels);
        assert!(self.weights.columns() >= (kc + SPARE_TAPS) * shape.mr);
        assert!(self.bias.is_none_or(|bias| bias.len() == channels));
        T::check_epilogue(&self.epilogue, &self.outputs);
        if !(T::PARTIALS_IN_OUTPUT || self.bias.is_some() && self.last) {
            let partials = &self.partials.as_ref().expect("room for the partial sums").sums;
            assert!(partials.rows() >= panels && partials.columns() / shape.mr >= pixels);
        }
        if let Source::PackingInto(packed) = &self.source {
            assert!((self.lane, channels) == (0, shape.mr) && packed.len() / kc >= pixels);
        }
    }
}

//! The product in int8: its cells, and how it ends.

use core::ops::Range;

use super::DenseKernels;
use super::panel::{Ends, PanelTiles, in_panel};
use super::product::Product;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::weights::PANEL;
use crate::quant::fused::Fused;
use crate::quant::requantizer::Requantizer;

/// The signed values of two input channels: the cell of every CPU that has no dot product.
pub(crate) type Pair = [i8; 2];

pub(crate) trait PackKernel: DenseKernels<u8> {
    /// Makes cells of every `step`-th byte, with `flip` toggled. `from` has a matrix for each channel
    /// of a cell, whose rows end with the last byte that is taken. Any further ones are not read.
    fn pack(self, to: MatrixMut<'_, Self::Cell>, from: &[Matrix<'_, u8>; 4], step: usize, flip: u8);

    /// Whether the tiles have a use for each channel's [`Fused`].
    const FUSES: bool = false;

    /// The fewest tiles that [`pack_tiles`](Self::pack_tiles) takes, if the ISA has that.
    const TILES: Option<usize> = None;

    /// The same for every byte, with a row of `to` for each tile. It takes the cells of that tile from
    /// each row of `from`.
    fn pack_tiles(self, _to: MatrixMut<'_, Self::Cell>, _from: &[Matrix<'_, u8>; 4], _flip: u8) {
        unreachable!("only an ISA that has it is asked to");
    }
}

/// Panics unless the matrices of a cell's channels have the rows of `to`, at one pitch, and just the
/// bytes that `step` picks for them.
#[inline]
pub(in crate::kernel) fn check_pack<C: Copy>(
    to: &MatrixMut<'_, C>,
    from: &[Matrix<'_, u8>; 4],
    step: usize,
) {
    assert!(to.rows() > 0 && to.columns() > 0);
    let columns = (to.columns() - 1).checked_mul(step).and_then(|last| last.checked_add(1));
    let wanted = (to.rows(), columns, from[0].pitch_bytes());
    for from in &from[..size_of::<C>()] {
        assert!((from.rows(), Some(from.columns()), from.pitch_bytes()) == wanted);
    }
}

/// The steps from the sums of some output channels to their bytes.
#[derive(Clone, Copy)]
pub(crate) struct Requantizing<'a> {
    pub quant: &'a Requantizer,
    /// One for each row of outputs.
    pub multipliers: &'a [f32],
    /// Likewise, or none.
    pub fused: &'a [Option<Fused>],
}

impl Requantizing<'_> {
    #[inline]
    pub fn rows(&self, rows: Range<usize>) -> Self {
        let fused = self.fused.get(rows.clone()).unwrap_or_default();
        Self { quant: self.quant, multipliers: &self.multipliers[rows], fused }
    }
}

/// The multipliers of one panel.
pub(in crate::kernel) type Int8Ending = [f32; PANEL];

impl Ends<u8> for Requantizing<'_> {
    type Ending = Int8Ending;

    #[inline(always)]
    fn ending(&self, _: &MatrixMut<'_, u8>, rows: Range<usize>, lane: usize) -> Int8Ending {
        in_panel(&self.multipliers[rows], lane)
    }
}

impl<C: Copy> Product<'_, u8, C> {
    /// Checks the product and computes it.
    #[inline(always)]
    pub(in crate::kernel) fn run(self, tiles: impl PanelTiles<u8, C, Int8Ending>) {
        let steps = self.epilogue;
        self.run_panels(steps, tiles);
    }
}

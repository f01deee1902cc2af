//! How the product ends in f16.

use core::ops::Range;

use half::f16;

use super::panel::{Ends, PanelTiles};
use super::product::Product;
use crate::kernel::MatrixMut;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::epilogue::{Constants, Epilogue};
use crate::layer::weights::PANEL;

/// The steps that the tiles of a panel take. Each address is valid if its step is among the flags.
#[repr(C)]
#[allow(dead_code, reason = "only asm reads them")]
pub(in crate::kernel) struct HalfEnding {
    pub flags: u32,
    pub constants: *const Constants,
    pub scale_shift: *const [f16; 2],
    /// The bytes from an output to its residual.
    pub to_residual: usize,
}

struct Steps<'a, I> {
    isa: I,
    epilogue: Epilogue<'a, f16>,
    /// Whether the tiles of a whole panel take the steps in their registers.
    early: bool,
}

impl<I: EpilogueKernel<f16>> Ends<f16> for &Steps<'_, I> {
    type Ending = HalfEnding;

    #[inline(always)]
    fn ending(&self, outputs: &MatrixMut<'_, f16>, rows: Range<usize>, _: usize) -> HalfEnding {
        let (epilogue, residual) = (&self.epilogue, self.epilogue.residual_ptr(0));
        HalfEnding {
            flags: if self.early && rows.len() == PANEL { epilogue.flags() } else { 0 },
            constants: epilogue.constants(),
            scale_shift: epilogue.pair_ptr(rows.start),
            to_residual: residual.expose_provenance().wrapping_sub(outputs.row_ptr(0).addr()),
        }
    }

    #[inline(always)]
    fn after(&self, outputs: &mut MatrixMut<'_, f16>, rows: Range<usize>, pixels: Range<usize>) {
        if !(self.early && rows.len() == PANEL || self.epilogue.is_idle()) {
            for row in rows.clone() {
                let steps = &self.epilogue.block(row..row + 1, pixels.clone());
                self.isa.apply_epilogue(&mut outputs.row(row)[pixels.clone()], steps);
            }
        }
        self.epilogue.second_pass_over(self.isa, outputs, rows, pixels);
    }
}

impl Product<'_, f16> {
    /// Checks the product and computes it. Tiles that are not `early` store bare sums.
    #[inline(always)]
    pub(in crate::kernel) fn run(
        self,
        isa: impl EpilogueKernel<f16>,
        tiles: impl PanelTiles<f16, f16, HalfEnding>,
        early: bool,
    ) {
        self.epilogue.check(&self.sums);
        let steps = &Steps { isa, epilogue: self.epilogue, early };
        self.run_panels(steps, tiles);
    }
}

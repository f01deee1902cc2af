//! What a microkernel is given: a panel of weights, and the tiles to compute with it.

use core::ops::Range;

use super::element::GemmElement;
use super::indirection::Indirection;
use crate::cpu::Core;
use crate::kernel::api::epilogue::{Constants, Epilogue, EpilogueKernel};
use crate::kernel::matrix::MatrixMut;
use crate::numeric::Real;

/// How many pixels a tile has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Width {
    /// `NR`.
    Full,
    /// One vector, for what is left after the last full tile.
    Vector,
    /// Half a vector, for what is left after that.
    HalfVector,
}

/// What some tiles of the same width and output channels share. Pitches are in bytes.
#[allow(dead_code, reason = "each microkernel reads what it needs")]
pub(crate) struct Panel<'a, 'e, T: GemmElement, C> {
    pub width: Width,
    /// The rows of the GEMM's outputs, and the place of the first in its panel of weights.
    pub rows: Range<usize>,
    pub lane: usize,
    /// The first tap of that panel, and the distance to the next panel.
    pub weights: *const C,
    pub weights_pitch: usize,
    pub table: &'a Indirection<C>,
    pub output_pitch: usize,
    /// One for each of `rows`, in the first pass.
    pub bias: Option<&'a [T::Accumulator]>,
    pub last: bool,
    /// As in [`Partials`](super::Partials).
    pub two_passes: bool,
    /// The epilogue of the whole GEMM, whose first output is at `origin`.
    pub epilogue: &'a T::Epilogue<'e>,
    pub origin: *const T,
    pub core: &'a Core,
}

impl<T: GemmElement, C> Panel<'_, '_, T, C> {
    /// Puts a value for each of the rows at its place in the panel, among zeros.
    #[inline(always)]
    pub fn padded<V: Copy + Default, const MR: usize>(&self, values: &[V]) -> [V; MR] {
        values.try_into().unwrap_or_else(|_| {
            let mut padded = [V::default(); MR];
            padded[self.lane..][..values.len()].copy_from_slice(values);
            padded
        })
    }

    /// The bias of a whole panel, or zeros after the first pass.
    #[inline(always)]
    pub fn padded_bias<const MR: usize>(&self) -> [T::Accumulator; MR] {
        self.bias.map_or([Default::default(); MR], |bias| self.padded(bias))
    }
}

impl<C> Panel<'_, '_, u8, C> {
    #[inline(always)]
    pub fn padded_multipliers<const MR: usize>(&self) -> [f32; MR] {
        self.padded(&self.epilogue.multipliers[self.rows.clone()])
    }
}

/// A float [`Epilogue`] as the tiles of one panel read it. Each address is valid if `flags` has the
/// operation that uses it.
#[repr(C)]
#[allow(dead_code, reason = "each microkernel reads what it needs")]
pub(crate) struct EpilogueArgs<T> {
    pub flags: u32,
    pub constants: *const Constants,
    pub scale_shift: *const [T; 2],
    /// The bytes from an output to its residual.
    pub to_residual: usize,
}

impl<T> EpilogueArgs<T> {
    /// The arguments for a panel, which do nothing before the last pass.
    #[inline(always)]
    pub fn of<'e, C>(panel: &Panel<'_, 'e, T, C>) -> Self
    where
        T: Real + GemmElement<Epilogue<'e> = Epilogue<'e, T>>,
    {
        let (epilogue, residual) = (panel.epilogue, panel.epilogue.residual_ptr(0));
        Self {
            flags: if panel.last { epilogue.flags() } else { 0 },
            constants: epilogue.constants(),
            scale_shift: epilogue.scale_shift_ptr(panel.rows.start),
            to_residual: residual.expose_provenance().wrapping_sub(panel.origin.addr()),
        }
    }

    #[inline(always)]
    #[allow(dead_code, reason = "asm adds the distance itself")]
    pub fn residual_of(&self, output: *const T) -> *const T {
        core::ptr::with_exposed_provenance(output.addr().wrapping_add(self.to_residual))
    }
}

/// The channels of a [`Panel`] by `VECTORS` vectors of pixels. An address to prefetch need not be valid.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "each microkernel prefetches what it has the registers for")]
pub(crate) struct Tile<T: GemmElement, C, const VECTORS: usize> {
    /// The first tap of each vector.
    pub inputs: [*const C; VECTORS],
    pub outputs: *mut T,
    /// `MR` for each pixel, if the GEMM has them.
    pub partials: *mut T::Partial,
    /// Where to pack the inputs, if [`Tiles::packs`].
    pub packed: *mut C,
    /// To prefetch into L1: the last output of the next tile's first channel.
    pub next_outputs: *const T,
    /// To prefetch into L2: the bytes from this tile's weights to the next panel's, or else zero.
    pub l2_weights: usize,
    /// To prefetch into L2: a later tile's first input if that is not cached yet, or else this tile's.
    pub l2_input: *const C,
}

/// The tiles of a [`Panel`], which lie side by side.
pub(crate) trait Tiles<T: GemmElement, C> {
    /// Whether each must store the inputs that it loads, as `[tap][NR]`.
    #[allow(dead_code, reason = "only some microkernels pack")]
    fn packs(&self) -> bool;

    /// Calls `compute` on each. Panics unless the panel's width takes `VECTORS`.
    fn for_each<const VECTORS: usize>(self, compute: impl FnMut(Tile<T, C, VECTORS>));
}

/// Some pixels of some rows of a GEMM's outputs, which its last pass has just stored.
pub(crate) struct Stored<'a, 'e, T: GemmElement> {
    pub epilogue: &'a T::Epilogue<'e>,
    pub outputs: &'a mut MatrixMut<'e, T>,
    pub rows: Range<usize>,
    pub pixels: Range<usize>,
}

impl<'e, T: Real + GemmElement<Epilogue<'e> = Epilogue<'e, T>>> Stored<'_, 'e, T> {
    /// Applies the activations that tiles leave out.
    #[inline(always)]
    pub fn second_pass(self, isa: impl EpilogueKernel<T>) {
        if self.epilogue.has_second_pass() {
            self.epilogue.second_pass_over(isa, self.outputs, self.rows, self.pixels);
        }
    }

    /// Applies the whole epilogue, after tiles that have stored their bare accumulators.
    #[cfg(feature = "f16")]
    pub fn whole_epilogue(self, isa: impl EpilogueKernel<T>) {
        for row in self.rows.clone().filter(|_| !self.epilogue.is_idle()) {
            let own = &self.epilogue.block(row..row + 1, self.pixels.clone());
            isa.apply_epilogue(&mut self.outputs.row(row)[self.pixels.clone()], own);
        }
        self.second_pass(isa);
    }
}

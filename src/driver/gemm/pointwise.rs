//! 1x1 convolutions, whose planes are one run of pixels.
//!
//! Planes lie at distances that can put all of a tile's inputs in a few cache sets, so a block of them is
//! mostly packed. `blocking::gemm::pointwise` says how.

use core::ops::Range;

use super::element::ConvKernel;
use super::partials::PartialRoom;
use super::passes::{Inputs, Pass, Passes};
use crate::cpu::Core;
use crate::cpu::blocking::even_share;
use crate::cpu::blocking::gemm::{
    self as blocking, Packing, PointwiseBlock, PointwiseInput, TileShape,
};
use crate::driver::pieces;
use crate::kernel::api::gemm::{GemmElement, Indirection, Planes, Source};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Geometry;

pub(super) struct Pointwise {
    block: PointwiseBlock,
    pub room: PartialRoom,
}

/// The taps where they lie in the planes, and in a packed block.
struct Tables<C> {
    planes: Indirection<C>,
    packed: Indirection<C>,
}

impl Pointwise {
    /// For filters of `taps` cells, and `outputs` channels in a group.
    pub fn new(
        core: &Core,
        shape: &TileShape,
        geometry: &Geometry,
        [taps, outputs]: [usize; 2],
    ) -> Self {
        let block = blocking::pointwise(core, shape, [taps, outputs, geometry.in_plane()]);
        let pixels = (block.tiles + 1) * shape.nr;
        let room = PartialRoom::new(
            shape,
            geometry.out_channels.min(block.channels),
            pixels,
            block.kc < taps,
        );
        Self { block, room }
    }

    pub fn packed_cells(&self) -> usize {
        self.block.kc * self.block.pitch
    }

    pub fn run<T: GemmElement, K: ConvKernel<T>>(
        &self,
        passes: &mut Passes<'_, T, K>,
        geometry: &Geometry,
        packed: &mut [K::Cell],
    ) {
        let (layer, plane, all_pixels) =
            (passes.layer, geometry.in_plane(), passes.part.output.columns());
        let (depth, image) =
            (layer.weights.taps(), &passes.part.input[passes.part.rows.start * geometry.x.input..]);
        let block = even_share((all_pixels / K::NR).max(1), self.block.tiles) * K::NR;
        let tables = &mut Tables { planes: Indirection::new(), packed: Indirection::new() };
        for group in passes.groups() {
            let mut pixels = 0..0;
            while pixels.end < all_pixels {
                let last = all_pixels - pixels.end < block + K::NR;
                pixels = pixels.end..if last { all_pixels } else { pixels.end + block };
                for taps in pieces(0..passes.filters.taps, self.block.kc) {
                    let channels = taps.start * K::KR..depth.min(taps.end * K::KR);
                    let items = &image[(group * depth + channels.start) * plane + pixels.start..];
                    let planes = Planes::flat(items, channels.len(), plane, &layer.quant);
                    self.add::<T, K>(passes, (group, taps), pixels.clone(), planes, packed, tables);
                }
            }
        }
    }

    /// Adds one pass to one block, whose first pixel starts `planes`.
    #[inline]
    fn add<T: GemmElement, K: ConvKernel<T>>(
        &self,
        passes: &mut Passes<'_, T, K>,
        (group, taps): (usize, Range<usize>),
        pixels: Range<usize>,
        planes: Planes<'_, T>,
        packed: &mut [K::Cell],
        tables: &mut Tables<K::Cell>,
    ) {
        let (isa, kc, mut channels) = (passes.filters.isa, taps.len(), passes.channels(group));
        let (covered, tiled) = (K::SHAPE.covered(pixels.len()), pixels.len() / K::NR * K::NR);
        let two_passes = passes.filters.taps.div_ceil(self.block.kc) == 2;
        let pass = |table| Pass { group, taps: taps.clone(), table, distinct: kc, two_passes };
        if K::PACKING == Packing::Rows {
            isa.pack_rows(MatrixMut::new(packed, kc, pixels.len(), self.block.pitch), planes);
            tables.packed.set_strided(kc, [self.block.pitch, K::NR]);
            let inputs = Inputs::one_row(packed, covered, K::LANES, Source::Packed);
            return passes.add(&pass(&tables.packed), channels, pixels, inputs);
        }

        let whole_panel = channels.start.is_multiple_of(K::MR) && channels.len() >= K::MR;
        let from_planes = match self.block.input {
            _ if K::PACKING != Packing::InFirstPanel => None,
            PointwiseInput::Planes => Some((channels.end, Source::Planes)),
            _ if channels.len() <= self.block.in_place_channels => {
                Some((channels.end, Source::Planes))
            }
            PointwiseInput::Packed(Packing::InFirstPanel) if whole_panel => {
                Some((channels.start + K::MR, Source::PackingInto(&mut *packed)))
            }
            PointwiseInput::Packed(_) => None,
        };
        if let Some((end, source)) = from_planes {
            let table = &mut tables.planes;
            table.set_strided(kc, [planes.plane, K::NR]);
            let inputs =
                Inputs::one_row(bytemuck::cast_slice(planes.items), covered, K::LANES, source);
            passes.add(&pass(table), channels.start..end, pixels.clone(), inputs);
            channels.start = end;
            if channels.is_empty() {
                return;
            }
        } else if tiled > 0 {
            isa.pack_tiles(MatrixMut::new(packed, tiled / K::NR, kc * K::NR, kc * K::NR), planes);
        }
        if tiled < pixels.len() {
            let to = MatrixMut::new(&mut packed[tiled * kc..], kc, pixels.len() - tiled, K::NR);
            isa.pack_rows(to, Planes { items: &planes.items[tiled..], ..planes });
        }
        tables.packed.set_strided(kc, [K::NR, kc * K::NR]);
        let inputs = Inputs {
            vectors: Matrix::new(packed, pixels.len().div_ceil(K::NR), kc * K::NR, kc * K::NR),
            row_pixels: K::NR,
            source: Source::Packed,
            tail: &packed[tiled * kc + covered - tiled..],
            earlier: 0,
        };
        passes.add(&pass(&tables.packed), channels, pixels, inputs);
    }
}

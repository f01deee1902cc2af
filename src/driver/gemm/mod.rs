//! Dense and grouped convolutions as a GEMM, on weights that are packed in panels.
//!
//! A block of pixels is packed for `kc` taps at a time, and multiplied by their weights. Where a pass ends
//! changes no bit, except in f16, whose definition fixes its passes.

mod batch;
mod element;
mod indirect;
pub(crate) mod matmul;
pub(super) mod panels;
mod partials;
mod passes;
mod picker;
mod pointwise;
mod skipping;

use alloc::boxed::Box;
use alloc::vec::Vec;

use self::batch::Batch;
use self::element::Filters;
use self::indirect::Indirect;
use self::partials::PartialRoom;
use self::passes::Passes;
use self::picker::Picker;
use self::pointwise::Pointwise;
use self::skipping::SkippingKernel;
use super::bands::{self, Band};
use super::chain::Reach;
use super::{Built, Driver, Grain, Part, scratch};
use crate::cpu::Core;
use crate::cpu::blocking::bands::GEMM_SHARE;
use crate::cpu::blocking::{CACHE_LINE, gemm, whole_vector_rows};
use crate::kernel::api::gemm::GemmElement;
use crate::layer::{ConvLayer, Geometry, Window};

struct GemmDriver<T: GemmElement, K: SkippingKernel<T>> {
    /// It holds the filters, and runs them on a batch of single pixels.
    batch: Batch<T, K>,
    /// Whether each output pixel reads just the same pixel of the input.
    pointwise: bool,
    /// Set if the layer may run in bands.
    padding_terms: Option<Vec<T::Accumulator>>,
}

/// Packs the layer's plain weights.
pub(crate) fn driver<T: GemmElement, K: SkippingKernel<T>>(
    isa: K,
    layer: &mut ConvLayer<T>,
) -> Built<ConvLayer<T>, T> {
    let area = layer.window.kernel[0] * layer.window.kernel[1];
    let mut packed = layer.weights.to_panels([K::MR, K::KR, area])?;
    let prepared = K::prepare(layer, &mut packed)?;
    let banded = bands::suit(&layer.window);
    let padding_terms = if banded { <K as SkippingKernel<T>>::padding_terms(layer)? } else { None };
    layer.weights = packed;
    let pointwise =
        layer.window == Window { dilation: layer.window.dilation, ..Window::new([1, 1]) };
    let (outputs, taps) = (layer.group_outputs(), layer.depth().div_ceil(K::KR) * area);
    let filters = Filters::<T, K> { isa, prepared, outputs, taps };
    Ok(Box::new(GemmDriver::<T, K> { batch: Batch::<T, K>(filters), pointwise, padding_terms }))
}

/// The weights and the bias of a band that leaves out taps.
type Picked<'a, C, A> = (Picker<'a, C>, &'a [A]);

/// How the inputs get to the microkernel, in blocks for one kind of core.
enum Route {
    /// A fully connected layer is one GEMV.
    Pixel(PartialRoom),
    Pointwise(Pointwise),
    Indirect(Indirect),
}

impl Route {
    #[inline]
    fn room(&self) -> PartialRoom {
        match self {
            Self::Pixel(room)
            | Self::Pointwise(Pointwise { room, .. })
            | Self::Indirect(Indirect { room, .. }) => *room,
        }
    }
}

impl<T: GemmElement, K: SkippingKernel<T>> GemmDriver<T, K> {
    #[inline(always)]
    fn route(&self, (geometry, band): (&Geometry, &Band), core: &Core) -> Route {
        let (Filters { taps, outputs, .. }, shape) = (&self.batch.0, &K::SHAPE);
        let filters = [*taps, *outputs];
        match (self.pointwise, geometry.in_plane()) {
            (true, 1) => {
                let several = T::FIXED_KC.is_some_and(|kc| *taps > kc);
                Route::Pixel(PartialRoom::new(shape, geometry.out_channels, 1, several))
            }
            (true, _) => Route::Pointwise(Pointwise::new(core, shape, geometry, filters)),
            (false, _) => Route::Indirect(Indirect::new(core, shape, (geometry, band), filters)),
        }
    }

    /// The bands of the output and the terms of the padding, if leaving out taps pays.
    #[inline]
    fn bands<'a>(
        &'a self,
        geometry: &'a Geometry,
    ) -> Option<(impl Iterator<Item = Band>, &'a [T::Accumulator])> {
        let terms = self.padding_terms.as_deref()?;
        Some((Band::all(geometry, GEMM_SHARE)?, terms))
    }

    /// The room for a band's bias, in whole cache lines.
    fn bias_room(geometry: &Geometry) -> usize {
        geometry.out_channels.next_multiple_of(CACHE_LINE)
    }

    /// The scratch of [`run_route`](Self::run_route) on any of `cores`.
    #[inline]
    fn route_bytes(&self, geometry: &Geometry, band: &Band, cores: &[Core]) -> usize {
        let most = Core::most(cores, |core| {
            let route = self.route((geometry, band), core);
            let cells = match &route {
                // Where a cell is one item, the image is its own column.
                Route::Pixel(_) if K::KR == 1 => 0,
                Route::Pixel(_) => self.batch.0.taps,
                Route::Pointwise(block) => block.packed_cells(),
                Route::Indirect(block) => block.packed_cells(),
            };
            scratch::bytes::<K::Cell>(cells).saturating_add(route.room().bytes)
        });
        most.saturating_add(Passes::<T, K>::COLUMN_BYTES)
    }

    /// Computes a part that lies within a band.
    fn run_route(
        &self,
        layer: &ConvLayer<T>,
        (geometry, band): (&Geometry, &Band),
        part: Part<'_, T>,
        picked: Option<Picked<'_, K::Cell, T::Accumulator>>,
        mut scratch: &mut [u8],
    ) {
        let route = self.route((geometry, band), &part.core);
        let mut passes =
            Passes::<T, K>::new(&self.batch.0, layer, part, route.room(), &mut scratch);
        if let Some((picker, bias)) = picked {
            passes = passes.for_band(picker, bias);
        }
        let (passes, packed) = (&mut passes, scratch::all(scratch));
        while passes.next_channels() {
            match &route {
                Route::Pixel(_) => passes.add_image(packed),
                Route::Pointwise(block) => block.run::<T, K>(passes, geometry, packed),
                Route::Indirect(block) => block.run::<T, K>(passes, geometry, packed),
            }
        }
    }
}

impl<T: GemmElement, K: SkippingKernel<T>> Driver<ConvLayer<T>, T> for GemmDriver<T, K> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, if self.pointwise { "gemm_pointwise" } else { "gemm_indirect" }]
    }

    fn reach(&self, layer: &ConvLayer<T>) -> Reach {
        if self.pointwise && layer.groups == 1 { Reach::Pixel } else { Reach::Window }
    }

    fn grain(&self, layer: &ConvLayer<T>, geometry: &Geometry, core: &Core) -> Grain {
        let sizes = [self.batch.0.taps, self.batch.0.outputs, geometry.in_plane()];
        let in_step = self.pointwise && gemm::reads_in_step(core, &K::SHAPE, sizes);
        Grain {
            channels: if layer.groups == 1 { K::MR } else { self.batch.0.outputs },
            rows: match geometry.x.output {
                1 if self.pointwise => K::NR,
                width => whole_vector_rows(width, K::LANES),
            },
            // Parts of the same rows each pack the same inputs, and parts of the same channels each read
            // the same weights.
            rows_first: layer.groups == 1 && geometry.out_plane() > layer.out_channels && !in_step,
        }
    }

    fn as_one_image(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        images: usize,
    ) -> Option<(&dyn Driver<ConvLayer<T>, T>, Geometry)> {
        if self.pointwise && images == 1 && geometry.in_plane() > 1 {
            return Some((self, geometry.of_pixels(geometry.in_plane())));
        }
        let fully_connected = self.pointwise && geometry.in_plane() == 1 && layer.groups == 1;
        let geometry = Batch::<T, K>::geometry(layer, images).filter(|_| fully_connected)?;
        Some((&self.batch, geometry))
    }

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry, cores: &[Core]) -> usize {
        let whole = self.route_bytes(geometry, &Band::whole(geometry), cores);
        let Some((bands, _)) = self.bands(geometry) else { return whole };
        let most =
            bands.map(|band| self.route_bytes(geometry, &band, cores)).fold(whole, usize::max);
        let bias = scratch::bytes::<T::Accumulator>(Self::bias_room(geometry));
        most.saturating_add(bias)
            .saturating_add(scratch::bytes::<K::Cell>(Picker::<K::Cell>::CELLS))
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let whole = &Band::whole(geometry);
        let Some((bands, terms)) = self.bands(geometry) else {
            return self.run_route(layer, (geometry, whole), part, None, scratch);
        };
        let (Filters { isa, prepared, .. }, kernel) = (&self.batch.0, layer.window.kernel);
        let bias =
            &mut scratch::take(&mut scratch, Self::bias_room(geometry))[..layer.out_channels];
        let room = scratch::take(&mut scratch, Picker::<K::Cell>::CELLS);
        for band in bands {
            let Some(rows) = band.rows_of(&part) else { continue };
            if band.area() < whole.area() {
                bias.copy_from_slice(K::bias(layer, prepared));
                skipping::add_skipped::<T, K>(bias, terms, &band, kernel[1]);
                let bare = Part { bare: true, ..part.band(rows.clone(), geometry.x.output) };
                let picked = Some((Picker { band: &band, kernel, room }, &*bias));
                self.run_route(layer, (geometry, &band), bare, picked, scratch);
                if isa.finish(layer, part.band(rows.clone(), geometry.x.output)) {
                    continue;
                }
            }
            self.run_route(
                layer,
                (geometry, whole),
                part.band(rows, geometry.x.output),
                None,
                scratch,
            );
        }
    }
}

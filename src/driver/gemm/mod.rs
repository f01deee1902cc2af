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
mod pointwise;

use alloc::boxed::Box;

use self::batch::Batch;
use self::element::{ConvKernel, Filters};
use self::indirect::Indirect;
use self::partials::PartialRoom;
use self::passes::Passes;
use self::pointwise::Pointwise;
use super::{Built, Driver, Grain, Part, scratch};
use crate::cpu::Core;
use crate::cpu::blocking::whole_vector_rows;
use crate::kernel::api::gemm::GemmElement;
use crate::layer::{ConvLayer, Geometry, Window};

struct GemmDriver<T: GemmElement, K: ConvKernel<T>> {
    /// It holds the filters, and runs them on a batch of single pixels.
    batch: Batch<T, K>,
    /// Whether each output pixel reads just the same pixel of the input.
    pointwise: bool,
}

/// Packs the layer's plain weights.
pub(crate) fn driver<T: GemmElement, K: ConvKernel<T>>(
    isa: K,
    layer: &mut ConvLayer<T>,
) -> Built<ConvLayer<T>, T> {
    let area = layer.window.kernel[0] * layer.window.kernel[1];
    let mut packed = layer.weights.to_panels([K::MR, K::KR, area])?;
    let prepared = K::prepare(layer, &mut packed)?;
    layer.weights = packed;
    let pointwise =
        layer.window == Window { dilation: layer.window.dilation, ..Window::new([1, 1]) };
    let (outputs, taps) = (layer.group_outputs(), layer.depth().div_ceil(K::KR) * area);
    let filters = Filters::<T, K> { isa, prepared, outputs, taps };
    Ok(Box::new(GemmDriver::<T, K> { batch: Batch::<T, K>(filters), pointwise }))
}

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

impl<T: GemmElement, K: ConvKernel<T>> GemmDriver<T, K> {
    #[inline(always)]
    fn route(&self, geometry: &Geometry, core: &Core) -> Route {
        let (Filters { taps, outputs, .. }, shape) = (&self.batch.0, &K::SHAPE);
        let filters = [*taps, *outputs];
        match (self.pointwise, geometry.in_plane()) {
            (true, 1) => {
                let several = T::FIXED_KC.is_some_and(|kc| *taps > kc);
                Route::Pixel(PartialRoom::new(shape, geometry.out_channels, 1, several))
            }
            (true, _) => Route::Pointwise(Pointwise::new(core, shape, geometry, filters)),
            (false, _) => Route::Indirect(Indirect::new(core, shape, geometry, filters)),
        }
    }
}

impl<T: GemmElement, K: ConvKernel<T>> Driver<ConvLayer<T>, T> for GemmDriver<T, K> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, if self.pointwise { "gemm_pointwise" } else { "gemm_indirect" }]
    }

    fn grain(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> Grain {
        Grain {
            channels: if layer.groups == 1 { K::MR } else { self.batch.0.outputs },
            rows: whole_vector_rows(geometry.x.output, K::LANES),
            // Parts of the same rows each pack the same inputs, and parts of the same channels each read
            // the same weights.
            rows_first: layer.groups == 1 && geometry.out_plane() > layer.out_channels,
        }
    }

    fn for_batch(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        images: usize,
    ) -> Option<(&dyn Driver<ConvLayer<T>, T>, Geometry)> {
        let fully_connected = self.pointwise && geometry.in_plane() == 1 && layer.groups == 1;
        let geometry = Batch::<T, K>::geometry(layer, images).filter(|_| fully_connected)?;
        Some((&self.batch, geometry))
    }

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry) -> usize {
        let most = Core::most(|core| {
            let route = self.route(geometry, core);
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

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let route = self.route(geometry, &part.core);
        let passes =
            &mut Passes::<T, K>::new(&self.batch.0, layer, part, route.room(), &mut scratch);
        let packed = scratch::all(scratch);
        while passes.next_channels() {
            match &route {
                Route::Pixel(_) => passes.add_image(packed),
                Route::Pointwise(block) => block.run::<T, K>(passes, geometry, packed),
                Route::Indirect(block) => block.run::<T, K>(passes, geometry, packed),
            }
        }
    }
}

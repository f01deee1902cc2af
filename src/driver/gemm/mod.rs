//! Dense and grouped convolutions in the standard order, on weights that are packed in panels.
//!
//! A block of pixels is staged for some input channels at a time, and multiplied by their weights.
//! Where a pass ends changes no bit, but in f16, whose passes are the runs of its definition.

mod batch;
mod feed;
pub(super) mod panels;
mod pointwise;
mod rows;
mod sums;

use alloc::boxed::Box;

use self::batch::Batch;
use self::feed::Feed;
use self::pointwise::Pointwise;
use self::rows::Rows;
use self::sums::{PIXEL_BYTES, Room, Sums};
use super::cuts::whole_vector_rows;
use super::{Built, Driver, Grain, Part, scratch};
use crate::cpu::Core;
use crate::kernel::api::gemm::Summand;
use crate::layer::ConvLayer;
use crate::layer::geometry::{Geometry, Window};
use crate::layer::weights::PANEL;

struct Dense<K> {
    isa: K,
    /// The output channels of each group, and the cells of a filter.
    outputs: usize,
    taps: usize,
    /// Whether each output pixel reads just the same pixel of the input.
    pointwise: bool,
    batch: Batch<K>,
}

/// Packs the layer's plain weights.
pub(crate) fn driver<T: Summand, K: Feed<T>>(
    isa: K,
    layer: &mut ConvLayer<T>,
) -> Built<ConvLayer<T>, T> {
    let area = layer.window.kernel[0] * layer.window.kernel[1];
    layer.weights = layer.weights.to_panels([K::CHANNELS, area])?;
    K::packed(layer)?;
    let pointwise =
        layer.window == Window { dilation: layer.window.dilation, ..Window::new([1, 1]) };
    let (outputs, taps) = (layer.group_outputs(), layer.depth().div_ceil(K::CHANNELS) * area);
    Ok(Box::new(Dense { isa, outputs, taps, pointwise, batch: Batch(isa) }))
}

/// How the input gets to the product.
#[derive(PartialEq)]
enum Route {
    /// A fully connected layer needs none.
    Pixel,
    Pointwise,
    Rows,
}

impl<K> Dense<K> {
    fn pixel_room<T: Summand>(&self, layer: &ConvLayer<T>) -> Room {
        Room::new(layer, 1, T::RUN.is_some_and(|run| self.taps > run))
    }

    fn route(&self, geometry: &Geometry) -> Route {
        match (self.pointwise, geometry.in_plane()) {
            (true, 1) => Route::Pixel,
            (true, _) => Route::Pointwise,
            (false, _) => Route::Rows,
        }
    }
}

impl<T: Summand, K: Feed<T>> Driver<ConvLayer<T>, T> for Dense<K> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, if self.pointwise { "gemm_pointwise" } else { "gemm_indirect" }]
    }

    fn grain(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> Grain {
        Grain {
            channels: if layer.groups == 1 { PANEL } else { self.outputs },
            rows: whole_vector_rows(geometry.x.output, K::LANES),
            // Parts of the same channels each read the same weights instead.
            rows_first: layer.groups == 1 && geometry.out_plane() > layer.out_channels,
        }
    }

    fn for_batch(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        images: usize,
    ) -> Option<(&dyn Driver<ConvLayer<T>, T>, Geometry)> {
        let fits = self.route(geometry) == Route::Pixel && layer.groups == 1;
        let geometry = Batch::<K>::geometry::<T>(layer, images).filter(|_| fits)?;
        Some((&self.batch, geometry))
    }

    fn scratch(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> usize {
        let bytes =
            |cells, room: Room| scratch::bytes::<K::Cell>(cells).saturating_add(room.bytes::<T>());
        let most = match self.route(geometry) {
            Route::Pixel => {
                bytes(if K::CHANNELS > 1 { self.taps } else { 0 }, self.pixel_room(layer))
            }
            Route::Pointwise => Core::most(|core| {
                let block = Pointwise::new::<T, K>(layer, geometry, core);
                bytes(block.len(), block.room)
            }),
            Route::Rows => Core::most(|core| {
                let block = Rows::new::<T, K>(layer, geometry, core);
                bytes(block.len(), block.room)
            }),
        };
        most.saturating_add(PIXEL_BYTES)
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let (isa, filters, core) = (self.isa, (layer, [self.outputs, self.taps]), &{ part.core });
        match self.route(geometry) {
            Route::Pixel => {
                Sums::<T, K>::new(isa, filters, part, self.pixel_room(layer), &mut scratch)
                    .for_each_share(|sums| sums.add_image(scratch::all(scratch)))
            }
            Route::Pointwise => {
                let block = Pointwise::new::<T, K>(layer, geometry, core);
                Sums::<T, K>::new(isa, filters, part, block.room, &mut scratch)
                    .for_each_share(|sums| block.run(sums, geometry, scratch::all(scratch)));
            }
            Route::Rows => {
                let block = Rows::new::<T, K>(layer, geometry, core);
                Sums::<T, K>::new(isa, filters, part, block.room, &mut scratch)
                    .for_each_share(|sums| block.run(sums, geometry, scratch::all(scratch)));
            }
        }
    }
}

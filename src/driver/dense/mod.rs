//! Dense and grouped convolutions in the standard order, on weights that are packed in panels.
//!
//! A block of pixels is staged for some input channels at a time, and multiplied by their weights.
//! Sums wait in the output between such passes, which changes no bit.

mod batch;
pub(super) mod panels;
mod pointwise;
mod rows;
mod sums;

use alloc::boxed::Box;

use self::batch::Batch;
use self::pointwise::Pointwise;
use self::rows::Rows;
use self::sums::{PIXEL_LEN, Sums};
use super::cuts::whole_vector_rows;
use super::{Built, Driver, Grain, Part, scratch};
use crate::geometry::{Geometry, Window};
use crate::kernel::Core;
use crate::kernel::contract::dense::DenseKernels;
use crate::layer::ConvLayer;
use crate::weights::PANEL;

struct Dense<K> {
    isa: K,
    /// The output channels of each group.
    outputs: usize,
    /// Whether each output pixel reads just the same pixel of the input.
    pointwise: bool,
    batch: Batch<K>,
}

pub(crate) fn driver<K: DenseKernels>(isa: K, layer: &ConvLayer) -> Built<ConvLayer> {
    let pointwise =
        layer.window == Window { dilation: layer.window.dilation, ..Window::new([1, 1]) };
    Ok(Box::new(Dense { isa, outputs: layer.group_outputs(), pointwise, batch: Batch(isa) }))
}

/// How the input gets to the product.
#[derive(PartialEq)]
enum Route {
    /// A fully connected layer needs none.
    Pixel,
    Pointwise,
    Rows,
}

impl<K: DenseKernels> Dense<K> {
    fn route(&self, geometry: &Geometry) -> Route {
        match (self.pointwise, geometry.in_plane()) {
            (true, 1) => Route::Pixel,
            (true, _) => Route::Pointwise,
            (false, _) => Route::Rows,
        }
    }
}

impl<K: DenseKernels> Driver<ConvLayer> for Dense<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        [K::NAME, if self.pointwise { "dense_pointwise" } else { "dense_direct" }]
    }

    fn grain(&self, layer: &ConvLayer, geometry: &Geometry) -> Grain {
        Grain {
            channels: if layer.groups == 1 { PANEL } else { self.outputs },
            rows: whole_vector_rows(geometry.x.output, K::LANES),
            // Parts of the same channels each read the same weights instead.
            rows_first: layer.groups == 1 && geometry.out_plane() > layer.out_channels,
        }
    }

    fn for_batch(
        &self,
        layer: &ConvLayer,
        geometry: &Geometry,
        images: usize,
    ) -> Option<(&dyn Driver<ConvLayer>, Geometry)> {
        let fits = self.route(geometry) == Route::Pixel && layer.groups == 1;
        let geometry = Batch::<K>::geometry(layer, images).filter(|_| fits)?;
        Some((&self.batch, geometry))
    }

    fn scratch(&self, layer: &ConvLayer, geometry: &Geometry) -> usize {
        let staged = match self.route(geometry) {
            Route::Pixel => 0,
            Route::Pointwise => Core::most(|core| Pointwise::new::<K>(layer, geometry, core).len()),
            Route::Rows => Core::most(|core| Rows::new::<K>(layer, geometry, core).len()),
        };
        scratch::bytes::<f32>(staged.saturating_add(PIXEL_LEN))
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, part: Part<'_>, mut scratch: &mut [u8]) {
        let (pixel, staged) = (scratch::take(&mut scratch, PIXEL_LEN), scratch::all(scratch));
        let (isa, outputs, core) = (self.isa, self.outputs, &{ part.core });
        let mut sums = Sums { isa, layer, epilogue: part.epilogue(layer), part, outputs, pixel };
        match self.route(geometry) {
            Route::Pixel => sums.add_image(),
            Route::Pointwise => {
                Pointwise::new::<K>(layer, geometry, core).run(sums, geometry, staged)
            }
            Route::Rows => Rows::new::<K>(layer, geometry, core).run(sums, geometry, staged),
        }
    }
}

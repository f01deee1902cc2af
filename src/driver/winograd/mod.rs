//! Dense 3x3 convolutions of stride 1 by Winograd's F(4x4, 3x3): a quarter of the multiplications.
//!
//! A block of tiles is transformed into 36 matrices of `[input channel][tile]`, one per point. The
//! GEMM turns each into `[output channel][tile]`, for some channels at a time, and those
//! are transformed straight into the output. The scratch does not grow with the image, but takes up to
//! 14 KiB an input channel.
//!
//! Threads take rows of their own where those are many and their blocks small. Otherwise they
//! [transform a band of rows together](super::sharing), and each then takes some of its output channels.

mod block;
pub(crate) mod float;
pub(crate) mod int8;
mod layout;

use self::block::{Block, Points, Steps};
use self::layout::Layout;
use super::sharing::{Packer, Share, Sharing};
use super::{Driver, Grain, Part, pieces, scratch};
use crate::base::Result;
use crate::cpu::Core;
use crate::cpu::blocking::winograd as blocking;
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::Item;

/// The loops over blocks, around the steps of one element type.
struct Winograd<S>(S);

impl<T: Item, S: Steps<T>> Driver<ConvLayer<T>, T> for Winograd<S> {
    fn name(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> [&'static str; 2] {
        self.0.name(layer, geometry)
    }

    fn grain(&self, _: &ConvLayer<T>, geometry: &Geometry) -> Grain {
        let channels = S::SHAPE.mr;
        if S::ONE_VECTOR {
            let rows = 4 * Layout::own::<T, S>(geometry, &Core::DEFAULT).rows;
            return Grain { channels, rows, rows_first: true };
        }
        Grain {
            channels,
            rows: 4,
            rows_first: geometry.out_plane() >= blocking::ROWS_FIRST_OUTPUTS
                && !S::shares(geometry),
        }
    }

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry) -> usize {
        Core::most(|core| Layout::own::<T, S>(geometry, core).scratch::<T, S>(geometry))
    }

    fn for_call(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        threads: usize,
    ) -> Result<Option<&dyn Driver<ConvLayer<T>, T>>> {
        self.0.for_call(layer, geometry, threads)
    }

    fn packer(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        core: &Core,
        threads: usize,
    ) -> Option<(&dyn Packer<ConvLayer<T>, T>, Sharing)> {
        let grain = self.grain(layer, geometry);
        let rows = geometry.y.output.div_ceil(grain.rows);
        let shares = match S::ONE_VECTOR {
            true => blocking::fused::shares(
                core,
                geometry.in_channels * size_of::<S::Point>(),
                rows,
                threads,
            ),
            false => !grain.rows_first,
        };
        (shares && geometry.x.output <= blocking::MAX_SHARED_COLUMNS).then(|| {
            let layout = |core: &Core| Layout::shared::<T, S>(geometry, core);
            let any = layout(&Core::DEFAULT);
            let blocks = any.band / any.rows * any.strips;
            let sharing = Sharing {
                rows: 4 * any.band,
                matrices: any.matrices * blocks,
                pitch: any.input_bytes,
                channel_bytes: 36 / any.matrices * any.pitch * size_of::<S::Point>(),
                bytes: any.all_input_bytes::<T, S>(blocks),
                scratch: Core::most(|core| layout(core).scratch::<T, S>(geometry)),
            };
            (self as _, sharing)
        })
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        let (Self(steps), core, shared) = (self, part.core, part.packed);
        let layout = &match shared {
            Some(_) => Layout::shared::<T, S>(geometry, &core),
            None => Layout::own::<T, S>(geometry, &core),
        };
        let own = scratch::take(&mut scratch, layout.point_bytes::<T, S>());
        for (index, [rows, columns]) in
            layout.blocks(part.rows.clone(), geometry.x.output).enumerate()
        {
            let block = &Block { core, layer, geometry, layout, rows, columns };
            let shared = shared.map(|band| &band[layout.matrices * index * layout.input_bytes..]);
            let mut points = Points::new(layout, own, shared);
            if let Some(inputs) = points.own_inputs() {
                steps.transform_inputs(block, part.input, 0..layer.in_channels, inputs, scratch);
            }
            for channels in pieces(part.channels.clone(), layout.channels) {
                steps.multiply(block, &channels, &mut points, scratch);
                steps.transform_outputs(block, points.products(), &mut part, channels, scratch);
            }
        }
    }
}

impl<T: Item, S: Steps<T>> Packer<ConvLayer<T>, T> for Winograd<S> {
    fn pack(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        share: Share<'_, T>,
        scratch: &mut [u8],
    ) {
        let Share { input, channels, rows, packed, core } = share;
        let layout = &Layout::shared::<T, S>(geometry, &core);
        let mut packed = packed.items();
        for [rows, columns] in layout.blocks(rows, geometry.x.output) {
            let block = &Block { core, layer, geometry, layout, rows, columns };
            self.0.transform_inputs(
                block,
                input,
                channels.clone(),
                packed.split_off_rows(layout.matrices),
                scratch,
            );
        }
    }
}

//! Dense 3x3 convolutions of stride 1 by Winograd's F(4x4, 3x3): a quarter of the multiplications.
//!
//! A block of tiles is transformed into 36 matrices of `[input channel][tile]`, one per point. The
//! GEMM turns each into `[output channel][tile]`, for some channels at a time, and those
//! are transformed straight into the output. The scratch does not grow with the image, but takes up to
//! 14 KiB an input channel.
//!
//! Threads take rows of their own where those are many and their blocks small. Otherwise they
//! [transform a band together](super::sharing), and each then takes some of its output channels.

mod block;
pub(crate) mod float;
pub(crate) mod int8;
mod layout;

use core::ops::Range;

use self::block::{Block, Points, Steps};
use self::layout::Layout;
use super::sharing::{Packer, Share, Sharing};
use super::{Driver, Grain, Packed, Part, pieces, scratch};
use crate::base::Result;
use crate::cpu::Core;
use crate::cpu::blocking::winograd as blocking;
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::Item;

/// The loops over blocks, around the steps of one element type.
struct Winograd<S>(S);

impl<S> Winograd<S> {
    /// Takes some output `channels` of a block from its transformed inputs to the output.
    fn finish<T: Item>(
        &self,
        block: &Block<'_, T>,
        channels: Range<usize>,
        points: &mut Points<'_>,
        part: &mut Part<'_, T>,
        scratch: &mut [u8],
    ) where
        S: Steps<T>,
    {
        self.0.multiply(block, &channels, points, scratch);
        self.0.transform_outputs(block, points.products(), part, channels, scratch);
    }
}

impl<T: Item, S: Steps<T>> Driver<ConvLayer<T>, T> for Winograd<S> {
    fn name(&self, layer: &ConvLayer<T>, geometry: &Geometry) -> [&'static str; 2] {
        self.0.name(layer, geometry)
    }

    fn grain(&self, _: &ConvLayer<T>, geometry: &Geometry, _: &Core) -> Grain {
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

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry, cores: &[Core]) -> usize {
        Core::most(cores, |core| Layout::own::<T, S>(geometry, core).scratch::<T, S>(geometry))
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
        let grain = self.grain(layer, geometry, core);
        let rows = geometry.y.output.div_ceil(grain.rows);
        let shares = match S::ONE_VECTOR {
            true => blocking::fused::shares(
                core,
                geometry.in_channels * size_of::<S::Point>(),
                rows,
                threads,
            ),
            false => !grain.rows_first && geometry.x.output <= blocking::MAX_SHARED_COLUMNS,
        };
        shares.then(|| {
            let layout = |core: &Core| Layout::shared::<T, S>(geometry, core);
            let any = layout(&Core::DEFAULT);
            let sharing = Sharing {
                rows: 4 * any.band[0],
                columns: 4 * any.band[1],
                matrices: any.matrices * any.band_blocks(),
                pitch: any.input_bytes,
                channel_bytes: 36 / any.matrices * any.pitch * size_of::<S::Point>(),
                bytes: any.all_input_bytes::<T, S>(),
                scratch: Core::most(Core::ALL, |core| layout(core).scratch::<T, S>(geometry)),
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
        let (Self(steps), core, width) = (self, part.core, geometry.x.output);
        let layout = &match part.packed {
            Some(_) => Layout::shared::<T, S>(geometry, &core),
            None => Layout::own::<T, S>(geometry, &core),
        };
        let (own, all) =
            (scratch::take(&mut scratch, layout.point_bytes::<T, S>()), part.channels.clone());
        let block =
            |[rows, columns]: [_; 2]| Block { core, layer, geometry, layout, rows, columns };
        let (rows, channels) = (part.rows.clone(), || pieces(all.clone(), layout.channels));
        let Some(Packed { bytes, column }) = part.packed else {
            for block in layout.blocks([rows, 0..width]).map(block) {
                let points = &mut Points::new(layout, own, None);
                let inputs = points.own_inputs().expect("they are not shared");
                steps.transform_inputs(&block, part.input, 0..layer.in_channels, inputs, scratch);
                channels().for_each(|own| self.finish(&block, own, points, &mut part, scratch));
            }
            return;
        };
        // Some channels take every block before the next begin, so that a band reads the weights once.
        let band = [rows, column..width.min(column + 4 * layout.band[1])];
        for channels in channels() {
            for (index, block) in layout.blocks(band.clone()).map(block).enumerate() {
                let inputs = &bytes[index * layout.matrices * layout.input_bytes..];
                let points = &mut Points::new(layout, own, Some(inputs));
                self.finish(&block, channels.clone(), points, &mut part, scratch);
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
        let Share { input, channels, rows, columns, packed, core } = share;
        let layout = &Layout::shared::<T, S>(geometry, &core);
        let band = &Block { core, layer, geometry, layout, rows, columns };
        self.0.transform_inputs(band, input, channels, packed.items(), scratch);
    }
}

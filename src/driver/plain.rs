//! Runs the reference, for the element types that have no kernels yet.

use alloc::boxed::Box;

use super::{Built, Driver, Grain, Part, scratch};
use crate::element::Item;
use crate::geometry::Geometry;
use crate::layer::ConvLayer;
use crate::reference::Reference;

struct Plain<T: Item>(Reference<ConvLayer<T>, T>);

pub(crate) fn driver<T: Item>(reference: Reference<ConvLayer<T>, T>) -> Built<ConvLayer<T>, T> {
    Ok(Box::new(Plain(reference)))
}

impl<T: Item> Driver<ConvLayer<T>, T> for Plain<T> {
    fn name(&self, _: &ConvLayer<T>, _: &Geometry) -> [&'static str; 2] {
        ["portable", "plain"]
    }

    fn grain(&self, _: &ConvLayer<T>, _: &Geometry) -> Grain {
        Grain { channels: 1, rows: 1, rows_first: false }
    }

    fn scratch(&self, _: &ConvLayer<T>, geometry: &Geometry) -> usize {
        scratch::bytes::<T>(geometry.out_plane())
    }

    fn run(
        &self,
        layer: &ConvLayer<T>,
        geometry: &Geometry,
        mut part: Part<'_, T>,
        mut scratch: &mut [u8],
    ) {
        assert!(part.residual.is_none(), "no residual yet");
        let plane = scratch::take(&mut scratch, geometry.out_plane());
        let pixels = part.rows.start * geometry.x.output..part.rows.end * geometry.x.output;
        for (index, channel) in part.channels.clone().enumerate() {
            (self.0)(layer, geometry, part.input, channel, plane);
            part.output.row(index).copy_from_slice(&plane[pixels.clone()]);
        }
    }
}

//! Any pooling, a plane at a time.

use alloc::boxed::Box;

use super::{Built, Driver, Grain, Part};
use crate::geometry::Geometry;
use crate::kernel::Isa;
use crate::layer::PoolLayer;

struct General;

pub(crate) fn driver<K: Isa>(_: K, _: &PoolLayer) -> Built<PoolLayer> {
    Ok(Box::new(General))
}

impl Driver<PoolLayer> for General {
    fn name(&self, _: &PoolLayer, _: &Geometry) -> [&'static str; 2] {
        ["portable", "general"]
    }

    fn grain(&self, _: &PoolLayer, geometry: &Geometry) -> Grain {
        Grain { channels: 1, rows: geometry.y.output, rows_first: false }
    }

    fn scratch(&self, _: &PoolLayer, _: &Geometry) -> usize {
        0
    }

    fn run(&self, layer: &PoolLayer, geometry: &Geometry, mut part: Part<'_>, _: &mut [f32]) {
        for (index, channel) in part.channels.clone().enumerate() {
            crate::reference::pool::standard(
                layer,
                geometry,
                part.input,
                channel,
                part.output.row(index),
            );
        }
    }
}

//! Any convolution, one output at a time.

use alloc::boxed::Box;

use super::{Built, Driver, Grain, Part};
use crate::arith;
use crate::geometry::Geometry;
use crate::kernel::contract::common::CommonKernels;
use crate::layer::ConvLayer;

struct General<K>(K);

pub(crate) fn driver<K: CommonKernels>(isa: K, _: &ConvLayer) -> Built<ConvLayer> {
    Ok(Box::new(General(isa)))
}

impl<K: CommonKernels> Driver<ConvLayer> for General<K> {
    fn name(&self, _: &ConvLayer, _: &Geometry) -> [&'static str; 2] {
        ["portable", "general"]
    }

    fn grain(&self, _: &ConvLayer, _: &Geometry) -> Grain {
        Grain { channels: 1, rows: 1, rows_first: false }
    }

    fn scratch(&self, _: &ConvLayer, _: &Geometry) -> usize {
        0
    }

    fn run(&self, layer: &ConvLayer, geometry: &Geometry, mut part: Part<'_>, _: &mut [f32]) {
        let (Geometry { y, x, .. }, taps) = (geometry, geometry.y.kernel * geometry.x.kernel);
        for (index, channel) in part.channels.clone().enumerate() {
            let sums = part.output.row(index);
            sums.fill(layer.bias[channel]);
            for (k, &weight) in layer.filter(channel).iter().enumerate() {
                let plane = geometry
                    .plane(part.input, channel / layer.group_outputs() * layer.depth() + k / taps);
                for (row, sums) in part.rows.clone().zip(sums.chunks_mut(x.output)) {
                    let (row, tap) = (y.position(row, k % taps / x.kernel), k % x.kernel);
                    for (column, sum) in sums.iter_mut().enumerate() {
                        let at = row.zip(x.position(column, tap));
                        *sum = arith::mla(
                            *sum,
                            at.map_or(0.0, |(y, column)| plane[y * x.input + column]),
                            weight,
                        );
                    }
                }
            }
            part.finish(self.0, layer, index, 0..part.rows.len() * x.output);
        }
    }
}

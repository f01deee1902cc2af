//! The orders of `SlidingwindowConv3x3s1Faster` and `SlidingwindowConv3x3s2Faster`.

use super::taps::Taps;
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::arith::ARMV7;
use crate::reference::conv::epilogue;
use crate::reference::fill;

pub(crate) fn plane(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let leftover = channel >= layer.out_channels / 4 * 4;
    let orders = match (layer.window.stride[0], ARMV7) {
        (2, false) => ["061728345", "012345678"],
        (2, true) if leftover => ["768102435", "102435768"],
        _ => ["012345678"; 2],
    };
    fill(geometry, plane, |y, x| {
        let scalar = ARMV7 && leftover && x >= (geometry.x.output + 3) / 8 * 8;
        let sum = Taps::of(layer, geometry, image, channel, [y, x]).fold(
            layer.bias[channel],
            |sum, taps| {
                if scalar {
                    sum + taps.scalar_sum("012345678")
                } else {
                    taps.mla(sum, orders[y % 2])
                }
            },
        );
        epilogue(layer, channel, sum)
    });
}

//! The standard order of a convolution, and what the other orders share with it.

use super::{cell, fill};
use crate::arith;
use crate::geometry::Geometry;
use crate::layer::ConvLayer;

/// The bias, then input channels ascending, then taps row by row.
pub(crate) fn standard(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let [rows, columns] = layer.window.kernel;
    let first = channel / layer.group_outputs() * layer.depth();
    fill(geometry, plane, |y, x| {
        let mut sum = layer.bias[channel];
        for index in 0..layer.depth() {
            let input = geometry.plane(image, first + index);
            for row in 0..rows {
                for column in 0..columns {
                    let value = cell(geometry, input, [y, x], [row, column]).unwrap_or(0.0);
                    let tap = (index * rows + row) * columns + column;
                    sum = arith::mla(sum, value, layer.weights.get(channel, tap));
                }
            }
        }
        finish(layer, channel, sum)
    });
}

/// The steps after the sum: scale, shift, activation.
pub(crate) fn finish(layer: &ConvLayer, channel: usize, sum: f32) -> f32 {
    layer.activation_of(channel).apply(match layer.scale_shift_of(channel) {
        Some([scale, shift]) => arith::add(arith::mul(sum, scale), shift),
        None => sum,
    })
}

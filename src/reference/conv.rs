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
    let filter = layer.filter(channel);
    fill(geometry, plane, |y, x| {
        let mut sum = layer.bias[channel];
        for (index, weights) in filter.chunks(rows * columns).enumerate() {
            let input = geometry.plane(image, first + index);
            for row in 0..rows {
                for column in 0..columns {
                    let value = cell(geometry, input, [y, x], [row, column]).unwrap_or(0.0);
                    sum = arith::mla(sum, value, weights[row * columns + column]);
                }
            }
        }
        finish(layer, channel, sum)
    });
}

/// The steps after the sum: scale, shift, activation.
pub(super) fn finish(layer: &ConvLayer, channel: usize, sum: f32) -> f32 {
    layer.activation.apply(match layer.scale_shift_of(channel) {
        Some([scale, shift]) => arith::add(arith::mul(sum, scale), shift),
        None => sum,
    })
}

/// The nine inputs and weights of one output and one input channel of a 3x3 convolution, numbered
/// row by row. An order is a string of those numbers.
pub(super) struct Taps<'a> {
    pub inputs: [f32; 9],
    pub weights: &'a [f32; 9],
}

impl<'a> Taps<'a> {
    /// The taps of output `at` of `channel`, for each of its input channels in turn.
    pub fn of(
        layer: &'a ConvLayer,
        geometry: &'a Geometry,
        image: &'a [f32],
        channel: usize,
        at: [usize; 2],
    ) -> impl Iterator<Item = Self> {
        let first = channel / layer.group_outputs() * layer.depth();
        layer.filter(channel).as_chunks().0.iter().enumerate().map(move |(index, weights)| {
            let plane = geometry.plane(image, first + index);
            let inputs = core::array::from_fn(|tap| {
                cell(geometry, plane, at, [tap / 3, tap % 3]).unwrap_or(0.0)
            });
            Self { inputs, weights }
        })
    }

    /// The input and the weight of each tap in `order`.
    pub fn in_order(&self, order: &str) -> impl Iterator<Item = (f32, f32)> {
        order
            .bytes()
            .map(|digit| usize::from(digit - b'0'))
            .map(|tap| (self.inputs[tap], self.weights[tap]))
    }

    /// Adds the taps to `sum` with the vector unit's multiply-add.
    pub fn mla(&self, sum: f32, order: &str) -> f32 {
        self.in_order(order).fold(sum, |sum, (input, weight)| arith::mla(sum, input, weight))
    }

    /// The rounded products, added from the left by scalar code, which keeps subnormals.
    pub fn scalar_sum(&self, order: &str) -> f32 {
        self.in_order(order).fold(-0.0, |sum, (input, weight)| sum + input * weight)
    }
}

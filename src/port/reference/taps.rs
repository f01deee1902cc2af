//! What the orders of the 3x3 convolutions are written in.

use crate::layer::{ConvLayer, Geometry};
use crate::numeric::arith;
use crate::reference::cell;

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

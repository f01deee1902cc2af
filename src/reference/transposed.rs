//! The order of a transposed convolution.

use super::conv::finish;
use super::fill;
use crate::arith;
use crate::geometry::{Axis, Geometry};
use crate::layer::ConvLayer;

/// The taps that land on `output` from any whole position, last first, and the input there. A
/// position outside the input holds zero.
fn taps(axis: &Axis, output: usize) -> impl Iterator<Item = (usize, Option<usize>)> {
    (0..axis.kernel).rev().filter_map(move |tap| {
        let distance = (output + axis.before) as isize - (tap * axis.dilation) as isize;
        let input = usize::try_from(distance / axis.stride as isize).ok();
        (distance % axis.stride as isize == 0).then(|| (tap, input.filter(|&at| at < axis.input)))
    })
}

/// The bias, then input channels ascending, then their cells row by row.
pub(crate) fn plane(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let transposed = layer.transposed.as_deref().expect("a transposed layer");
    let first = channel / layer.group_outputs() * layer.depth();
    fill(geometry, plane, |y, x| {
        let mut sum = layer.bias[channel];
        for index in 0..layer.depth() {
            let input = geometry.plane(image, first + index);
            for (row, y) in taps(&geometry.y, y) {
                for (column, x) in taps(&geometry.x, x) {
                    let value = y.zip(x).map_or(0.0, |(y, x)| input[y * geometry.x.input + x]);
                    sum = arith::mla(sum, value, transposed.weight(channel, index, [row, column]));
                }
            }
        }
        finish(layer, channel, sum)
    });
}

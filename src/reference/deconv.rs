//! The order of accumulation in a deconvolution.

use super::conv::Accumulate;
use super::fill;
use crate::layer::{Axis, ConvLayer, Geometry};

/// The taps that land on `output` from any whole position, last first, and the input there. A
/// position outside the input holds zero.
fn taps(axis: &Axis, output: usize) -> impl Iterator<Item = (usize, Option<usize>)> {
    (0..axis.kernel).rev().filter_map(move |tap| {
        let distance = (output + axis.before) as isize - (tap * axis.dilation) as isize;
        let input = usize::try_from(distance / axis.stride as isize).ok();
        (distance % axis.stride as isize == 0).then(|| (tap, input.filter(|&at| at < axis.input)))
    })
}

/// The bias, then input channels ascending, then their pixels row by row.
pub(crate) fn plane<T: Accumulate>(
    layer: &ConvLayer<T>,
    geometry: &Geometry,
    image: &[T],
    channel: usize,
    plane: &mut [T],
) {
    let deconv = layer.as_deconv();
    let first = channel / layer.group_outputs() * layer.depth();
    fill(geometry, plane, |y, x| {
        let area = taps(&geometry.y, y).count() * taps(&geometry.x, x).count();
        let mut acc = T::start(layer, channel, area);
        for index in 0..layer.depth() {
            let input = geometry.plane(image, first + index);
            for (row, y) in taps(&geometry.y, y) {
                for (column, x) in taps(&geometry.x, x) {
                    let value = y.zip(x).map(|(y, x)| input[y * geometry.x.input + x]);
                    T::add(&mut acc, value, deconv.weight(channel, index, [row, column]));
                }
            }
        }
        T::end(layer, channel, acc)
    });
}

//! A resize: along the rows first, and then between them.

use super::fill;
use crate::layer::{Axis, Geometry, ResizeLayer, Sampling};
use crate::numeric::Real;

pub(crate) fn plane<T: Real>(
    layer: &ResizeLayer,
    geometry: &Geometry,
    image: &[T],
    channel: usize,
    plane: &mut [T],
) {
    let input = geometry.plane(image, channel);
    fill(geometry, plane, |y, x| {
        sample(layer.sampling, &geometry.y, y, |row| {
            sample(layer.sampling, &geometry.x, x, |column| input[row * geometry.x.input + column])
        })
    });
}

/// Output number `index` of an axis, whose inputs `input_at` gives.
fn sample<T: Real>(
    sampling: Sampling,
    axis: &Axis,
    index: usize,
    input_at: impl Fn(usize) -> T,
) -> T {
    let [index, input, output] = [index, axis.input, axis.output].map(|number| number as u128);
    let (position, unit) = match sampling {
        Sampling::Nearest => (index * input / output, 1),
        Sampling::HalfPixel => (((2 * index + 1) * input).saturating_sub(output), 2 * output),
        Sampling::Corners => (index * (input - 1), (output - 1).max(1)),
    };
    let position = position.min((input - 1) * unit);
    let first = (position / unit) as usize;
    let fraction = T::resize_fraction((position % unit) as f64 / unit as f64);
    if fraction == 0.0 {
        return input_at(first);
    }
    input_at(first).times(T::narrow(1.0 - fraction)).mla(input_at(first + 1), T::narrow(fraction))
}

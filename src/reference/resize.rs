//! A resize: along the rows first, and then between them.

use super::fill;
use crate::layer::geometry::{Axis, Geometry};
use crate::layer::{ResizeLayer, Sampling};
use crate::numeric::element::Real;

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

/// Output number `index` of an axis, whose inputs `cell` gives.
fn sample<T: Real>(sampling: Sampling, axis: &Axis, index: usize, cell: impl Fn(usize) -> T) -> T {
    let [index, input, output] = [index, axis.input, axis.output].map(|number| number as u128);
    let (position, unit) = match sampling {
        Sampling::Nearest => (index * input / output, 1),
        Sampling::HalfPixel => (((2 * index + 1) * input).saturating_sub(output), 2 * output),
        Sampling::Corners => (index * (input - 1), (output - 1).max(1)),
    };
    let position = position.min((input - 1) * unit);
    let first = (position / unit) as usize;
    let share = T::share((position % unit) as f64 / unit as f64);
    if share == 0.0 {
        return cell(first);
    }
    cell(first).times(T::narrow(1.0 - share)).mla(cell(first + 1), T::narrow(share))
}

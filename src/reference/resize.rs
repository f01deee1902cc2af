//! A resize: along the rows first, and then between them.

use super::fill;
use crate::layer::{Axis, Geometry, ResizeLayer, Sampling};
use crate::numeric::Real;
use crate::quant::{resize_fraction, round};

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

/// The same for bytes, which `FLIP` makes signed. Nothing is fused, and only the last sum becomes a byte.
pub(crate) fn int8<const FLIP: u8>(
    layer: &ResizeLayer,
    geometry: &Geometry,
    image: &[u8],
    channel: usize,
    plane: &mut [u8],
) {
    let (input, width) = (geometry.plane(image, channel), geometry.x.input);
    let blend = |axis: &Axis, index: usize, input_at: &dyn Fn(usize) -> f32| {
        let (first, exact) = position(layer.sampling, axis, index);
        match resize_fraction(exact) {
            0.0 => input_at(first),
            fraction => input_at(first) * (1.0 - fraction) + input_at(first + 1) * fraction,
        }
    };
    fill(geometry, plane, |y, x| {
        let value = blend(&geometry.y, y, &|row| {
            blend(&geometry.x, x, &|column| f32::from((input[row * width + column] ^ FLIP) as i8))
        });
        round(value) as u8 ^ FLIP
    });
}

/// The input at or before output number `index` of an axis, and the fraction of the way to the next.
fn position(sampling: Sampling, axis: &Axis, index: usize) -> (usize, f64) {
    let [index, input, output] = [index, axis.input, axis.output].map(|number| number as u128);
    let (position, unit) = match sampling {
        Sampling::Nearest => (index * input / output, 1),
        Sampling::HalfPixel => (((2 * index + 1) * input).saturating_sub(output), 2 * output),
        Sampling::Corners => (index * (input - 1), (output - 1).max(1)),
    };
    let position = position.min((input - 1) * unit);
    ((position / unit) as usize, (position % unit) as f64 / unit as f64)
}

/// Output number `index` of an axis, whose inputs `input_at` gives.
fn sample<T: Real>(
    sampling: Sampling,
    axis: &Axis,
    index: usize,
    input_at: impl Fn(usize) -> T,
) -> T {
    let (first, exact) = position(sampling, axis, index);
    let fraction = T::resize_fraction(exact);
    if fraction == 0.0 {
        return input_at(first);
    }
    input_at(first).times(T::narrow(1.0 - fraction)).mla(input_at(first + 1), T::narrow(fraction))
}

//! A resize: along the rows first, and then between them.

use super::fill;
use crate::arith;
use crate::geometry::{Axis, Geometry};
use crate::layer::{ResizeLayer, Sampling};

pub(crate) fn plane(
    layer: &ResizeLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let input = geometry.plane(image, channel);
    fill(geometry, plane, |y, x| {
        sample(layer.sampling, &geometry.y, y, |row| {
            sample(layer.sampling, &geometry.x, x, |column| input[row * geometry.x.input + column])
        })
    });
}

/// Output number `index` of an axis, whose inputs `cell` gives.
fn sample(sampling: Sampling, axis: &Axis, index: usize, cell: impl Fn(usize) -> f32) -> f32 {
    let [index, input, output] = [index, axis.input, axis.output].map(|number| number as u128);
    let (position, unit) = match sampling {
        Sampling::Nearest => (index * input / output, 1),
        Sampling::HalfPixel => (((2 * index + 1) * input).saturating_sub(output), 2 * output),
        Sampling::Corners => (index * (input - 1), (output - 1).max(1)),
    };
    let position = position.min((input - 1) * unit);
    let first = (position / unit) as usize;
    let share = ((position % unit) as f64 / unit as f64) as f32;
    if share == 0.0 {
        return cell(first);
    }
    arith::mla(arith::mul(cell(first), 1.0 - share), cell(first + 1), share)
}

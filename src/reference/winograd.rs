//! Winograd's F(4x4, 3x3), at the points 0, 1, -1, 2, -2 and infinity.
//!
//! Tiles of 4x4 outputs start at the plane's top left corner. Inputs are transformed down the
//! columns and then along the rows, products the other way round.

use core::array::from_fn;

use super::cell;
use super::conv::finish;
use crate::arith::{add, mla};
use crate::geometry::Geometry;
use crate::layer::ConvLayer;

fn sub(a: f32, b: f32) -> f32 {
    add(a, -b)
}

/// Three taps at the six points. In f64, so that each weight is rounded to f32 once.
fn weight_points([g0, g1, g2]: [f64; 3]) -> [f64; 6] {
    let (near, far) = (g0 + g2, g0 + 4.0 * g2);
    [
        g0 / 4.0,
        (near + g1) / -6.0,
        (near - g1) / -6.0,
        (far + 2.0 * g1) / 24.0,
        (far - 2.0 * g1) / 24.0,
        g2,
    ]
}

/// Six inputs at the six points.
fn input_points(d: [f32; 6]) -> [f32; 6] {
    let (even, odd) = (sub(d[4], d[2]), sub(d[3], d[1]));
    let (a, b) = (mla(d[4], d[2], -4.0), mla(d[3], d[1], -4.0));
    [
        mla(even, sub(d[0], d[2]), 4.0),
        add(a, b),
        sub(a, b),
        add(even, add(odd, odd)),
        sub(even, add(odd, odd)),
        mla(sub(d[5], d[3]), odd, -4.0),
    ]
}

/// Output `index` of four, from the products at the six points.
fn output(m: [f32; 6], index: usize) -> f32 {
    match index {
        0 => add(add(m[0], add(m[1], m[2])), add(m[3], m[4])),
        1 => mla(sub(m[1], m[2]), sub(m[3], m[4]), 2.0),
        2 => mla(add(m[1], m[2]), add(m[3], m[4]), 4.0),
        _ => mla(add(m[5], sub(m[1], m[2])), sub(m[3], m[4]), 8.0),
    }
}

/// The 6x6 products of the tile at `origin`, summed from +0 over the input channels ascending.
fn products(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    origin: [usize; 2],
) -> [[f32; 6]; 6] {
    let mut sums = [[0.0; 6]; 6];
    for (index, taps) in layer.filter(channel).chunks(9).enumerate() {
        let input =
            |y, x| cell(geometry, geometry.plane(image, index), origin, [y, x]).unwrap_or(0.0);
        let input_columns: [_; 6] = from_fn(|x| input_points(from_fn(|y| input(y, x))));
        let weight_columns: [_; 3] =
            from_fn(|x| weight_points(from_fn(|y| taps[3 * y + x].into())));
        for (y, sums) in sums.iter_mut().enumerate() {
            let inputs = input_points(input_columns.map(|column| column[y]));
            let weights = weight_points(weight_columns.map(|column| column[y]));
            *sums = from_fn(|x| mla(sums[x], inputs[x], weights[x] as f32));
        }
    }
    sums
}

pub(crate) fn plane(
    layer: &ConvLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let (height, width) = (geometry.y.output, geometry.x.output);
    for top in (0..height).step_by(4) {
        for left in (0..width).step_by(4) {
            let products = products(layer, geometry, image, channel, [top, left]);
            for x in left..width.min(left + 4) {
                let mut column = products.map(|row| output(row, x - left));
                // Every output takes the point 1 once, so that is where the bias goes.
                column[1] = add(column[1], layer.bias[channel]);
                for y in top..height.min(top + 4) {
                    plane[y * width + x] = finish(layer, channel, output(column, y - top));
                }
            }
        }
    }
}

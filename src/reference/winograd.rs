//! Winograd's F(4x4, 3x3), at 0, infinity and two pairs of points that depend on the element type.
//!
//! Tiles of 4x4 outputs start at the plane's top left corner. Inputs are transformed down the
//! columns and then along the rows, products the other way round.

use core::array::from_fn;

use super::cell;
use super::conv::epilogue;
use crate::layer::{ConvLayer, Geometry};
use crate::numeric::Real;
use crate::numeric::arith::{add, fused, mla};

/// The arithmetic of an element type.
pub(crate) trait Points: Real {
    /// The taps of one input channel at the 6x6 points, down the columns and then along the rows.
    fn weight_points(taps: [[Self; 3]; 3]) -> [[Self; 6]; 6];

    /// Six inputs at the six points.
    fn input_points(d: [Self; 6]) -> [Self; 6];

    /// Output `index` of four, from the products at the six points.
    fn output(m: [Self; 6], index: usize) -> Self;

    fn biased_output(m: [Self; 6], index: usize, bias: Self) -> Self;
}

fn sub(a: f32, b: f32) -> f32 {
    add(a, -b)
}

/// The points are 0, ±1, ±2 and infinity.
impl Points for f32 {
    /// The layer's weights were divided by 36 when it was built. No step flushes a subnormal.
    fn weight_points(taps: [[f32; 3]; 3]) -> [[f32; 6]; 6] {
        let down = |[g0, g1, g2]: [f32; 3]| {
            let [plus, minus] = [0.5, -0.5].map(|half| fused(fused(g2, g0, 0.25), g1, half));
            [-1.5 * g0, g0 + g2 + g1, g0 + g2 - g1, plus, minus, -6.0 * g2]
        };
        let columns = [0, 1, 2].map(|x| down(taps.map(|row| row[x])));
        const SIGNS: [f32; 6] = [1.0, 1.0, 1.0, -1.0, -1.0, 1.0];
        from_fn(|y| {
            let row = columns.map(|column| column[y]);
            let mut points = down(row);
            points[4] = points[3] - row[1];
            from_fn(|x| SIGNS[y] * SIGNS[x] * points[x])
        })
    }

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

    fn output(m: [f32; 6], index: usize) -> f32 {
        match index {
            0 => add(add(m[0], add(m[1], m[2])), add(m[3], m[4])),
            1 => mla(sub(m[1], m[2]), sub(m[3], m[4]), 2.0),
            2 => mla(add(m[1], m[2]), add(m[3], m[4]), 4.0),
            _ => mla(add(m[5], sub(m[1], m[2])), sub(m[3], m[4]), 8.0),
        }
    }

    /// Every output takes the point 1 once, so that is where the bias goes.
    fn biased_output(mut m: [f32; 6], index: usize, bias: f32) -> f32 {
        m[1] = add(m[1], bias);
        Self::output(m, index)
    }
}

#[cfg(feature = "f16")]
mod in_f16 {
    use half::f16;

    use super::{Points, Real, from_fn};

    /// The points are 0, plus and minus each of these, and infinity. Near 2/3 and 3/2 the error is under
    /// half that at 1 and 2. Their cubes fit f16.
    const PAIRS: [f64; 2] = [11.0 / 16.0, 1.5];

    /// Each of the pairs to the powers 1 to 3.
    const POWERS: [[f16; 2]; 3] = {
        const fn pair(near: f64, far: f64) -> [f16; 2] {
            [f16::from_f64_const(near), f16::from_f64_const(far)]
        }
        let [a, b] = PAIRS;
        [pair(a, b), pair(a * a, b * b), pair(a * a * a, b * b * b)]
    };

    /// Three taps at the six points. The factors are rounded to f16, and so is every step.
    fn at_points([g0, g1, g2]: [f16; 3]) -> [f16; 6] {
        const fn factors(x: f64, other: f64) -> [f16; 3] {
            let divisor = 2.0 * x * x * (x * x - other * other);
            [
                f16::from_f64_const(1.0 / divisor),
                f16::from_f64_const(x / divisor),
                f16::from_f64_const(x * x / divisor),
            ]
        }
        const A: f64 = PAIRS[0];
        const B: f64 = PAIRS[1];
        let [p1, p2, p3, p4] =
            const { [factors(A, B), factors(-A, B), factors(B, A), factors(-B, A)] }
                .map(|[f0, f1, f2]| g0.times(f0).mla(g2, f2).mla(g1, f1));
        [g0.times(const { f16::from_f64_const(1.0 / (A * A * B * B)) }), p1, p2, p3, p4, g2]
    }

    impl Points for f16 {
        fn weight_points(taps: [[f16; 3]; 3]) -> [[f16; 6]; 6] {
            let columns = [0, 1, 2].map(|x| at_points(taps.map(|row| row[x])));
            from_fn(|y| at_points(columns.map(|column| column[y])))
        }

        fn input_points(d: [f16; 6]) -> [f16; 6] {
            let [[near, far], [near_square, far_square], _] = POWERS;
            let less = |at: usize, square: f16| d[at].mla(d[at - 2], -square);
            let [low, odd, even, high] = [2, 3, 4, 5].map(|at| less(at, far_square));
            let pair = |even: f16, odd: f16| [even.plus(odd), even.plus(-odd)];
            let [p1, p2] = pair(even, odd.times(near));
            let [p3, p4] = pair(less(4, near_square), less(3, near_square).times(far));
            [even.mla(low, -near_square), p1, p2, p3, p4, high.mla(odd, -near_square)]
        }

        fn output(m: [f16; 6], index: usize) -> f16 {
            let pair = |at: usize| m[at].plus(if index % 2 == 1 { -m[at + 1] } else { m[at + 1] });
            let [near, far] = POWERS[index.saturating_sub(1)];
            match index {
                0 => m[0].plus(pair(1)).plus(pair(3)),
                3 => m[5].mla(pair(1), near).mla(pair(3), far),
                _ => pair(1).times(near).mla(pair(3), far),
            }
        }

        fn biased_output(m: [f16; 6], index: usize, bias: f16) -> f16 {
            Self::output(m, index).plus(bias)
        }
    }
}

/// The 6x6 products of the tile at `origin`, summed from +0 over the input channels ascending.
fn products<T: Points>(
    layer: &ConvLayer<T>,
    geometry: &Geometry,
    image: &[T],
    channel: usize,
    origin: [usize; 2],
) -> [[T; 6]; 6] {
    let (mut accs, mut partial_sums) = ([[T::default(); 6]; 6], [[-0.0f32; 6]; 6]);
    for index in 0..layer.in_channels {
        if index > 0 && T::POINT_RUN.is_some_and(|run| index % run == 0) {
            partial_sums = from_fn(|y| from_fn(|x| partial_sums[y][x] + accs[y][x].widen()));
            accs = Default::default();
        }
        let input =
            |y, x| cell(geometry, geometry.plane(image, index), origin, [y, x]).unwrap_or_default();
        let input_columns: [_; 6] = from_fn(|x| T::input_points(from_fn(|y| input(y, x))));
        let weights = T::weight_points(from_fn(|y| {
            from_fn(|x| layer.weights.get(channel, 9 * index + 3 * y + x))
        }));
        for (y, accs) in accs.iter_mut().enumerate() {
            let inputs = T::input_points(input_columns.map(|column| column[y]));
            *accs = from_fn(|x| accs[x].mla(inputs[x], weights[y][x]));
        }
    }
    from_fn(|y| from_fn(|x| T::narrow(partial_sums[y][x] + accs[y][x].widen())))
}

pub(crate) fn plane<T: Points>(
    layer: &ConvLayer<T>,
    geometry: &Geometry,
    image: &[T],
    channel: usize,
    plane: &mut [T],
) {
    let (height, width) = (geometry.y.output, geometry.x.output);
    for top in (0..height).step_by(4) {
        for left in (0..width).step_by(4) {
            let products = products(layer, geometry, image, channel, [top, left]);
            for x in left..width.min(left + 4) {
                let column = products.map(|row| T::output(row, x - left));
                for y in top..height.min(top + 4) {
                    let sum = T::biased_output(column, y - top, layer.bias[channel]);
                    plane[y * width + x] = epilogue(layer, channel, sum);
                }
            }
        }
    }
}

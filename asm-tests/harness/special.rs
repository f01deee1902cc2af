//! The values at the edges of each element type.

use problem::{Data, Op, Problem};

use super::draw::Draw;

/// Changes the data in the way that `kind` chooses, of which there are six.
pub fn add(problem: &Problem, data: &mut Data, kind: usize, draw: &mut Draw) {
    if problem.elements()[0].is_int8() {
        bytes(problem, data, kind % 6, draw);
    } else {
        floats(problem, data, kind % 6, draw);
    }
}

fn sprinkle(draw: &mut Draw, values: &mut [f32], one_in: usize, choices: &[f32]) {
    for value in values {
        if draw.one_in(one_in) {
            *value = draw.pick(choices);
        }
    }
}

/// Infinities, NaN, signed zeros and subnormals.
fn floats(problem: &Problem, data: &mut Data, kind: usize, draw: &mut Draw) {
    let non_finite = [f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    match kind {
        0 | 1 => sprinkle(draw, &mut data.input, 24, &non_finite),
        2 => sprinkle(draw, &mut data.weights, 48, &non_finite),
        3 => data.input.fill(f32::NEG_INFINITY),
        4 => {
            sprinkle(draw, &mut data.input, 1, &[0.0, -0.0, -0.0, -0.0]);
            data.weights.iter_mut().for_each(|weight| *weight = weight.abs());
            data.bias.fill(-0.0);
        }
        _ => {
            let [element, _] = problem.elements();
            for x in data.input.iter_mut().chain(&mut data.bias) {
                *x = element.round(*x * (4.0 * element.min_positive()));
            }
        }
    }
}

/// The largest products and sums, zero points at the ends, exact ties, and results far out of range.
fn bytes(problem: &Problem, data: &mut Data, kind: usize, draw: &mut Draw) {
    let (ends, int8) = (problem.element.range(), &mut data.int8);
    let is_conv = matches!(problem.op, Op::Conv(_));
    let shared = int8.input == int8.output;
    let weight_ends = match is_conv {
        true => [if problem.full_range { -128.0 } else { -127.0 }, 127.0],
        false => ends,
    };
    let mut end = || draw.pick(&ends);
    match kind {
        0 => {
            int8.input.zero_point = end() as i16;
            sprinkle(draw, &mut data.input, 1, &ends);
            sprinkle(draw, &mut data.weights, 1, &weight_ends);
        }
        // Every product has one sign, and a bias takes their sum back into the output's range.
        1 => {
            let (x, weight) = (end(), draw.pick(&weight_ends));
            data.input.fill(x);
            data.weights.fill(weight);
            for channel in 0..int8.bias.len() {
                let weight = weight - f32::from(int8.weight_zero(channel));
                let product = (x - f32::from(int8.input.zero_point)) * weight;
                let sum = (product * problem.taps() as f32).clamp(-1e8, 1e8);
                int8.bias[channel] = int8.bias[channel] % 4096 - sum as i32;
            }
        }
        // Sums that f32 must round.
        2 => {
            int8.bias.iter_mut().for_each(|bias| *bias = (*bias).clamp(-1 << 18, 1 << 18) * 1025);
            int8.weight_scales.iter_mut().for_each(|scale| *scale /= 512.0);
            int8.output.zero_point = end() as i16;
        }
        // Multipliers that are powers of two, on small sums.
        3 => {
            [int8.input.scale, int8.operand.scale, int8.output.scale] = [0.25, 0.5, 0.5];
            int8.weight_scales.iter_mut().for_each(|scale| *scale = draw.pick(&[1.0, 0.5, 0.125]));
            int8.bias.iter_mut().for_each(|bias| *bias %= 64);
            if is_conv {
                sprinkle(draw, &mut data.weights, 1, &[0.0, 0.0, 0.0, 1.0, -1.0]);
            }
        }
        // Beyond i16 and beyond i32 before they saturate.
        4 => int8.output.scale /= draw.pick(&[1e3, 1e9]),
        _ => [int8.input.zero_point, int8.output.zero_point] = [end() as i16, end() as i16],
    }
    if shared {
        int8.output = int8.input;
    }
}

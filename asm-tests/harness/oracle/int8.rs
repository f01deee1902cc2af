//! The right bytes: exact for a convolution, and the nearest for the other operators.

use neonconv::Activation;
use problem::{Data, Grid, Problem};

use super::truth::{SINGLE, Truth};

/// ONNX's `QLinearConv` for an output of channel `o`, from each input less its zero point, and its
/// weight.
pub(super) fn convolve(
    problem: &Problem,
    Data { int8, .. }: &Data,
    o: usize,
    pairs: impl Iterator<Item = (f64, f64)>,
) -> Truth {
    let bias = if problem.bias { int8.bias[o].into() } else { 0 };
    let zero = i64::from(int8.weight_zero(o));
    let sum = pairs.map(|(x, weight)| x as i64 * (weight as i64 - zero)).sum::<i64>() + bias;
    let weight_scale = int8.weight_scales[o % int8.weight_scales.len()];
    let multiplier = int8.input.scale * weight_scale / int8.output.scale;
    let [min, max] = match problem.activation {
        Activation::None => [f32::NEG_INFINITY, f32::INFINITY],
        Activation::Relu => [0.0, f32::INFINITY],
        Activation::Clamp { min, max } => [min, max],
        other => panic!("int8 has no {other:?}"),
    };
    let steps = (sum as f32 * multiplier).clamp(min / int8.output.scale, max / int8.output.scale);
    let byte = problem.element.round(steps.round_ties_even() + f32::from(int8.output.zero_point));
    Truth { value: byte.into(), slack: 0.0 }
}

/// The bytes that may stand for a real result.
pub(super) fn quantized(problem: &Problem, grid: Grid, real: Truth) -> Truth {
    let ([least, greatest], scale) = (problem.element.range(), f64::from(grid.scale));
    let steps = real.value / scale;
    let slack = real.slack / scale + 8.0 * SINGLE.rounding * (steps.abs() + 256.0);
    let byte =
        |steps: f64| (steps + f64::from(grid.zero_point)).clamp(least.into(), greatest.into());
    let [low, high] = match steps {
        _ if steps.is_nan() => [least.into(), greatest.into()],
        _ if steps.is_infinite() => [byte(steps); 2],
        _ => [byte((steps - slack - 0.5).ceil()), byte((steps + slack + 0.5).floor())],
    };
    Truth { value: (low + high) / 2.0, slack: (high - low) / 2.0 }
}

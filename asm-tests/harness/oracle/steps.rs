//! The right values of the activations, and of the steps between layers.

use neonconv::Activation;
use problem::{Data, Problem, Step, broadcast_index, position};

use super::truth::{HALF, Precision, Truth};

/// The bound of docs/numerics.md for a smooth activation, as a share of `max(1, |exact|)`.
const SMOOTH_BOUND: f64 = 1e-6;

pub(super) fn activate(precision: Precision, activation: Activation, truth: Truth) -> Truth {
    let Truth { value: x, slack } = truth;
    // None is steeper than 1.13.
    let smooth =
        |value: f64| Truth { value, slack: 1.2 * slack + SMOOTH_BOUND * value.abs().max(1.0) };
    let gated = |gate: f64| smooth(if gate == 0.0 { 0.0 } else { x * gate });
    // In f16 these are within 1.5 ulps, which is two roundings more than that of the output.
    let logistic = |truth| match precision.rounding == HALF.rounding {
        true => HALF.rounded(HALF.rounded(truth)),
        false => truth,
    };
    let line = |factor: f32, term: f32| {
        let Truth { value, slack: own } =
            precision.sum([x * f64::from(factor), term.into()].into_iter());
        Truth { value, slack: own + slack * f64::from(factor).abs().max(1.0) }
    };
    match activation {
        Activation::None => truth,
        Activation::Relu => Truth { value: x.clamp(0.0, f64::INFINITY), slack },
        Activation::Clamp { min, max } => Truth { value: x.clamp(min.into(), max.into()), slack },
        Activation::HardSwish => Truth {
            value: x * (x / 6.0 + 0.5).clamp(0.0, 1.0),
            slack: 1.5 * slack + 8.0 * precision.rounding * x.abs() + precision.underflow,
        },
        Activation::LeakyRelu { alpha } if x < 0.0 => line(alpha, 0.0),
        Activation::LeakyRelu { alpha } => {
            Truth { value: x, slack: slack * f64::from(alpha).abs().max(1.0) }
        }
        Activation::HardSigmoid { alpha, beta } => {
            let line = line(alpha, beta);
            Truth { value: line.value.clamp(0.0, 1.0), ..line }
        }
        Activation::Sigmoid => logistic(smooth(1.0 / (1.0 + (-x).exp()))),
        Activation::Silu => logistic(gated(1.0 / (1.0 + (-x).exp()))),
        Activation::Gelu => gated(libm::erfc(-x / 2f64.sqrt()) / 2.0),
        Activation::Tanh => smooth(x.tanh()),
        other => panic!("the oracle lacks {other:?}"),
    }
}

pub(super) fn outputs(step: Step, problem: &Problem, data: &Data) -> Vec<Truth> {
    let (operator, shape) = (problem.build(data).unwrap(), problem.shape().unwrap());
    let (output, [_, channels, height, width]) =
        (operator.output_shape(shape).unwrap(), problem.input);
    let precision = Precision::of(problem.element);
    let exact = |value: f32| Truth { value: value.into(), slack: precision.underflow };
    let truth = |index: usize| {
        let at @ [image, channel, y, x] = position(output.dims(), index);
        let operand = || data.weights[broadcast_index(problem.operand, at)];
        let own = || {
            let (dims, first) = operator.function().unwrap().first_operand(shape, &data.input);
            f64::from(first[broadcast_index(dims, at)])
        };
        match (step, operator.function()) {
            (Step::Activate, _) => {
                activate(precision, problem.activation, exact(data.input[index]))
            }
            (Step::Add, _) => precision.sum([own(), operand().into()].into_iter()),
            (Step::Mul, _) => precision.sum([own() * f64::from(operand())].into_iter()),
            (Step::Prelu, _) => {
                activate(precision, Activation::LeakyRelu { alpha: operand() }, exact(own() as f32))
            }
            (Step::Sub, _) => precision.sum([own(), (-operand()).into()].into_iter()),
            (Step::Div, _) => {
                let quotient = own() / f64::from(operand());
                let stored = problem.element.round(quotient as f32);
                let value = if stored.is_infinite() { stored.into() } else { quotient };
                precision.rounded(Truth { value, slack: 0.0 })
            }
            (Step::Minimum | Step::Maximum, _) if own().is_nan() || operand().is_nan() => {
                exact(f32::NAN)
            }
            (Step::Minimum, _) => exact(operand().min(own() as f32)),
            (Step::Maximum, _) => exact(operand().max(own() as f32)),
            (Step::Narrow | Step::Widen, _) => exact(data.input[index]),
            (Step::ToNchw, _) => {
                let nhwc = [problem.input[0], height, width, channels];
                exact(data.input[broadcast_index(nhwc, [image, y, x, channel])])
            }
            (Step::Transpose, _) => {
                let mut from = [0; 4];
                problem.order.into_iter().zip(at).for_each(|(axis, at)| from[axis] = at);
                exact(data.input[broadcast_index(problem.input, from)])
            }
            (Step::ToNhwc, _) => {
                let [image, y, x, channel] = position([0, height, width, channels], index);
                exact(data.input[broadcast_index(problem.input, [image, channel, y, x])])
            }
            (Step::Pixels(format), Some(function)) => {
                let byte = f64::from(function.byte(format, shape, &data.input, index));
                let terms = [byte / 255.0, (-data.bias[channel]).into()];
                precision.sum(terms.into_iter().map(|term| term / f64::from(data.scale[channel])))
            }
            _ => {
                let [rows, columns] = [(0, y), (1, x)].map(|(axis, at)| {
                    cells(step, [problem.input[2 + axis], problem.kernel[axis]], at)
                });
                let mut truth = precision.sum(rows.iter().flat_map(|&(y, of_y)| {
                    columns.iter().map(move |&(x, of_x)| {
                        let cell =
                            data.input[broadcast_index(problem.input, [image, channel, y, x])];
                        f64::from(cell) * of_y * of_x
                    })
                }));
                // A weight is rounded to a share of 1, however small it is.
                let rounding =
                    if problem.element.is_int8() { 0.5 / 65536.0 } else { precision.rounding };
                for (&(y, _), &(x, _)) in
                    rows.iter().flat_map(|y| columns.iter().map(move |x| (y, x)))
                {
                    let cell = data.input[broadcast_index(problem.input, [image, channel, y, x])];
                    truth.slack += 2.0 * rounding * f64::from(cell).abs();
                }
                truth
            }
        }
    };
    (0..output.len()).map(truth).collect()
}

/// The cells of an axis that output `index` reads, each with its weight.
fn cells(step: Step, [input, output]: [usize; 2], index: usize) -> Vec<(usize, f64)> {
    let [input, output, index] = [input, output, index].map(|number| number as f64);
    let position = match step {
        Step::Nearest => (index * input / output).floor(),
        Step::Bilinear => ((index + 0.5) * input / output - 0.5).clamp(0.0, input - 1.0),
        _ => index * (input - 1.0) / (output - 1.0).max(1.0),
    };
    let cells =
        [(position as usize, 1.0 - position.fract()), (position as usize + 1, position.fract())];
    cells.into_iter().filter(|cell| cell.1 > 0.0).collect()
}

//! Which problems are valid, and their output shapes, in integers too wide to overflow.

use neonconv::Activation;
use neonconv::layout::PixelFormat;
use problem::{Op, Problem, Step, Windows};

/// The most floats in a slice. It also limits a padded side and a dilated kernel.
pub const MAX_LEN: usize = isize::MAX as usize / 4;

/// The product, or `usize::MAX` if that is less.
pub fn product(factors: &[usize]) -> usize {
    factors.iter().fold(1, |product, &factor| product.saturating_mul(factor))
}

/// The number of weights or of an operand's floats, with a zero dimension taken as one.
pub fn weights(problem: &Problem) -> usize {
    let Op::Conv(_) = problem.op else { return product(&problem.operand.map(|size| size.max(1))) };
    let (depth, [rows, columns]) = (problem.input[1] / problem.groups.max(1), problem.kernel);
    product(&[problem.out_channels, depth, rows, columns].map(|size| size.max(1)))
}

/// The output's NCHW, or `None` for a problem that every algorithm must refuse.
pub fn output_shape(problem: &Problem) -> Option<[usize; 4]> {
    let Problem { input: [n, c, ..], kernel, stride, dilation, padding, groups, .. } = *problem;
    let (channels, settings_hold) = match problem.op {
        Op::Step(step) => return step_output(step, problem),
        Op::Conv(_) => {
            let divides = |count: usize| count.checked_rem(groups) == Some(0);
            let bounds_hold = problem.prelu || activation_holds(problem.activation);
            let steps_hold = !problem.element.is_int8() || only_bounds(problem);
            let groups_hold = divides(c) && divides(problem.out_channels);
            (problem.out_channels, groups_hold && bounds_hold && steps_hold)
        }
        _ if problem.windows == Windows::Sliding => (
            c,
            (0..4).all(|side| {
                let axis = side % 2;
                padding[side] as u128
                    <= (kernel[axis] as u128).saturating_sub(1) * dilation[axis] as u128
            }),
        ),
        _ => (c, (stride, dilation, padding) == ([1; 2], [1; 2], [0; 4])),
    };
    let stray = matches!(problem.op, Op::Conv(_))
        && !problem.transposed
        && problem.output_padding != [0; 2];
    let [h, w] = match problem.windows {
        Windows::Sliding if problem.transposed => [spread(problem, 0)?, spread(problem, 1)?],
        Windows::Sliding => [windows(problem, 0)?, windows(problem, 1)?],
        Windows::Global => [1, 1],
        Windows::Adaptive => kernel,
    };
    let output = [n, channels, h, w];
    (settings_hold && !stray && fits(problem.input) && fits(output)).then_some(output)
}

fn fits([n, c, h, w]: [usize; 4]) -> bool {
    (1..=MAX_LEN).contains(&product(&[n.max(1), c, h, w]))
}

/// Whether the steps after the sum are at most a pair of bounds.
fn only_bounds(problem: &Problem) -> bool {
    matches!(problem.activation, Activation::None | Activation::Relu | Activation::Clamp { .. })
        && !(problem.scale_shift || problem.prelu)
}

fn activation_holds(activation: Activation) -> bool {
    match activation {
        Activation::Clamp { min, max } => min <= max,
        Activation::LeakyRelu { alpha } => alpha.is_finite(),
        Activation::HardSigmoid { alpha, beta } => alpha.is_finite() && beta.is_finite(),
        _ => true,
    }
}

fn step_output(step: Step, problem: &Problem) -> Option<[usize; 4]> {
    let Problem { input: input @ [n, c, ..], kernel: [h, w], operand, .. } = *problem;
    if step == Step::MatMul {
        let output = [n, c, input[2], problem.out_channels];
        return [input, problem.right_dims(), output].into_iter().all(fits).then_some(output);
    }
    let settings_hold = match step {
        Step::Activate => activation_holds(problem.activation),
        Step::Pixels(PixelFormat::Grey) => c == 1 || c == 3,
        Step::Pixels(PixelFormat::Rgba) => c == 3 || c == 4,
        Step::Pixels(_) => c == 3,
        Step::Norm => fits(operand) && input[2].is_multiple_of(operand[2]),
        _ => (0..4).all(|axis| [1, input[axis]].contains(&operand[axis])),
    };
    let output = if step.resizes() { [n, c, h, w] } else { step.output(input, problem.order) };
    (settings_hold && fits(input) && fits(output)).then_some(output)
}

/// The number of sliding windows along an axis, by ONNX's formula.
fn windows(problem: &Problem, axis: usize) -> Option<usize> {
    let Problem { input, kernel, stride, dilation, padding, .. } = *problem;
    let [input, kernel, stride, dilation, before, after] = [
        input[2 + axis],
        kernel[axis],
        stride[axis],
        dilation[axis],
        padding[axis],
        padding[axis + 2],
    ]
    .map(|size| size as i128);
    let (padded, extent) = (before + input + after, (kernel - 1).checked_mul(dilation)? + 1);
    if [kernel, stride, dilation].contains(&0) || padded.max(extent) > MAX_LEN as i128 {
        return None;
    }
    let mut last = (padded - extent).div_euclid(stride);
    let inexact = (padded - extent) % stride != 0;
    if problem.ceil_mode && inexact && (last + 1) * stride < before + input {
        last += 1;
    }
    Some(usize::try_from(last).ok()? + 1)
}

/// The outputs of a transposed convolution along an axis, by ONNX's formula.
fn spread(problem: &Problem, axis: usize) -> Option<usize> {
    let [stride, dilation, extra] =
        [problem.stride, problem.dilation, problem.output_padding].map(|pair| pair[axis]);
    let [gaps, steps] = [problem.kernel[axis], problem.input[2 + axis]].map(|n| n.checked_sub(1));
    let cells = [product(&[steps?, stride]), product(&[gaps?, dilation]), extra];
    let full = cells.into_iter().try_fold(1, usize::checked_add)?;
    let valid = (1..=MAX_LEN).contains(&stride) && dilation > 0 && extra < stride.max(dilation);
    let left = full.checked_sub(problem.padding[axis])?.checked_sub(problem.padding[axis + 2]);
    left.filter(|_| valid && full <= MAX_LEN)
}

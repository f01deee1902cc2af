//! The right values in f64, straight from the conventions of ONNX and PyTorch.

mod axis;
mod int8;
mod matmul;
mod steps;
mod truth;

use neonconv::{Activation, ConvAlgorithm};
use problem::{Data, Element, Op, Problem, Windows};

pub use truth::Truth;
use truth::{HALF, Precision, SINGLE};

/// The bound of docs/numerics.md, as a share of the largest input times the filter's absolute sum.
pub const WINOGRAD_BOUND: f64 = 4e-6;
/// The same for f16: over six times the worst RMS error on uniform data. That is of one whole run of positive
/// terms, whose outputs are half of this unit and lose 0.12%.
pub const WINOGRAD_BOUND_F16: f64 = 4e-3;
/// The most taps that an f16 convolution sums in f16.
const RUN: usize = 192;

/// The windows along one axis: for each output, the input position of each tap that is not in the
/// overhang of ceil mode, or `None` in the padding.
fn windows(problem: &Problem, axis: usize) -> Vec<Vec<Option<usize>>> {
    let (input, kernel) = (problem.input[2 + axis], problem.kernel[axis]);
    let cells = |o: usize, outputs| {
        (o * input / outputs..((o + 1) * input).div_ceil(outputs)).map(Some).collect()
    };
    match problem.windows {
        Windows::Global => return vec![cells(0, 1)],
        Windows::Adaptive => return (0..kernel).map(|o| cells(o, kernel)).collect(),
        Windows::Sliding => {}
    }
    let [input, stride, dilation, before, after] = [
        input,
        problem.stride[axis],
        problem.dilation[axis],
        problem.padding[axis],
        problem.padding[axis + 2],
    ]
    .map(|x| x as i128);
    let overhang = if problem.ceil_mode { stride - 1 } else { 0 };
    let starts = (0..).map(|o| o * stride - before).take_while(|start| {
        start + (kernel as i128 - 1) * dilation < input + after + overhang
            && (!problem.ceil_mode || *start < input)
    });
    let window = |start: i128| {
        let taps =
            (0..kernel as i128).map(|tap| start + tap * dilation).filter(|&at| at < input + after);
        taps.map(|at| (0..input).contains(&at).then_some(at as usize)).collect()
    };
    starts.map(window).collect()
}

/// The same for a transposed convolution, with the index of each tap: those that land on an output
/// from any whole position, in or outside the input.
fn landings(problem: &Problem, axis: usize) -> Vec<Vec<(usize, Option<usize>)>> {
    let Problem { input, kernel, stride, dilation, padding, output_padding, .. } = *problem;
    let [input, kernel, stride, dilation, before, after, extra] = [
        input[2 + axis],
        kernel[axis],
        stride[axis],
        dilation[axis],
        padding[axis],
        padding[axis + 2],
        output_padding[axis],
    ]
    .map(|x| x as i128);
    let end = (input - 1) * stride + (kernel - 1) * dilation + 1 + extra - after;
    let taps = |cell: i128| {
        let landing = (0..kernel).filter(|tap| (cell - tap * dilation) % stride == 0);
        let placed = landing.map(|tap| (tap as usize, (cell - tap * dilation) / stride));
        placed.map(|(tap, at)| (tap, (0..input).contains(&at).then_some(at as usize))).collect()
    };
    (before..end).map(taps).collect()
}

fn transposed_outputs(problem: &Problem, data: &Data) -> Vec<Truth> {
    let Problem { input: [_, channels, height, width], kernel, groups, .. } = *problem;
    let (depth, outputs) = (channels / groups, problem.out_channels / groups);
    let (rows, columns) = (landings(problem, 0), landings(problem, 1));
    let mut truths = Vec::new();
    for image in data.input.chunks(channels * height * width) {
        for o in 0..problem.out_channels {
            for (ys, xs) in rows.iter().flat_map(|ys| columns.iter().map(move |xs| (ys, xs))) {
                let mut pairs = Vec::new();
                for c in (o / outputs * depth..).take(depth) {
                    for (&(row, y), &(column, x)) in
                        ys.iter().flat_map(|y| xs.iter().map(move |x| (y, x)))
                    {
                        let value =
                            y.zip(x).map_or(0.0, |(y, x)| image[(c * height + y) * width + x]);
                        let weight =
                            ((c * outputs + o % outputs) * kernel[0] + row) * kernel[1] + column;
                        pairs.push((f64::from(value), f64::from(data.weights[weight])));
                    }
                }
                truths.push(convolve(problem, data, o, truths.len(), pairs.into_iter()));
            }
        }
    }
    truths
}

/// Every output of the problem, in NCHW order.
pub fn outputs(problem: &Problem, data: &Data) -> Vec<Truth> {
    let ([from, to], is_conv) = (problem.elements(), matches!(problem.op, Op::Conv(_)));
    let mut real = data.clone();
    let Data { input, weights, bias, scale, shift, slopes, int8, .. } = &mut real;
    if from.is_int8() && is_conv {
        input.iter_mut().for_each(|x| *x -= f32::from(int8.input.zero_point));
    } else if from.is_int8() {
        input.iter_mut().for_each(|x| *x = int8.input.real(*x));
        weights.iter_mut().for_each(|x| *x = int8.operand.real(*x));
    } else if from == Element::F16 {
        let values = [input, weights, bias, scale, shift, slopes].into_iter().flatten();
        values.for_each(|x| *x = from.round(*x));
    }
    let stored = |truth| match to {
        Element::F16 => HALF.rounded(truth),
        Element::U8 | Element::I8 if !is_conv => int8::quantized(problem, data.int8.output, truth),
        _ => truth,
    };
    computed(problem, &real).into_iter().map(stored).collect()
}

/// The outputs before they are stored, from the numbers that the elements stand for.
fn computed(problem: &Problem, data: &Data) -> Vec<Truth> {
    if problem.op == Op::Step(problem::Step::MatMul) {
        return matmul::outputs(problem, data);
    }
    if let Op::Step(step) = problem.op {
        let outputs = if step.is_along_axis() { axis::outputs } else { steps::outputs };
        return outputs(step, problem, data);
    }
    if problem.transposed {
        return transposed_outputs(problem, data);
    }
    let [images, channels, height, width] = problem.input;
    let (rows, columns) = (windows(problem, 0), windows(problem, 1));
    let mut truths = Vec::new();
    for image in data.input.chunks(channels * height * width).take(images) {
        for o in 0..if matches!(problem.op, Op::Conv(_)) { problem.out_channels } else { channels }
        {
            for (ys, xs) in rows.iter().flat_map(|ys| columns.iter().map(move |xs| (ys, xs))) {
                let cells = |channel: usize| {
                    let at = move |(y, x): (usize, usize)| {
                        f64::from(image[(channel * height + y) * width + x])
                    };
                    ys.iter().flat_map(move |y| xs.iter().map(move |x| y.zip(*x).map(at)))
                };
                truths.push(match problem.op {
                    Op::Conv(_) => {
                        let depth = channels / problem.groups;
                        let first = o / (problem.out_channels / problem.groups) * depth;
                        let inputs =
                            (first..first + depth).flat_map(cells).map(|x| x.unwrap_or(0.0));
                        let filter = data.weights[o * problem.taps()..].iter().map(|&w| w.into());
                        convolve(problem, data, o, truths.len(), inputs.zip(filter))
                    }
                    Op::Step(_) => unreachable!("a step has no windows"),
                    Op::Max(_) => {
                        let greater = |a: f64, b| if a.is_nan() || a >= b { a } else { b };
                        Truth {
                            value: cells(o).flatten().fold(f64::NEG_INFINITY, greater),
                            slack: SINGLE.underflow,
                        }
                    }
                    Op::Average(_) => {
                        let counted =
                            cells(o).filter(|cell| cell.is_some() || problem.count_include_pad);
                        let (total, count) =
                            (SINGLE.sum(cells(o).flatten()), counted.count() as f64);
                        Truth {
                            value: total.value / count,
                            slack: total.slack / count + SINGLE.underflow,
                        }
                    }
                });
            }
        }
    }
    truths
}

/// Output number `index`, of channel `o`, from each input and its weight.
fn convolve(
    problem: &Problem,
    data: &Data,
    o: usize,
    index: usize,
    pairs: impl Iterator<Item = (f64, f64)> + Clone,
) -> Truth {
    if problem.element.is_int8() {
        let own = int8::convolve(problem, data, o, pairs);
        let Some(residual) = &data.residual else { return own };
        let terms =
            [data.int8.output.real(own.value as f32), data.int8.operand.real(residual[index])];
        return int8::quantized(
            problem,
            data.int8.sum(),
            SINGLE.sum(terms.into_iter().map(f64::from)),
        );
    }
    let (precision, is_f16) = (Precision::of(problem.element), problem.element == Element::F16);
    let bias = problem.bias.then(|| f64::from(data.bias[o]));
    let products = pairs.clone().map(|(x, weight)| x * weight);
    let mut truth = SINGLE.sum(products.clone().chain(bias));
    if is_f16 {
        let (products, depth): (Vec<_>, _) =
            (products.collect(), problem.input[1] / problem.groups);
        truth.slack += error_of_runs(&products, products.len() / depth, bias.unwrap_or(0.0));
        truth = HALF.rounded(truth);
    }
    if problem.op == Op::Conv(ConvAlgorithm::FastMath) && !problem.transposed {
        // Winograd's error follows the whole tile, not the window.
        let (peak, bound) = (0.7, if is_f16 { WINOGRAD_BOUND_F16 } else { WINOGRAD_BOUND });
        truth.slack += bound * peak * pairs.map(|(_, weight)| weight.abs()).sum::<f64>();
    }
    let mut step = |factor: f32, term: f32| {
        let (factor, term) = (f64::from(factor), f64::from(term));
        let next = precision.sum([truth.value * factor, term].into_iter());
        truth = Truth { value: next.value, slack: next.slack + truth.slack * factor.abs() };
    };
    if problem.scale_shift {
        step(data.scale[o], data.shift[o]);
    }
    if let Some(residual) = &data.residual {
        step(1.0, residual[index]);
    }
    let leaky = problem.prelu.then(|| Activation::LeakyRelu { alpha: data.slopes[o] });
    steps::activate(precision, leaky.unwrap_or(problem.activation), truth)
}

/// The most that f16 loses over the runs of a sum, in any order of each channel's `taps`. It follows
/// the partial sums: the textbook bound would hide a missing tap.
fn error_of_runs(products: &[f64], taps: usize, bias: f64) -> f64 {
    let (taps, mut error) = (taps.max(1), 0.0);
    for (index, run) in products.chunks(taps * (RUN / taps).max(1)).enumerate() {
        let mut sum = if index == 0 { bias } else { 0.0 };
        for channel in run.chunks(taps) {
            let reach = sum.abs() + channel.iter().map(|x| x.abs()).sum::<f64>();
            error += taps as f64 * (reach * HALF.rounding + HALF.underflow);
            sum += channel.iter().sum::<f64>();
        }
    }
    // Errors round too.
    1.1 * error
}

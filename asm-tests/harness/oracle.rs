//! The right values in f64, straight from the conventions of ONNX and PyTorch.

mod steps;

use neonconv::{Activation, ConvAlgorithm};
use problem::{Data, Op, Problem, Windows};

/// A right value, and how far rounding may take an f32 result from it.
#[derive(Clone, Copy, Debug)]
pub struct Truth {
    pub value: f64,
    pub slack: f64,
}

impl Truth {
    pub fn admits(&self, got: f32) -> bool {
        let got = f64::from(got);
        if self.value.is_finite() {
            (got - self.value).abs() <= self.slack
        } else {
            got == self.value || (got.is_nan() && self.value.is_nan())
        }
    }
}

/// The bound of docs/numerics.md, as a share of the largest input times the filter's absolute sum.
pub const WINOGRAD_BOUND: f64 = 4e-6;
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// What one operation can lose to underflow, which armv7 flushes.
const UNDERFLOW: f64 = 2.0 * f32::MIN_POSITIVE as f64;

/// A sum, with the textbook bound on its error in any order.
fn sum(terms: impl Iterator<Item = f64>) -> Truth {
    let (value, magnitude, count) = terms.fold((0.0, 0.0, 3.0), |(sum, magnitude, count), x| {
        (sum + x, magnitude + x.abs(), count + 1.0)
    });
    Truth { value, slack: count * (magnitude * ROUNDING + UNDERFLOW) }
}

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
    if let Op::Step(step) = problem.op {
        return steps::outputs(step, problem, data);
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
                            slack: UNDERFLOW,
                        }
                    }
                    Op::Average(_) => {
                        let counted =
                            cells(o).filter(|cell| cell.is_some() || problem.count_include_pad);
                        let (total, count) = (sum(cells(o).flatten()), counted.count() as f64);
                        Truth { value: total.value / count, slack: total.slack / count + UNDERFLOW }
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
    let bias = problem.bias.then(|| f64::from(data.bias[o]));
    let mut truth = sum(pairs.clone().map(|(x, weight)| x * weight).chain(bias));
    if problem.op == Op::Conv(ConvAlgorithm::FastMath) && !problem.transposed {
        // Winograd's error follows the whole tile, not the window.
        let peak = 0.7;
        truth.slack += WINOGRAD_BOUND * peak * pairs.map(|(_, weight)| weight.abs()).sum::<f64>();
    }
    let mut step = |factor: f32, term: f32| {
        let (factor, term) = (f64::from(factor), f64::from(term));
        let next = sum([truth.value * factor, term].into_iter());
        truth = Truth { value: next.value, slack: next.slack + truth.slack * factor.abs() };
    };
    if problem.scale_shift {
        step(data.scale[o], data.shift[o]);
    }
    if let Some(residual) = &data.residual {
        step(1.0, residual[index]);
    }
    let leaky = problem.prelu.then(|| Activation::LeakyRelu { alpha: data.slopes[o] });
    steps::activate(leaky.unwrap_or(problem.activation), truth)
}

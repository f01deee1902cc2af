//! The right values of softmax, means and norms, within the bounds of docs/numerics.md.

use problem::{Data, EPSILON, Problem, Step};

use super::truth::{SINGLE, Truth};

pub(super) fn outputs(step: Step, problem: &Problem, data: &Data) -> Vec<Truth> {
    let [n, c, len, inner] = problem.input;
    let output_len = if step == Step::Mean { 1 } else { len };
    let mut truths = vec![Truth { value: 0.0, slack: 0.0 }; n * c * output_len * inner];
    // However long the axis is, a sum has this many roundings.
    let of_sum = (len.min(64) + 6) as f64 * SINGLE.rounding;
    for (block, lane) in (0..n * c).flat_map(|block| (0..inner).map(move |lane| (block, lane))) {
        let x = (0..len).map(|at| f64::from(data.input[(block * len + at) * inner + lane]));
        let average = |of: &dyn Fn(f64) -> f64| x.clone().map(of).sum::<f64>() / len as f64;
        let (mean, largest) = (average(&|x| x), x.clone().fold(f64::NEG_INFINITY, f64::max));
        let (size, spread) = (average(&f64::abs), average(&|x| (x - mean).powi(2)));
        let total = average(&|x| (x - largest).exp()) * len as f64;
        for (at, x) in x.clone().enumerate().take(output_len) {
            let (value, slack) = match step {
                Step::Mean => (mean, of_sum * size),
                Step::Softmax => {
                    let value = (x - largest).exp() / total;
                    let of_argument = 2.0 * (largest - x).min(88.0) * SINGLE.rounding;
                    (value, value * (1e-6 + of_argument + of_sum))
                }
                _ => {
                    let index =
                        (block * len + at) / (len / problem.operand[2]) % data.weights.len();
                    let [scale, shift] = [data.weights[index], data.bias[index]].map(f64::from);
                    let standard = (x - mean) / (spread + f64::from(EPSILON)).sqrt();
                    let reach = (standard.abs() + 1.0) * scale.abs() + shift.abs();
                    // What armv7 flushes is magnified by the division.
                    let flushed = 4.0 * SINGLE.underflow / f64::from(EPSILON).sqrt();
                    (standard * scale + shift, of_sum * reach + flushed)
                }
            };
            truths[(block * output_len + at) * inner + lane] =
                Truth { value, slack: slack + 2.0 * SINGLE.underflow };
        }
    }
    truths
}

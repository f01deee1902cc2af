//! The right values of a matrix product.

use problem::{Data, Element, Problem, position};

use super::error_of_runs;
use super::truth::{SINGLE, Truth};

pub(super) fn outputs(problem: &Problem, data: &Data) -> Vec<Truth> {
    let ([n, c, rows, depth], columns) = (problem.input, problem.out_channels);
    let truth = |index: usize| {
        let [image, channel, row, column] = position([n, c, rows, columns], index);
        let own = image * c + channel;
        let left = &data.input[problem.shared_plane().unwrap_or(own) * rows * depth..];
        let right = &data.weights[if problem.shared[1] { 0 } else { own } * depth * columns..];
        let [left_steps, right_steps] = [
            if problem.by_columns[0] { [1, rows] } else { [depth, 1] },
            if problem.by_columns[1] { [depth, 1] } else { [1, columns] },
        ];
        let products = Vec::from_iter((0..depth).map(|tap| {
            f64::from(left[row * left_steps[0] + tap * left_steps[1]])
                * f64::from(right[column * right_steps[0] + tap * right_steps[1]])
        }));
        let mut truth = SINGLE.sum(products.iter().copied());
        if problem.element == Element::F16 {
            truth.slack += error_of_runs(&products, 1, 0.0);
        }
        truth
    };
    (0..n * c * rows * columns).map(truth).collect()
}

//! Growing a small problem until it is worth threads, and running it on them.

use neonconv::Context;

use super::check::assert_bits;
use super::meeting::written_by_two;
use crate::problem::{Data, Op, Problem, Windows};

/// The work that the library wants for each thread. Were it to want more, no second thread would
/// write and the tests would fail.
const WORK_PER_THREAD: usize = 1 << 19;

/// The axis of the input that grows, the images to start from, and the threads.
///
/// Two threads cut an even batch by image, and each image of an odd one in two, by channel or row.
/// So the first cases make both cuts in the family's own small planes. The other axes stay small.
pub const CASES: [(usize, usize, usize); 9] = [
    (0, 1, 2),
    (0, 1, 2),
    (0, 1, 2),
    (0, 2, 2),
    (1, 1, 2),
    (1, 1, 7),
    (2, 3, 2),
    (3, 3, 2),
    (3, 2, 3),
];

/// Panics unless the grown problem runs on two threads or more, with the bits of one thread.
pub fn check(mut problem: Problem, (axis, images, threads): (usize, usize, usize)) {
    problem.input[0] = images;
    while work(&problem) < threads * WORK_PER_THREAD {
        grow(&mut problem, axis);
    }
    let data = Data::seeded(&problem).unwrap();
    let want = problem.run(&mut Context::new(), &data).unwrap();
    let (operator, shape) = (problem.build(&data).unwrap(), problem.shape().unwrap());
    let context = &mut Context::with_threads(threads).unwrap();
    let what = format!("{problem}, on {threads} threads");
    let got = written_by_two(want.len(), &what, |output| {
        operator.run(context, shape, &data.input, data.residual.as_deref(), output).unwrap();
    });
    assert_bits(&got, &want, what);
}

/// Adds about a quarter, and keeps the parity.
fn grow(problem: &mut Problem, axis: usize) {
    let more = |count: usize| count + (count / 8 + 1) * 2;
    let per_group = problem.out_channels / problem.groups;
    match (axis, problem.op) {
        (1, Op::Conv(_)) if problem.groups == 1 && problem.input[1] * per_group > 1 => {
            problem.out_channels = more(problem.out_channels);
        }
        (1, Op::Conv(_)) => {
            let groups = more(problem.groups);
            problem.input[1] = problem.input[1] / problem.groups * groups;
            (problem.groups, problem.out_channels) = (groups, per_group * groups);
        }
        _ => problem.input[axis] = more(problem.input[axis]),
    }
}

/// At most the work that the library counts.
fn work(problem: &Problem) -> usize {
    let [_, channels, height, width] = problem.input;
    let [rows, columns] = problem.kernel;
    let each = match (problem.op, problem.windows) {
        (Op::Conv(_), _) => channels / problem.groups * rows * columns + 16,
        (_, Windows::Sliding) => 2 * rows.min(height) * columns.min(width) + 8,
        (_, Windows::Global) => 2 * height * width + 8,
        (_, Windows::Adaptive) => 2 * (height / rows) * (width / columns) + 8,
    };
    // An empty batch draws the weights alone.
    let weights = Data::seeded(&Problem { input: [0, channels, height, width], ..*problem });
    let operator = problem.build(&weights.unwrap()).unwrap();
    each * operator.output_shape(problem.shape().unwrap()).unwrap().len()
}

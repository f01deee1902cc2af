//! Growing a small problem until it is worth threads, and running it on them.

use neonconv::Context;
use problem::{Call, Data, Op, Problem, Step, Windows};

use super::check::assert_bits;
use super::meeting::written_by_two;
use super::property::model;

/// The work that the library wants for each thread. Were it to want more, no second thread would
/// write and the tests would fail.
const WORK_PER_THREAD: usize = 1 << 16;

/// How a problem grows, and the threads that it then runs on.
#[derive(Clone, Copy)]
pub struct Case {
    /// The axis of the NCHW input that grows. The others stay small.
    axis: usize,
    /// The batch to start from.
    images: usize,
    threads: usize,
}

/// Two threads cut each image of an odd batch in two: by channel or, failing that, by row.
pub const HALVED_IMAGES: Case = Case { axis: 0, images: 1, threads: 2 };

/// Checks a few of a family's problems, each grown in another way.
pub fn check_some(mut problems: Vec<Problem>) {
    // Tiny planes would take too many images to reach a thread's work.
    problems.retain(|problem| problem.input[2] * problem.input[3] >= 25);
    let fewest_channels = problems.iter().min_by_key(|problem| problem.out_channels);
    check(*fewest_channels.unwrap(), HALVED_IMAGES);

    // One channel could grow into a dense layer or a depthwise one.
    problems.retain(|problem| problem.input[1] > 1);
    let cases = [
        HALVED_IMAGES,
        Case { axis: 0, images: 2, threads: 2 },
        Case { axis: 1, images: 1, threads: 2 },
        Case { axis: 1, images: 1, threads: 7 },
        Case { axis: 2, images: 3, threads: 2 },
        Case { axis: 3, images: 2, threads: 3 },
    ];
    for (index, case) in cases.into_iter().enumerate() {
        check(problems[index * problems.len() / cases.len()], case);
    }
}

/// Panics unless the grown problem runs on two threads or more, with the bits of one thread.
pub fn check(mut problem: Problem, Case { axis, images, threads }: Case) {
    problem.input[0] = images;
    let varies = problem.operand.map(|size| size > 1);
    while work(&problem) < threads * WORK_PER_THREAD {
        grow(&mut problem, axis);
    }
    problem.operand =
        std::array::from_fn(|axis| if varies[axis] { problem.input[axis] } else { 1 });
    let data = Data::seeded(&problem).unwrap();
    let want = problem.run(&mut Context::new(), &data).unwrap();
    let mut call = Call::on(&problem, data).unwrap();
    let context = &mut Context::with_threads(threads).unwrap();
    let what = format!("{problem}, on {threads} threads");
    let got = written_by_two(call.output.bytes(), &what, |output| {
        call.run_into(context, output).unwrap();
    });
    call.output.bytes_mut().copy_from_slice(&got);
    assert_bits(&call.output.floats(), &want, what);
}

/// Adds about a quarter, and keeps the parity.
fn grow(problem: &mut Problem, axis: usize) {
    let more = |count: usize| count + (count / 8 + 1) * 2;
    let per_group = problem.out_channels / problem.groups;
    match (axis, problem.op) {
        (1, Op::Conv(_)) if problem.groups == 1 => {
            problem.out_channels = more(problem.out_channels);
        }
        (1, Op::Conv(_)) => {
            let groups = more(problem.groups);
            problem.input[1] = problem.input[1] / problem.groups * groups;
            (problem.groups, problem.out_channels) = (groups, per_group * groups);
        }
        (3, Op::Step(Step::MatMul)) => problem.out_channels = more(problem.out_channels),
        // No axis is cut, so a longer one would not give more parts.
        (2, Op::Step(step)) if step.is_along_axis() => problem.input[1] = more(problem.input[1]),
        (1, Op::Step(Step::Pixels(_))) => problem.input[2] = more(problem.input[2]),
        (2 | 3, Op::Step(step)) if step.resizes() => {
            problem.input[axis] = more(problem.input[axis]);
            problem.kernel[axis - 2] = more(problem.kernel[axis - 2]);
        }
        _ => problem.input[axis] = more(problem.input[axis]),
    }
}

/// At most the work that the library counts.
fn work(problem: &Problem) -> usize {
    let [_, channels, height, width] = problem.input;
    let [rows, columns] = problem.kernel;
    let each = match (problem.op, problem.windows) {
        (Op::Step(Step::MatMul), _) => {
            return (width + 16) * model::product(&problem.output().unwrap());
        }
        (Op::Step(Step::Mean), _) => return 8 * problem.input.iter().product::<usize>(),
        (Op::Step(_), _) => return 8 * problem.output().unwrap().iter().product::<usize>(),
        (Op::Conv(_), _) if problem.transposed => {
            problem.taps() / problem.stride[0] / problem.stride[1] + 16
        }
        (Op::Conv(_), _) => channels / problem.groups * rows * columns + 16,
        (_, Windows::Sliding) => 2 * rows.min(height) * columns.min(width) + 8,
        (_, Windows::Global) => 2 * height * width + 8,
        (_, Windows::Adaptive) => 2 * height.div_ceil(rows) * width.div_ceil(columns) + 8,
    };
    // An empty batch draws the weights alone.
    let weights = Data::seeded(&Problem { input: [0, channels, height, width], ..*problem });
    let operator = problem.build(&weights.unwrap()).unwrap();
    each * operator.output_shape(problem.shape().unwrap()).unwrap().len()
}

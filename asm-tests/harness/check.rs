//! The checks of one problem.

use neonconv::Context;
use problem::{Buffer, Data, Problem, digest};

use super::allocator::{Side, guarded};
use super::oracle;

/// Panics unless the slices have the same bits. Two NaNs count as equal.
#[track_caller]
pub fn assert_bits(got: &[f32], want: &[f32], what: impl std::fmt::Display) {
    assert_eq!(got.len(), want.len(), "{what}");
    let differs = |(a, b): (&f32, &f32)| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan());
    if let Some(index) = got.iter().zip(want).position(differs) {
        panic!("output {index} is {:e}, not {:e}: {what}", got[index], want[index]);
    }
}

/// The output of the reference, which must take the problem.
#[track_caller]
pub fn reference(problem: &Problem, data: &Data) -> Vec<f32> {
    problem.reference(data).unwrap()
}

/// Runs the problem with guard pages against one side of every slice, the packed weights and the
/// scratch, which starts as NaN. The caller's slices start `skew` elements into their allocations.
pub fn run_guarded(problem: &Problem, data: &Data, side: Side, skew: usize) -> Vec<f32> {
    guarded(side, || {
        let skewed = |element, values: &[f32]| {
            Buffer::new(element, [&[f32::NAN; 3][..skew], values].concat())
        };
        let (operator, shape) = (problem.build(&data.clone()).unwrap(), problem.shape().unwrap());
        let ([from, to], outputs) = (problem.elements(), operator.output_shape(shape).unwrap());
        let input = skewed(from, &data.input);
        let residual = data.residual.as_ref().map(|residual| skewed(to, residual));
        let mut output = skewed(to, &vec![f32::NAN; outputs.len()]);
        {
            let input = &input.bytes()[skew * from.size()..];
            let residual = residual.as_ref().map(|residual| &residual.bytes()[skew * to.size()..]);
            let output = &mut output.bytes_mut()[skew * to.size()..];
            operator.prepare(input, output);
            operator.call(&mut Context::new(), shape, input, residual, output).unwrap();
        }
        let mut output = output.floats();
        let before = format_args!("before the output of {problem}");
        assert_bits(&output[..skew], &skewed(to, &[]).floats(), before);
        output.split_off(skew)
    })
}

/// Panics unless `output` is the f64 result within rounding, or the exact one of an int8 convolution.
#[track_caller]
pub fn assert_right(problem: &Problem, data: &Data, output: &[f32]) {
    let truths = oracle::outputs(problem, data);
    assert_eq!(output.len(), truths.len(), "{problem}");
    for (index, (&got, truth)) in output.iter().zip(truths).enumerate() {
        assert!(truth.admits(got), "output {index} is {got:e}, not {truth:?}: {problem}");
    }
}

/// Every check of one problem: the reference's bits between guard pages on each side, and the f64
/// result. Returns the output.
#[track_caller]
pub fn check(problem: &Problem, data: &Data) -> Vec<f32> {
    let want = reference(problem, data);
    for (side, skew) in [(Side::End, 0), (Side::Start, 0), (Side::Start, 1)] {
        assert_bits(&run_guarded(problem, data, side, skew), &want, problem);
    }
    assert_right(problem, data, &want);
    want
}

/// [`check`] of a problem in its text form, with its seeded data.
#[track_caller]
pub fn check_line(line: &str) -> Vec<f32> {
    let problem = line.parse().unwrap();
    check(&problem, &Data::seeded(&problem).unwrap())
}

/// Only the reference's bits, from one guarded run: for problems that are slow under emulation.
#[track_caller]
pub fn check_bits(line: &str) {
    let problem = line.parse().unwrap();
    let data = Data::seeded(&problem).unwrap();
    assert_bits(&run_guarded(&problem, &data, Side::End, 0), &reference(&problem, &data), problem);
}

/// Panics unless a file of digests has at least `least` for this target, and `run` gives them all.
pub fn assert_digests(file: &str, least: usize) {
    let (mut context, mut count, mut wrong) = (Context::new(), 0, Vec::new());
    for (problem, want) in digest::entries(file) {
        let got =
            digest::digest(&problem.run(&mut context, &Data::seeded(&problem).unwrap()).unwrap());
        count += 1;
        if got != want {
            wrong.push(format!("{got:016x}, not {want:016x}: {problem}"));
        }
    }
    assert!(count >= least, "only {count} digests");
    assert!(
        wrong.is_empty(),
        "{} of {count} differ:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(10)].join("\n")
    );
}

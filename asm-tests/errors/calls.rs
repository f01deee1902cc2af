//! What is refused when an operator meets a shape and its slices.

use neonconv::ErrorKind::{self, Overflow, WrongLength, WrongShape};
use neonconv::{Context, Shape};
use problem::{Data, Op, Operator, Problem};

use super::{LIMIT, assert_refused};

/// The operator of a problem's line, and its input shape.
fn build(line: &str) -> (Operator, Shape) {
    let problem: Problem = line.parse().unwrap();
    let weights = Data::seeded(&Problem { input: [0, problem.input[1], 1, 1], ..problem });
    (problem.build(&weights.unwrap()).unwrap(), problem.shape().unwrap())
}

/// A line for each algorithm of each operator, with an input and an output of `images` x 1 x 4 x 5.
fn every_algorithm(images: usize) -> impl Iterator<Item = (Operator, Shape)> {
    let windowed = Op::windowed().map(move |op| format!("{op} {images},1,4,5 pad=1,1,1,1"));
    let resizes = ["nearest", "bilinear"].map(|op| format!("{op}:Auto {images},1,4,5 kernel=4,5"));
    windowed.chain(resizes).map(|line| build(&line))
}

/// `run` and `run_reference` refuse slices of these lengths, and write nothing.
#[track_caller]
fn assert_calls_refused(
    (operator, shape): &(Operator, Shape),
    [inputs, outputs]: [usize; 2],
    kind: ErrorKind,
    parts: &[&str],
) {
    let (input, mut output, mut context) = (vec![1.0; inputs], vec![7.0; outputs], Context::new());
    assert_refused(operator.run(&mut context, *shape, &input, None, &mut output), kind, parts);
    assert_refused(operator.run_reference(*shape, &input, &mut output), kind, parts);
    assert_eq!((output, context.scratch_bytes()), (vec![7.0; outputs], 0));
}

/// Every call that takes the shape refuses it, before it looks at a slice.
#[track_caller]
fn assert_shape_refused(case: &(Operator, Shape), kind: ErrorKind, parts: &[&str]) {
    let result = case.0.output_shape(case.1);
    assert_refused(result.clone(), kind, parts);
    assert_eq!(case.0.kernel_name(case.1), format!("none ({})", result.unwrap_err()));
    assert_calls_refused(case, [1, 1], kind, parts);
}

#[test]
fn slices_of_the_wrong_length() {
    for case in every_algorithm(2) {
        for len in [0, 20, 39, 41] {
            for (what, lens) in [("input", [len, 40]), ("output", [40, len])] {
                let parts = [&format!("the {what} has length {len}"), "2x1x4x5 needs 40"];
                assert_calls_refused(&case, lens, WrongLength, &parts);
            }
        }
    }
}

#[test]
fn a_residual_of_the_wrong_length() {
    let (conv, shape) = build("conv:Auto 1,1,4,5 out=2");
    // 20 is the input's length.
    for len in [0, 11, 13, 20] {
        let (residual, mut output) = (vec![1.0; len], [7.0; 12]);
        let result = conv.run(&mut Context::new(), shape, &[1.0; 20], Some(&residual), &mut output);
        let parts = [&format!("the residual has length {len}"), "1x2x2x3 needs 12"];
        assert_refused(result, WrongLength, &parts);
        assert_eq!(output, [7.0; 12]);
    }
}

#[test]
fn an_input_with_other_channels() {
    let case = (build("conv:Auto 1,4,5,5").0, Shape::new(1, 3, 5, 5).unwrap());
    assert_shape_refused(&case, WrongShape, &["1x3x5x5 has 3 channels", "takes 4"]);
}

#[test]
fn a_kernel_larger_than_the_padded_input() {
    for op in ["conv:Auto", "max:Auto", "avg:Auto"] {
        for (settings, kernel, input) in [
            ("1,1,2,9", "height spans 3", "2 with padding 0 and 0"),
            ("0,1,2,9", "height spans 3", "2 with padding 0 and 0"),
            ("1,1,9,1 pad=0,1,0,0", "width spans 3", "1 with padding 1 and 0"),
            ("1,1,9,5 dilation=1,4 pad=0,1,0,2", "width spans 9", "5 with padding 1 and 2"),
        ] {
            let parts = ["kernel is larger than the padded input", kernel, input];
            assert_shape_refused(&build(&format!("{op} {settings}")), WrongShape, &parts);
        }
    }
}

#[test]
fn ceil_mode_lets_a_kernel_overhang_by_less_than_a_stride() {
    let (pool, shape) = build("max:Auto 1,1,2,2 stride=2,2 ceil");
    assert_eq!(pool.output_shape(shape).unwrap().dims(), [1; 4]);
    let case = build("max:Auto 1,1,1,2 stride=2,2 ceil");
    assert_shape_refused(&case, WrongShape, &["height spans 3"]);
}

#[test]
fn sizes_that_overflow_with_the_input() {
    let (half, root) = (LIMIT / 2 + 1, 1usize << (usize::BITS / 2));
    let case = build(&format!("conv:Auto 1,1,3,3 pad={half},0,{half},0"));
    assert_shape_refused(&case, Overflow, &[&format!("height 3 with padding {half} and {half}")]);

    for (line, output) in [
        // This output's size wraps to 0.
        (format!("conv:Auto 1,1,2,2 pad={root},{root},0,0"), format!("1x1x{root}x{root}")),
        (format!("conv:Auto 1,1,1,{half} out=2 kernel=1,1"), format!("1x2x1x{half}")),
        (format!("avg:Auto {half},1,1,1 kernel=1,2 adaptive"), format!("{half}x1x1x2")),
    ] {
        let parts = [&format!("output shape {output}"), "overflows", &LIMIT.to_string()];
        assert_shape_refused(&build(&line), Overflow, &parts);
    }
}

#[test]
fn an_empty_batch_is_valid() {
    for case in every_algorithm(0) {
        let (operator, shape) = &case;
        let output = operator.output_shape(*shape).unwrap();
        assert_eq!((output.dims(), output.len(), output.is_empty()), ([0, 1, 4, 5], 0, true));
        operator.run(&mut Context::new(), *shape, &[], None, &mut []).unwrap();
        operator.run(&mut Context::new(), *shape, &[], Some(&[]), &mut []).unwrap();
        operator.run_reference(*shape, &[], &mut []).unwrap();
        assert_calls_refused(&case, [0, 20], WrongLength, &["length 20", "needs 0"]);
    }
}

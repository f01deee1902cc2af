//! Chains, as a caller meets them. The library's own tests compare their bits.

use harness::allocator::allocations;
use neonconv::{Chain, Context, Conv2d, ErrorKind, Padding, Pool2d};

use super::shape;

/// On ones it gives `4 * 9 * 48` inside the border.
fn block() -> Chain {
    let ones = |builder: neonconv::Conv2dBuilder, count| builder.build(&vec![1.0; count]).unwrap();
    let depthwise = Conv2d::builder(48, 48, [3, 3]).groups(48).padding(Padding::all(1));
    Chain::from(ones(Conv2d::builder(4, 48, [1, 1]), 4 * 48))
        .then(ones(depthwise, 48 * 9))
        .then(ones(Conv2d::builder(48, 2, [1, 1]), 48 * 2))
}

#[test]
fn a_second_run_on_one_thread_allocates_nothing() {
    let (chain, context, mut output) = (block(), &mut Context::new(), [0.0; 2 * 9]);
    let mut run = || chain.run(context, shape([1, 4, 3, 3]), &[1.0; 4 * 9], &mut output).unwrap();
    run();
    assert_eq!(allocations(run), 0);
    assert_eq!(output[3..6], [6.0, 9.0, 6.0].map(|taps| taps * 4.0 * 48.0));
}

#[test]
#[cfg(feature = "threads")]
fn threads_hold_only_some_rows_of_what_lies_between() {
    let (height, width, context) = (900, 32, &mut Context::with_threads(3).unwrap());
    let (input, mut output) = (vec![1.0; 4 * height * width], vec![0.0; 2 * height * width]);
    block().run(context, shape([1, 4, height, width]), &input, &mut output).unwrap();
    let mut inner = output[width..][..(height - 2) * width].chunks(width);
    assert!(inner.all(|row| row[1..width - 1] == [4.0 * 9.0 * 48.0; 30]));
    let tensor = size_of::<f32>() * 48 * height * width;
    assert!(context.scratch_bytes() < tensor / 3, "{context:?}");
}

#[test]
fn a_refused_call_leaves_the_output_alone() {
    let (context, input, mut output) = (&mut Context::new(), [1.0; 4 * 9], [7.0; 2 * 9]);
    let (pooled, all) = (block().then(Pool2d::max([1, 1]).build().unwrap()), shape([1, 4, 3, 3]));
    for (result, kind, words) in [
        (
            block().then(block()).run(context, all, &input, &mut output),
            ErrorKind::WrongShape,
            "has 2 channels",
        ),
        (
            block().run(context, all, &input[1..], &mut output),
            ErrorKind::WrongLength,
            "input has length 35",
        ),
        (
            block().run(context, all, &input, &mut output[1..]),
            ErrorKind::WrongLength,
            "output has length 17",
        ),
        (
            block().run_add(context, all, &input, &input, &mut output),
            ErrorKind::WrongLength,
            "residual has",
        ),
        (
            pooled.run_add(context, all, &input, &input[..18], &mut output),
            ErrorKind::InvalidSetting,
            "pooling",
        ),
    ] {
        let error = result.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
    }
    assert_eq!(output, [7.0; 2 * 9]);
    block().run(context, shape([0, 4, 3, 3]), &[], &mut []).unwrap();
}

//! What is refused before any input is seen.

use neonconv::ErrorKind::{InvalidSetting, Overflow, WrongLength, WrongShape};
use neonconv::{Activation, AutoPad, Context, Conv2d, Conv2dBuilder, Padding, Pool2d, Shape};

use super::{LIMIT, assert_refused};

const WEIGHTS: &[f32] = &[1.0; 6 * 4 * 9];

fn conv() -> Conv2dBuilder {
    Conv2d::builder(4, 6, [3, 3])
}

#[test]
fn a_shape_with_a_zero_dimension() {
    for [c, h, w] in [[0, 3, 4], [2, 0, 4], [2, 3, 0]] {
        assert_refused(Shape::new(1, c, h, w), WrongShape, &[&format!("1x{c}x{h}x{w}"), "zero"]);
    }
}

#[test]
fn a_shape_that_overflows() {
    assert_eq!(Shape::new(1, 1, 1, LIMIT).unwrap().len(), LIMIT);
    // The square of `root` wraps to 0, and that of `usize::MAX` to 1.
    let (root, max) = (1 << (usize::BITS / 2), usize::MAX);
    let too_large = [
        [1, 1, 1, LIMIT + 1],
        [2, 1, LIMIT, 1],
        [root, root, 1, 1],
        [1, 1, max, max],
        [0, 2, 1, LIMIT],
    ];
    for [n, c, h, w] in too_large {
        let parts = [&format!("{n}x{c}x{h}x{w}"), "overflows", &LIMIT.to_string()];
        assert_refused(Shape::new(n, c, h, w), Overflow, &parts);
    }
    assert_eq!(Shape::new(1, 1, 65536, 65536).is_ok(), usize::BITS == 64);
}

#[test]
fn a_zero_kernel_stride_or_dilation() {
    for pair in [[0, 2], [2, 0]] {
        let [kernel, stride, dilation] =
            ["kernel size", "stride", "dilation"].map(|name| format!("{name} {pair:?}"));
        assert_refused(Conv2d::builder(4, 6, pair).build(&[]), InvalidSetting, &[&kernel]);
        assert_refused(conv().stride(pair).build(WEIGHTS), InvalidSetting, &[&stride]);
        assert_refused(conv().dilation(pair).build(WEIGHTS), InvalidSetting, &[&dilation]);
        for pool in [Pool2d::max, Pool2d::average] {
            assert_refused(pool(pair).build(), InvalidSetting, &[&kernel]);
            assert_refused(pool([2, 2]).stride(pair).build(), InvalidSetting, &[&stride]);
            assert_refused(pool([2, 2]).dilation(pair).build(), InvalidSetting, &[&dilation]);
        }
        for same in [Padding::same_upper, Padding::same_lower] {
            assert_refused(same([8, 8], pair, [1, 1], [1, 1]), InvalidSetting, &[&kernel]);
            assert_refused(same([8, 8], [3, 3], pair, [1, 1]), InvalidSetting, &[&stride]);
            assert_refused(same([8, 8], [3, 3], [1, 1], pair), InvalidSetting, &[&dilation]);
            let input = format!("input size {pair:?}");
            assert_refused(same(pair, [3, 3], [1, 1], [1, 1]), WrongShape, &[&input]);
        }
    }
}

#[test]
fn zero_channels() {
    for (inputs, outputs) in [(0, 6), (4, 0)] {
        let counts = format!("{inputs} input and {outputs} output channels");
        let built = Conv2d::builder(inputs, outputs, [1, 1]).build(&[]);
        assert_refused(built, InvalidSetting, &[&counts]);
    }
}

#[test]
fn groups_that_do_not_divide_the_channels() {
    for groups in [0, 3, 4, 12, usize::MAX] {
        let parts = [&format!("{groups} groups"), "divide", "4 input and 6 output channels"];
        assert_refused(conv().groups(groups).build(WEIGHTS), InvalidSetting, &parts);
    }
}

#[test]
fn weights_of_the_wrong_length() {
    for len in [0, 215, 217] {
        let parts = ["weights", &format!("length {len}"), "[6, 4, 3, 3]", "needs 216"];
        assert_refused(conv().build(&vec![1.0; len]), WrongLength, &parts);
    }
    assert_refused(conv().groups(2).build(WEIGHTS), WrongLength, &["[6, 2, 3, 3]", "needs 108"]);
}

#[test]
fn per_channel_values_of_the_wrong_length() {
    let right = &[1.0; 6];
    for wrong in [&[][..], &[1.0; 5], &[1.0; 7]] {
        for (what, builder) in [
            ("bias", conv().bias(wrong)),
            ("scale", conv().scale_shift(wrong, right)),
            ("shift", conv().scale_shift(right, wrong)),
            ("batch norm scale", conv().batch_norm(wrong, right, right, right, 0.0)),
            ("batch norm bias", conv().batch_norm(right, wrong, right, right, 0.0)),
            ("batch norm mean", conv().batch_norm(right, right, wrong, right, 0.0)),
            ("batch norm variance", conv().batch_norm(right, right, right, wrong, 0.0)),
        ] {
            let found = format!("the {what} has length {}", wrong.len());
            assert_refused(builder.build(WEIGHTS), WrongLength, &[&found, "needs 6"]);
        }
    }
}

#[test]
fn a_batch_norm_that_would_divide_by_zero() {
    let ones = [1.0; 6];
    for (bad, epsilon) in [(0.0, 0.0), (-0.5, 0.25), (f32::NAN, 0.25)] {
        let variance = [1.0, 1.0, 1.0, 1.0, bad, 1.0];
        let built = conv().batch_norm(&ones, &ones, &ones, &variance, epsilon).build(WEIGHTS);
        let cause = format!("variance {bad} of channel 4 plus epsilon {epsilon}");
        assert_refused(built, InvalidSetting, &[&cause]);
    }
}

#[test]
fn clamp_bounds_out_of_order_or_nan() {
    let clamp = |min, max| conv().activation(Activation::Clamp { min, max }).build(WEIGHTS);
    for (min, max) in [(6.0, 0.0), (f32::NAN, 1.0), (0.0, f32::NAN), (f32::INFINITY, 1.0)] {
        let bounds = format!("min {min} and max {max}");
        assert_refused(clamp(min, max), InvalidSetting, &["clamp", &bounds]);
    }
    clamp(2.0, 2.0).unwrap();
    clamp(f32::NEG_INFINITY, f32::INFINITY).unwrap();
}

#[test]
fn settings_that_overflow() {
    let root = 1 << (usize::BITS / 2);
    // This count of weights wraps to 0, the length of the slice.
    let dims = format!("[{root}, {root}, 1, 1]");
    assert_refused(Conv2d::builder(root, root, [1, 1]).build(&[]), Overflow, &["weights", &dims]);
    for huge in [LIMIT + 1, usize::MAX / 2 + 1, usize::MAX] {
        let [dilation, kernel, padding] = [
            format!("dilation [1, {huge}]"),
            format!("kernel size [{huge}, 1]"),
            format!("padding [{huge}, {huge}, {huge}, {huge}]"),
        ];
        assert_refused(conv().dilation([1, huge]).build(WEIGHTS), Overflow, &[&dilation]);
        assert_refused(conv().padding(Padding::all(huge)).build(WEIGHTS), Overflow, &[&padding]);
        assert_refused(Pool2d::max([huge, 1]).build(), Overflow, &[&kernel]);
        let same = Padding::same_upper([8, 8], [3, 3], [1, 1], [1, huge]);
        assert_refused(same, Overflow, &[&dilation]);
    }
    let output = format!("adaptive output size [{root}, {root}]");
    assert_refused(Pool2d::adaptive_max([root, root]).build(), Overflow, &[&output]);
}

#[test]
fn auto_pad_beside_other_padding() {
    let (same, parts) = (AutoPad::SameUpper, ["auto_pad SameUpper", "padding [1, 1, 1, 1]"]);
    let conv = conv().auto_pad(same).padding(Padding::all(1));
    assert_refused(conv.build(WEIGHTS), InvalidSetting, &parts);
    let pool = Pool2d::max([3, 3]).padding(Padding::all(1)).auto_pad(same);
    assert_refused(pool.build(), InvalidSetting, &parts);
    assert_refused(Pool2d::global_max().auto_pad(same).build(), InvalidSetting, &parts[..1]);
}

#[test]
fn pooling_padding_as_large_as_the_kernel() {
    for pool in [Pool2d::max, Pool2d::average] {
        pool([2, 3]).padding(Padding::new(1, 2, 1, 2)).build().unwrap();
        for sides in [[2, 0, 0, 0], [0, 3, 0, 0], [0, 0, 2, 0], [0, 0, 0, 3]] {
            let padding = Padding::new(sides[0], sides[1], sides[2], sides[3]);
            let parts = [&format!("padding {sides:?}"), "smaller than the kernel [2, 3]"];
            assert_refused(pool([2, 3]).padding(padding).build(), InvalidSetting, &parts);
        }
    }
}

#[test]
fn window_settings_on_global_or_adaptive_pooling() {
    for pool in [Pool2d::global_max(), Pool2d::adaptive_average([2, 2])] {
        for (builder, given) in [
            (pool.clone().stride([2, 1]), "stride [2, 1]"),
            (pool.clone().dilation([1, 2]), "dilation [1, 2]"),
            (pool.padding(Padding::all(1)), "padding [1, 1, 1, 1]"),
        ] {
            assert_refused(builder.build(), InvalidSetting, &["global and adaptive", given]);
        }
    }
}

#[test]
fn an_adaptive_output_of_zero() {
    assert_refused(Pool2d::adaptive_max([2, 0]).build(), InvalidSetting, &["output size [2, 0]"]);
}

#[test]
fn thread_counts() {
    for threads in [0, 1025, usize::MAX] {
        let parts = ["1 to 1024 threads", &format!("not {threads}")];
        assert_refused(Context::with_threads(threads), InvalidSetting, &parts);
    }
    #[cfg(not(feature = "threads"))]
    assert_refused(
        Context::with_threads(2),
        neonconv::ErrorKind::Unsupported,
        &["2 threads", "`threads` feature"],
    );
}

//! What `Quantization::new` and `build_int8` refuse, and the nearest that they take.

use neonconv::ErrorKind::{InvalidSetting, Overflow, Unsupported, WrongLength};
use neonconv::{Activation, Context, Conv2d, Conv2dBuilder, Int8Sum, Int8Weights};
use neonconv::{Quantization, Result, Shape};

use super::{assert_refused, ported_convolutions};

const VALUES: &[i8] = &[1; 3 * 2 * 9];
const BAD_SCALES: [f32; 6] = [0.0, -0.0, -0.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

fn conv() -> Conv2dBuilder {
    Conv2d::builder(2, 3, [3, 3])
}

fn build(conv: Conv2dBuilder, weights: Int8Weights) -> Result<Conv2d<u8>> {
    conv.build_int8(weights, Quantization::new(0.5, 0)?, Quantization::new(0.25, 9)?)
}

#[test]
fn a_scale_that_is_not_positive_and_finite() {
    for scale in BAD_SCALES {
        let parts = [&format!("scale is {scale},"), "positive and finite", "use 1"];
        assert_refused(Quantization::new(scale, 0u8), InvalidSetting, &parts);
        assert_refused(Quantization::new(scale, 0i8), InvalidSetting, &parts);
        for (scales, channel) in [(&[scale][..], 0), (&[1.0, 1.0, scale], 2)] {
            let result = build(conv(), Int8Weights::new(VALUES, scales));
            let named = format!("weight scale of channel {channel} is {scale},");
            assert_refused(result, InvalidSetting, &[&named, "positive and finite"]);
        }
    }
    for scale in [f32::from_bits(1), f32::MAX] {
        let taken = Quantization::new(scale, -7i8).unwrap();
        assert_eq!((taken.scale(), taken.zero_point()), (scale, -7));
    }
}

#[test]
fn a_multiplier_that_overflows() {
    // In the product, and in the quotient.
    for [input, weight, output] in [[1e20, 1e20, 1e20], [1.0, 1e20, 1e-20]] {
        let [from, to] = [input, output].map(|scale| Quantization::new(scale, 0i8).unwrap());
        let result = conv().build_int8(Int8Weights::new(VALUES, &[1.0, weight, 1.0]), from, to);
        let scales = format!("{input:e} * weight scale {weight:e} / output scale {output:e}");
        assert_refused(result, InvalidSetting, &["multiplier of channel 1", &scales, "overflows"]);
    }
}

#[test]
fn slices_of_the_wrong_length() {
    for len in [0, 2, 4] {
        let result = build(conv(), Int8Weights::new(VALUES, &vec![1.0; len]));
        assert_refused(result, WrongLength, &[&format!("{len} scales"), "1, or one for each of 3"]);
    }
    for len in [0, 2, 4] {
        let result = build(conv(), Int8Weights::asymmetric(VALUES, &[1.0], &vec![1; len]));
        let parts = [&format!("{len} zero points"), "1, or one for each of 3"];
        assert_refused(result, WrongLength, &parts);
    }
    for len in [0, 1, 4] {
        let result = build(conv(), Int8Weights::new(VALUES, &[1.0]).bias(&vec![0; len]));
        assert_refused(result, WrongLength, &[&format!("bias has length {len}"), "needs 3"]);
    }
    let result = build(conv(), Int8Weights::new(&VALUES[1..], &[1.0]));
    assert_refused(result, WrongLength, &["length 53", "54"]);
}

#[test]
fn a_sum_that_could_leave_i32() {
    // An input of 255 takes the second channel's sum to its bias and 255 times its weight.
    let run = |weight: i8, bias: i32| {
        let (values, bias) = ([0, weight], [0, bias]);
        let weights = Int8Weights::new(&values, &[0.5 / (1 << 28) as f32]).bias(&bias);
        let (conv, mut output) = (build(Conv2d::builder(1, 2, [1, 1]), weights)?, [0; 2]);
        conv.run(&mut Context::new(), Shape::new(1, 1, 1, 1)?, &[255], &mut output)?;
        Result::Ok(output)
    };
    for (weight, end, output) in [(127, i32::MAX, 9 + 8), (-128, i32::MIN, 9 - 8)] {
        let (bias, step) = (end - 255 * i32::from(weight), end.signum());
        assert_eq!(run(weight, bias).unwrap(), [9, output]);
        let reach = format!("channel 1 can reach {}", i64::from(end) + i64::from(step));
        assert_refused(run(weight, bias + step), Overflow, &[&reach, "overflows i32", "use f32"]);
    }
}

#[test]
fn a_long_sum_is_judged_by_its_real_weights() {
    let long = |weight| {
        build(Conv2d::builder(70_000, 1, [1, 1]), Int8Weights::new(&vec![weight; 70_000], &[1.0]))
    };
    assert!(long(120).is_ok());
    assert_refused(long(121), Overflow, &["can reach 2159850000"]);
    let shifted = |zero: u8| {
        let (conv, values) = (Conv2d::builder(40_000, 1, [1, 1]), vec![255; 40_000]);
        build(conv, Int8Weights::asymmetric(&values, &[1.0], &[zero]))
    };
    assert!(shifted(45).is_ok());
    assert_refused(shifted(44), Overflow, &["can reach 2152200000"]);
}

#[test]
fn steps_that_only_floats_have() {
    let ones = &[1.0; 3];
    for (conv, parts) in [
        (conv().bias(ones), ["float bias", "Int8Weights::bias"]),
        (conv().batch_norm(ones, ones, ones, ones, 0.0), ["batch norm", "fold it"]),
        (conv().scale_shift(ones, ones), ["scale_shift", "fold it"]),
        (conv().prelu(ones), ["prelu", "Table"]),
        (conv().activation(Activation::HardSwish), ["HardSwish", "Table"]),
        (conv().activation(Activation::Silu), ["Silu", "Table"]),
        (conv().activation(Activation::LeakyRelu { alpha: 0.1 }), ["LeakyRelu", "Table"]),
    ] {
        assert_refused(build(conv, Int8Weights::new(VALUES, &[1.0])), InvalidSetting, &parts);
    }
}

#[test]
fn a_sum_that_overflows_or_has_slices_of_the_wrong_length() {
    let [unit, tiny] = [1.0, 1e-38].map(|scale| Quantization::new(scale, 0u8).unwrap());
    assert_refused(Int8Sum::new([unit, unit, tiny]), InvalidSetting, &["overflow", "1e-38"]);

    let (sum, context, mut output) =
        (Int8Sum::new([unit; 3]).unwrap(), &mut Context::new(), [7; 3]);
    assert_refused(
        sum.run(context, &[0; 3], &[0; 2], &mut output),
        WrongLength,
        &["operand has length 2"],
    );
    assert_refused(
        sum.run(context, &[0; 4], &[0; 4], &mut output),
        WrongLength,
        &["output has length 3"],
    );
    let (conv, shape) =
        (build(conv(), Int8Weights::new(VALUES, &[1.0])).unwrap(), Shape::new(1, 2, 3, 3).unwrap());
    let result = conv.run_add_int8(context, shape, &[0; 18], &[0; 4], &sum, &mut output);
    assert_refused(result, WrongLength, &["residual has length 4", "needs 3"]);
    assert_eq!(output, [7; 3]);
}

#[test]
fn a_ported_algorithm() {
    for algorithm in ported_convolutions() {
        let result = build(conv().algorithm(algorithm), Int8Weights::new(VALUES, &[1.0]));
        assert_refused(result, Unsupported, &[&format!("{algorithm:?}"), "no int8", "use Auto"]);
    }
}

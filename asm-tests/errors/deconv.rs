//! What only a deconvolution can get wrong.

use neonconv::ErrorKind::{InvalidSetting, Overflow, Unsupported, WrongLength, WrongShape};
use neonconv::{Context, Conv2d, Conv2dBuilder, ConvAlgorithm, Int8Weights};
use neonconv::{Padding, Quantization, Shape};

use super::{LIMIT, assert_refused};

const WEIGHTS: &[f32] = &[1.0; 2 * 4 * 9];

fn transposed() -> Conv2dBuilder {
    Conv2d::transposed(2, 4, [3, 3])
}

#[test]
fn output_padding_that_onnx_forbids() {
    let conv = transposed().stride([2, 1]).dilation([1, 3]);
    conv.clone().output_padding([1, 2]).build(WEIGHTS).unwrap();
    for pair in [[2, 0], [0, 3]] {
        let parts = [&format!("output padding {pair:?}"), "stride [2, 1]", "dilation [1, 3]"];
        assert_refused(conv.clone().output_padding(pair).build(WEIGHTS), InvalidSetting, &parts);
    }
}

#[test]
fn output_padding_on_a_forward_convolution() {
    let conv = Conv2d::builder(2, 4, [3, 3]).stride([2, 2]).output_padding([0, 1]);
    assert_refused(conv.build(WEIGHTS), InvalidSetting, &["output padding [0, 1]", "transposed"]);
}

#[test]
fn the_other_element_types_check_the_same_and_their_own() {
    let one = Quantization::new(1.0, 0u8).unwrap();
    let int8 =
        |conv: Conv2dBuilder, scales| conv.build_int8(Int8Weights::new(&[1; 72], scales), one, one);
    let (padded, parts) = (transposed().output_padding([1, 0]), ["output padding [1, 0]"]);
    assert_refused(padded.build_f16(WEIGHTS), InvalidSetting, &parts);
    assert_refused(int8(padded, &[1.0]), InvalidSetting, &parts);
    assert_refused(int8(transposed(), &[1.0; 2]), WrongLength, &["2 scales", "4 output channels"]);
    let mut weights = WEIGHTS.to_vec();
    weights[(4 + 3) * 9] = 1e5;
    assert_refused(
        transposed().build_f16(&weights),
        InvalidSetting,
        &["100000", "output channel 3"],
    );
}

#[test]
fn a_port() {
    let conv = transposed().algorithm(ConvAlgorithm::SlidingWindow);
    assert_refused(conv.build(WEIGHTS), Unsupported, &["SlidingWindow", "transposed"]);
}

#[test]
fn weights_of_the_wrong_length() {
    let parts = ["length 72", "IOHW [2, 2, 3, 3]", "36"];
    assert_refused(transposed().groups(2).build(WEIGHTS), WrongLength, &parts);
}

#[test]
fn an_empty_output() {
    let conv = transposed().padding(Padding::new(0, 3, 0, 2)).build(WEIGHTS).unwrap();
    let shape = |width| conv.output_shape(Shape::new(1, 2, 1, width).unwrap());
    assert_eq!(shape(4).unwrap().dims(), [1, 4, 3, 1]);
    assert_refused(shape(3), WrongShape, &["empty", "width 3", "5 cells", "3 and 2"]);
}

#[test]
fn sizes_that_overflow() {
    let limit = &LIMIT.to_string();
    assert_refused(
        transposed().stride([1, LIMIT + 1]).build(WEIGHTS),
        Overflow,
        &["stride", limit],
    );
    let conv = transposed().stride([LIMIT; 2]);
    let padded = conv.clone().output_padding([LIMIT - 1, 0]).build(WEIGHTS);
    assert_refused(padded, Overflow, &["output padding", limit]);
    let conv = conv.build(WEIGHTS).unwrap();
    let shape = conv.output_shape(Shape::new(1, 2, 9, 1).unwrap());
    assert_refused(shape, Overflow, &["height 9", limit]);
    let conv = transposed().stride([LIMIT / 2; 2]).build(WEIGHTS).unwrap();
    let shape = conv.output_shape(Shape::new(1, 2, 2, 2).unwrap());
    assert_refused(shape, Overflow, &["output shape", limit]);
}

#[test]
fn an_int8_phase_that_could_leave_i32() {
    // Stride 3 has a phase for each tap, and a gap. Only the second tap of channel 70 is not zero.
    let run = |groups: usize, weight: i8, last_bias: i32| {
        let (mut values, mut bias) = ([0; 71 * 2], [0; 71]);
        (values[70 * 2 + 1], bias[70]) = (weight, last_bias);
        let conv = Conv2d::transposed(groups, 71, [1, 2]).groups(groups).stride([1, 3]);
        let weights = Int8Weights::new(&values, &[1.0 / (1 << 28) as f32]).bias(&bias);
        let [input, output] = [0u8, 9].map(|zero| Quantization::new(1.0, zero).unwrap());
        let (conv, mut output) = (conv.build_int8(weights, input, output)?, [0; 71 * 5]);
        let shape = Shape::new(1, groups, 1, 2)?;
        conv.run(&mut Context::new(), shape, &vec![255; groups * 2], &mut output)?;
        neonconv::Result::Ok(output[70 * 5..].to_vec())
    };
    for groups in [1, 71] {
        for (weight, end, output) in [(127, i32::MAX, 9 + 8), (-128, i32::MIN, 9 - 8)] {
            // A gap holds the bias alone, so it takes any i32.
            assert_eq!(run(groups, 0, end).unwrap(), [output; 5]);
            let (bias, step) = (end - 255 * i32::from(weight), end.signum());
            assert_eq!(run(groups, weight, bias).unwrap(), [output; 5]);
            let reach = format!("channel 70 can reach {}", i64::from(end) + i64::from(step));
            assert_refused(run(groups, weight, bias + step), Overflow, &[&reach, "overflows i32"]);
        }
    }
}

#[test]
fn int8_phases_do_not_cancel_each_other() {
    let one = Quantization::new(1.0, 0u8).unwrap();
    let weights = [-121, 121].repeat(70_000);
    let conv = Conv2d::transposed(70_000, 1, [1, 2]).stride([1, 2]);
    let built = conv.build_int8(Int8Weights::new(&weights, &[1.0]), one, one);
    assert_refused(built, Overflow, &["channel 0 can reach -2159850000"]);
}

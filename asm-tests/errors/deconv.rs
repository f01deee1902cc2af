//! What only a deconvolution can get wrong.

use neonconv::ErrorKind::{InvalidSetting, Overflow, Unsupported, WrongLength, WrongShape};
use neonconv::{Conv2d, Conv2dBuilder, ConvAlgorithm, Int8Weights, Padding, Quantization, Shape};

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

//! What `build_f16` refuses, and the nearest that it takes.

use neonconv::ErrorKind::{InvalidSetting, Unsupported, WrongLength};
use neonconv::{Activation, Context, Conv2d, Conv2dBuilder, Shape, f16};

use super::{assert_refused, ported_convolutions};

const ONES: &[f32] = &[1.0; 2];

fn conv() -> Conv2dBuilder {
    Conv2d::builder(1, 2, [1, 1])
}

#[test]
fn a_finite_number_that_rounds_to_infinity() {
    for value in [65520.0, -65520.0, f32::MAX] {
        let large = &[1.0, value];
        for (what, result) in [
            ("weight", conv().build_f16(large)),
            ("bias", conv().bias(large).build_f16(ONES)),
            ("scale or shift", conv().scale_shift(large, ONES).build_f16(ONES)),
            ("scale or shift", conv().scale_shift(ONES, large).build_f16(ONES)),
            ("slope", conv().prelu(large).build_f16(ONES)),
        ] {
            let named = format!("{what} {value} of output channel 1");
            assert_refused(result, InvalidSetting, &[&named, "65504", "use f32"]);
        }
    }
    let steep = conv().activation(Activation::LeakyRelu { alpha: 1e5 }).build_f16(ONES);
    assert_refused(steep, InvalidSetting, &["100000"]);
}

#[test]
fn a_weight_that_batch_norm_takes_out_of_range() {
    let normed = conv().batch_norm(&[1.0, 400.0], &[0.0; 2], &[0.0; 2], ONES, 0.0);
    let parts = ["weight 80000 of output channel 1"];
    assert_refused(normed.build_f16(&[200.0; 2]), InvalidSetting, &parts);
}

#[test]
fn the_largest_half_and_infinity_are_taken() {
    let (conv, mut output) =
        (conv().build_f16(&[65519.0, -f32::INFINITY]).unwrap(), [f16::ZERO; 2]);
    let shape = Shape::new(1, 1, 1, 1).unwrap();
    conv.run(&mut Context::new(), shape, &[f16::ONE], &mut output).unwrap();
    assert_eq!(output, [f16::MAX, f16::NEG_INFINITY]);
}

#[test]
fn weights_of_the_wrong_length() {
    assert_refused(conv().build_f16(&[1.0; 3]), WrongLength, &["length 3", "2"]);
}

#[test]
fn a_ported_algorithm() {
    for algorithm in ported_convolutions() {
        let result = conv().algorithm(algorithm).build_f16(ONES);
        assert_refused(result, Unsupported, &[&format!("{algorithm:?}"), "no f16", "use Auto"]);
    }
}

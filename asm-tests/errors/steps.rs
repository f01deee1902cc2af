//! The steps between layers refuse bad settings and calls.

use neonconv::ErrorKind::{InvalidSetting, Overflow, WrongLength, WrongShape};
use neonconv::layout::{self, PixelFormat};
use neonconv::{
    Activation, Context, Conv2d, Quantization, Resize2d, Shape, convert, elementwise, f16,
};

use super::{LIMIT, assert_refused};

fn shape([n, c, h, w]: [usize; 4]) -> Shape {
    Shape::new(n, c, h, w).unwrap()
}

#[test]
fn activations() {
    let (nan, inf, conv) = (f32::NAN, f32::INFINITY, Conv2d::builder(1, 3, [1, 1]));
    for (activation, parts) in [
        (Activation::LeakyRelu { alpha: nan }, ["leaky ReLU", "alpha", "NaN"]),
        (Activation::LeakyRelu { alpha: -inf }, ["leaky ReLU", "alpha", "-inf"]),
        (
            Activation::HardSigmoid { alpha: nan, beta: 0.5 },
            ["hard sigmoid", "alpha NaN", "beta 0.5"],
        ),
        (
            Activation::HardSigmoid { alpha: 0.2, beta: inf },
            ["hard sigmoid", "alpha 0.2", "beta inf"],
        ),
        (Activation::Clamp { min: 2.0, max: 1.0 }, ["clamp", "min 2", "max 1"]),
    ] {
        assert_refused(
            conv.clone().activation(activation).build(&[1.0; 3]),
            InvalidSetting,
            &parts,
        );
        let mut data = [-7.0; 5];
        assert_refused(activation.run(&mut Context::new(), &mut data), InvalidSetting, &parts);
        assert_eq!(data, [-7.0; 5]);
    }
    let short = conv.prelu(&[0.5; 2]);
    assert_refused(short.build(&[1.0; 3]), WrongLength, &["slopes", "length 2", "needs 3"]);
    assert!(short.activation(Activation::Relu).build(&[1.0; 3]).is_ok(), "the later call holds");
}

#[test]
fn broadcasts() {
    let (context, own) = (&mut Context::new(), shape([1, 2, 1, 3]));
    for function in [elementwise::add, elementwise::mul, elementwise::prelu] {
        for (len, operand, operand_len, kind, parts) in [
            (6, [1, 3, 1, 1], 3, WrongShape, ["1x3x1x1", "broadcast", "1x2x1x3"]),
            (6, [2, 2, 1, 3], 12, WrongShape, ["2x2x1x3", "broadcast", "1x2x1x3"]),
            (6, [0, 1, 1, 1], 0, WrongShape, ["0x1x1x1", "broadcast", "1x2x1x3"]),
            (5, [1, 2, 1, 1], 2, WrongLength, ["data", "length 5", "needs 6"]),
            (6, [1, 2, 1, 1], 3, WrongLength, ["1x2x1x1", "length 3", "needs 2"]),
        ] {
            let (mut data, floats) = (vec![-7.0; len], vec![2.0; operand_len]);
            assert_refused(
                function(context, own, &mut data, shape(operand), &floats),
                kind,
                &parts,
            );
            assert_eq!(data, vec![-7.0; len]);
        }
    }
}

#[test]
fn broadcasts_into_a_third_slice() {
    let (context, own) = (&mut Context::new(), [1, 2, 1, 3]);
    for (dims, lens, kind, parts) in [
        ([own, [1, 3, 1, 1]], [6, 3, 6], WrongShape, ["1x2x1x3", "1x3x1x1", "broadcast"]),
        ([[2, 1, 1, 1], [0, 1, 1, 1]], [2, 0, 2], WrongShape, ["2x1x1x1", "0x1x1x1", "broadcast"]),
        ([own, [1, 1, 2, 1]], [5, 2, 12], WrongLength, ["first operand", "length 5", "needs 6"]),
        ([own, [1, 1, 2, 1]], [6, 3, 12], WrongLength, ["second operand", "length 3", "needs 2"]),
        ([own, [1, 1, 2, 1]], [6, 2, 6], WrongLength, ["1x2x2x3", "length 6", "needs 12"]),
        (
            [[1, 1, 2, 1], [1, 1, 1, LIMIT]],
            [2, 1, 1],
            Overflow,
            ["output shape", "1x1x2x", "overflows"],
        ),
    ] {
        let ([a_shape, b_shape], [a, b, mut output]) =
            (dims.map(shape), lens.map(|len| vec![-7.0; len]));
        let result = elementwise::Binary::Div.run(context, a_shape, &a, b_shape, &b, &mut output);
        assert_refused(result, kind, &parts);
        assert_eq!(output, vec![-7.0; lens[2]]);
    }
}

#[test]
fn resizes() {
    assert_refused(Resize2d::nearest([0, 4]), InvalidSetting, &["output size [0, 4]"]);
    assert_refused(Resize2d::bilinear([4, 0], true), InvalidSetting, &["output size [4, 0]"]);
    assert_refused(Resize2d::nearest([2, LIMIT]), Overflow, &["output size", &LIMIT.to_string()]);
    let wide = Resize2d::bilinear([1, LIMIT], false).unwrap();
    assert_refused(wide.output_shape(shape([1, 2, 1, 1])), Overflow, &["output shape 1x2x1x"]);
}

#[test]
fn layouts() {
    let (context, own) = (&mut Context::new(), shape([1, 2, 1, 3]));
    for function in [layout::nhwc_to_nchw, layout::nchw_to_nhwc] {
        for (input, len, what) in [(5, 6, "input has length 5"), (6, 7, "output has length 7")] {
            let mut output = vec![7.0; len];
            let result = function(context, own, &vec![1.0; input], &mut output);
            assert_refused(result, WrongLength, &[what, "1x2x1x3 needs 6"]);
            assert_eq!(output, vec![7.0; len]);
        }
    }
}

#[test]
fn pixels() {
    let (ones, context) = (&[1.0; 3][..], &mut Context::new());
    for (planes, bytes, mean, deviation, len, kind, part) in [
        (2, 8, ones, ones, 4, WrongShape, "Rgba pixels do not give the 2 channels"),
        (3, 6, ones, ones, 6, WrongLength, "length 6, but shape 1x3x1x2 in Rgba needs 8"),
        (3, 8, &ones[1..], ones, 6, WrongLength, "mean has length 2"),
        (3, 8, ones, &ones[2..], 6, WrongLength, "deviation has length 1"),
        (3, 8, ones, ones, 8, WrongLength, "output has length 8"),
        (
            3,
            8,
            &[0.0, f32::NAN, 0.0],
            ones,
            6,
            InvalidSetting,
            "mean NaN and deviation 1 of channel 1",
        ),
        (3, 8, ones, &[1.0, 1.0, 0.0], 6, InvalidSetting, "deviation 0 of channel 2"),
        (3, 8, ones, &[f32::INFINITY; 3], 6, InvalidSetting, "deviation inf of channel 0"),
    ] {
        let (own, pixels, mut output) = (shape([1, planes, 1, 2]), vec![0; bytes], vec![7.0; len]);
        let format = PixelFormat::Rgba;
        let result =
            layout::pixels_to_nchw(context, own, format, &pixels, mean, deviation, &mut output);
        assert_refused(result, kind, &[part]);
        assert_eq!(output, vec![7.0; len]);
    }
}

#[test]
fn pixels_that_f16_cannot_hold() {
    let run = |mean: f32, deviation: f32, output: &mut [f16; 2]| {
        let (context, own, grey) = (&mut Context::new(), shape([1, 1, 1, 2]), PixelFormat::Grey);
        layout::pixels_to_nchw(context, own, grey, &[0, 255], &[mean], &[deviation], output)
    };
    let mut output = [f16::ONE; 2];
    // Only byte 255 overflows, only byte 0 does, and both do.
    for (mean, deviation) in [(0.0, 1e-5), (0.0, -1e-5), (1.0, 1e-5), (7e4, 1.0)] {
        let parts = [&format!("deviation {deviation} of channel 0"), "f16 cannot hold"];
        assert_refused(run(mean, deviation, &mut output), InvalidSetting, &parts);
        assert_eq!(output, [f16::ONE; 2]);
    }
    run(0.5, 0.5 / 65504.0, &mut output).unwrap();
    assert_eq!(output, [f16::MIN, f16::MAX]);
}

#[test]
fn a_clamp_that_leaves_no_finite_f16() {
    let (context, conv) = (&mut Context::new(), Conv2d::builder(1, 1, [1, 1]));
    let mut data = [f16::MIN, f16::MAX];
    for (min, max) in [(65520.0, 1e6), (1e5, f32::INFINITY), (f32::MIN, -65520.0)] {
        let (clamp, parts) = (Activation::Clamp { min, max }, ["f16 cannot hold", "Clamp"]);
        assert_refused(clamp.run(context, &mut data), InvalidSetting, &parts);
        assert_refused(conv.clone().activation(clamp).build_f16(&[1.0]), InvalidSetting, &parts);
    }
    // These are the default bounds of ONNX's `Clip`.
    Activation::Clamp { min: f32::MIN, max: f32::MAX }.run(context, &mut data).unwrap();
    assert_eq!(data, [f16::MIN, f16::MAX]);
}

#[test]
fn int8() {
    let (context, own) = (&mut Context::new(), shape([1, 2, 1, 3]));
    let [one, tiny] = [1.0, 1e-37].map(|scale| Quantization::new(scale, 0u8).unwrap());
    let (mut bytes, mut floats) = ([7; 6], [7.0; 5]);
    for function in [elementwise::add_int8, elementwise::mul_int8] {
        for (operand, len, result, kind, parts) in [
            ([1, 3, 1, 1], 3, one, WrongShape, ["1x3x1x1", "broadcast"]),
            ([1, 2, 1, 1], 3, one, WrongLength, ["length 3", "needs 2"]),
            ([1, 2, 1, 1], 2, tiny, InvalidSetting, ["scales 1e0 and 1e0", "scale 1e-37"]),
        ] {
            let (operand, all) = (shape(operand), [one, one, result]);
            let result = function(context, own, &mut bytes, operand, &vec![1; len], all);
            assert_refused(result, kind, &parts);
        }
    }
    assert_refused(
        one.quantize(context, &floats, &mut bytes),
        WrongLength,
        &["length 6", "needs 5"],
    );
    assert_refused(
        one.dequantize(context, &bytes, &mut floats),
        WrongLength,
        &["length 5", "needs 6"],
    );
    assert_eq!((bytes, floats), ([7; 6], [7.0; 5]));
    let leaky = Activation::LeakyRelu { alpha: f32::NAN };
    assert_refused(leaky.build_int8(one, one), InvalidSetting, &["alpha", "NaN"]);
}

#[test]
fn f16_conversions_and_activations() {
    let (context, mut narrow, mut floats) = (&mut Context::new(), [f16::NEG_ONE; 6], [7.0; 5]);
    assert_refused(
        convert::to_f16(context, &floats, &mut narrow),
        WrongLength,
        &["length 6", "needs 5"],
    );
    assert_refused(
        convert::to_f32(context, &narrow, &mut floats),
        WrongLength,
        &["length 5", "needs 6"],
    );
    let steep = Activation::LeakyRelu { alpha: 70000.0 };
    assert_refused(steep.run(context, &mut narrow), InvalidSetting, &["f16 cannot hold", "70000"]);
    assert_eq!((narrow, floats), ([f16::NEG_ONE; 6], [7.0; 5]));
}

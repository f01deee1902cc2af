//! What operators and contexts hold.

use harness::allocator::held;
use neonconv::{Context, Conv2d, ConvAlgorithm, Int8Weights, Padding, Quantization};

use super::shape;

#[test]
fn a_convolution_holds_its_weights_once() {
    // Input and output channels, groups, and the kernel's side.
    for [inputs, outputs, groups, side] in [
        [105, 105, 1, 1],
        [256, 512, 1, 1],
        [128, 130, 1, 3],
        [128, 128, 32, 3],
        [480, 480, 480, 3],
    ] {
        let weights = vec![0.5; outputs * inputs / groups * side * side];
        let builder = Conv2d::builder(inputs, outputs, [side; 2]).groups(groups);
        for (bytes, each) in [
            (held(|| builder.build(&weights).unwrap()).1, 4),
            (held(|| builder.build_f16(&weights).unwrap()).1, 2),
        ] {
            let given = each * (weights.len() + outputs);
            assert!(bytes >= given && 10 * bytes <= 11 * given, "{bytes} for {given}: {builder:?}");
        }
    }
}

#[test]
fn int8_holds_a_byte_for_each_weight_and_a_few_for_each_channel() {
    let unit = Quantization::new(1.0, 0u8).unwrap();
    // As above, and the bytes that an output channel may add.
    for [inputs, outputs, groups, side, each] in [
        [64, 384, 1, 1, 32],
        [1280, 1000, 1, 1, 16],
        [128, 128, 1, 3, 16],
        [480, 480, 480, 3, 80],
        [480, 480, 480, 5, 136],
    ] {
        let weights = vec![3; outputs * inputs / groups * side * side];
        let builder = Conv2d::builder(inputs, outputs, [side; 2]).groups(groups);
        let build = || builder.build_int8(Int8Weights::new(&weights, &[0.01]), unit, unit);
        let (conv, bytes) = held(|| build().unwrap());
        let most = weights.len() + each * outputs + 1024;
        assert!((weights.len()..=most).contains(&bytes), "{bytes} of {most}: {conv:?}");
    }
}

#[test]
fn a_transposed_one_holds_them_once_at_any_stride() {
    let weights = vec![0.5; 96 * 64 * 16];
    for stride in [1, 2, 3, 1 << 27] {
        let builder = Conv2d::transposed(96, 64, [4, 4]).stride([stride; 2]);
        let (conv, bytes) = held(|| builder.build(&weights).unwrap());
        let given = size_of_val(&weights[..]);
        assert!(bytes >= given && 10 * bytes <= 11 * given, "{bytes} for {given}: {conv:?}");
    }
}

/// Runs a layer of ones on ones, and returns the scratch that it took.
#[track_caller]
fn scratch(
    dims: [usize; 4],
    kernel: [usize; 2],
    padding: usize,
    algorithm: ConvAlgorithm,
) -> usize {
    let (taps, outputs) = (dims[1] * kernel[0] * kernel[1], if dims[1] == 8 { 8 } else { 1 });
    let conv = Conv2d::builder(dims[1], outputs, kernel).padding(Padding::all(padding));
    let conv = conv.algorithm(algorithm).build(&vec![1.0; outputs * taps]).unwrap();
    let (shape, mut context) = (shape(dims), Context::new());
    let out = conv.output_shape(shape).unwrap();
    let mut output = vec![0.0; out.len()];
    conv.run(&mut context, shape, &vec![1.0; shape.len()], &mut output).unwrap();
    let [_, _, height, width] = out.dims();
    let middle = &output[height / 2 * width..][padding..width - padding];
    assert!(middle.iter().all(|sum| (sum - taps as f32).abs() < 0.01), "{conv:?}");
    context.scratch_bytes()
}

#[test]
fn scratch_does_not_grow_with_the_width() {
    use ConvAlgorithm::{Auto, FastMath};
    for (dims, kernel, padding, algorithm) in [
        ([1, 2, 1, 2001], [1, 1024], 0, Auto),
        ([1, 2, 1, 2007], [1, 1024], 0, Auto),
        ([1, 2, 2, 1100], [1, 1024], 0, Auto),
        ([1, 2, 1, 300_001], [1, 3], 0, Auto),
        ([1, 32, 3, 6001], [3, 3], 0, Auto),
        ([1, 2, 200, 1401], [199, 1], 0, Auto),
        ([1, 8, 3, 9001], [3, 3], 1, FastMath),
    ] {
        let bytes = scratch(dims, kernel, padding, algorithm);
        assert!(bytes <= 2 << 20, "{bytes} bytes for a kernel of {kernel:?} on {dims:?}");
    }
}

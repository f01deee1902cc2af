//! Deconvolutions.

use harness::draw::Draw;
use harness::{Family, assert_bits, assert_digests, check, check_bits, check_line, special};
use neonconv::ConvAlgorithm::Auto;
use neonconv::{AutoPad, Context, Conv2d, Int8Weights, Padding, Quantization, Shape};
use problem::{Data, Element, Problem, noise};

fn any(draw: &mut Draw, [height, width]: [usize; 2]) -> Problem {
    // Groups, and the input and output channels of each. From 16 outputs on, phases share less.
    let [groups, depth, outputs] = match height * width {
        ..=16 => draw.pick(&[[1, 3, 5], [1, 2, 16], [1, 2, 19], [3, 1, 1], [2, 2, 3], [2, 1, 3]]),
        _ => draw.pick(&[[1, 2, 1], [1, 2, 2], [2, 1, 1]]),
    };
    let size = [height.div_ceil(2), width.div_ceil(2)];
    let (kernel, stride, pad) = draw.pick(&[(2, 2, 0), (4, 2, 1), (3, 2, 1), (3, 3, 0)]);
    let mut problem = Problem {
        transposed: true,
        groups,
        kernel: [kernel; 2],
        stride: [stride; 2],
        padding: [pad; 4],
        ..draw.conv(Auto, [groups * depth, groups * outputs], size)
    };
    if draw.one_in(2) {
        problem.kernel = [draw.int(1..=3), draw.int(1..=9)];
        problem.stride = [draw.int(1..=3), draw.int(1..=9)];
        problem.dilation = [draw.pick(&[1, 1, 2, 3]), draw.pick(&[1, 1, 1, 2, 6])];
        problem.padding = draw.padding(4);
    }
    let most = |axis: usize| problem.stride[axis].max(problem.dilation[axis]) - 1;
    Problem { output_padding: [0, 1].map(|axis| draw.int(0..=most(axis))), ..problem }
}

/// The interleaves of one element type.
macro_rules! interleaves {
    ($element:literal) => {
        &[
            concat!("neon::deconv::", $element, "::interleave_2"),
            concat!("neon::deconv::", $element, "::interleave_3"),
            concat!("neon::deconv::", $element, "::interleave_4"),
        ]
    };
}

const ASM: &[&str] = interleaves!("f32");

family!(layers, Family { draw: any, kernel: "deconv", avx2: true, aarch64: ASM, armv7: ASM });

/// Rows of f16 and of bytes are longer, to fill a vector.
fn narrow(draw: &mut Draw, [height, width]: [usize; 2]) -> Problem {
    any(draw, [height.div_ceil(2), if height % 3 == 0 { width + 24 } else { width }])
}

family!(
    f16_layers,
    Family {
        draw: |draw, size| narrow(draw, size).with_element(Element::F16),
        kernel: "deconv",
        avx2: true,
        aarch64: interleaves!("f16"),
        armv7: &[],
    }
);

family!(
    int8_layers,
    Family {
        draw: |draw, size| {
            let problem = narrow(draw, size);
            draw.int8(problem)
        },
        kernel: "deconv",
        avx2: true,
        aarch64: interleaves!("int8"),
        armv7: interleaves!("int8"),
    }
);

/// A deep layer on one or two pixels, whose taps are mostly padding. The output is cropped to a few
/// pixels, which keeps the reference quick.
fn tiny(draw: &mut Draw) -> Problem {
    let [groups, depth, outputs] = draw.pick(&[[1, 32, 32], [1, 35, 29], [2, 30, 27]]);
    let size = [1, draw.int(1..=2)];
    // Dilation at stride 2 leaves gaps, and at stride 1 outputs whose taps are all padding.
    let (stride, dilation) = draw.pick(&[([1, 1], [1, 1]), ([1, 2], [1, 2]), ([1, 1], [2, 1])]);
    Problem {
        transposed: true,
        groups,
        kernel: [9, 10],
        stride,
        dilation,
        padding: [0, 1, 0, 1].map(|axis| 4 * dilation[axis] - draw.int(0..=1 - axis)),
        ..draw.conv(Auto, [groups * depth, groups * outputs], size)
    }
}

#[test]
fn tiny_inputs_skip_their_padding() {
    let mut draw = Draw::new(7);
    for index in 0..21 {
        let problem = tiny(&mut draw);
        let problem = match index % 3 {
            0 => problem,
            1 => problem.with_element(Element::F16),
            _ => draw.int8(problem),
        };
        // Signed zeros, subnormals and values that are not finite, each in every element type.
        let mut data = Data::seeded(&problem).unwrap();
        if index >= 3 {
            special::add(&problem, &mut data, index / 3, &mut draw);
        }
        let name = problem.build(&data).unwrap().kernel_name(problem.shape().unwrap());
        let finite = data.weights.iter().all(|weight| weight.is_finite());
        assert_eq!(name.contains("deconv_gemv"), finite, "{name} runs {problem}");
        check(&problem, &data);
    }
}

#[test]
fn tiny_inputs_in_phases_slabs_and_blocks_of_images() {
    for layer in [
        // Phases in several sets, and in one set that the padding shifts.
        "1,33,1,1 out=32 kernel=13,14 stride=2,2 pad=4,5,5,5 output_pad=1,0",
        "2,33,1,1 out=8 kernel=14,14 stride=2,2 pad=5,5,5,5",
        // The padding crops more than a kernel, so the first input row is not read.
        "3,33,3,1 out=32 kernel=1,48 pad=1,22,1,22",
        "1,160,1,1 out=160 groups=5 kernel=7,7 pad=2,3,3,3",
        // Two blocks of images, and more pixels than are gathered at once.
        "3,260,1,2 out=24 kernel=8,8 pad=3,3,3,4",
    ] {
        for rest in ["scale residual act=relu", "f16", "u8"] {
            let line = format!("conv:Auto {layer} transposed bias {rest}");
            let problem: Problem = line.parse().unwrap();
            let operator = problem.build(&Data::seeded(&problem).unwrap()).unwrap();
            let name = operator.kernel_name(problem.shape().unwrap());
            assert!(name.contains("deconv_gemv"), "{name} runs {problem}");
            check_bits(&line);
        }
    }
}

#[test]
fn skipped_padding_still_gives_a_zero_its_sign() {
    // Every product inside the input is -0, as is the bias. One with the padding has its weight's sign.
    let conv = Conv2d::transposed(16, 32, [1, 48]).bias(&[-0.0; 32]);
    let shape = Shape::new(1, 16, 1, 1).unwrap();
    for (weight, input, want) in [(1.0, -0.0, 0.0), (-1.0, 0.0, -0.0)] {
        let (conv, mut output) = (conv.build(&[weight; 16 * 32 * 48]).unwrap(), [1.0; 32 * 48]);
        assert!(conv.kernel_name(shape).contains("deconv_gemv"));
        conv.run(&mut Context::new(), shape, &[input; 16], &mut output).unwrap();
        assert_bits(&output, &[want; 32 * 48], weight);
    }
}

#[test]
fn a_generators_first_layer_takes_the_gemv() {
    let conv = Conv2d::transposed(100, 512, [4, 4]).build(&vec![0.5; 100 * 512 * 16]).unwrap();
    for (images, side, gemv) in [(64, 1, true), (2, 1, true), (64, 2, true), (64, 8, false)] {
        let name = conv.kernel_name(Shape::new(images, 100, side, side).unwrap());
        assert_eq!(name.contains("deconv_gemv"), gemv, "{name} for {images} of {side}x{side}");
    }
}

#[test]
fn runs_of_f16_count_the_taps_of_their_own_phase() {
    // Phases of 4, 2 and 1 taps end their runs at different channels. The second has 194 taps a channel.
    for layer in ["1,204,2,3 out=3 stride=2,2", "1,2,1,9 out=2 kernel=1,387 stride=1,2"] {
        check_line(&format!("conv:Auto {layer} transposed bias f16"));
    }
}

#[test]
fn large_layers_go_in_blocks() {
    for layer in [
        // By rows, with the input packed and in place.
        "1,2,25,31 out=17 kernel=3,4 stride=2,2 pad=1,1,0,1",
        "1,2,21,24 out=33 kernel=2,2 stride=2,2",
        // By columns, with gaps and a last stride that is cut short.
        "1,2,3,701 out=17 kernel=2,5 stride=3,7 pad=0,9,0,1",
        "1,2,1,1300 out=40 kernel=1,4 stride=1,2 pad=0,1,0,1",
        // By channels, within a group and across groups.
        "1,2,1,290 out=35 kernel=1,8 stride=1,8",
        "1,20,2,150 out=40 groups=20 kernel=3,3 stride=3,3",
        // By slabs of groups, of which the last is short: in place, packed, and on the GEMM.
        "1,131,1,9 groups=131 kernel=1,12 stride=1,2",
        "1,67,1,20 out=134 groups=67 kernel=1,12 stride=1,2 pad=0,15,0,15",
        "1,66,4,8 groups=66 kernel=6,6 stride=2,2 pad=2,2,2,2",
        "1,153,2,7 out=51 groups=17 kernel=2,3 stride=2,2",
        "1,120,3,5 out=24 groups=3 kernel=1,3 stride=1,2 pad=0,3,0,1",
    ] {
        for residual in ["", "residual"] {
            check_bits(&format!("conv:Auto {layer} transposed bias scale {residual} act=relu"));
        }
        check_bits(&format!("conv:Auto {layer} transposed bias u8"));
    }
}

#[test]
fn huge_strides_on_a_tiny_plane() {
    const FAR: usize = 1 << 26;
    for layer in [
        format!("1,2,1,1 stride={FAR},{FAR} output_pad=2,5"),
        format!("1,2,2,3 stride={FAR},{FAR} pad={},{FAR},0,{}", FAR - 2, FAR - 3),
        format!("1,2,3,8 dilation={FAR},{FAR} stride=2,3 pad={FAR},{FAR},{FAR},{FAR}"),
    ] {
        for element in ["", "f16", "i8"] {
            check_line(&format!("conv:Auto {layer} out=3 transposed bias {element}"));
        }
    }
}

#[test]
fn scratch_does_not_follow_the_width() {
    for layer in [
        "1,2,1,600000 out=1 kernel=1,4 stride=1,2 pad=0,1,0,1",
        "1,2,1,600000 out=1 kernel=1,2 stride=1,2",
        "1,2,2,300000 groups=2 kernel=2,2 dilation=1,290000 pad=0,145000,0,145000",
        "1,600,1,1000 out=1 kernel=1,3 stride=1,2",
        "1,600,1,1000 out=1 kernel=1,3 stride=1,2 pad=0,5,0,5",
        "1,1200,1,600 groups=1200 kernel=1,3 stride=1,2 pad=0,5,0,5",
    ] {
        let problem: Problem = format!("conv:Auto {layer} transposed").parse().unwrap();
        let mut context = Context::new();
        problem.run(&mut context, &Data::seeded(&problem).unwrap()).unwrap();
        assert!(context.scratch_bytes() <= 2 << 20, "{context:?}: {problem}");
    }
}

fn output(conv: &Conv2d, input: &[f32]) -> Vec<f32> {
    let shape = Shape::new(1, 1, 1, input.len()).unwrap();
    let mut output = vec![f32::NAN; conv.output_shape(shape).unwrap().len()];
    conv.run(&mut Context::new(), shape, input, &mut output).unwrap();
    output
}

#[test]
fn auto_pad_crops_to_the_input_times_the_stride() {
    let run = |kernel, stride, extra, auto_pad| {
        let conv = Conv2d::transposed(1, 1, [1, kernel]).stride([1, stride]).auto_pad(auto_pad);
        let conv = conv.output_padding([0, extra]).build(&[1.0, 2.0, 3.0][..kernel]);
        output(&conv.unwrap(), &[1.0, 10.0])
    };
    assert_eq!(run(3, 2, 0, AutoPad::Valid), [1.0, 2.0, 13.0, 20.0, 30.0]);
    assert_eq!(run(3, 2, 0, AutoPad::SameUpper), [1.0, 2.0, 13.0, 20.0]);
    assert_eq!(run(3, 2, 0, AutoPad::SameLower), [2.0, 13.0, 20.0, 30.0]);
    assert_eq!(run(3, 2, 1, AutoPad::SameUpper), [2.0, 13.0, 20.0, 30.0]);
    assert_eq!(run(2, 1, 0, AutoPad::SameLower), [12.0, 20.0]);
    assert_eq!(run(1, 2, 0, AutoPad::SameUpper), [1.0, 0.0, 10.0]);
}

#[test]
fn an_infinite_weight_spoils_only_the_borders_of_its_phase() {
    let (conv, infinity) = (Conv2d::transposed(1, 1, [1, 3]).stride([1, 2]), f32::INFINITY);
    let got = output(&conv.build(&[1.0, 2.0, infinity]).unwrap(), &[1.0, 10.0]);
    assert_bits(&got, &[f32::NAN, 2.0, infinity, 20.0, infinity], "the third tap");
}

#[test]
fn int8_bounds_each_phase_by_its_own_taps() {
    // The taps of all phases together could overflow i32. The second layer is an inverse STFT.
    for (channels, kernel, stride, frames) in
        [(260, [16, 16], [16, 16], 1), (1026, [1, 1024], [1, 256], 5)]
    {
        let weights = vec![127; channels * kernel[0] * kernel[1]];
        // One tap of every channel adds 50 to an output.
        let scale = [50.0 / (channels * 127 * 255) as f32];
        let one = Quantization::new(1.0, 0u8).unwrap();
        let conv = Conv2d::transposed(channels, 1, kernel).stride(stride);
        let conv = conv.build_int8(Int8Weights::new(&weights, &scale), one, one).unwrap();
        let shape = Shape::new(1, channels, 1, frames).unwrap();
        let mut output = vec![0; conv.output_shape(shape).unwrap().len()];
        conv.run(&mut Context::new(), shape, &vec![255; shape.len()], &mut output).unwrap();
        let want: &[u8] = if frames == 1 { &[50] } else { &[50, 100, 150, 200, 200, 150, 100, 50] };
        assert_eq!(output, want.iter().flat_map(|&byte| [byte; 256]).collect::<Vec<_>>());
    }
}

#[test]
fn batch_norm_follows_the_output_channel() {
    let conv = Conv2d::transposed(4, 6, [2, 3]).groups(2).stride([2, 2]).padding(Padding::all(1));
    // Powers of two fold without rounding.
    let (scale, zeros) = ([1.0, 2.0, 4.0, 8.0, 0.5, 0.25], [0.0; 6]);
    let (weights, shape) = (noise(1, 0, 4 * 3 * 6), Shape::new(1, 4, 3, 3).unwrap());
    let run = |conv: neonconv::Conv2dBuilder| {
        let (conv, mut output) = (conv.build(&weights).unwrap(), [0.0; 6 * 4 * 5]);
        conv.run(&mut Context::new(), shape, &noise(1, 1, 36), &mut output).unwrap();
        output
    };
    let folded = run(conv.clone().batch_norm(&scale, &zeros, &zeros, &[1.0; 6], 0.0));
    assert_eq!(folded, run(conv.scale_shift(&scale, &zeros)));
}

#[test]
fn digests() {
    assert_digests(include_str!("../digests/deconv.txt"), 40);
}

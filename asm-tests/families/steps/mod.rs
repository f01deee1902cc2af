//! The steps between layers: activations alone, `elementwise`, `Resize2d` and `layout`.

mod binary;
mod f16;
mod int8;

use harness::draw::{Draw, SECOND_PASS};
use harness::{Family, assert_bits, assert_digests, check, check_line};
use neonconv::layout::PixelFormat::{Bgr, Grey, Rgb, Rgba};
use neonconv::{Activation, Context};
use problem::{Data, Problem, Step};

/// A family whose asm is the same text on both Arm targets.
const fn shared(
    draw: fn(&mut Draw, [usize; 2]) -> Problem,
    kernel: &'static str,
    asm: &'static [&'static str],
) -> Family {
    Family { draw, kernel, avx2: true, aarch64: asm, armv7: asm }
}

fn activation(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let clamp = Activation::Clamp { min: -0.5, max: 6.0 };
    let others = [Activation::Relu, Activation::HardSwish, clamp];
    let activation = if draw.one_in(4) { draw.pick(&others) } else { draw.pick(&SECOND_PASS) };
    let channels = draw.int(1..=2);
    Problem { activation, ..draw.step(&[Step::Activate], channels, size) }
}

fn elementwise(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let channels = draw.int(1..=6);
    let problem = draw.step(&[Step::Add, Step::Mul, Step::Prelu], channels, size);
    Problem { operand: problem.input.map(|size| draw.pick(&[1, size])), ..problem }
}

fn resize(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let kernel = size.map(|side| {
        let any = draw.int(1..=24);
        draw.pick(&[side, 2 * side, 2 * side, 3 * side.min(9), side.div_ceil(2), any, any])
    });
    let channels = draw.int(1..=2);
    Problem { kernel, ..draw.step(&[Step::Nearest, Step::Bilinear, Step::Corners], channels, size) }
}

fn transposition(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let channels = draw.pick(&[1, 2, 2, 3, 3, 4, 5, 8, 19]);
    draw.step(&[Step::ToNchw, Step::ToNhwc], channels, size)
}

fn pixels(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let (format, planes) =
        draw.pick(&[(Grey, 1), (Grey, 3), (Rgb, 3), (Rgba, 3), (Rgba, 4), (Bgr, 3)]);
    draw.step(&[Step::Pixels(format)], planes, size)
}

fn conversion(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let channels = draw.int(1..=2);
    draw.step(&[Step::Narrow, Step::Widen], channels, size)
}

const ACTIVATIONS: &[&str] = &[
    "neon::activation::f32::leaky_relu",
    "neon::activation::f32::hard_sigmoid",
    "neon::activation::f32::sigmoid",
    "neon::activation::f32::silu",
    "neon::activation::f32::gelu",
    "neon::activation::f32::tanh",
];
const ELEMENTWISE: &[&str] = &[
    "neon::elementwise::float::f32::add_rows",
    "neon::elementwise::float::f32::mul_rows",
    "neon::elementwise::float::f32::prelu_rows",
    "neon::elementwise::float::f32::add_scalars",
    "neon::elementwise::float::f32::mul_scalars",
    "neon::elementwise::float::f32::prelu_scalars",
];
const RESIZE: &[&str] = &[
    "neon::resize::f32::copy",
    "neon::resize::f32::nearest_x2",
    "neon::resize::f32::nearest_2x2",
    "neon::resize::f32::bilinear_x2",
    "neon::resize::f32::bilinear_y2",
    "neon::resize::f32::blend_rows",
    "neon::resize::f32::blend_columns",
    "neon::resize::f32::gather_columns",
    #[cfg(target_arch = "aarch64")]
    "neon::resize::f32::gather_and_blend",
];
const TRANSPOSITIONS: &[&str] = &[
    "neon::layout::bits32::deinterleave_2",
    "neon::layout::bits32::deinterleave_3",
    "neon::deconv::f32::interleave_2",
    "neon::deconv::f32::interleave_3",
];

family!(activations, shared(activation, "activate", ACTIVATIONS));
family!(broadcasts, shared(elementwise, "", ELEMENTWISE));
family!(resizes, shared(resize, "resize", RESIZE));
family!(transpositions, shared(transposition, "to_n", TRANSPOSITIONS));
family!(normalized_pixels, shared(pixels, "", &["neon::layout::f32::normalize"]));

/// Every exponent with both signs, through the kernels.
#[test]
fn activations_take_floats_of_every_size() {
    let input: Vec<f32> = (0..=u32::MAX).step_by(500_009).map(f32::from_bits).collect();
    let problem: Problem = format!("activate:Auto 1,1,1,{}", input.len()).parse().unwrap();
    let data = Data { input, ..Data::default() };
    for activation in SECOND_PASS {
        check(&Problem { activation, ..problem }, &data);
    }
}

#[test]
fn an_activation_has_the_same_bits_alone_as_in_any_convolution() {
    for line in [
        "conv:Auto 1,3,9,31 out=19 pad=1,1,1,1",
        "conv:Auto 1,300,5,5 out=9 kernel=1,1",
        "conv:Auto 1,7,1,1 out=70 kernel=1,1",
        "conv:Auto 1,5,13,21 groups=5 pad=1,1,1,1",
        "conv:FastMath 1,8,6,9 out=9",
    ] {
        let problem: Problem = format!("{line} bias residual").parse().unwrap();
        let (data, context) = (Data::seeded(&problem).unwrap(), &mut Context::new());
        let sums = problem.run(context, &data).unwrap();
        for activation in SECOND_PASS {
            let (fused, mut alone) = (Problem { activation, ..problem }, sums.clone());
            activation.run(context, &mut alone).unwrap();
            assert_bits(&fused.run(context, &data).unwrap(), &alone, fused);
        }
    }
}

#[test]
fn large_planes_go_in_blocks() {
    check_line("bilinear:Auto 1,2,21,150 kernel=42,300");
    check_line("bilinear:Auto 1,3,90,93 kernel=180,186");
    check_line("nearest:Auto 1,3,90,93 kernel=180,186");
    check_line("corners:Auto 1,2,40,70 kernel=33,290");
    check_line("nearest:Auto 1,1,19,70 kernel=57,280");
    check_line("bilinear:Auto 1,2,90,50 kernel=11,13");
    check_line("to_nchw:Auto 1,131,2,67");
    check_line("to_nhwc:Auto 1,131,2,67");
    check_line("to_nhwc:Auto 1,17,3,1931");
    check_line("bilinear:Auto 1,13,14,13 kernel=28,26");
    check_line("mul:Auto 1,17,7,7 operand=1,17,1,1");
    check_line("add:Auto 2,3,4,8 operand=2,3,1,1");
    check_line("bgr:Auto 1,3,3,1501");
}

#[test]
fn a_resize_to_the_same_size_is_a_copy() {
    let input = vec![f32::INFINITY, 1e-40, -0.0, f32::NEG_INFINITY, f32::MAX, 3.0];
    for name in ["nearest", "bilinear", "corners"] {
        let problem = format!("{name}:Auto 1,1,2,3 kernel=2,3").parse().unwrap();
        let data = Data { input: input.clone(), ..Data::default() };
        assert_bits(&check(&problem, &data), &input, name);
    }
}

#[test]
fn nearest_is_exact_where_a_position_in_f32_is_not() {
    assert_eq!((41.0 * (2.0f32 / 82.0)).floor(), 0.0);
    let problem = "nearest:Auto 1,1,1,2 kernel=1,82".parse().unwrap();
    let output = check(&problem, &Data { input: vec![0.0, 1.0], ..Data::default() });
    assert_eq!(output, [[0.0; 41], [1.0; 41]].concat());
}

#[test]
fn digests() {
    assert_digests(include_str!("../../digests/steps.txt"), 75);
}

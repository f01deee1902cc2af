//! The steps between f16 layers.

use harness::draw::{Draw, SECOND_PASS};
use harness::{Family, assert_bits, assert_right, check_line, reference};
use neonconv::{Activation, Context, Resize2d, Shape, f16};
use problem::{Data, Element, Problem};

use super::{activation, conversion, elementwise, pixels, resize};

const fn f16_family(
    draw: fn(&mut Draw, [usize; 2]) -> Problem,
    asm: &'static [&'static str],
) -> Family {
    Family { draw, kernel: "", avx2: true, aarch64: asm, armv7: &[] }
}

fn arithmetic(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let kind = draw.pick(&[activation, activation, elementwise, elementwise, conversion]);
    kind(draw, size).with_element(Element::F16)
}

fn movement(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let kind = draw.pick(&[resize, resize, resize, pixels]);
    kind(draw, size).with_element(Element::F16)
}

const ARITHMETIC: &[&str] = &[
    "neon::activation::f16::leaky_relu +f16",
    "neon::activation::f16::hard_sigmoid +f16",
    "neon::activation::f16::sigmoid +f16",
    "neon::activation::f16::silu +f16",
    "neon::activation::f16::gelu +f16",
    "neon::activation::f16::tanh +f16",
    "neon::elementwise::float::f16::add_rows +f16",
    "neon::elementwise::float::f16::mul_rows +f16",
    "neon::elementwise::float::f16::prelu_rows +f16",
    "neon::elementwise::float::f16::add_scalars +f16",
    "neon::elementwise::float::f16::mul_scalars +f16",
    "epilogue::f16::epilogue_4_vectors +f16",
    "convert::narrow +f16",
    "convert::widen +f16",
];
const MOVEMENTS: &[&str] = &[
    "neon::resize::f16::copy +f16",
    "neon::resize::f16::nearest_x2 +f16",
    "neon::resize::f16::nearest_2x2 +f16",
    "neon::resize::f16::bilinear_x2 +f16",
    "neon::resize::f16::bilinear_y2 +f16",
    "neon::resize::f16::blend_rows +f16",
    "neon::resize::f16::blend_columns +f16",
    "neon::resize::f16::gather_columns +f16",
    "neon::resize::f16::gather_and_blend +f16",
    "neon::layout::f16::normalize +f16",
];

family!(in_place, f16_family(arithmetic, ARITHMETIC));
family!(moves, f16_family(movement, MOVEMENTS));

#[test]
fn activations_take_f16_of_every_size() {
    let step = if cfg!(target_arch = "x86_64") { 1 } else { 29 };
    let input: Vec<_> =
        (0..=u16::MAX).step_by(step).map(|bits| f16::from_bits(bits).to_f32()).collect();
    let problem: Problem = format!("activate:Auto 1,1,1,{} f16", input.len()).parse().unwrap();
    let data = Data { input, ..Data::default() };
    for activation in SECOND_PASS.into_iter().chain([Activation::Relu, Activation::HardSwish]) {
        let problem = Problem { activation, ..problem };
        let output = problem.run(&mut Context::new(), &data).unwrap();
        assert_bits(&output, &reference(&problem, &data), problem);
    }
}

/// Their tables could be wrong for a few inputs alone.
#[test]
fn sigmoid_and_silu_are_right_for_every_f16() {
    let input: Vec<_> = (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f32()).collect();
    let data = Data { input, ..Data::default() };
    for word in ["sigmoid", "silu"] {
        let problem: Problem = format!("activate:Auto 1,1,1,65536 f16 act={word}").parse().unwrap();
        let output = problem.run(&mut Context::new(), &data).unwrap();
        assert_bits(&output, &reference(&problem, &data), problem);
        assert_right(&problem, &data, &output);
    }
}

#[test]
fn blocks_and_row_ends() {
    check_line("mul:Auto 1,35,7,7 operand=1,35,1,1 f16");
    check_line("bilinear:Auto 1,13,14,13 kernel=28,26 f16");
    check_line("corners:Auto 1,1,23,11 kernel=21,291 f16");
    check_line("bilinear:Auto 1,2,30,50 kernel=11,13 f16");
    check_line("to_nhwc:Auto 1,67,1,69 f16");
    for width in [5, 9, 17, 35] {
        check_line(&format!("to_nchw:Auto 1,1,1,{width} f16"));
        check_line(&format!("bilinear:Auto 1,1,4,{} kernel=2,{width} f16", 2 * width));
    }
}

#[test]
fn a_resize_names_the_kernel_of_each_type() {
    let (resize, shape) = (Resize2d::nearest([2, 2]).unwrap(), Shape::new(1, 1, 1, 1).unwrap());
    let name = resize.kernel_name(shape);
    assert_eq!(name, resize.kernel_name_for::<f32>(shape));
    let isa = name.strip_suffix("/resize_nearest_x2_f32").expect(&name);
    let isa = if isa == "avx2" || neonconv::f16_is_fast() { isa } else { "portable" };
    assert_eq!(resize.kernel_name_for::<f16>(shape), format!("{isa}/resize_nearest_x2_f16"));
}

/// Weights that were each rounded to f16 would not add up to 1.
#[test]
fn a_resize_keeps_the_largest_f16_finite() {
    let (shape, mut output) = (Shape::new(1, 1, 1, 3).unwrap(), vec![f16::ZERO; 5000]);
    let resize = Resize2d::bilinear([1, 5000], true).unwrap();
    resize.run(&mut Context::new(), shape, &[f16::MAX; 3], &mut output).unwrap();
    assert!(output.iter().all(|x| (65472.0..=65504.0).contains(&x.to_f32())));
}

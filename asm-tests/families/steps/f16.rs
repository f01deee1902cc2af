//! The steps between f16 layers.

use harness::draw::{Draw, SECOND_PASS};
use harness::{Family, assert_bits, check_line, reference};
use neonconv::{Activation, Context, Resize2d, Shape, f16};
use problem::{Data, Element, Problem};

use super::{activation, conversion, elementwise, pixels, resize, transposition};

const fn halves(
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
    let kind = draw.pick(&[resize, resize, resize, transposition, transposition, pixels]);
    kind(draw, size).with_element(Element::F16)
}

const ARITHMETIC: &[&str] = &[
    "neon::activation::leaky_relu +f16",
    "neon::activation::hard_sigmoid +f16",
    "neon::activation::sigmoid +f16",
    "neon::activation::silu +f16",
    "neon::activation::gelu +f16",
    "neon::activation::tanh +f16",
    "neon::elementwise::float::add_rows +f16",
    "neon::elementwise::float::mul_rows +f16",
    "neon::elementwise::float::prelu_rows +f16",
    "neon::elementwise::float::add_scalars +f16",
    "neon::elementwise::float::mul_scalars +f16",
    "epilogue::epilogue_4_vectors +f16",
    "convert::narrow +f16",
    "convert::widen +f16",
];
const MOVEMENTS: &[&str] = &[
    "neon::resize::copy +f16",
    "neon::resize::double +f16",
    "neon::resize::double_plane +f16",
    "neon::resize::stretch +f16",
    "neon::resize::stretch_down +f16",
    "neon::resize::blend_rows +f16",
    "neon::resize::blend_columns +f16",
    "neon::resize::pick +f16",
    "neon::resize::pick_blends +f16",
    "neon::layout::split_2 +f16",
    "neon::layout::split_3 +f16",
    "neon::layout::normalize +f16",
    "neon::deconv::pairs +f16",
    "neon::deconv::triples +f16",
    "transpose::f16::eights +f16",
    "transpose::f16::fours +f16",
];

family!(in_place, halves(arithmetic, ARITHMETIC));
family!(moves, halves(movement, MOVEMENTS));

#[test]
fn activations_take_halves_of_every_size() {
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

#[test]
fn blocks_and_seams() {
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

/// Weights that were each rounded to f16 would not add up to 1.
#[test]
fn a_resize_keeps_the_largest_half_finite() {
    let (shape, mut output) = (Shape::new(1, 1, 1, 3).unwrap(), vec![f16::ZERO; 5000]);
    let resize = Resize2d::bilinear([1, 5000], true).unwrap();
    resize.run(&mut Context::new(), shape, &[f16::MAX; 3], &mut output).unwrap();
    assert!(output.iter().all(|x| (65472.0..=65504.0).contains(&x.to_f32())));
}

//! The steps between int8 layers.

use harness::draw::Draw;
use harness::{assert_digests, check, check_bits, check_line};
use neonconv::{Context, Int8Sum, Quantization, Shape, Table};
use problem::{Data, Grid, Op, Problem, Step};

use super::{activation, conversion, elementwise, resize, shared};

fn step(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let problem = match draw.pick(&[Step::Activate, Step::Add, Step::Add, Step::Mul, Step::Narrow])
    {
        Step::Activate => activation(draw, size),
        Step::Narrow => conversion(draw, size),
        step => Problem { op: Op::Step(step), ..elementwise(draw, size) },
    };
    draw.int8(problem)
}

const ASM: &[&str] = &[
    "neon::elementwise::int8::quantize",
    "neon::elementwise::int8::dequantize",
    "neon::elementwise::int8::add",
    "neon::elementwise::int8::mul",
    "neon::elementwise::int8::look_up",
];

family!(all, shared(step, "", ASM));

const RESIZE: &[&str] = &["neon::resize_int8::shuffle_rows", "neon::resize_int8::blend_to_bytes"];

fn resized_bytes(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let problem = resize(draw, size);
    draw.int8(problem)
}

family!(resizes, shared(resized_bytes, "resize", RESIZE));

#[test]
fn large_planes_are_resized_in_blocks() {
    check_line("nearest:Auto 1,2,19,70 kernel=57,280 u8");
    check_line("nearest:Auto 1,1,3,2101 kernel=9,2203 i8");
    check_line("bilinear:Auto 1,2,21,150 kernel=42,300 u8");
    check_line("corners:Auto 1,2,40,70 kernel=33,290 i8");
    check_line("bilinear:Auto 1,2,90,50 kernel=11,23 u8");
}

#[test]
fn a_sum_to_a_third_slice_has_the_bytes_of_one_in_place() {
    // Every pair of bytes, and a tail.
    let pairs = |shift: u32| Vec::from_iter((0..65_541u32).map(|pair| (pair >> shift) as u8));
    let (input, operand, context) = (pairs(0), pairs(8), &mut Context::new());
    let shape = Shape::new(1, 1, 1, input.len()).unwrap();
    for scale in [0.09, 1e-5] {
        let all = [(0.05, 3), (0.03, 200), (scale, 77)]
            .map(|(scale, zero)| Quantization::new(scale, zero).unwrap());
        let (mut got, mut want) = (vec![0; input.len()], input.clone());
        Int8Sum::new(all).unwrap().run(context, &input, &operand, &mut got).unwrap();
        neonconv::elementwise::add_int8(context, shape, &mut want, shape, &operand, all).unwrap();
        assert!(got == want, "at a scale of {scale}");
    }
}

#[test]
fn a_residual_is_added_block_by_block() {
    for layer in [
        "1,2,91,93 out=17 kernel=1,1",
        "1,2,15,17 out=601 kernel=1,1",
        "1,45,55,57 groups=45 kernel=1,2",
        "1,2,61,63 out=9 kernel=2,2 stride=2,2 transposed",
        "301,2,1,1 out=451 kernel=1,1",
    ] {
        check_bits(&format!("conv:Auto {layer} bias residual act=relu u8"));
    }
}

#[test]
fn digests() {
    assert_digests(include_str!("../../digests/steps_int8.txt"), 14);
}

#[test]
fn repeated_operands_go_in_blocks() {
    check_line("mul:Auto 1,45,7,7 operand=1,45,1,1 u8");
    check_line("add:Auto 1,2,1,2101 operand=1,2,1,1 i8");
    check_line("add:Auto 1,1,61,35 operand=1,1,1,35 u8");
}

/// Floats beside each tie, where a product with the reciprocal would round otherwise, and of every size.
#[test]
fn quantising_divides_at_any_scale() {
    for (scale, zero_point) in [
        (0.1, 3),
        (0.007, -128),
        (3e-39, 127),
        (1e-44, 0),
        (2e36, -7),
        (1e-20, 1),
        (1e20, 0),
        (1f32.next_down(), 5),
    ] {
        let ties = (-260..260).map(|steps| (steps as f32 + 0.5) * scale);
        let beside = ties.flat_map(|x: f32| [x.next_down(), x, x.next_up()]);
        let mut input: Vec<_> = (0..=u32::MAX).step_by(5_000_011).map(f32::from_bits).collect();
        input.extend(beside);
        let mut data = Data { input, ..Data::default() };
        let grid = Grid { scale, zero_point };
        [data.int8.input, data.int8.operand, data.int8.output] = [grid; 3];
        for step in ["narrow", "widen"] {
            let line = format!("{step}:Auto 1,1,1,{} i8", data.input.len());
            data.input = check(&line.parse().unwrap(), &data);
        }
    }
}

#[test]
fn a_table_gives_each_byte_its_own_entry() {
    let (input, output) = (Quantization::new(0.5, -3i8), Quantization::new(2.0, 7i8));
    let scatter = |byte: i8| byte.wrapping_mul(37).wrapping_add(11);
    let function = |x: f32| (f32::from(scatter((2.0 * x - 3.0) as i8)) - 7.0) * 2.0;
    let bytes = || (0..300).map(|index| index as i8);
    let (table, mut data) =
        (Table::new(input.unwrap(), output.unwrap(), function), Vec::from_iter(bytes()));
    table.run(&mut Context::new(), &mut data).unwrap();
    assert_eq!(data, Vec::from_iter(bytes().map(scatter)));
}

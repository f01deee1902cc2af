//! The steps between int8 layers.

use harness::draw::Draw;
use harness::{check, check_line};
use neonconv::{Context, Quantization, Table};
use problem::{Data, Grid, Op, Problem, Step};

use super::{activation, conversion, elementwise, shared};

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

#[test]
fn repeated_operands_go_in_blocks() {
    check_line("mul:Auto 1,45,7,7 operand=1,45,1,1 u8");
    check_line("add:Auto 1,2,1,2101 operand=1,2,1,1 i8");
    check_line("add:Auto 1,1,61,35 operand=1,1,1,35 u8");
}

/// Floats beside each tie, where a product with the reciprocal would round otherwise, and of every size.
#[test]
fn quantising_divides_at_any_scale() {
    for (scale, zero_point) in [(0.1, 3), (0.007, -128), (3e-39, 127), (1e-44, 0), (2e36, -7)] {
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

//! Dense 3x3 convolutions of stride 1 in int8 under `ConvAlgorithm::FastMath`, which keeps their bits.

use harness::draw::Draw;
use harness::{Family, assert_digests, cpu};
use neonconv::ConvAlgorithm::{Auto, FastMath};
use neonconv::{Context, Conv2d, Int8Weights, Quantization, Shape};
use problem::{Data, Element, Problem};

/// Whether this CPU lacks a dot product.
fn has_winograd() -> bool {
    cpu::expected_isa(Element::U8, true) != "avx2" && !cpu::has("dot")
}

/// The least that Winograd takes is slow in the reference, so most draws are tiny, and go to the GEMM.
fn draw(draw: &mut Draw, _: [usize; 2]) -> Problem {
    let (channels, outputs) = match draw.int(0..=15) {
        0 if has_winograd() => {
            ([draw.int(23..=24), draw.int(9..=16)], [7, draw.pick(&[8, 11, 12])])
        }
        1 | 2 if has_winograd() => (
            [draw.int(15..=16), draw.int(9..=16)],
            draw.pick(&[[8, 8], [4, 16], [16, 4], [4, 23], [23, 4]]),
        ),
        0 => ([2, 1], [5, 5]),
        _ => ([2, 1], [1, 1]),
    };
    let padding = draw.padding(1);
    let size = [0, 1].map(|axis| outputs[axis] + 2 - padding[axis] - padding[axis + 2]);
    let mut problem = Problem { padding, ..draw.conv(FastMath, channels, size) };
    problem.input[0] = 1;
    Problem { asymmetric: false, ..draw.int8(problem) }
}

const ASM: &[&str] = &[
    "neon::winograd::inputs_down -dot",
    "neon::winograd::inputs_along -dot",
    "neon::winograd::weight_points -dot",
    "neon::winograd::outputs_down -dot",
    "neon::winograd::outputs_along -dot",
    "winograd::int8::winograd_tile -dot",
];

family!(tiles, Family { draw, kernel: "", avx2: true, aarch64: ASM, armv7: ASM });

#[test]
fn it_takes_the_layers_where_it_gains() {
    for (layer, gains) in [
        ("1,16,80,80 out=16", true),
        ("1,128,7,7 out=128 full_range", true),
        ("1,128,5,5 out=128", false),
        ("1,64,1,200 out=64", false),
        ("1,8,80,80 out=8", false),
        ("1,64,20,20 out=64 stride=2,2", false),
        ("1,64,20,20 out=64 groups=2", false),
        ("1,64,20,20 out=64 asymmetric", false),
    ] {
        let problem: Problem = format!("conv:FastMath {layer} pad=1,1,1,1 u8").parse().unwrap();
        let operator = problem.build(&Data::seeded(&problem).unwrap()).unwrap();
        let name = operator.kernel_name(problem.shape().unwrap());
        assert_eq!(name.contains("winograd"), gains && has_winograd(), "{name} runs {problem}");
    }
}

/// The weights are at one end until they add up to the total, and so is the input's zero point. 255 times 131,586
/// is the last such sum under 2^25. The inputs make that sum, or have the signs that some point scales most.
#[test]
fn sums_up_to_the_bound_are_exact() {
    const INPUTS: usize = 116;
    const SIGNS: [[i8; 6]; 3] = [[1; 6], [1, 1, -1, -1, 1, 1], [1, -1, -1, 1, 1, -1]];
    let shape = Shape::new(1, INPUTS, 6, 22).unwrap();
    let high = |y: usize, x: usize| SIGNS[x / 8][y] * SIGNS[x / 8][x % 8 % 6] > 0;
    for (end, zero, total) in
        [(-128i32, 0u8, 131_586), (-128, 255, 131_586), (127, 0, 131_586), (127, 0, 131_587)]
    {
        let input = Vec::from_iter(
            (0..shape.len()).map(|at| if high(at / 22 % 6, at % 22) { !zero } else { zero }),
        );
        let weight =
            |tap: i32| ((total - tap * end.abs()).clamp(0, end.abs()) * end.signum()) as i8;
        let weights = Vec::from_iter((0..9 * INPUTS as i32).map(weight)).repeat(16);
        let sum = total * end.signum() * (i32::from(!zero) - i32::from(zero));
        // The first channel shows that sum to its last bit, and the second has a bias far beyond the bound.
        let (mut bias, mut scales) = ([0; 16], [3e-6; 16]);
        [(bias[0], scales[0]), (bias[1], scales[1])] = [(7 - sum, 1.0), (1 << 30, 1e-7)];
        let [from, to] = [zero, 128].map(|zero| Quantization::new(1.0, zero).unwrap());
        let [want, got] = [Auto, FastMath].map(|algorithm| {
            let builder = Conv2d::builder(INPUTS, 16, [3, 3]).algorithm(algorithm);
            let conv = builder
                .build_int8(Int8Weights::new(&weights, &scales).bias(&bias), from, to)
                .unwrap();
            let fast = algorithm == FastMath && sum.abs() < 1 << 25 && has_winograd();
            assert_eq!(conv.kernel_name(shape).contains("winograd"), fast);
            let mut output = vec![0; conv.output_shape(shape).unwrap().len()];
            conv.run(&mut Context::new(), shape, &input, &mut output).unwrap();
            output
        });
        assert_eq!((want[0], got), (128 + 7, want));
    }
}

const DIGESTS: &str = include_str!("../digests/winograd_int8.txt");

#[test]
fn digests() {
    assert_digests(DIGESTS, 10);
}

/// Some share their inputs, some are cut by rows, and some go to the GEMM.
#[cfg(feature = "threads")]
#[test]
fn threads_have_the_same_digests() {
    let context = &mut Context::with_threads(3).unwrap();
    for (problem, want) in problem::digest::entries(DIGESTS).filter(|_| has_winograd()) {
        let output = problem.run(context, &Data::seeded(&problem).unwrap()).unwrap();
        assert_eq!(problem::digest::digest(&output), want, "{problem}");
    }
}

//! `Binary`: every operation, in place and into a third slice.

use harness::draw::Draw;
use harness::{Family, assert_bits, assert_digests, check, check_line};
use problem::Step::{Add, Div, Maximum, Minimum, Mul, Prelu, Sub};
use problem::{Data, Element, Problem};

/// The kernels of a float that every ISA has, and some more.
macro_rules! kernels {
    ($float:literal, $feature:literal $(, $more:literal)*) => {
        kernels!(@ $float, $feature,
            "add_rows", "add_scalars", "sub_rows", "sub_scalars", "scalars_sub", "mul_rows", "mul_scalars",
            "min_rows", "min_scalars", "max_rows", "max_scalars", "prelu_rows", "prelu_scalars", "scalars_prelu"
            $(, $more)*
        )
    };
    (@ $float:literal, $feature:literal, $($name:literal),+) => {
        &[$(concat!("neon::elementwise::float::", $float, "::", $name, $feature)),+]
    };
}

const WORDS: [&str; 7] = ["add", "sub", "mul", "div", "minimum", "maximum", "prelu"];

fn any(draw: &mut Draw, size: [usize; 2]) -> Problem {
    let channels = draw.int(1..=6);
    let problem =
        draw.step(&[Add, Sub, Sub, Mul, Div, Div, Minimum, Maximum, Prelu, Prelu], channels, size);
    let operand = problem.input.map(|size| draw.pick(&[1, size, size]));
    let apart = (!draw.one_in(4)).then(|| [(); 4].map(|()| draw.int(0..=1)));
    Problem { operand, apart, ..problem }
}

family!(
    in_f32,
    Family {
        draw: any,
        kernel: "",
        avx2: true,
        aarch64: kernels!("f32", "", "div_rows", "div_scalars", "scalars_div"),
        armv7: kernels!("f32", ""),
    }
);

family!(
    in_f16,
    Family {
        draw: |draw, size| any(draw, size).with_element(Element::F16),
        kernel: "",
        avx2: true,
        aarch64: kernels!("f16", " +f16", "div_rows", "div_scalars", "scalars_div"),
        armv7: &[],
    }
);

#[test]
fn short_rows_go_in_blocks() {
    for element in ["f32", "f16"] {
        for (rows, columns) in [(300, 2), (171, 3), (90, 7), (40, 31)] {
            for operands in [
                format!("1,1,1,{columns}"),
                format!("1,2,{rows},1 apart=0,0,0,0"),
                format!("1,2,{rows},{columns} apart=0,0,1,0"),
                format!("1,1,1,{columns} apart=0,0,0,1"),
            ] {
                check_line(&format!("sub:Auto 1,2,{rows},{columns} operand={operands} {element}"));
            }
        }
    }
}

#[test]
fn every_pair_of_special_values() {
    for (element, tiny) in [("f32", 1e-40), ("f16", 2f32.powi(-24))] {
        let values =
            [0.0, -0.0, 1.0, -3.0, tiny, -tiny, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        let data = Data { input: values.repeat(9), weights: values.into(), ..Data::default() };
        for word in WORDS {
            for operands in ["1,1,9,1", "1,1,1,9 apart=0,0,0,1"] {
                let problem: Problem =
                    format!("{word}:Auto 1,1,9,9 operand={operands} {element}").parse().unwrap();
                let output = problem.run(&mut neonconv::Context::new(), &data).unwrap();
                assert_bits(&output, &harness::reference(&problem, &data), problem);
            }
        }
    }
}

#[test]
fn zeros_have_an_order_and_nan_is_kept() {
    let (a, b) = ([0.0, -0.0, f32::NAN, 1.0].repeat(4), [-0.0, 0.0, 1.0, f32::NAN].repeat(4));
    let data = Data { input: a, weights: b, ..Data::default() };
    for (word, zero) in [("minimum", -0.0), ("maximum", 0.0)] {
        let problem = format!("{word}:Auto 1,1,1,16 operand=1,1,1,16").parse().unwrap();
        assert_bits(&check(&problem, &data), &[zero, zero, f32::NAN, f32::NAN].repeat(4), word);
    }
}

#[test]
fn digests() {
    assert_digests(include_str!("../../digests/binary.txt"), 22);
}

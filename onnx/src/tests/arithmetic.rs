//! Arithmetic that broadcasts, in place and apart.

use super::writer::{Writer, run};
use crate::ElementType::F32;
use crate::Tensor;

/// Axes that broadcast in turns cannot be merged, so seven of them take several calls of a kernel.
#[test]
fn either_operand_broadcasts_along_any_axes() {
    const DIMS: [usize; 7] = [2, 3, 2, 2, 3, 2, 5];
    let dims =
        |mask: u32| Vec::from_iter((0..7).map(|axis| [1, DIMS[axis]][mask as usize >> axis & 1]));
    for masks in [[0x7f, 0x55], [0x2a, 0x7f], [0x2a, 0x55], [0x7f, 0x7f], [0x6d, 0x5b]] {
        let dims = masks.map(dims);
        let values = [(0, 1.0), (1, 1000.0)].map(|(input, step): (usize, f32)| {
            Vec::from_iter((0..dims[input].iter().product()).map(|at: usize| at as f32 * step))
        });
        let value = |input: usize, mut at: usize| {
            let (mut offset, mut stride) = (0, 1);
            for (&size, own) in DIMS.iter().zip(&dims[input]).rev() {
                (offset, stride, at) = (offset + at % size % own * stride, stride * own, at / size);
            }
            -values[input][offset]
        };
        for (op_type, sign) in [("Add", 1.0), ("Sub", -1.0)] {
            // The step may overwrite an operand that is not an output too.
            for kept in [0..0, 0..1, 1..2, 0..2] {
                let mut writer = Writer::default();
                let operands = [("a", 0), ("b", 1)].map(|(name, input)| {
                    writer.input(
                        name,
                        F32,
                        &Vec::from_iter(dims[input].iter().map(|&size| size as i64)),
                    );
                    writer.node("Neg", &[name], &[])
                });
                let operands = operands.each_ref().map(String::as_str);
                let result = writer.node(op_type, &operands, &[]);
                let model = writer.outputs(&[&[&*result], &operands[kept.clone()]].concat()).load();
                let inputs = [0, 1].map(|input| Tensor::new(&dims[input], &values[input]).unwrap());
                let outputs = run(&model.unwrap(), &inputs).unwrap();
                let want = (0..DIMS.iter().product()).map(|at| value(0, at) + sign * value(1, at));
                assert_eq!(outputs[0], Vec::from_iter(want), "{op_type} of {dims:?}");
                for (output, input) in outputs[1..].iter().zip(kept) {
                    assert_eq!(*output, Vec::from_iter(values[input].iter().map(|x| -x)));
                }
            }
        }
    }
}

#[test]
fn a_constant_exponent_gives_the_powers_of_any_other() {
    let x = [0.0, -0.0, 0.3, -1.7, 1e-40, 3e30, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    for exponent in [0.5f32, 2.0, 3.0] {
        let mut writer = Writer::default();
        writer.input("x", F32, &[9]);
        let constant = writer.constant(&[1], &[exponent]);
        let power = writer.node("Pow", &["x", &constant], &[]);
        let outputs =
            run(&writer.outputs(&[&power]).load().unwrap(), &[Tensor::new(&[9], &x).unwrap()]);
        for (got, x) in outputs.unwrap()[0].iter().zip(x) {
            let want = libm::pow(x.into(), exponent.into()) as f32;
            let is_same = got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan();
            assert!(is_same, "{x:e} to the power of {exponent} is {got:e}");
        }
    }
}

#[test]
fn each_input_of_where_broadcasts() {
    for case in 0..8 {
        let widths = [1, 2, 4].map(|bit| if case & bit == 0 { 1 } else { 19 });
        let [condition, yes, no] =
            [(0, 0.0), (1, 100.0), (2, 200.0)].map(|(input, start): (usize, f32)| {
                Vec::from_iter((0..2 * widths[input]).map(|at| start + (at % 3) as f32))
            });
        let mut writer = Writer::default();
        writer.input("x", F32, &[2, widths[0] as i64]);
        let zero = writer.constant(&[], &[0f32]);
        let choices =
            [writer.constant(&[2, widths[1]], &yes), writer.constant(&[2, widths[2]], &no)];
        let is_positive = writer.node("Greater", &["x", &zero], &[]);
        let chosen = writer.node("Where", &[&is_positive, &choices[0], &choices[1]], &[]);
        let (model, dims) = (writer.outputs(&[&chosen]).load().unwrap(), [2, widths[0]]);
        let width = if case == 0 { 1 } else { 19 };
        let want = (0..2 * width).map(|at| {
            let [c, y, n] = widths.map(|own| at / width * own + at % width % own);
            if condition[c] > 0.0 { yes[y] } else { no[n] }
        });
        let outputs = run(&model, &[Tensor::new(&dims, &condition).unwrap()]).unwrap();
        assert_eq!(outputs[0], Vec::from_iter(want), "{widths:?}");
    }
}

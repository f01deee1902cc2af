//! MatMul, LSTM and GRU, against plain loops.

use super::writer::{Writer, float, int, run, text};
use crate::ElementType::F32;
use crate::exec::compute;
use crate::ir::Constant;
use crate::ops::matmul::MatMul;
use crate::{Tensor, f16};

/// Multiples of 1/16 from -1/2 to 1/2, whose short sums of products are exact even in f16.
fn values(dims: &[usize], seed: usize) -> Vec<f32> {
    let value = |index: usize| ((index * index * 7 + index * seed + seed) % 17) as f32 / 16.0 - 0.5;
    (0..dims.iter().product()).map(value).collect()
}

#[test]
fn a_product_broadcasts_and_takes_either_operand_transposed_in_either_float() {
    let (rows, depth, columns) = (3, 4, 5);
    for (left_transposed, right_transposed) in
        [(false, false), (false, true), (true, false), (true, true)]
    {
        let left_dims = if left_transposed { [2, 1, depth, rows] } else { [2, 1, rows, depth] };
        let right_dims =
            if right_transposed { [1, 3, columns, depth] } else { [1, 3, depth, columns] };
        let (left, right) = (values(&left_dims, 1), values(&right_dims, 2));
        let want = Vec::from_iter((0..6 * rows * columns).map(|index| {
            let (matrix, row, column) =
                (index / columns / rows, index / columns % rows, index % columns);
            let term = |tap: usize| {
                let a = if left_transposed { tap * rows + row } else { row * depth + tap };
                let b =
                    if right_transposed { column * depth + tap } else { tap * columns + column };
                left[matrix / 3 * rows * depth + a] * right[matrix % 3 * depth * columns + b]
            };
            f64::from((0..depth).map(term).sum::<f32>())
        }));
        for in_f16 in [false, true] {
            let operands = [(&left_dims, &left), (&right_dims, &right)].map(|(dims, values)| {
                let halves = Vec::from_iter(values.iter().map(|&x| f16::from_f32(x)));
                let tensor =
                    if in_f16 { Tensor::new(dims, &halves) } else { Tensor::new(dims, values) };
                Constant::copy_of(tensor.unwrap()).unwrap()
            });
            let got = compute(&MatMul { left_transposed, right_transposed }, operands).unwrap();
            assert_eq!(*got.dims, [2, 3, rows, columns]);
            assert_eq!(Vec::from_iter((0..want.len()).map(|index| got.float(index))), want);
        }
    }
}

const TIMES: usize = 4;
const INPUTS: usize = 3;
const HIDDEN: usize = 5;
const LENGTHS: [i32; 3] = [4, 2, 0];
const BATCH: usize = LENGTHS.len();
const CLIP: f32 = 0.75;

/// One step of ONNX's equations, with the W, R, B and P of one direction.
fn step(op: &str, linear: bool, [w, r, b, p]: [&[f32]; 4], x: &[f32], [h, c]: &mut [Vec<f32>; 2]) {
    let n = HIDDEN;
    let dot = |all: &[f32], row: usize, vector: &[f32]| -> f32 {
        all[row * vector.len()..].iter().zip(vector).map(|(a, b)| a * b).sum()
    };
    let of_x = |row: usize| dot(w, row, x) + b[row];
    let of_h = |row: usize, h: &[f32]| dot(r, row, h) + b[b.len() / 2 + row];
    let sigmoid = |x: f32| 1.0 / (1.0 + (-x.clamp(-CLIP, CLIP)).exp());
    let (old, tanh) = (h.clone(), |x: f32| x.clamp(-CLIP, CLIP).tanh());
    let sum = |row: usize| of_x(row) + of_h(row, &old);
    for at in 0..n {
        if op == "LSTM" {
            let gate = |gate: usize, c: f32| sigmoid(sum(gate * n + at) + p[gate * n + at] * c);
            c[at] = gate(2, c[at]) * c[at] + gate(0, c[at]) * tanh(sum(3 * n + at));
            h[at] = gate(1, c[at]) * c[at].tanh();
            continue;
        }
        let gated = Vec::from_iter((0..n).map(|at| sigmoid(sum(n + at)) * old[at]));
        let recurrent = match linear {
            true => sigmoid(sum(n + at)) * of_h(2 * n + at, &old),
            false => of_h(2 * n + at, &gated),
        };
        let update = sigmoid(sum(at));
        h[at] = (1.0 - update) * tanh(of_x(2 * n + at) + recurrent) + update * old[at];
    }
}

#[test]
fn recurrent_layers_give_the_same_bits_with_constant_weights_as_with_fed_ones() {
    for (op, gates, linear) in [("LSTM", 4, false), ("GRU", 3, false), ("GRU", 3, true)] {
        let rows = gates * HIDDEN;
        let dims: [&[usize]; 6] = [
            &[TIMES, BATCH, INPUTS],
            &[2, rows, INPUTS],
            &[2, rows, HIDDEN],
            &[2, 2 * rows],
            &[2, 3 * HIDDEN],
            &[2, BATCH, HIDDEN],
        ];
        let all: [_; 6] = std::array::from_fn(|index| values(dims[index], index));
        let [packed, fed] = [1, 3].map(|inputs| {
            let mut writer = Writer::default();
            let [x, w, r, b, p, initial] = std::array::from_fn(|index| {
                if index >= inputs {
                    return writer.constant(dims[index], &all[index]);
                }
                let name = format!("x{index}");
                writer.input(
                    &name,
                    F32,
                    &Vec::from_iter(dims[index].iter().map(|&size| size as i64)),
                );
                name
            });
            let lengths = writer.constant(&[BATCH], &LENGTHS);
            let names = [&*x, &w, &r, &b, &lengths, &initial, &initial, &p];
            let mut attributes = vec![text("direction", "bidirectional"), float("clip", CLIP)];
            attributes.extend(linear.then(|| int("linear_before_reset", 1)));
            let y = writer.node(op, &names[..2 * gates], &attributes);
            let tensors = (0..inputs).map(|index| Tensor::new(dims[index], &all[index]).unwrap());
            run(&writer.outputs(&[&y]).load().unwrap(), &Vec::from_iter(tensors)).unwrap().remove(0)
        });
        assert_eq!(packed, fed);

        let mut want = vec![0.0; TIMES * 2 * BATCH * HIDDEN];
        for state in 0..2 * BATCH {
            let (direction, item) = (state / BATCH, state % BATCH);
            let own =
                |index: usize| all[index].chunks(all[index].len() / 2).nth(direction).unwrap();
            let mut states = [(); 2].map(|()| all[5][state * HIDDEN..][..HIDDEN].to_vec());
            let len = LENGTHS[item] as usize;
            for time in (0..len).map(|time| if direction == 1 { len - 1 - time } else { time }) {
                let x = &all[0][(time * BATCH + item) * INPUTS..][..INPUTS];
                step(op, linear, [1, 2, 3, 4].map(own), x, &mut states);
                want[(time * 2 * BATCH + state) * HIDDEN..][..HIDDEN].copy_from_slice(&states[0]);
            }
        }
        assert_eq!(packed.len(), want.len());
        for (got, want) in packed.iter().zip(want) {
            assert!((got - want).abs() < 1e-5, "{op} gives {got}, not {want}");
        }
    }
}

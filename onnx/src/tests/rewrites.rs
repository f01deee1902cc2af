//! Random graphs give the same outputs with the passes, without them, and with no arena either.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::writer::{Writer, int, ints, run};
use crate::ElementType::F32;
use crate::{Model, Tensor, import};

/// Every value has this shape, so any can feed any operator.
const DIMS: [usize; 4] = [1, 4, 4, 4];

struct Random {
    writer: Writer,
    random: SmallRng,
    values: Vec<String>,
}

impl Random {
    /// Mostly the latest, so that there are chains to fuse.
    fn value(&mut self) -> String {
        let pick = if self.random.random_bool(0.7) {
            self.values.last()
        } else {
            self.values.choose(&mut self.random)
        };
        pick.unwrap().clone()
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn noise(&mut self, dims: &[usize], least: f32, most: f32) -> String {
        let values = Vec::from_iter(
            (0..dims.iter().product()).map(|_: usize| self.random.random_range(least..most)),
        );
        self.writer.constant(dims, &values)
    }

    fn node(&mut self, op: &str, inputs: &[&str]) -> String {
        self.writer.node(op, inputs, &[])
    }

    /// A node that only moves or picks values.
    fn movement(&mut self, x: &str) -> String {
        match self.random.random_range(0..4) {
            0 => self.writer.node("Transpose", &[x], &[ints("perm", &[0, 2, 3, 1])]),
            1 => self.writer.node(
                "MaxPool",
                &[x],
                &[ints("kernel_shape", &[3, 3]), ints("pads", &[1; 4])],
            ),
            2 => {
                let shape = self.writer.constant(&[4], &[1i64, -1, 4, 4]);
                self.node("Reshape", &[x, &shape])
            }
            _ => {
                let (other, axis, start) =
                    (self.value(), self.one_of(&[1, 1, 3]), self.random.random_range(0..5i64));
                let both = self.writer.node("Concat", &[x, &other], &[int("axis", axis)]);
                let [start, end, axis] =
                    [start, start + 4, axis].map(|at| self.writer.constant(&[1], &[at]));
                self.node("Slice", &[&both, &start, &end, &axis])
            }
        }
    }

    fn float_node(&mut self) -> String {
        let x = &self.value();
        match self.random.random_range(0..11) {
            0 | 1 => {
                let (op, weights, bias) = (
                    self.one_of(&["Conv", "ConvTranspose"]),
                    self.noise(&[4, 2, 3, 3], -0.3, 0.3),
                    self.noise(&[4], -1.0, 1.0),
                );
                self.writer.node(
                    op,
                    &[x, &weights, &bias],
                    &[ints("pads", &[1; 4]), int("group", 2)],
                )
            }
            2 => {
                let weights = self.noise(&[4, 4], -0.6, 0.6);
                self.node("MatMul", &[x, &weights])
            }
            3 => {
                let [a, b, c, d] =
                    [-1.0, -1.0, -1.0, 0.5].map(|least| self.noise(&[4], least, 1.0));
                self.node("BatchNormalization", &[x, &a, &b, &c, &d])
            }
            4 | 5 => {
                let dims =
                    self.one_of(&[&[][..], &[1], &[4], &[4, 1], &[4, 1, 1], &[1, 4, 1, 1], &DIMS]);
                let (op, constant) = (
                    self.one_of(&["Add", "Sub", "Mul", "Div", "PRelu", "Min", "Max"]),
                    self.noise(dims, 0.5, 1.5),
                );
                let is_first = op != "Div" && op != "PRelu" && self.random.random_bool(0.3);
                self.node(op, &if is_first { [&*constant, x] } else { [x, &*constant] })
            }
            6 => {
                let mut other = self.value();
                if self.random.random_bool(0.3) {
                    let (pooled, weights) = (
                        self.node("GlobalAveragePool", &[&other]),
                        self.noise(&[4, 4, 1, 1], -1.0, 1.0),
                    );
                    other = self.node("Conv", &[&pooled, &weights]);
                }
                self.node("Add", &[x, &other])
            }
            7 => {
                let op = self.one_of(&["Relu", "Tanh", "LeakyRelu", "HardSwish", "Neg", "Softmax"]);
                self.node(op, &[x])
            }
            8 => {
                let (gate, other) = (self.node("Sigmoid", &[x]), self.value());
                self.node("Mul", &[&gate, &other])
            }
            9 => {
                let [zero, three, six] =
                    [0f32, 3.0, 6.0].map(|value| self.writer.constant(&[], &[value]));
                let (shifted, other) = (self.node("Add", &[x, &three]), self.value());
                let clipped = self.node("Clip", &[&shifted, &zero, &six]);
                let product = self.node("Mul", &[&other, &clipped]);
                self.node("Div", &[&product, &six])
            }
            _ => self.movement(x),
        }
    }

    /// Scales are powers of two, so that the floats are exact too.
    fn requantized(&mut self, x: &str) -> String {
        let (scale, zero) =
            (self.one_of(&[0.0625f32, 0.0625, 0.125]), self.one_of(&[128u8, 128, 100]));
        let (scale, zero) =
            (self.writer.constant(&[], &[scale]), self.writer.constant(&[], &[zero]));
        let bytes = self.node("QuantizeLinear", &[x, &scale, &zero]);
        self.node("DequantizeLinear", &[&bytes, &scale, &zero])
    }

    fn quantized_node(&mut self) -> String {
        let x = &self.value();
        let y = match self.random.random_range(0..4) {
            0 => {
                let stored = Vec::from_iter((0..16).map(|_| self.random.random::<i8>()));
                let (stored, zero) =
                    (self.writer.constant(&[4, 4, 1, 1], &stored), self.one_of(&[0i8, 0, 9]));
                let scales = self
                    .writer
                    .constant(&[4], &[0.0, -1.0, 1.0, 2.0].map(|scale: f32| scale / 256.0));
                let (zeros, bias) = (
                    self.writer.constant(&[4], &[zero; 4]),
                    self.writer.constant(&[4], &[0.5f32, 1.0, -1.0, 0.0]),
                );
                let weights = self.writer.node(
                    "DequantizeLinear",
                    &[&stored, &scales, &zeros],
                    &[int("axis", 0)],
                );
                let (sums, op) = (
                    self.node("Conv", &[x, &weights, &bias]),
                    self.one_of(&["Identity", "Relu", "Neg"]),
                );
                self.node(op, &[&sums])
            }
            1 => {
                let (op, other) = (self.one_of(&["Add", "Mul", "Sub"]), self.value());
                self.node(op, &[x, &other])
            }
            2 => {
                let op = self.one_of(&["Sigmoid", "Relu", "Abs", "Identity"]);
                self.node(op, &[x])
            }
            _ => self.movement(x),
        };
        self.requantized(&y)
    }
}

fn check(seed: u64, next: fn(&mut Random) -> String, tolerance: f32) {
    let mut graph = Random {
        writer: Writer::default(),
        random: SmallRng::seed_from_u64(seed),
        values: vec!["x".into()],
    };
    let x = Vec::from_iter((0..64).map(|_| f32::from(graph.random.random::<i8>()) / 32.0));
    for _ in 0..graph.random.random_range(2..14) {
        let value = next(&mut graph);
        graph.values.push(value);
    }
    let (last, any) = (graph.values.last().unwrap().clone(), graph.value());
    let mut with_input = graph.writer.outputs(&[&last, &any]);
    // With the input as a constant, the planner computes each node in memory of its own.
    let mut with_constant = with_input.clone();
    with_constant.constant(&DIMS, &x);
    with_constant.0.initializers.last_mut().unwrap().name = "x".into();
    with_input.input("x", F32, &[1, 4, 4, -1]);

    let as_written =
        |writer: &Writer| Model::as_written(import::from_bytes(&writer.bytes()).unwrap()).unwrap();
    let (input, want) =
        ([Tensor::new(&DIMS, &x).unwrap()], run(&as_written(&with_constant), &[]).unwrap());
    assert_eq!(run(&as_written(&with_input), &input).unwrap(), want, "seed {seed}, in the arena");
    for (got, want) in run(&with_input.load().unwrap(), &input).unwrap().iter().zip(&want) {
        let bound = tolerance * want.iter().fold(1.0, |most, value| value.abs().max(most));
        let is_close = got.len() == want.len()
            && got.iter().zip(want).all(|(got, want)| (got - want).abs() <= bound);
        assert!(is_close, "seed {seed}: {got:?}, not {want:?}");
    }
}

#[test]
fn graphs_of_floats() {
    (0..2000).for_each(|seed| check(seed, Random::float_node, 2e-5));
}

#[test]
fn quantized_graphs() {
    (0..2000).for_each(|seed| check(seed, Random::quantized_node, 0.0));
}

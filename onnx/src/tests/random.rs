//! Seeded graphs of the nodes that the passes rewrite.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::spelt::{TO_PIXELS, TO_PLANES};
use super::writer::{Writer, float, int, ints, text};

/// Every value has this shape, so any can feed any operator.
pub const DIMS: [usize; 4] = [1, 4, 4, 4];

pub struct Random {
    pub writer: Writer,
    pub random: SmallRng,
    pub values: Vec<String>,
}

impl Random {
    /// A graph whose input is `x`.
    pub fn new(seed: u64) -> Self {
        let (writer, random) = (Writer::default(), SmallRng::seed_from_u64(seed));
        Self { writer, random, values: vec!["x".into()] }
    }

    /// Mostly the latest, so that there are chains to fuse.
    pub fn value(&mut self) -> String {
        let pick = if self.random.random_bool(0.7) {
            self.values.last()
        } else {
            self.values.choose(&mut self.random)
        };
        pick.unwrap().clone()
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    pub fn noise(&mut self, dims: &[usize], least: f32, most: f32) -> String {
        let values = Vec::from_iter(
            (0..dims.iter().product()).map(|_: usize| self.random.random_range(least..most)),
        );
        self.writer.constant(dims, &values)
    }

    pub fn node(&mut self, op: &str, inputs: &[&str]) -> String {
        self.writer.node(op, inputs, &[])
    }

    /// A node that only moves or picks values.
    pub fn movement(&mut self, x: &str) -> String {
        match self.random.random_range(0..7) {
            0 => {
                let order =
                    self.one_of(&[TO_PIXELS, TO_PLANES, TO_PIXELS, TO_PLANES, [0, 1, 3, 2]]);
                self.transposed(x, order)
            }
            1 => self.writer.node(
                "MaxPool",
                &[x],
                &[ints("kernel_shape", &[3, 3]), ints("pads", &[1; 4])],
            ),
            2 => {
                let shape = self.writer.constant(&[4], &[1i64, -1, 4, 4]);
                self.node("Reshape", &[x, &shape])
            }
            3 => {
                let (pads, mode) = (
                    self.one_of(&[[0i64, 1, 0, 0, 0, -1, 0, 0], [0, 0, 2, -1, 0, 0, -2, 1]]),
                    self.one_of(&["constant", "reflect"]),
                );
                let pads = self.writer.constant(&[8], &pads);
                self.writer.node("Pad", &[x, &pads], &[text("mode", mode)])
            }
            4 => {
                let (other, axis) = (self.value(), [int("axis", self.one_of(&[1, -1]))]);
                let (both, sizes) = (
                    self.writer.node("Concat", &[&other, x], &axis),
                    self.writer.constant(&[2], &[4i64, 4]),
                );
                let first = self.writer.node("Split", &[&both, &sizes], &axis);
                self.writer.0.nodes.last_mut().unwrap().outputs.insert(0, format!("{first}_rest"));
                first
            }
            5 => {
                let (axis, sizes) = ([int("axis", 1)], self.writer.constant(&[2], &[2i64, 2]));
                let first = self.writer.node("Split", &[x, &sizes], &axis);
                let pieces = [format!("{first}_rest"), first, self.value()];
                self.writer.0.nodes.last_mut().unwrap().outputs.push(pieces[0].clone());
                let order = self.one_of(&[[1, 0, 2], [2, 1, 0], [0, 1, 2], [1, 2, 0]]);
                let all = self.writer.node("Concat", &order.map(|piece| &*pieces[piece]), &axis);
                let [start, end, axis] = [2i64, 6, 1].map(|at| self.writer.constant(&[1], &[at]));
                self.node("Slice", &[&all, &start, &end, &axis])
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

    pub fn float_node(&mut self) -> String {
        let x = &self.value();
        match self.random.random_range(0..14) {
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
            8 | 9 => {
                let other = self.value();
                self.gated(x, &other)
            }
            10 => {
                let (other, axis) = (self.value(), self.one_of(&[1, -1, 3, -3]));
                self.layer_norm(x, &other, axis)
            }
            11 => {
                let (axes, keep) =
                    (self.one_of(&[[2, 3], [-1, -2], [1, 2], [0, 1]]), self.random.random());
                let mut mean = self.mean(x, &axes, keep);
                if axes[0] == 2 || axes[0] == -1 {
                    let (op, dims) =
                        if keep { ("Conv", &[4, 4, 1, 1][..]) } else { ("MatMul", &[4, 4][..]) };
                    let weights = self.noise(dims, -0.6, 0.6);
                    mean = self.node(op, &[&mean, &weights]);
                }
                self.node("Sub", &[x, &mean])
            }
            12 => {
                let (fill, weights) =
                    (self.one_of(&[0.0, 0.0, 1.0]), self.noise(&[4, 4, 3, 3], -0.2, 0.2));
                let padded = self.padded(x, fill);
                self.writer.node("Conv", &[&padded, &weights], &[ints("pads", &[0, 0, 0, 1])])
            }
            _ => self.movement(x),
        }
    }

    /// As many Transposes as other nodes.
    pub fn layout_node(&mut self) -> String {
        let (x, order) = (&self.value(), self.one_of(&[TO_PIXELS, TO_PLANES]));
        match self.random.random_range(0..9) {
            0..3 => self.transposed(x, order),
            3 => {
                let (scale, bias) = (self.noise(&[4], 0.5, 1.5), self.noise(&[4], -1.0, 1.0));
                self.writer.node(
                    "LayerNormalization",
                    &[x, &scale, &bias],
                    &[float("epsilon", 0.5)],
                )
            }
            4 => self.movement(x),
            5 => {
                let order = self.one_of(&[order, [0, 2, 1, 3]]);
                let sum = self.weighted_sum(x, order);
                self.node("Add", &[x, &sum])
            }
            _ => self.float_node(),
        }
    }

    /// A convolution to one channel, of a Softmax over the axis that `order` brings there.
    pub fn weighted_sum(&mut self, x: &str, order: [i64; 4]) -> String {
        let (moved, weights) = (self.transposed(x, order), self.noise(&[1, 4, 1, 1], -1.0, 1.0));
        let shares = self.writer.node("Softmax", &[&moved], &[int("axis", 1)]);
        self.node("Conv", &[&shares, &weights])
    }

    /// Scales are powers of two, so that the floats are exact too.
    pub fn requantized(&mut self, x: &str) -> String {
        let (scale, zero) =
            (self.one_of(&[0.0625f32, 0.0625, 0.125]), self.one_of(&[128u8, 128, 100]));
        let (scale, zero) =
            (self.writer.constant(&[], &[scale]), self.writer.constant(&[], &[zero]));
        let bytes = self.node("QuantizeLinear", &[x, &scale, &zero]);
        self.node("DequantizeLinear", &[&bytes, &scale, &zero])
    }

    pub fn quantized_node(&mut self) -> String {
        let x = &self.value();
        let y = match self.random.random_range(0..4) {
            0 => {
                let (mut x, side) = (x.clone(), self.one_of(&[1, 3]));
                if side == 3 {
                    let fill = self.one_of(&[0.0, 0.0, 1.0]);
                    let padded = self.padded(&x, fill);
                    x = self.requantized(&padded);
                }
                let stored =
                    Vec::from_iter((0..16 * side * side).map(|_| self.random.random::<i8>()));
                let (stored, zero) =
                    (self.writer.constant(&[4, 4, side, side], &stored), self.one_of(&[0i8, 0, 9]));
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
                    self.writer.node(
                        "Conv",
                        &[&x, &weights, &bias],
                        &[ints("pads", &[0, 0, 0, side as i64 / 2])],
                    ),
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

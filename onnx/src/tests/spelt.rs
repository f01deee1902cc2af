//! What exporters spell out, each in a random one of its spellings.

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};

use rand::Rng;

use super::random::Random;
use super::writer::{int, ints};

pub const TO_PIXELS: [i64; 4] = [0, 2, 3, 1];
pub const TO_PLANES: [i64; 4] = [0, 3, 1, 2];

impl Random {
    pub fn transposed(&mut self, x: &str, order: [i64; 4]) -> String {
        self.writer.node("Transpose", &[x], &[ints("perm", &order)])
    }

    fn in_any_order(&mut self, op: &str, a: &str, b: &str) -> String {
        let swaps = op != "Div" && self.random.random();
        self.node(op, &if swaps { [b, a] } else { [a, b] })
    }

    pub fn with_scalar(&mut self, op: &str, x: &str, value: f32) -> String {
        let dims = self.one_of(&[&[][..], &[1], &[1; 4]]);
        let scalar = self.writer.constant(dims, &[value]);
        self.in_any_order(op, x, &scalar)
    }

    fn scaled(&mut self, x: &str, [factor, divisor]: [f32; 2]) -> String {
        let (op, value) = self.one_of(&[("Mul", factor), ("Div", divisor)]);
        self.with_scalar(op, x, value)
    }

    /// SiLU, HardSwish or GELU, if `other` is `x`.
    pub fn gated(&mut self, x: &str, other: &str) -> String {
        let (gate, divisor) = match self.random.random_range(0..3) {
            0 => (self.node("Sigmoid", &[other]), 1.0),
            1 => {
                let [zero, six] = [0f32, 6.0].map(|value| self.writer.constant(&[], &[value]));
                let shifted = self.with_scalar("Add", other, 3.0);
                (self.node("Clip", &[&shifted, &zero, &six]), 6.0)
            }
            _ => {
                let scaled = self.scaled(other, [FRAC_1_SQRT_2, SQRT_2]);
                let erf = self.node("Erf", &[&scaled]);
                (self.with_scalar("Add", &erf, 1.0), 2.0)
            }
        };
        let (mut factors, place) = ([x.into(), gate], self.random.random_range(0..3));
        if let Some(factor) = factors.get_mut(place) {
            *factor = self.scaled(factor, [1.0 / divisor, divisor]);
        }
        let product = self.in_any_order("Mul", &factors[0], &factors[1]);
        if place == 2 { self.scaled(&product, [1.0 / divisor, divisor]) } else { product }
    }

    pub fn mean(&mut self, x: &str, axes: &[i64], keep_dims: bool) -> String {
        let axes = self.writer.constant(&[axes.len()], axes);
        self.writer.node("ReduceMean", &[x, &axes], &[int("keepdims", keep_dims.into())])
    }

    /// A layer norm, if `other` is `x`. Its scale and bias mostly run along its axis.
    pub fn layer_norm(&mut self, x: &str, other: &str, axis: i64) -> String {
        let mean = self.mean(other, &[axis], true);
        let centred = self.node("Sub", &[x, &mean]);
        let two = self.writer.constant(&[], &[2f32]);
        let (op, second) = self.one_of(&[("Pow", &two), ("Mul", &centred)]);
        let squares = self.node(op, &[&centred, second]);
        let variance = self.mean(&squares, &[axis], true);
        let variance = self.with_scalar("Add", &variance, 0.5);
        let deviation = self.node("Sqrt", &[&variance]);
        let mut result = self.node("Div", &[&centred, &deviation]);
        for op in ["Mul", "Add"] {
            let list = self.noise(if axis == 1 { &[4, 1, 1] } else { &[4] }, 0.5, 1.5);
            result = self.in_any_order(op, &result, &list);
        }
        result
    }

    /// With two more rows and one more column.
    pub fn padded(&mut self, x: &str, fill: f32) -> String {
        let pads = self.one_of(&[[0i64, 0, 1, 1, 0, 0, 1, 0], [0, 0, 0, 0, 0, 0, 2, 1]]);
        let (pads, fill) = (self.writer.constant(&[8], &pads), self.writer.constant(&[], &[fill]));
        self.node("Pad", &[x, &pads, &fill])
    }
}

//! Floats that depend on one byte each, and so can be computed for all 256 beforehand. A run of
//! activations, arithmetic with constants and requantising becomes one table in that way, with every
//! rounding that the file asks for.

use std::f32::consts::FRAC_1_SQRT_2;

use neonconv::{Activation, Context};

use super::element::Grid;
use super::graph::{Binary, Id};

pub const ALL_BYTES: [u8; 256] = {
    let (mut bytes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        bytes[byte] = byte as u8;
        byte += 1;
    }
    bytes
};

/// The most channels that get a table each.
const MOST_ROWS: usize = 1 << 14;

/// What each byte of `source` leads to.
#[derive(Clone)]
pub struct Function {
    pub source: Id,
    /// One row for the whole tensor, or one for each channel.
    rows: Vec<[f32; 256]>,
}

impl Function {
    /// The floats on `grid` of what `tables` make of `source`.
    pub fn new(source: Id, tables: &[[u8; 256]], grid: Grid) -> Self {
        let row = |table: &[u8; 256]| table.map(|byte| grid.dequantize(byte));
        Self { source, rows: tables.iter().map(row).collect() }
    }

    /// One value, or one for each channel, whatever the byte.
    pub fn constant(source: Id, values: &[f32]) -> Option<Self> {
        let rows = values.iter().map(|&value| [value; 256]);
        (values.len() <= MOST_ROWS).then(|| Self { source, rows: rows.collect() })
    }

    pub fn is_one_table(&self) -> bool {
        self.rows.len() == 1
    }

    /// The library's smooth activations round otherwise on armv7, and `libm`'s do not.
    pub fn activated(mut self, activation: Activation) -> Option<Self> {
        let values = self.rows.as_flattened_mut();
        let smooth: fn(f32) -> f32 = match activation {
            Activation::Sigmoid => |x| 1.0 / (1.0 + libm::expf(-x)),
            Activation::Silu => |x| x / (1.0 + libm::expf(-x)),
            Activation::Gelu => |x| 0.5 * x * (1.0 + libm::erff(x * FRAC_1_SQRT_2)),
            Activation::Tanh => libm::tanhf,
            _ => return activation.run(&mut Context::new(), values).ok().map(|()| self),
        };
        values.iter_mut().for_each(|value| *value = smooth(*value));
        Some(self)
    }

    /// `None` unless both depend on the same bytes.
    pub fn combined(&self, binary: Binary, other: &Self) -> Option<Self> {
        let apply = |a: f32, b: f32| match binary {
            Binary::Add => a + b,
            Binary::PRelu if a >= 0.0 => a,
            Binary::Mul | Binary::PRelu => a * b,
            Binary::Div => a / b,
        };
        let pairs = self.rows.iter().cycle().zip(other.rows.iter().cycle());
        let rows = (pairs.take(self.rows.len().max(other.rows.len())))
            .map(|(a, b)| std::array::from_fn(|byte| apply(a[byte], b[byte])));
        (self.source == other.source).then(|| Self { source: self.source, rows: rows.collect() })
    }

    pub fn tables(&self, to: Grid) -> Vec<[u8; 256]> {
        self.rows.iter().map(|row| row.map(|value| to.quantize(value))).collect()
    }
}

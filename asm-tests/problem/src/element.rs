//! The element types, and the buffers of them that a call takes.
//!
//! Everything else holds `f32`, which has every byte and every half exactly.

use bytemuck::{cast_slice, cast_slice_mut};
use neonconv::f16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    F32,
    F16,
    U8,
    I8,
}

impl Element {
    pub const ALL: [Self; 4] = [Self::F32, Self::F16, Self::U8, Self::I8];

    pub fn word(self) -> &'static str {
        ["f32", "f16", "u8", "i8"][self as usize]
    }

    /// The name under which it is measured: both kinds of byte run the same kernels.
    pub fn kind(self) -> &'static str {
        if self.is_int8() { "int8" } else { self.word() }
    }

    pub fn is_int8(self) -> bool {
        matches!(self, Self::U8 | Self::I8)
    }

    /// In bytes.
    pub fn size(self) -> usize {
        [4, 2, 1, 1][self as usize]
    }

    /// The least and the greatest finite value.
    pub fn range(self) -> [f32; 2] {
        [[f32::MIN, f32::MAX], [-65504.0, 65504.0], [0.0, 255.0], [-128.0, 127.0]][self as usize]
    }

    /// The least positive value that is not subnormal.
    pub fn min_positive(self) -> f32 {
        [f32::MIN_POSITIVE, f16::MIN_POSITIVE.to_f32(), 1.0, 1.0][self as usize]
    }

    /// The nearest value of this type. Bytes have no NaN, and take one that few outputs have.
    pub fn round(self, x: f32) -> f32 {
        let [least, greatest] = self.range();
        match self {
            Self::F32 => x,
            Self::F16 => f16::from_f32(x).to_f32(),
            _ if x.is_nan() => least + 5.0,
            _ => x.round_ties_even().clamp(least, greatest),
        }
    }
}

/// Values of one element type, in an allocation of exactly their size.
#[derive(Clone, Debug)]
pub enum Buffer {
    F32(Vec<f32>),
    F16(Vec<f16>),
    U8(Vec<u8>),
    I8(Vec<i8>),
}

macro_rules! any {
    ($buffer:expr, |$values:ident| $body:expr) => {
        match $buffer {
            Buffer::F32($values) => $body,
            Buffer::F16($values) => $body,
            Buffer::U8($values) => $body,
            Buffer::I8($values) => $body,
        }
    };
}

impl Buffer {
    /// The [nearest](Element::round) values of the type.
    pub fn new(element: Element, values: Vec<f32>) -> Self {
        let whole = values.iter().map(|&x| element.round(x));
        match element {
            Element::F32 => Self::F32(values),
            Element::F16 => Self::F16(values.iter().map(|&x| f16::from_f32(x)).collect()),
            Element::U8 => Self::U8(whole.map(|x| x as u8).collect()),
            Element::I8 => Self::I8(whole.map(|x| x as i8).collect()),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        any!(self, |values| cast_slice(values))
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        any!(self, |values| cast_slice_mut(values))
    }

    pub fn floats(&self) -> Vec<f32> {
        fn widened<T: Copy + Into<f32>>(values: &[T]) -> Vec<f32> {
            values.iter().map(|&x| x.into()).collect()
        }
        any!(self, |values| widened(values))
    }
}

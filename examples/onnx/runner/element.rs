//! The types of a program's values, and what an 8-bit one stands for.

use neonconv::{Int8, Quantization};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    F32,
    F16,
    U8,
    I8,
}

impl Element {
    pub fn size(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 => 2,
            Self::U8 | Self::I8 => 1,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16)
    }

    /// The integer in a byte of an 8-bit type.
    pub fn integer(self, byte: u8) -> i32 {
        if self == Self::I8 { byte.cast_signed().into() } else { byte.into() }
    }
}

/// The 256 floats that bytes stand for: a [`Quantization`] whose type only the file knows.
#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    pub element: Element,
    pub scale: f32,
    pub zero_point: u8,
}

impl Grid {
    pub fn typed<T: Int8 + bytemuck::Pod>(self) -> neonconv::Result<Quantization<T>> {
        Quantization::new(self.scale, bytemuck::cast(self.zero_point))
    }

    pub fn quantize(self, value: f32) -> u8 {
        let steps = (value / self.scale).round_ties_even() as i16;
        let integer = i32::from(steps) + self.element.integer(self.zero_point);
        let least = if self.element == Element::I8 { -128 } else { 0 };
        integer.clamp(least, least + 255) as u8
    }

    pub fn dequantize(self, byte: u8) -> f32 {
        (self.element.integer(byte) - self.element.integer(self.zero_point)) as f32 * self.scale
    }
}

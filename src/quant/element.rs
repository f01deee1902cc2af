//! The 8-bit element types.

use super::requantizer::Requantizer;
use super::rescaling::Rescaling;
use crate::numeric::{Element, Item, Plain, Stored};

/// `u8` or `i8`, whose meaning a [`Quantization`](crate::Quantization) gives.
#[allow(private_bounds, reason = "it is sealed")]
pub trait Int8: Element + Stored<Item = u8> + Byte {}

/// An 8-bit type.
pub(crate) trait Byte: Plain {
    /// The bit that differs between an element and its signed value.
    const FLIP: u8;
}

macro_rules! int8 {
    ($element:ident, flip: $flip:literal) => {
        impl Element for $element {}
        impl Int8 for $element {}

        impl Stored for $element {
            type Item = u8;
            const NAME: &'static str = stringify!($element);
        }

        impl Byte for $element {
            const FLIP: u8 = $flip;
        }
    };
}

int8!(u8, flip: 0x80);
int8!(i8, flip: 0);

impl Item for u8 {
    type Weight = i8;
    type Accumulator = i32;
    type Quant = Requantizer;
    type Rescaling = Rescaling;
}

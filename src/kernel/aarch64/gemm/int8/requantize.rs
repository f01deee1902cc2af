//! The text that turns sums into bytes, step by step over lists of registers.

use crate::quant::params::ROUNDER;
use crate::quant::requantizer::Requantizer;

/// The other numbers of a [`Requantizer`], as 32 bits of each vector. An output is counted from its
/// lower bound, which narrowing then applies.
#[repr(C)]
pub(super) struct Bounds {
    /// What is left to add to a rounded sum.
    offset: [i16; 2],
    range: [u8; 4],
    lowest: [u8; 4],
    /// [`ROUNDER`], with the part of the offset that it adds.
    rounder: f32,
}

impl Bounds {
    /// For sums that are rounded by an addition, or else by a conversion.
    #[inline]
    pub fn new(quant: &Requantizer, by_addition: bool) -> Self {
        let offset = i16::from(quant.output.zero) - i16::from(quant.lower);
        // An odd number would send ties the other way.
        let even = if by_addition { offset & !1 } else { 0 };
        Self {
            offset: [offset - even; _],
            range: [quant.upper.abs_diff(quant.lower); _],
            lowest: [quant.lower as u8 ^ quant.output.flip; _],
            rounder: ROUNDER + f32::from(even),
        }
    }

    /// The bit of `pass` that `to_bytes!` tests.
    #[inline]
    pub fn flag(&self) -> u32 {
        u32::from(self.offset[0] != 0) << 3
    }
}

/// Loads [`Bounds`] into v0-v3.
macro_rules! load_bounds {
    () => {
        "ld4r {{v0.4s-v3.4s}}, [{bounds}]"
    };
}

/// Multiplies each sum by the operand after it, and rounds to the nearest integer.
macro_rules! scale {
    ($($sum:literal * $by:literal),+) => {
        concat!(
            $("scvtf v", $sum, ".4s, v", $sum, ".4s\n",)+
            $("fmul v", $sum, ".4s, v", $sum, ".4s, ", $by, "\n",)+
            $("fcvtns v", $sum, ".4s, v", $sum, ".4s\n",)+
        )
    };
}

/// Narrows each pair of registers into its first, with saturation.
#[rustfmt::skip]
macro_rules! narrow {
    ($($low:literal $high:literal),+) => {
        concat!(
            $("sqxtn v", $low, ".4h, v", $low, ".4s\n",)+
            $("sqxtn2 v", $low, ".8h, v", $high, ".4s\n",)+
        )
    };
}

/// From pairs of registers of 16-bit integers to the outputs, in the first of each. The steps can be
/// had singly. `offset` takes label 3.
#[rustfmt::skip]
macro_rules! to_bytes {
    ($($low:literal $high:literal),+) => { concat!(
        to_bytes!(offset $($low $high)+),
        to_bytes!(low $($low)+),
        to_bytes!(high $($low $high),+),
        to_bytes!(bound $($low)+),
        to_bytes!(lift $($low)+),
    ) };
    (offset $($v:literal)+) => {
        concat!("tbz {pass:w}, #3, 3f\n", $("sqadd v", $v, ".8h, v", $v, ".8h, v0.8h\n",)+ "3:\n")
    };
    (low $($v:literal)+) => { concat!($("sqxtun v", $v, ".8b, v", $v, ".8h\n",)+) };
    (high $($v:literal $from:literal),+) => { concat!($("sqxtun2 v", $v, ".16b, v", $from, ".8h\n",)+) };
    (bound $($v:literal)+) => { concat!($("umin v", $v, ".16b, v", $v, ".16b, v1.16b\n",)+) };
    (lift $($v:literal)+) => { concat!($("add v", $v, ".16b, v", $v, ".16b, v2.16b\n",)+) };
}

/// Loads or stores the totals of a tile, four registers at a time from each one listed.
macro_rules! totals {
    ($op:literal $($first:literal $last:literal),+) => {
        concat!($($op, " {{v", $first, ".4s-v", $last, ".4s}}, [{t0}], #64\n", "prfm pstl1keep, [{t0}, #384]\n",)+)
    };
}

/// Stores one lane of `$size` to each row of the outputs.
macro_rules! store_rows {
    ($size:literal: $($bytes:literal $lane:literal),+) => {
        concat!($("st1 {{v", $bytes, ".", $size, "}}[", $lane, "], [{outputs}], {pitch}\n",)+)
    };
}

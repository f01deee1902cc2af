//! The asm that turns accumulators into bytes, one operation at a time over lists of registers.

use crate::quant::{ROUNDER, Requantizer};

/// The bit of `pass` that is set if [`Bounds::offset`] is not zero.
pub(super) const ADDS_OFFSET: u32 = 2;

/// A [`Requantizer`]'s numbers for all channels, as 32 bits of each of v0-v3. An output is counted from
/// its lower bound, so that narrowing with saturation applies that bound.
#[repr(C)]
pub(super) struct Bounds {
    /// What is left to add to a rounded accumulator.
    offset: [i16; 2],
    range: [u8; 4],
    lowest: [u8; 4],
    /// [`ROUNDER`], with the part of the offset that it adds.
    rounder: f32,
}

impl Bounds {
    /// For accumulators that are rounded by an addition, or else by a conversion.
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

    #[inline]
    pub fn pass_bit(&self) -> u32 {
        u32::from(self.offset[0] != 0) << ADDS_OFFSET
    }
}

macro_rules! load_bounds {
    () => {
        "ld4r {{v0.4s-v3.4s}}, [{bounds}]"
    };
}

/// Multiplies each accumulator by the operand after it, and rounds to the nearest integer.
macro_rules! scale_and_round {
    ($($v:tt * $by:literal),+) => {
        concat!(
            $("scvtf v", $v, ".4s, v", $v, ".4s\n",)+
            $("fmul v", $v, ".4s, v", $v, ".4s, ", $by, "\n",)+
            $("fcvtns v", $v, ".4s, v", $v, ".4s\n",)+
        )
    };
}

/// Narrows each pair of registers to i16 in its first, with saturation.
#[rustfmt::skip]
macro_rules! saturate_to_i16 {
    ($($low:tt $high:tt),+) => {
        concat!(
            $("sqxtn v", $low, ".4h, v", $low, ".4s\n",)+
            $("sqxtn2 v", $low, ".8h, v", $high, ".4s\n",)+
        )
    };
}

/// Turns each pair of registers of i16 into sixteen outputs in its first, by the five macros below.
#[rustfmt::skip]
macro_rules! i16_to_outputs {
    ($($low:tt $high:tt),+) => { concat!(
        add_offset!($($low $high)+), low_bytes!($($low)+), high_bytes!($($low $high),+),
        limit_range!($($low)+), add_lowest!($($low)+),
    ) };
}

/// It takes label 3.
#[rustfmt::skip]
macro_rules! add_offset {
    ($($v:tt)+) => { concat!("tbz {pass:w}, #{ADDS_OFFSET}, 3f\n", $("sqadd v", $v, ".8h, v", $v, ".8h, v0.8h\n",)+ "3:\n") };
}

#[rustfmt::skip]
macro_rules! low_bytes {
    ($($v:tt)+) => { concat!($("sqxtun v", $v, ".8b, v", $v, ".8h\n",)+) };
}

#[rustfmt::skip]
macro_rules! high_bytes {
    ($($v:tt $from:tt),+) => { concat!($("sqxtun2 v", $v, ".16b, v", $from, ".8h\n",)+) };
}

#[rustfmt::skip]
macro_rules! limit_range {
    ($($v:tt)+) => { concat!($("umin v", $v, ".16b, v", $v, ".16b, v1.16b\n",)+) };
}

#[rustfmt::skip]
macro_rules! add_lowest {
    ($($v:tt)+) => { concat!($("add v", $v, ".16b, v", $v, ".16b, v2.16b\n",)+) };
}

/// Loads or stores a tile's partial sums, in the listed runs of four registers.
#[rustfmt::skip]
macro_rules! move_partials {
    ($op:literal $($first:tt $last:tt),+) => { concat!(
        "mov {t0}, {partials}\n",
        $($op, " {{v", $first, ".4s-v", $last, ".4s}}, [{t0}], #64\n", "prfm pstl1keep, [{t0}, #384]\n",)+
    ) };
}

/// Stores one lane of `$size` to each next row of the outputs at `$to`.
#[rustfmt::skip]
macro_rules! store_lane_rows {
    ($to:literal, $size:literal: $($v:tt[$lane:tt]),+) => {
        concat!($("st1 {{v", $v, ".", $size, "}}[", $lane, "], [", $to, "], {pitch}\n",)+)
    };
}

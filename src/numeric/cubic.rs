//! Sigmoid and SiLU in f16 arithmetic, from tables of cubics.
//!
//! Both are an asymptote less a function of `|x|` that decays: SiLU is `max(x, 0) - |x| * sigmoid(-|x|)`. So
//! nothing cancels, and the negative tail keeps its relative accuracy. That function is one cubic around
//! each whole number, which costs a vector four table look-ups and neither a conversion nor a division.

use half::f16;

use crate::numeric::arith::{self, float16};

/// The whole numbers that have a cubic. Two vectors hold one coefficient of each.
pub(crate) const PIECES: usize = 16;
pub(crate) const LAST: f32 = (PIECES - 1) as f32;

/// The last cubic runs on to here, where it is zero, as both functions are once rounded.
pub(crate) const LIMIT: f32 = 19.0;

/// Adding it rounds an f16 to a whole number, which is left in the low bits.
pub(crate) const ROUNDER: f32 = 1024.0;

/// The cubics are scaled up to keep clear of subnormals. This undoes that, and subtracts them.
pub(crate) const SCALE: f32 = -1.0 / 16384.0;

/// The f16 coefficients of each cubic in the distance from its whole number, lowest power first.
///
/// Each is a minimax fit in ulps, moved to the neighbouring coefficients with the least error over all of its
/// inputs, with each step rounded.
pub(crate) struct Cubics(pub [[u16; 4]; PIECES]);

/// Of `sigmoid(-a)`.
pub(crate) const SIGMOID: Cubics = Cubics([
    [0x7000, 0xec00, 0x484a, 0x5cf1],
    [0x6c4e, 0xea4b, 0x61a3, 0x55af],
    [0x67a1, 0xe6b8, 0x6119, 0xd68d],
    [0x6212, 0xe1c9, 0x5d46, 0xd57c],
    [0x5c9a, 0xdc85, 0x5872, 0xd167],
    [0x56da, 0xd6d0, 0x52d6, 0xcc4a],
    [0x5110, 0xd10e, 0x4d1c, 0xc670],
    [0x4b76, 0xcb74, 0x4794, 0xc0fe],
    [0x457e, 0xc57f, 0x4199, 0xbb31],
    [0x400b, 0xc00c, 0x3c1d, 0xb54b],
    [0x39f3, 0xb9f2, 0x360f, 0xb016],
    [0x3460, 0xb461, 0x307a, 0xa9e0],
    [0x2e71, 0xae6f, 0x2a8e, 0xa478],
    [0x28bd, 0xa8bb, 0x24d0, 0x9e6a],
    [0x22fa, 0xa2f7, 0x1f19, 0x98a5],
    [0x1d4a, 0x9d0b, 0x1705, 0x8a8a],
]);

/// Of `a * sigmoid(-a)`.
pub(crate) const SILU: Cubics = Cubics([
    [0x0000, 0x7000, 0xec09, 0x5b83],
    [0x6c4e, 0x64a5, 0xe8db, 0x623e],
    [0x6ba1, 0xe5cc, 0xdee0, 0x5ead],
    [0x688e, 0xe5a4, 0x5bd5, 0x542e],
    [0x649b, 0xe2be, 0x5c25, 0xcfe8],
    [0x6049, 0xdece, 0x58fe, 0xd005],
    [0x5b99, 0xda51, 0x550b, 0xccc5],
    [0x5688, 0xd598, 0x50ae, 0xc8cd],
    [0x517e, 0xd0ce, 0x4c2c, 0xc480],
    [0x4c8c, 0xcc0b, 0x4731, 0xc001],
    [0x4770, 0xc6b3, 0x4208, 0xbac6],
    [0x4205, 0xc179, 0x3cfc, 0xb5c8],
    [0x3cd5, 0xbc6e, 0x3814, 0xb0cf],
    [0x37b4, 0xb71b, 0x329a, 0xac14],
    [0x321a, 0xb1aa, 0x2d59, 0xa696],
    [0x2cee, 0xac6d, 0x25f1, 0x997d],
]);

impl Cubics {
    /// `asymptote` less the function of `|x|`.
    #[inline]
    fn below(&self, asymptote: f32, x: f32) -> f32 {
        let round = |x| f16::from_f32(x).to_f32();
        let mla = |sum, a, b| round(float16::mla(sum, a, b));
        let magnitude = arith::min(x.abs(), LIMIT);
        let whole = (round(magnitude + ROUNDER) - ROUNDER).min(LAST);
        let distance = magnitude - whole;
        let [c0, c1, c2, c3] = self.0[whole as usize].map(|bits| f16::from_bits(bits).to_f32());
        mla(asymptote, mla(c0, mla(c1, mla(c2, c3, distance), distance), distance), SCALE)
    }
}

pub(crate) fn sigmoid(x: f16) -> f16 {
    let x = x.to_f32();
    f16::from_f32(SIGMOID.below(if x > 0.0 { 1.0 } else { 0.0 }, x).abs())
}

pub(crate) fn silu(x: f16) -> f16 {
    let x = x.to_f32();
    f16::from_f32(SILU.below(arith::max(x, 0.0), x))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks each finite input against the bound of docs/numerics.md.
    fn sweep(function: fn(f16) -> f16, exact: fn(f64) -> f64, [least, most]: [f32; 2]) {
        for x in (0..=u16::MAX).map(f16::from_bits).filter(|x| x.is_finite()) {
            let (got, want) = (function(x), exact(x.to_f64()));
            let ulp = libm::exp2(libm::floor(libm::log2(want.abs())).max(-14.0) - 10.0);
            let bound = if x.to_f32() > -14.5 { 1.5 * ulp } else { 1.5e-7 };
            assert!((got.to_f64() - want).abs() <= bound, "{x} gives {got:e}, not {want:e}");
            assert!((least..=most).contains(&got.to_f32()), "{x} gives {got:e}");
        }
    }

    #[test]
    fn every_input_is_within_the_bound() {
        sweep(sigmoid, |x| 1.0 / (1.0 + libm::exp(-x)), [0.0, 1.0]);
        sweep(silu, |x| x / (1.0 + libm::exp(-x)), [-0.28, 65504.0]);
    }

    #[test]
    fn the_limits_are_reached_and_nan_is_kept() {
        let ends = [f16::NEG_INFINITY, f16::from_f32(-LIMIT), f16::ZERO, f16::MAX, f16::INFINITY];
        assert_eq!(ends.map(|x| sigmoid(x).to_f32()), [0.0, 0.0, 0.5, 1.0, 1.0]);
        assert_eq!(ends.map(|x| silu(x).to_f32()), [0.0, 0.0, 0.0, 65504.0, f32::INFINITY]);
        for x in (0..=u16::MAX).map(f16::from_bits).filter(|x| x.is_nan()) {
            assert!(sigmoid(x).is_nan() && silu(x).is_nan());
        }
    }
}

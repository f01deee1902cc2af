//! Scalar operations with the bits of one NEON lane.
//!
//! On armv7, NEON flushes subnormal operands and results to zero, while the `+` and `*` of scalar
//! code keep them, and the multiply-add is unfused: only VFPv4 has the other. Every other target
//! follows aarch64.

/// Whether results have the bits of armv7, as on every 32-bit Arm target, with or without NEON.
pub(crate) const ARMV7: bool = cfg!(target_arch = "arm");

/// Flushes a subnormal to zero where NEON does.
#[inline]
pub(crate) fn flush(x: f32) -> f32 {
    if ARMV7 && exponent(x) == 0 { 0f32.copysign(x) } else { x }
}

/// The biased exponent. Under emulation, testing it costs far less than comparing floats.
#[inline]
fn exponent(x: f32) -> u8 {
    (x.to_bits() >> 23) as u8
}

/// `fadd`, `vadd`.
#[inline]
pub(crate) fn add(a: f32, b: f32) -> f32 {
    flush(flush(a) + flush(b))
}

/// `fmul`, `vmul`.
#[inline]
pub(crate) fn mul(a: f32, b: f32) -> f32 {
    if !ARMV7 {
        return a * b;
    }
    let (a, b) = (flush(a), flush(b));
    let rounded = a * b;
    if exponent(rounded) > 1 {
        return rounded;
    }
    // The flush looks at the product before rounding, which f64 holds exactly.
    let exact = f64::from(a) * f64::from(b);
    if exact.abs() < f64::from(f32::MIN_POSITIVE) { 0f32.copysign(rounded) } else { rounded }
}

/// `sum + a * b` as `fmla` (fused) or `vmla` (unfused) computes it.
#[inline]
pub(crate) fn mla(sum: f32, a: f32, b: f32) -> f32 {
    if ARMV7 { add(sum, mul(a, b)) } else { fused(sum, a, b) }
}

/// `sum + a * b`, rounded once on any target.
#[inline]
pub(crate) fn fused(sum: f32, a: f32, b: f32) -> f32 {
    // On armv7 `mul_add` calls Rust's prebuilt `fmaf`, which uses d16 to d31 even in a build for a
    // CPU that lacks them. `libm` is compiled with the user's flags.
    let fused = cfg_select! {
        all(feature = "std", not(target_arch = "arm")) => a.mul_add(b, sum),
        _ => libm::fmaf(a, b, sum),
    };
    // Without a hardware FMA either can end in `libm`'s code, which rounds a subnormal result twice.
    let in_hardware =
        cfg!(any(all(target_arch = "aarch64", target_feature = "neon"), target_feature = "fma"));
    if !in_hardware && fused.abs() <= f32::MIN_POSITIVE { mla_in_f64(sum, a, b) } else { fused }
}

/// `sum + a * b` of finite operands, rounded once.
#[cold]
fn mla_in_f64(sum: f32, a: f32, b: f32) -> f32 {
    let (sum, product) = (f64::from(sum), f64::from(a) * f64::from(b));
    let rounded = sum + product;
    // Knuth's two-sum gives exactly what the rounding lost.
    let taken = rounded - sum;
    let lost = (sum - (rounded - taken)) + (product - taken);
    // An inexact sum moves to its odd neighbour, which is never halfway between two f32.
    let even = rounded.to_bits() & 1 == 0;
    let odd = if even && lost > 0.0 {
        rounded.next_up()
    } else if even && lost < 0.0 {
        rounded.next_down()
    } else {
        rounded
    };
    odd as f32
}

/// `part / whole`, where `0 <= part <= whole` and `whole >= 1`.
///
/// NEON on armv7 cannot divide, so it estimates the reciprocal. If that has a relative error of `-e`,
/// multiplying by `(1 + e) * (1 + e * e)` brings the quotient within 3e-7.
#[inline]
pub(crate) fn fraction(part: f32, whole: f32) -> f32 {
    if !ARMV7 {
        return part / whole;
    }
    let estimate = reciprocal_estimate(whole);
    // `vrecps` takes infinity times zero as zero.
    let step = if whole == f32::INFINITY { 2.0 } else { add(2.0, -mul(whole, estimate)) };
    let (rough, error) = (mul(mul(part, estimate), step), add(step, -1.0));
    min(mla(rough, rough, mul(error, error)), 1.0)
}

/// `vrecpe` of a number that is at least 1, as the architecture defines it.
#[inline]
fn reciprocal_estimate(x: f32) -> f32 {
    let (exponent, leading) = (x.to_bits() >> 23 & 0xff, x.to_bits() >> 15 & 0xff);
    if exponent >= 253 {
        return 0.0;
    }
    let inverse = ((1u32 << 19) / (2 * (256 + leading) + 1)).div_ceil(2);
    f32::from_bits((253 - exponent) << 23 | (inverse & 0xff) << 15)
}

/// The square root, correctly rounded. Only that of `std` is vectorised by the compiler.
#[inline]
pub(crate) fn sqrt(x: f32) -> f32 {
    cfg_select! {
        all(feature = "std", not(target_arch = "arm")) => x.sqrt(),
        _ => libm::sqrtf(x),
    }
}

/// `fmax`, `vmax`: NaN if either is, and +0 is above -0.
#[inline]
pub(crate) fn max(a: f32, b: f32) -> f32 {
    let (a, b) = (flush(a), flush(b));
    if a == b {
        f32::from_bits(a.to_bits() & b.to_bits())
    } else if a > b || a.is_nan() {
        a
    } else {
        b
    }
}

/// `fmin`, `vmin`: NaN if either is, and -0 is below +0.
#[inline]
pub(crate) fn min(a: f32, b: f32) -> f32 {
    -max(-a, -b)
}

/// The arithmetic of f16, on values that are held as f32.
#[cfg(feature = "f16")]
pub(crate) mod float16 {
    /// The length of a run: the most taps that an f16 accumulator sums before it is added to a partial
    /// sum in f32. This bounds the rounding error of a deep layer.
    pub(crate) const RUN: usize = 192;

    /// The length of a run in Winograd's GEMMs, in input channels. It is shorter, because the output
    /// transform magnifies the error.
    pub(crate) const POINT_RUN: usize = 128;

    /// How many input channels a run has, for a kernel of `area` taps. A kernel that is larger than a
    /// run is split every [`RUN`] taps.
    #[inline]
    pub(crate) fn run_channels(area: usize) -> usize {
        (RUN / area).max(1)
    }

    /// `sum + a * b` of three f16, rounded to odd, so that converting it to f16 gives the fused result.
    #[inline]
    pub(crate) fn mla(sum: f32, a: f32, b: f32) -> f32 {
        // f64 is exact wherever the result is near a tie. The bits that f32 drops become a sticky bit.
        const DROPPED: u64 = (1 << 29) - 1;
        let bits = (f64::from(sum) + f64::from(a) * f64::from(b)).to_bits();
        f64::from_bits((bits | ((bits & DROPPED) + DROPPED)) & !DROPPED) as f32
    }

    /// `to_f32` without a branch.
    #[inline(always)]
    pub(crate) fn widen(x: half::f16) -> f32 {
        let (bits, least) = (u32::from(x.to_bits()), 1.0 / 16384.0);
        let (moved, exponent) = ((bits & 0x7fff) << 13, bits & 0x7c00);
        let finite = f32::from_bits(moved + (112 << 23));
        let subnormal = f32::from_bits(moved + (113 << 23)) - least;
        let magnitude = if exponent == 0 { subnormal } else { finite }.to_bits();
        let special = if exponent == 0x7c00 { 0xff << 23 } else { 0 };
        f32::from_bits(magnitude | special | (bits & 0x8000) << 16)
    }

    /// Rounds to the nearest f16, without a branch. f64 holds a multiply-add exactly wherever it is near a tie.
    #[inline(always)]
    pub(crate) fn round(x: f64) -> f64 {
        const fn power(exponent: i64) -> f64 {
            f64::from_bits(((1023 + exponent) as u64) << 52)
        }
        let leading = f64::from_bits(x.to_bits() & f64::INFINITY.to_bits());
        let leading = if leading > power(-14) { leading } else { power(-14) };
        let leading = if leading < power(16) { leading } else { power(16) };
        // This number has the same ulp as the f16, so adding it rounds. Scaling up and back then
        // overflows exactly where f16 does.
        let rounder = leading * (1.5 * power(42));
        ((x + rounder - rounder) * power(1008) * power(-1008)).copysign(x)
    }

    #[test]
    fn widening_and_rounding_agree_with_half() {
        let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        for x in (0..=u16::MAX).map(half::f16::from_bits) {
            assert!(same(widen(x), x.to_f32()), "{x}");
            let next =
                half::f16::from_bits(x.to_bits().wrapping_add(1)).to_f32().clamp(-65536.0, 65536.0);
            let tie = (x.to_f32() + next) / 2.0;
            for y in [x.to_f32(), tie.next_down(), tie, tie.next_up(), tie * 1e9] {
                assert!(same(round(y.into()) as f32, half::f16::from_f32(y).to_f32()), "{y}");
            }
        }
    }

    #[test]
    fn a_multiply_add_is_rounded_once() {
        let narrow = |x| half::f16::from_f32(x).to_f32();
        // The product is a tie between 3072 and 3074, or between 3074 and 3076.
        let tiny = 2f32.powi(-24);
        for (a, b, down, up) in [(7.0, 439.0, 3072.0, 3074.0), (3.0, 1025.0, 3074.0, 3076.0)] {
            assert_eq!([-tiny, tiny].map(|sum| narrow(mla(sum, a, b))), [down, up]);
            assert_eq!([tiny, -tiny].map(|sum| narrow(mla(sum, -a, b))), [-down, -up]);
        }
    }
}

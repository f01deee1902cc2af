//! One multiply-add in place of the conversion, the product and the rounding of a sum.
//!
//! A sum that starts from the bits of [`ROUNDER`] plus some lift is already a float. Its product with
//! the multiplier is then too large by a constant, which the addend takes out if that is nearly whole.
//! This rounds once where the definition rounds twice. But both are monotonic, so they agree on every
//! sum if they step from each output to the next at the same one. Most channels have such a lift.

use core::ops::RangeInclusive;

use crate::quant::params::ROUNDER;

/// [`ROUNDER`] for f64.
const WIDE_ROUNDER: f64 = (3u64 << 51) as f64;

/// `(ROUNDER + lift + sum) * multiplier + addend`, rounded once, is `ROUNDER` plus the scaled sum,
/// or is beyond the same bound as that.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fused {
    pub lift: i32,
    pub multiplier: f32,
    pub addend: f32,
}

impl Fused {
    /// [`find`](Self::find) for one channel after another. Under one scale for all, it searches once.
    pub fn finder(bounds: RangeInclusive<i32>) -> impl FnMut(f32, i64) -> Option<Self> {
        let mut last = (f32::NAN, None::<Self>);
        move |multiplier, furthest| {
            let reaches = |own: Self| i64::from(own.lift) + furthest < 1 << 22;
            if multiplier != last.0 || !last.1.is_none_or(reaches) {
                last = (multiplier, Self::find(multiplier, bounds.clone(), furthest));
            }
            last.1
        }
    }

    /// For accumulators within `furthest` of zero, which are held within `bounds` once scaled.
    fn find(multiplier: f32, bounds: RangeInclusive<i32>, furthest: i64) -> Option<Self> {
        // Below this, rounding the product can move a step by more than one sum.
        if !(1.0 / 16384.0..1.0).contains(&multiplier) {
            return None;
        }
        // What follows counts in the multiplier's last place, and tries its neighbours too.
        let one = 1i64 << (150 - (multiplier.to_bits() >> 23));
        let exact = (multiplier * one as f32) as i64;
        let inverse = 1.0 / f64::from(multiplier);
        // How far each slope falls short of a step at its first sum, at least and at most. That is small,
        // so the products may wrap, and the loop can use vectors.
        let (mut lowest, mut highest) = ([i32::MAX; 3], [i32::MIN; 3]);
        for output in *bounds.start() + 1..*bounds.end() + 1 {
            let nearest = ((f64::from(output) - 0.5) * inverse + WIDE_ROUNDER).to_bits() as i32;
            let rounded = nearest as f32 * multiplier + ROUNDER - ROUNDER;
            let first = nearest + i32::from(rounded < output as f32);
            let step = (2 * output - 1).wrapping_mul((one / 2) as i32);
            let short = step.wrapping_sub(first.wrapping_mul(exact as i32));
            for (index, short) in [short, short + first, short - first].into_iter().enumerate() {
                (lowest[index], highest[index]) =
                    (lowest[index].min(short), highest[index].max(short));
            }
        }
        // The errors of the constant that keep every step, with no tie.
        let tries = [(0, exact), (1, exact - 1), (2, exact + 1)].map(|(index, slope)| {
            let least = (i64::from(highest[index]) + 1).max(-one / 4);
            (slope, least, (i64::from(lowest[index]) + slope - 1).min(one / 4))
        });
        tries.into_iter().filter(|(_, least, most)| least <= most).find_map(
            |(slope, least, most)| {
                let constant = |lift| (ROUNDER as i64 + lift) * slope - least;
                let lacking = (-constant(0)).rem_euclid(one);
                let lift = match lacking + most - least {
                    end if end >= one => 0,
                    end => first_multiple(slope, one, [lacking, end])?,
                };
                (lift + furthest < 1 << 22).then(|| Self {
                    lift: lift as i32,
                    multiplier: slope as f32 / one as f32,
                    addend: (ROUNDER as i64 - constant(lift) / one) as f32,
                })
            },
        )
    }
}

/// The least `n` for which `n * step % modulus` is from `low` to `high`, by Euclid's algorithm.
fn first_multiple(step: i64, modulus: i64, [low, high]: [i64; 2]) -> Option<i64> {
    let reaching = |target: i64| (target + step - 1).checked_div(step);
    let direct = reaching(low)?;
    if direct * step <= high {
        return Some(direct);
    }
    let laps = first_multiple(modulus % step, step, [step - high % step, step - low % step])?;
    reaching(low + laps * modulus)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sum_has_the_output_of_the_definition() {
        let spread = (0..150).map(|index| 0.001 * 1.047f32.powi(index));
        let mut found = 0;
        for (index, multiplier) in spread.chain([0.5, 0.375, 1.0 / 256.0, 1e-4]).enumerate() {
            let (lower, upper) = [(0, 255), (-128, 127), (-255, 0), (3, 90), (7, 7)][index % 5];
            let furthest = (300.0 / multiplier) as i32;
            let Some(fused) = Fused::find(multiplier, lower..=upper, furthest.into()) else {
                continue;
            };
            found += 1;
            for sum in -furthest..=furthest {
                let float = f32::from_bits(ROUNDER.to_bits().wrapping_add_signed(fused.lift + sum));
                let got = float.mul_add(fused.multiplier, fused.addend).to_bits() as i16;
                let want = (sum as f32 * multiplier).round_ties_even() as i32;
                assert_eq!(
                    i32::from(got).clamp(lower, upper),
                    want.clamp(lower, upper),
                    "{sum} * {multiplier}"
                );
            }
        }
        assert!(found >= 130, "only {found} multipliers are fused");
    }
}

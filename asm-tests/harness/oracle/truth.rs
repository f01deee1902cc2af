//! A right value, and the rounding that may lie between it and a result.

use problem::Element;

/// A right value, and how far rounding may take a result from it.
#[derive(Clone, Copy, Debug)]
pub struct Truth {
    pub value: f64,
    pub slack: f64,
}

impl Truth {
    pub fn admits(&self, got: f32) -> bool {
        let got = f64::from(got);
        if self.value.is_finite() {
            (got - self.value).abs() <= self.slack
        } else {
            got == self.value || (got.is_nan() && self.value.is_nan())
        }
    }
}

/// What one operation can lose.
#[derive(Clone, Copy)]
pub(super) struct Precision {
    /// As a share of its result.
    pub rounding: f64,
    pub underflow: f64,
}

/// armv7 flushes what underflows.
pub(super) const SINGLE: Precision =
    Precision { rounding: f32::EPSILON as f64 / 2.0, underflow: 2.0 * f32::MIN_POSITIVE as f64 };
pub(super) const HALF: Precision =
    Precision { rounding: 1.0 / 2048.0, underflow: 1.0 / (1 << 24) as f64 };

impl Precision {
    /// Steps on bytes compute in f32.
    pub fn of(element: Element) -> Self {
        if element == Element::F16 { HALF } else { SINGLE }
    }

    /// A sum, with the textbook bound on its error in any order.
    pub fn sum(self, terms: impl Iterator<Item = f64>) -> Truth {
        let (value, magnitude, count) = terms
            .fold((0.0, 0.0, 3.0), |(sum, magnitude, count), x| {
                (sum + x, magnitude + x.abs(), count + 1.0)
            });
        Truth { value, slack: count * (magnitude * self.rounding + self.underflow) }
    }

    /// After one more rounding.
    pub fn rounded(self, Truth { value, slack }: Truth) -> Truth {
        Truth { value, slack: slack + (value.abs() + slack) * self.rounding + self.underflow }
    }
}

//! Where in the input each output of an axis lies.

use crate::layer::{Axis, Sampling};
use crate::numeric::Real;

/// An output that lies `fraction` of the way from input `first` to the next.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub first: u32,
    pub fraction: f32,
}

impl Sample {
    /// The last input whose weight is not zero.
    #[inline]
    pub fn last(self) -> u32 {
        self.first + u32::from(self.fraction != 0.0)
    }

    #[inline]
    pub fn weights<T: Real>(self) -> [T; 2] {
        [T::narrow(1.0 - self.fraction), T::narrow(self.fraction)]
    }
}

/// The samples of all outputs, of an axis whose input fits a `u32`. The position advances in exact
/// integer steps, which need no division and cannot overflow. `round` rounds each fraction.
#[inline]
pub(super) fn samples(
    sampling: Sampling,
    axis: &Axis,
    round: impl Fn(f64) -> f32,
) -> impl Iterator<Item = Sample> {
    let Axis { input, output, .. } = *axis;
    // A position counts from input -1, as `whole + parts / unit`.
    let (unit, start, step) = match sampling {
        Sampling::Nearest => (output, output, input),
        Sampling::HalfPixel => (2 * output, output + input, 2 * input),
        Sampling::Corners => ((output - 1).max(1), (output - 1).max(1), input - 1),
    };
    let (mut whole, mut parts, step) = (start / unit, start % unit, [step / unit, step % unit]);
    (0..output).map(move |_| {
        let between = sampling != Sampling::Nearest && (1..input).contains(&whole);
        let fraction = if between { round(parts as f64 / unit as f64) } else { 0.0 };
        let first = (whole.clamp(1, input) - 1) as u32;
        (whole, parts) = (whole + step[0], parts + step[1]);
        if parts >= unit {
            (whole, parts) = (whole + 1, parts - unit);
        }
        Sample { first, fraction }
    })
}

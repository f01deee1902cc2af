//! Where each output of an axis reads.

use crate::layer::Sampling;
use crate::layer::geometry::Axis;
use crate::numeric::element::Real;

/// An output that lies `share` of the way from the cell `first` to the next.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub first: u32,
    pub share: f32,
}

impl Sample {
    /// The last cell that counts.
    #[inline]
    pub fn last(self) -> u32 {
        self.first + u32::from(self.share != 0.0)
    }

    #[inline]
    pub fn weights<T: Real>(self) -> [T; 2] {
        [T::narrow(1.0 - self.share), T::narrow(self.share)]
    }
}

/// The samples of all outputs, of an axis whose input fits a `u32`. They come by exact steps, which
/// need no division and cannot overflow.
#[inline]
pub(super) fn samples<T: Real>(sampling: Sampling, axis: &Axis) -> impl Iterator<Item = Sample> {
    let Axis { input, output, .. } = *axis;
    // Positions count from cell -1, in parts of which a cell has `unit`.
    let (unit, start, step) = match sampling {
        Sampling::Nearest => (output, output, input),
        Sampling::HalfPixel => (2 * output, output + input, 2 * input),
        Sampling::Corners => ((output - 1).max(1), (output - 1).max(1), input - 1),
    };
    let (mut cells, mut parts, step) = (start / unit, start % unit, [step / unit, step % unit]);
    (0..output).map(move |_| {
        let between = sampling != Sampling::Nearest && (1..input).contains(&cells);
        let share = if between { T::share(parts as f64 / unit as f64) } else { 0.0 };
        let first = (cells.clamp(1, input) - 1) as u32;
        (cells, parts) = (cells + step[0], parts + step[1]);
        if parts >= unit {
            (cells, parts) = (cells + 1, parts - unit);
        }
        Sample { first, share }
    })
}

//! The weights at the 36 points. They are computed in f64, so that each is rounded to f32 once.

use crate::buffer;
use crate::driver::cuts::even_share;
use crate::error::Result;
use crate::kernel::contract::dense::MAX_DEPTH;
use crate::layer::ConvLayer;
use crate::weights::{PANEL, Weights};

/// What a row of three taps is multiplied by at each point, and the divisor.
const TAPS_AT_POINTS: [([f64; 3], f64); 4] = [
    ([1.0, 1.0, 1.0], -6.0),
    ([1.0, -1.0, 1.0], -6.0),
    ([1.0, 2.0, 4.0], 24.0),
    ([1.0, -2.0, 4.0], 24.0),
];

fn at_point(point: usize, taps: [f64; 3]) -> f64 {
    match point {
        0 => taps[0] / 4.0,
        5 => taps[2],
        _ => {
            let ([a, b, c], divisor) = TAPS_AT_POINTS[point - 1];
            (a * taps[0] + c * taps[2] + b * taps[1]) / divisor
        }
    }
}

/// Where the filters of a point start, for one slab of [`Weights::taps`] input channels. Each has
/// whole panels of its own, so that a pass reads one stream: most come from memory.
pub(super) fn first_filter(layer: &ConvLayer, point: usize, slab: usize) -> usize {
    (point * layer.in_channels.div_ceil(MAX_DEPTH) + slab)
        * layer.out_channels.next_multiple_of(PANEL)
}

pub(super) fn pack(layer: &ConvLayer) -> Result<Weights> {
    let depth = even_share(layer.in_channels, MAX_DEPTH);
    let mut weights = Weights::panels(first_filter(layer, 36, 0), depth)?;
    let mut points = buffer::filled("transformed filter", &[layer.in_channels, 36], 0.0)?;
    for channel in 0..layer.out_channels {
        for (points, taps) in points.chunks_mut(36).zip(layer.filter(channel).chunks(9)) {
            for (y, points) in points.chunks_mut(6).enumerate() {
                let columns =
                    [0, 1, 2].map(|x| at_point(y, [x, x + 3, x + 6].map(|tap| taps[tap].into())));
                for (x, point) in points.iter_mut().enumerate() {
                    *point = at_point(x, columns) as f32;
                }
            }
        }
        for point in 0..36 {
            for (slab, points) in points.chunks(36 * depth).enumerate() {
                let values = points[point..].iter().step_by(36).copied();
                weights.set(first_filter(layer, point, slab) + channel, values);
            }
        }
    }
    Ok(weights)
}

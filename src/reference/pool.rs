//! The standard order of pooling.

use core::ops::Range;

use super::fill;
use crate::arith;
use crate::geometry::{Axis, Geometry};
use crate::layer::{PoolLayer, Reduction, Windows};

/// The inputs under one output along one axis, and what they count for in a divisor.
pub(super) fn span(
    layer: &PoolLayer,
    axis: &Axis,
    output: usize,
) -> (core::iter::StepBy<Range<usize>>, usize) {
    if let Windows::Adaptive(_) = layer.windows {
        let scaled = |output: usize| output as u128 * axis.input as u128;
        let start = (scaled(output) / axis.output as u128) as usize;
        let end = scaled(output + 1).div_ceil(axis.output as u128) as usize;
        return ((start..end).step_by(1), end - start);
    }
    let taps = axis.taps(output);
    let count = if layer.count_include_pad { axis.padded_taps(output) } else { taps.len() };
    let first = axis.position(output, taps.start).unwrap_or(0);
    ((first..first + taps.len() * axis.dilation).step_by(axis.dilation), count)
}

/// Cells row by row; an average is their sum times the reciprocal of the divisor.
pub(crate) fn standard(
    layer: &PoolLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let input = geometry.plane(image, channel);
    fill(geometry, plane, |y, x| {
        let ((rows, height), (columns, width)) =
            (span(layer, &geometry.y, y), span(layer, &geometry.x, x));
        let cells = rows.flat_map(|row| {
            columns.clone().map(move |column| input[row * geometry.x.input + column])
        });
        match layer.reduction {
            Reduction::Max => cells.fold(f32::NEG_INFINITY, arith::max),
            Reduction::Average => {
                arith::mul(cells.fold(0.0, arith::add), 1.0 / (height as f32 * width as f32))
            }
        }
    });
}

//! The standard order of pooling.

use core::ops::Range;

use super::fill;
use crate::arith;
use crate::geometry::{Axis, Geometry};
use crate::layer::{LARGE_WINDOW, LINE_BLOCK, PLANE_BLOCK, PoolLayer, Reduction, Windows};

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

/// An average is the sum times the reciprocal of the divisor. Each column is summed downwards, and
/// then the columns from the left, unless the plane's only window holds all of it. A large window
/// takes each of these sums in blocks.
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
        let large = rows.len() * columns.len() > LARGE_WINDOW;
        let whole = geometry.out_plane() == 1 && rows.len() * columns.len() == input.len();
        let columns = columns
            .map(|column| rows.clone().map(move |row| input[row * geometry.x.input + column]));
        let total = match layer.reduction {
            Reduction::Max => return columns.flatten().fold(f32::NEG_INFINITY, arith::max),
            Reduction::Average if whole && large => {
                wide_sum(input.chunks(PLANE_BLOCK).map(plane_sum))
            }
            Reduction::Average if large => blocked_sum(columns.map(blocked_sum)),
            Reduction::Average if whole => plane_sum(input),
            Reduction::Average => sum(columns.map(sum)),
        };
        arith::mul(total, 1.0 / (height as f32 * width as f32))
    });
}

fn sum(terms: impl Iterator<Item = f32>) -> f32 {
    terms.reduce(arith::add).unwrap_or(0.0)
}

/// Sums in f64, and rounds once.
fn wide_sum(terms: impl Iterator<Item = f32>) -> f32 {
    terms.fold(-0.0, |total, term| total + f64::from(term)) as f32
}

fn blocked_sum(mut terms: impl Iterator<Item = f32>) -> f32 {
    wide_sum(core::iter::from_fn(|| {
        let first = arith::flush(terms.next()?);
        Some(terms.by_ref().take(LINE_BLOCK - 1).fold(first, arith::add))
    }))
}

/// Eight running sums over the whole groups of eight cells, a tree of those, and the other cells.
fn plane_sum(cells: &[f32]) -> f32 {
    let (groups, rest) = cells.as_chunks::<8>();
    let lane = |lane: usize| groups.iter().map(|group| group[lane]).fold(-0.0, arith::add);
    let [a, b, c, d] = [0, 1, 2, 3].map(|low| arith::add(lane(low), lane(low + 4)));
    rest.iter().copied().fold(arith::add(arith::add(a, b), arith::add(c, d)), arith::add)
}

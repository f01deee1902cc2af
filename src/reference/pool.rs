//! The standard order of pooling.

use core::ops::Range;

use super::fill;
use crate::layer::pool::{LARGE_WINDOW, LINE_BLOCK, PoolLayer, Pooled, Reduction, Windows};
use crate::layer::{Axis, Geometry};
use crate::numeric::{Real, arith};
use crate::quant::{Rescale, Rescaling};

/// The inputs under one output along one axis, and what they count for in a divisor.
pub(super) fn span<R>(
    layer: &PoolLayer<R>,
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
/// takes each of these sums in blocks. All of that is in f32, which an f16 result is rounded from.
pub(crate) fn standard<T: Real + Pooled>(
    layer: &PoolLayer,
    geometry: &Geometry,
    image: &[T],
    channel: usize,
    plane: &mut [T],
) {
    let input = geometry.plane(image, channel);
    fill(geometry, plane, |y, x| {
        let ((rows, height), (columns, width)) =
            (span(layer, &geometry.y, y), span(layer, &geometry.x, x));
        let large = rows.len() * columns.len() > LARGE_WINDOW;
        let whole = geometry.out_plane() == 1 && rows.len() * columns.len() == input.len();
        let columns = columns.map(|column| {
            rows.clone().map(move |row| input[row * geometry.x.input + column].widen())
        });
        let reduced = match layer.reduction {
            Reduction::Max => {
                return T::narrow(columns.flatten().fold(f32::NEG_INFINITY, arith::max));
            }
            Reduction::Average if whole => match T::plane_block(input.len()) {
                Some(block) => f64_sum(input.chunks(block).map(plane_sum)),
                None => plane_sum(input),
            },
            Reduction::Average if large => blocked_sum(columns.map(blocked_sum)),
            Reduction::Average => sum(columns.map(sum)),
        };
        T::narrow(arith::mul(reduced, 1.0 / (height as f32 * width as f32)))
    });
}

/// The greatest of the cells' distances from their zero point, or their exact sum, times the multiplier.
pub(crate) fn int8(
    layer: &PoolLayer<Rescaling>,
    geometry: &Geometry,
    image: &[u8],
    channel: usize,
    plane: &mut [u8],
) {
    let (input, rescaling) = (geometry.plane(image, channel), &layer.rescaling);
    fill(geometry, plane, |y, x| {
        let ((rows, height), (columns, width)) =
            (span(layer, &geometry.y, y), span(layer, &geometry.x, x));
        let cells =
            rows.flat_map(|row| columns.clone().map(move |x| input[row * geometry.x.input + x]));
        let steps = cells
            .map(|cell| i64::from(rescaling.input.signed(cell)) - i64::from(rescaling.input.zero));
        let (reduced, count) = match layer.reduction {
            Reduction::Max => (steps.max().map_or(f32::NEG_INFINITY, |most| most as f32), 1.0),
            Reduction::Average => (steps.sum::<i64>() as f32, height as f32 * width as f32),
        };
        u8::encode(reduced * rescaling.multiplier(count), rescaling)
    });
}

fn sum(terms: impl Iterator<Item = f32>) -> f32 {
    terms.reduce(arith::add).unwrap_or(0.0)
}

/// Sums in f64, and rounds once.
fn f64_sum(terms: impl Iterator<Item = f32>) -> f32 {
    terms.fold(-0.0, |sum, term| sum + f64::from(term)) as f32
}

fn blocked_sum(mut terms: impl Iterator<Item = f32>) -> f32 {
    f64_sum(core::iter::from_fn(|| {
        let first = arith::flush(terms.next()?);
        Some(terms.by_ref().take(LINE_BLOCK - 1).fold(first, arith::add))
    }))
}

/// Eight running sums over the whole groups of eight cells, a tree of those, and the other cells.
fn plane_sum<T: Real>(cells: &[T]) -> f32 {
    let (groups, rest) = cells.as_chunks::<8>();
    let lane = |lane: usize| groups.iter().map(|group| group[lane].widen()).fold(-0.0, arith::add);
    let [a, b, c, d] = [0, 1, 2, 3].map(|low| arith::add(lane(low), lane(low + 4)));
    rest.iter()
        .map(|cell| cell.widen())
        .fold(arith::add(arith::add(a, b), arith::add(c, d)), arith::add)
}

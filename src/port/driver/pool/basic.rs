//! `pooling_basic`: scalar loops over each window, row by row.

use super::GRAIN;
use super::span::{Span, Spans};
use crate::cpu::Core;
use crate::driver::{Driver, Grain, Part};
use crate::kernel::Matrix;
use crate::layer::pool::{PoolLayer, Reduction, Windows};
use crate::layer::{Axis, Geometry};

pub(super) struct Basic {
    pub isa: &'static str,
}

impl Driver<PoolLayer> for Basic {
    fn name(&self, _: &PoolLayer, _: &Geometry) -> [&'static str; 2] {
        [self.isa, "basic_scalar"]
    }

    fn grain(&self, _: &PoolLayer, _: &Geometry, _: &Core) -> Grain {
        GRAIN
    }

    fn scratch(&self, _: &PoolLayer, _: &Geometry, _: &[Core]) -> usize {
        0
    }

    fn run(&self, layer: &PoolLayer, geometry: &Geometry, part: Part<'_>, _: &mut [u8]) {
        match (layer.windows, layer.reduction) {
            (Windows::Global, Reduction::Max) => {
                each_plane(geometry, part, |plane| max_from(f32::NEG_INFINITY, plane));
            }
            (Windows::Global, Reduction::Average) => {
                each_plane(geometry, part, |plane| sum_from(0.0, plane) / plane.len() as f32);
            }
            (_, Reduction::Max) => sliding::<true>(layer, geometry, part),
            (_, Reduction::Average) => sliding::<false>(layer, geometry, part),
        }
    }
}

/// Sets the one output of each plane to `value(plane)`.
pub(super) fn each_plane(geometry: &Geometry, mut part: Part<'_>, value: impl Fn(&[f32]) -> f32) {
    for (index, channel) in part.channels.enumerate() {
        part.output.row(index)[0] = value(geometry.plane(part.input, channel));
    }
}

/// `fold` in order, unrolled by hand because the compiler leaves a chain of floats as it is.
#[inline]
fn fold_long<T>(start: T, cells: &[f32], step: impl Fn(T, &f32) -> T) -> T {
    let (blocks, rest) = cells.as_chunks::<8>();
    let state = blocks.iter().fold(start, |state, block| block.iter().fold(state, &step));
    rest.iter().fold(state, &step)
}

/// Adds `cells` to `sum` one by one.
pub(super) fn sum_from(sum: f32, cells: &[f32]) -> f32 {
    fold_long(sum, cells, |sum, cell| sum + cell)
}

/// The greatest of `first` and `cells`, the last of equals, or NaN if any is.
pub(super) fn max_from(first: f32, cells: &[f32]) -> f32 {
    let (peak, sum) = fold_long((first, first), cells, step);
    if sum.is_nan() && (first.is_nan() || has_nan(cells)) { f32::NAN } else { peak }
}

/// Takes one cell into a maximum and a sum. The comparison skips a NaN, but the sum shows that
/// there may have been one, at less cost than a test of each cell.
#[inline]
fn step((peak, sum): (f32, f32), &cell: &f32) -> (f32, f32) {
    (if cell >= peak { cell } else { peak }, sum + cell)
}

#[cold]
pub(super) fn has_nan(cells: &[f32]) -> bool {
    cells.iter().any(|cell| cell.is_nan())
}

fn sliding<const MAX: bool>(layer: &PoolLayer, geometry: &Geometry, mut part: Part<'_>) {
    let (ys, xs) = (Spans::new(layer, geometry.y), Spans::new(layer, geometry.x));
    let width = xs.axis.input;
    for (index, channel) in part.channels.enumerate() {
        let plane = geometry.plane(part.input, channel);
        for (y, output) in part.rows.clone().zip(part.output.row(index).chunks_mut(xs.axis.output))
        {
            let Span { start, len, counted } = ys.at(y);
            let rows = &Matrix::new(&plane[start * width..], len, width, width);
            for x in (0..xs.whole.start).chain(xs.whole.end..output.len()) {
                let span = xs.at(x);
                let divisor = counted as f32 * span.counted as f32;
                output[x] = window::<MAX>(rows, span.start, span.len, divisor);
            }
            whole_windows::<MAX>(&xs, rows, counted, &mut output[xs.whole.clone()]);
        }
    }
}

/// The outputs of one row whose windows have every column.
#[inline(never)]
fn whole_windows<const MAX: bool>(
    xs: &Spans,
    rows: &Matrix<'_>,
    counted: usize,
    output: &mut [f32],
) {
    let Axis { kernel, stride, before, .. } = xs.axis;
    let divisor = counted as f32 * kernel as f32;
    for (x, output) in xs.whole.clone().zip(output) {
        *output = window::<MAX>(rows, x * stride - before, kernel, divisor);
    }
}

/// Reduces `len` columns of `rows`, from column `start`.
#[inline(always)]
fn window<const MAX: bool>(rows: &Matrix<'_>, start: usize, len: usize, divisor: f32) -> f32 {
    let (peak, sum) = cells(rows, start, len).fold((f32::NEG_INFINITY, 0.0), step);
    if !MAX {
        sum / divisor
    } else if sum.is_nan() && window_has_nan(rows, start, len) {
        f32::NAN
    } else {
        peak
    }
}

#[inline(always)]
fn cells<'a>(rows: &Matrix<'a>, start: usize, len: usize) -> impl Iterator<Item = &'a f32> {
    let window = rows.block(0..rows.rows(), start..start + len);
    (0..window.rows()).flat_map(move |row| window.row(row))
}

#[cold]
#[inline(never)]
fn window_has_nan(rows: &Matrix<'_>, start: usize, len: usize) -> bool {
    cells(rows, start, len).any(|cell| cell.is_nan())
}

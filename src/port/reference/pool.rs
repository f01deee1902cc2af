//! The pooling ports: for each output, the order of the original's code that computes it.
//!
//! Vector code is written with `arith`, and scalar code with plain operators, which keep subnormals
//! on armv7. `c0`, `c1` and `c2` are column sums, and `r0`, `r1` and `r2` row sums.

use crate::layer::pool::{PoolLayer, Reduction, Windows};
use crate::layer::{Axis, Geometry};
use crate::numeric::arith::{self, ARMV7, add, mul};
use crate::reference::fill;

/// The cells of an input plane under one output.
struct Window<'a> {
    /// The plane from the first cell on.
    cells: &'a [f32],
    pitch: usize,
    /// The input row of the first cell.
    top: usize,
    rows: usize,
    columns: usize,
    divisor: f32,
    max: bool,
}

type Op = fn(f32, f32) -> f32;

const PLUS: Op = |a, b| a + b;
/// Scalar maxima that keep the first or the last of equal cells, and any NaN.
const FIRST_MAX: Op = |a, b| if a >= b || a.is_nan() { a } else { b };
const LAST_MAX: Op = |a, b| FIRST_MAX(b, a);

fn fold(count: usize, op: Op, term: impl Fn(usize) -> f32) -> f32 {
    (1..count).map(&term).fold(term(0), op)
}

impl Window<'_> {
    fn at(&self, row: usize, column: usize) -> f32 {
        self.cells[row * self.pitch + column]
    }

    fn row(&self, row: usize, op: Op) -> f32 {
        fold(self.columns, op, |column| self.at(row, column))
    }

    fn column(&self, column: usize, op: Op) -> f32 {
        fold(self.rows, op, |row| self.at(row, column))
    }

    fn by_rows(&self, op: Op) -> f32 {
        fold(self.rows, op, |row| self.row(row, op))
    }

    fn by_columns(&self, op: Op) -> f32 {
        fold(self.columns, op, |column| self.column(column, op))
    }

    fn each_cell(&self) -> impl Iterator<Item = f32> {
        (0..self.rows).flat_map(|row| &self.cells[row * self.pitch..][..self.columns]).copied()
    }

    fn row_major(&self, op: Op) -> f32 {
        self.each_cell().skip(1).fold(self.cells[0], op)
    }

    /// An output of vector code, whose average is `sum` times the reciprocal.
    fn vector(&self, sum: impl Fn() -> f32) -> f32 {
        if self.max { self.by_rows(arith::max) } else { mul(sum(), 1.0 / self.divisor) }
    }

    /// An output of scalar code that takes the cells in `order`.
    fn scalar(&self, order: impl Fn(&Self, Op) -> f32) -> f32 {
        if self.max { order(self, FIRST_MAX) } else { order(self, PLUS) / self.divisor }
    }
}

/// Fills `plane` with `value(window, y, x)`.
fn each_window(
    layer: &PoolLayer,
    geometry: &Geometry,
    input: &[f32],
    plane: &mut [f32],
    value: impl Fn(&Window<'_>, usize, usize) -> f32,
) {
    let along = |axis: &Axis, output| {
        let taps = axis.taps(output);
        let count = if layer.count_include_pad { axis.padded_taps(output) } else { taps.len() };
        (output * axis.stride + taps.start - axis.before, taps.len(), count as f32)
    };
    let (pitch, max) = (geometry.x.input, layer.reduction == Reduction::Max);
    fill(geometry, plane, |y, x| {
        let ((top, rows, height), (left, columns, width)) =
            (along(&geometry.y, y), along(&geometry.x, x));
        let cells = &input[top * pitch + left..];
        let divisor =
            if layer.windows == Windows::Global { input.len() as f32 } else { height * width };
        value(&Window { cells, pitch, top, rows, columns, divisor, max }, y, x)
    });
}

/// `pooling_basic`: cell by cell from 0.
pub(crate) fn basic(
    layer: &PoolLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    each_window(layer, geometry, geometry.plane(image, channel), plane, |v, _, _| {
        if v.max { v.row_major(LAST_MAX) } else { v.each_cell().fold(0.0, PLUS) / v.divisor }
    });
}

/// `pooling_global` and the row kernels.
pub(crate) fn rows(
    layer: &PoolLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let Axis { input: width, kernel, stride, before, .. } = geometry.x;
    each_window(layer, geometry, geometry.plane(image, channel), plane, |v, y, x| {
        match (layer.windows, kernel, stride) {
            (Windows::Global, ..) => global(v),
            (_, 2, _) if x < width / 8 * 4 => v.vector(|| v.by_columns(add)),
            (_, 2, _) => v.scalar(Window::row_major),
            (_, _, 1) => k3s1p1(v, width, y, x),
            _ => k3s2(v, width, before == 1, x),
        }
    });
}

fn global(v: &Window<'_>) -> f32 {
    let (floats, start, vector, scalar): (_, _, Op, Op) =
        if v.max { (8, f32::NEG_INFINITY, arith::max, LAST_MAX) } else { (4, 0.0, add, PLUS) };
    let (head, tail) = v.cells.split_at(v.cells.len() / 8 * floats);
    let lane = |lane| head.iter().skip(lane).step_by(4).copied().fold(start, vector);
    let lanes = scalar(vector(lane(0), lane(2)), vector(lane(1), lane(3)));
    let all = tail.iter().copied().fold(lanes, scalar);
    if v.max { all } else { all / v.divisor }
}

fn k3s1p1(v: &Window<'_>, width: usize, y: usize, x: usize) -> f32 {
    if x == 0 {
        return v.scalar(if y == 0 { Window::row_major } else { Window::by_rows });
    }
    if x <= (width - 2) / 4 * 4 {
        return v.vector(|| v.by_columns(add));
    }
    if v.rows < 3 {
        return v.scalar(Window::by_columns);
    }
    let upper = |op| Window { rows: 2, ..*v }.by_columns(op);
    if v.columns == 3 && !v.max {
        return ((upper(PLUS) + (v.at(2, 1) + v.at(2, 2))) + v.at(2, 0)) / v.divisor;
    }
    v.scalar(|v, op| op(upper(op), v.row(2, op)))
}

fn k3s2(v: &Window<'_>, width: usize, padded: bool, x: usize) -> f32 {
    if padded && x == 0 {
        return v.scalar(if v.rows == 3 { Window::by_rows } else { Window::row_major });
    }
    if v.columns < 3 {
        return if v.max {
            v.by_columns(FIRST_MAX)
        } else {
            (0.0 + v.by_columns(PLUS)) / v.divisor
        };
    }
    let tiled = match padded {
        true => x <= (width - if ARMV7 { 1 } else { 2 }) / 8 * 4,
        false => x < (width - 1) / 8 * 4,
    };
    if tiled || v.max {
        return v.vector(|| v.by_columns(add));
    }
    let [c0, c1, c2] = [0, 1, 2].map(|column| v.column(column, add));
    if padded && ARMV7 {
        return v.vector(|| add(add(0.0, c0), add(c1, c2)));
    }
    let sum = add(add(c0, c1), add(c2, 0.0));
    if v.rows == 2 { v.vector(|| sum) } else { sum / v.divisor }
}

/// `Pooling3x3`. Only its corners are scalar.
pub(crate) fn tiles(
    layer: &PoolLayer,
    geometry: &Geometry,
    image: &[f32],
    channel: usize,
    plane: &mut [f32],
) {
    let Axis { input: height, stride, .. } = geometry.y;
    each_window(layer, geometry, geometry.plane(image, channel), plane, |v, _, _| {
        match (v.rows, v.columns) {
            (3, 3) => v.vector(|| v.by_rows(add)),
            (_, 3) if stride == 1 => v.vector(|| v.each_cell().fold(0.0, add)),
            (_, 3) => v.vector(|| (0..v.rows).map(|row| v.row(row, add)).fold(0.0, add)),
            (3, _) if stride == 1 => v.vector(|| {
                let upwards = v.top.is_multiple_of(2) && v.top < (height - 2) & 0xfffc;
                let column = |c| match (c < v.columns, upwards) {
                    (false, _) => 0.0,
                    (true, false) => v.column(c, add),
                    (true, true) => add(v.at(0, c), add(v.at(1, c), v.at(2, c))),
                };
                add(column(0), column(1))
            }),
            (3, _) => v.vector(|| v.by_columns(add)),
            _ if v.max => v.row_major(FIRST_MAX),
            _ => v.each_cell().fold(0.0, PLUS) * (1.0 / v.divisor),
        }
    });
}

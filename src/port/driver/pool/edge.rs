//! The borders and tails that the originals compute in scalar code, each by its own formula.

use super::basic::has_nan;
use super::span::Span;
use super::strip::Strip;
use crate::kernel::Matrix;
use crate::layer::pool::Reduction;

/// The order in which scalar code takes the cells of a window of `R` by `C`.
pub(super) trait Formula {
    fn fold<const R: usize, const C: usize>(cells: &[[f32; C]; R], op: impl Op) -> f32;

    #[inline(always)]
    fn average<const R: usize, const C: usize>(cells: &[[f32; C]; R], divisor: f32) -> f32 {
        Self::fold(cells, add) / divisor
    }
}

pub(super) trait Op: Fn(f32, f32) -> f32 + Copy {}
impl<F: Fn(f32, f32) -> f32 + Copy> Op for F {}

#[inline(always)]
fn add(a: f32, b: f32) -> f32 {
    a + b
}

#[inline(always)]
fn serial(terms: &[f32], op: impl Op) -> f32 {
    terms[1..].iter().copied().fold(terms[0], op)
}

/// Cell by cell.
pub(super) struct RowMajor;

impl Formula for RowMajor {
    #[inline(always)]
    fn fold<const R: usize, const C: usize>(cells: &[[f32; C]; R], op: impl Op) -> f32 {
        serial(cells.as_flattened(), op)
    }
}

/// Cell by cell from 0, times the reciprocal: the corners of `Pooling3x3`.
pub(super) struct Corner;

impl Formula for Corner {
    #[inline(always)]
    fn fold<const R: usize, const C: usize>(cells: &[[f32; C]; R], op: impl Op) -> f32 {
        RowMajor::fold(cells, op)
    }

    #[inline(always)]
    fn average<const R: usize, const C: usize>(cells: &[[f32; C]; R], divisor: f32) -> f32 {
        (0.0 + Self::fold(cells, add)) * divisor.recip()
    }
}

/// `(r0 + r1) + r2`.
pub(super) struct ByRows;

impl Formula for ByRows {
    #[inline(always)]
    fn fold<const R: usize, const C: usize>(cells: &[[f32; C]; R], op: impl Op) -> f32 {
        serial(&from_fn::<_, R>(|row| serial(&cells[row], op)), op)
    }
}

/// `(0 + c0) + c1`.
pub(super) struct ByColumns;

impl Formula for ByColumns {
    #[inline(always)]
    fn fold<const R: usize, const C: usize>(cells: &[[f32; C]; R], op: impl Op) -> f32 {
        let column = |column| serial(&from_fn::<_, R>(|row| cells[row][column]), op);
        serial(&from_fn::<_, C>(column), op)
    }

    #[inline(always)]
    fn average<const R: usize, const C: usize>(cells: &[[f32; C]; R], divisor: f32) -> f32 {
        (0.0 + Self::fold(cells, add)) / divisor
    }
}

/// The upper two rows by columns, then the third row. A sum of nine takes that row's first cell last.
pub(super) struct UpperFirst;

impl Formula for UpperFirst {
    #[inline(always)]
    fn fold<const R: usize, const C: usize>(cells: &[[f32; C]; R], op: impl Op) -> f32 {
        match cells[..] {
            [a, b, third] => op(ByColumns::fold(&[a, b], op), serial(&third, op)),
            _ => ByColumns::fold(cells, op),
        }
    }

    #[inline(always)]
    fn average<const R: usize, const C: usize>(cells: &[[f32; C]; R], divisor: f32) -> f32 {
        let sum = match cells[..] {
            [a, b, third] if C == 3 => {
                (ByColumns::fold(&[a, b], add) + serial(&third[1..], add)) + third[0]
            }
            _ => Self::fold(cells, add),
        };
        sum / divisor
    }
}

impl Strip<'_> {
    /// Computes output column `x` by the formula `F`.
    #[inline]
    pub(super) fn edge<F: Formula>(&mut self, x: usize) {
        let span = self.columns.at(x);
        match self.rows.len {
            1 => self.edge_of::<F, 1>(x, span),
            2 => self.edge_of::<F, 2>(x, span),
            _ => self.edge_of::<F, 3>(x, span),
        }
    }

    #[inline]
    fn edge_of<F: Formula, const R: usize>(&mut self, x: usize, span: Span) {
        match span.len {
            1 => self.column::<F, R, 1>(x, span),
            2 => self.column::<F, R, 2>(x, span),
            _ => self.column::<F, R, 3>(x, span),
        }
    }

    #[inline(never)]
    fn column<F: Formula, const R: usize, const C: usize>(&mut self, x: usize, span: Span) {
        let (axis, count, divisor) = (self.columns.axis, self.output.rows(), self.divisor(span));
        // One matrix for each row of the windows, so that the loops below need no other check.
        let rows: [_; R] = from_fn(|row| {
            Matrix::new(
                &self.cells[row * axis.input + span.start..],
                count,
                C,
                axis.stride * axis.input,
            )
        });
        let window = |y| from_fn::<[f32; C], R>(|row| from_fn(|c| rows[row].row(y)[c]));
        let mut output = self.output.block(0..count, x..x + 1);
        match self.reduction {
            Reduction::Max => (0..count).for_each(|y| output.row(y)[0] = max::<F, R, C>(window(y))),
            Reduction::Average => {
                (0..count).for_each(|y| output.row(y)[0] = F::average(&window(y), divisor));
            }
        }
    }
}

/// The first of the greatest cells, or NaN if any is. The sum spares a test of each cell.
#[inline(always)]
fn max<F: Formula, const R: usize, const C: usize>(cells: [[f32; C]; R]) -> f32 {
    if F::fold(&cells, add).is_nan() && has_nan({ cells }.as_flattened()) {
        return f32::NAN;
    }
    F::fold(&cells, |a, b| if a < b { b } else { a })
}

/// `core::array::from_fn`, whose hundreds of instances here would take a tenth of the crate's build.
#[inline(always)]
fn from_fn<T: Copy, const N: usize>(item: impl Fn(usize) -> T) -> [T; N] {
    let (mut items, mut index) = ([item(0); N], 1);
    while index < N {
        items[index] = item(index);
        index += 1;
    }
    items
}

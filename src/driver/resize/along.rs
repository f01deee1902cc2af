//! Bringing a block of input rows to the output's width.

use super::doubling::stretch_rows;
use super::samples::samples;
use crate::driver::scratch;
use crate::kernel::api::resize::ResizeKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Sampling;
use crate::layer::geometry::Axis;
use crate::numeric::element::Real;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Along {
    /// The width stays.
    Same,
    /// Nearest, to twice the width.
    Double,
    /// Bilinear by half pixels, to twice the width.
    Stretch,
    /// Nearest, to any width.
    Pick,
    /// Bilinear, to any width.
    Blend,
}

/// The scratch of [`Along`]: for each column its two sources and their weights, and two blocks of
/// those sources. What it does not need is empty.
pub(super) struct Columns<'a, T> {
    cells: [&'a [u32]; 2],
    weights: [&'a [T]; 2],
    picked: [&'a mut [T]; 2],
    /// Whether the sources are every other cell.
    halves: bool,
}

/// Takes the room of `len` f32 off the scratch, which keeps it aligned for the tables.
#[inline]
pub(super) fn take_floats<'a, T: Real>(scratch: &mut &'a mut [u8], len: usize) -> &'a mut [T] {
    &mut bytemuck::cast_slice_mut(scratch::take::<f32>(scratch, len))[..len]
}

impl Along {
    pub fn new(sampling: Sampling, x: &Axis) -> Self {
        match sampling {
            _ if x.output == x.input => Self::Same,
            Sampling::Nearest if x.output == 2 * x.input => Self::Double,
            Sampling::HalfPixel if x.output == 2 * x.input => Self::Stretch,
            Sampling::Nearest => Self::Pick,
            _ => Self::Blend,
        }
    }

    /// Whether the output is made straight from the input, with no block between.
    pub fn is_direct(self) -> bool {
        matches!(self, Self::Same | Self::Double)
    }

    /// The floats for each column in a block of `rows` and in [`columns`](Self::columns).
    pub fn floats(self, rows: usize) -> usize {
        match self {
            Self::Same | Self::Double => 0,
            Self::Stretch => rows,
            Self::Pick => rows + 1,
            Self::Blend => 3 * rows + 4,
        }
    }

    pub fn columns<'a, T: Real>(
        self,
        sampling: Sampling,
        x: &Axis,
        rows: usize,
        scratch: &mut &'a mut [u8],
    ) -> Columns<'a, T> {
        let picks = if let Self::Pick | Self::Blend = self { x.output } else { 0 };
        let blends = if self == Self::Blend { x.output } else { 0 };
        let (first, last) = (scratch::take(scratch, picks), scratch::take(scratch, blends));
        let (of_first, of_last) = (take_floats(scratch, blends), take_floats(scratch, blends));
        for (index, sample) in samples::<T>(sampling, x).take(picks).enumerate() {
            first[index] = sample.first;
            if self == Self::Blend {
                last[index] = sample.last();
                [of_first[index], of_last[index]] = sample.weights();
            }
        }
        let picked = [take_floats(scratch, rows * blends), take_floats(scratch, rows * blends)];
        let halves = x.input == 2 * x.output && sampling != Sampling::Corners;
        Columns { cells: [first, last], weights: [of_first, of_last], picked, halves }
    }

    /// Resizes the whole rows `from` to the start of `to`.
    #[inline]
    pub fn run<T: Real>(
        self,
        isa: impl ResizeKernels<T>,
        x: &Axis,
        columns: &mut Columns<'_, T>,
        (from, rows): (&[T], usize),
        to: &mut [T],
    ) {
        let (to, width) = (&mut to[..rows * x.output], x.output);
        let halves = columns.halves;
        let pick = |to: &mut [T], cells: &[u32]| {
            let to = MatrixMut::new(to, rows, width, width);
            if halves {
                let cells = Matrix::new(&from[cells[0] as usize..], rows, x.input - 1, x.input);
                return isa.gather(to, cells, 2);
            }
            isa.pick(to, Matrix::new(from, rows, x.input, x.input), cells);
        };
        match self {
            Self::Same | Self::Double => unreachable!("they go straight to the output"),
            Self::Stretch => stretch_rows(isa, to, from, x.input),
            Self::Pick => pick(to, columns.cells[0]),
            Self::Blend => {
                let source = Matrix::new(from, rows, x.input, x.input);
                let target = MatrixMut::new(to, rows, width, width);
                if width > x.input
                    && isa.pick_blends(target, source, columns.cells, columns.weights)
                {
                    return;
                }
                let [first, last] = &mut columns.picked;
                pick(first, columns.cells[0]);
                pick(last, columns.cells[1]);
                for (to, (a, b)) in
                    to.chunks_mut(width).zip(first.chunks(width).zip(last.chunks(width)))
                {
                    isa.blend_columns(to, [a, b], columns.weights);
                }
            }
        }
    }
}

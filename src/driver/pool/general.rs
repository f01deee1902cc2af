//! Any window. A line is one output row of one plane. For a block of lines, each window's rows are
//! folded into one, the block is transposed so that the same kernel folds each window's columns,
//! and the results are transposed back.

use core::ops::Range;

use super::io::PoolIo;
use super::windows::{Pooling, Span};
use crate::cpu::blocking::pool::{GENERAL_ADVANCE, GENERAL_CELLS, GENERAL_LINES};
use crate::driver::Part;
use crate::driver::cuts::pieces;
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{Pooled, Reduction};

pub(super) struct General<'a> {
    pooling: &'a Pooling<'a>,
    lines: usize,
    /// The output columns of a block.
    columns: usize,
    /// The most columns of a block, on the input's side or the output's.
    width: usize,
}

impl<'a> General<'a> {
    pub fn new(pooling: &'a Pooling<'a>) -> Self {
        let (geometry, extent) = (pooling.geometry, pooling.x.extent());
        let x = &geometry.x;
        // Advancing by a window at least, no more than two blocks fold the same column.
        let columns = extent.min(x.input).max(GENERAL_ADVANCE).div_ceil(x.stride).min(x.output);
        let width = ((columns - 1) * x.stride + extent).min(x.input).max(columns);
        let lines = (GENERAL_CELLS / width / 4 * 4).clamp(4, GENERAL_LINES);
        let lines = lines.min(geometry.out_channels.max(geometry.y.output));
        Self { pooling, lines, columns, width }
    }

    pub fn scratch(&self) -> usize {
        self.width.saturating_mul(2 * self.lines)
    }

    /// Writes the given output columns of `part`.
    pub fn run<T: Pooled>(
        &self,
        io: impl PoolIo<T>,
        part: &mut Part<'_, T>,
        columns: Range<usize>,
        scratch: &mut [f32],
    ) {
        let (Pooling { geometry, y, .. }, width) = (self.pooling, self.pooling.geometry.x.output);
        let (channels, rows) = (part.channels.clone(), part.rows.clone());
        let plane = |index| geometry.plane(part.input, channels.start + index);
        // A block is rows of one plane, which lie close together, unless they are too few.
        if rows.len() >= channels.len().min(GENERAL_LINES) {
            for index in 0..channels.len() {
                let mut output = MatrixMut::new(part.output.row(index), rows.len(), width, width);
                let plane = plane(index);
                for block in pieces(0..rows.len(), self.lines) {
                    let line = |line| (plane, y.at(rows.start + block.start + line));
                    for columns in pieces(columns.clone(), self.columns) {
                        let to = output.block(block.clone(), columns.clone());
                        self.block(io, to, columns, line, scratch);
                    }
                }
            }
            return;
        }
        for block in pieces(0..channels.len(), self.lines) {
            for (index, row) in rows.clone().enumerate() {
                let span = y.at(row);
                let line = |line| (plane(block.start + line), span);
                for columns in pieces(columns.clone(), self.columns) {
                    let pixels = index * width + columns.start..index * width + columns.end;
                    let to = part.output.block(block.clone(), pixels);
                    self.block(io, to, columns, line, scratch);
                }
            }
        }
    }

    /// Fills `to` with the output `columns` of some lines. `line` gives each one's plane and rows.
    #[inline]
    fn block<'p, T: Pooled>(
        &self,
        io: impl PoolIo<T>,
        mut to: MatrixMut<'_, T>,
        columns: Range<usize>,
        line: impl Fn(usize) -> (&'p [T], Span),
        scratch: &mut [f32],
    ) {
        let Pooling { y, x, .. } = self.pooling;
        if !self.pooling.is_large(y.extent(), x.extent()) {
            return self.alike::<T, false>(io, to, columns, line, scratch);
        }
        // Large windows sum their columns in another order, so they share none with the others.
        for lines in runs(0..to.rows(), |index| line(index).1.taps) {
            let height = line(lines.start).1.taps;
            let is_large = |column| self.pooling.is_large(height, x.at(column).taps);
            for run in runs(columns.clone(), is_large) {
                let to =
                    to.block(lines.clone(), run.start - columns.start..run.end - columns.start);
                let line = |index| line(lines.start + index);
                match is_large(run.start) {
                    true => self.alike::<T, true>(io, to, run, line, scratch),
                    false => self.alike::<T, false>(io, to, run, line, scratch),
                }
            }
        }
    }

    /// [`block`](Self::block), where all the windows are large or none is.
    fn alike<'p, T: Pooled, const LARGE: bool>(
        &self,
        io: impl PoolIo<T>,
        to: MatrixMut<'_, T>,
        columns: Range<usize>,
        line: impl Fn(usize) -> (&'p [T], Span),
        scratch: &mut [f32],
    ) {
        let &Pooling { reduction, geometry, ref x, .. } = self.pooling;
        let (lines, inputs) = (to.rows(), x.under(columns.clone()));
        let (folded, transposed) = scratch.split_at_mut(self.width * self.lines);
        let empty = &[self.pooling.empty(); GENERAL_LINES];

        let (width, mut heights) = (inputs.len(), [0.0; GENERAL_LINES]);
        for (index, height) in heights[..lines].iter_mut().enumerate() {
            let (plane, rows) = line(index);
            let folded = &mut folded[index * width..][..width];
            *height = rows.counted;
            if rows.taps == 0 || width == 0 {
                folded.fill(empty[0]);
                continue;
            }
            let cells = &plane[rows.first * geometry.x.input + inputs.start..];
            self.pooling.fold_down(
                io,
                LARGE,
                folded,
                self.pooling.rows(cells, rows.taps, width),
                transposed,
            );
        }
        if width > 0 {
            let transposed = MatrixMut::new(transposed, width, lines, lines);
            io.f32_kernels().transpose(transposed, Matrix::new(folded, lines, width, width));
        }

        let (mut scales, mut scaled_for) = ([0.0; GENERAL_LINES], None);
        let scales = &mut scales[..lines];
        let pitch = geometry.x.dilation.min(width) * lines;
        for (column, results) in columns.clone().zip(folded.chunks_exact_mut(lines)) {
            let span = x.at(column);
            if reduction == Reduction::Average && scaled_for != Some(span.counted) {
                scaled_for = Some(span.counted);
                fill_scales(self.pooling, scales, &heights, span.counted);
            }
            let cells = match span.taps {
                0 => Matrix::new(empty, 1, lines, 0),
                taps => Matrix::new(
                    &transposed[(span.first - inputs.start) * lines..],
                    taps,
                    lines,
                    pitch,
                ),
            };
            self.pooling.fold_across::<T>(io.f32_kernels(), LARGE, results, cells, scales);
        }
        let results = Matrix::new(folded, columns.len(), lines, lines);
        io.store(to, transposed, |to| io.f32_kernels().transpose(to, results));
    }
}

/// `range` in runs of neighbours that have the same key.
fn runs<K: PartialEq>(
    mut range: Range<usize>,
    key: impl Fn(usize) -> K,
) -> impl Iterator<Item = Range<usize>> {
    core::iter::from_fn(move || {
        let start = range.next()?;
        let first = key(start);
        range.start = range.clone().find(|&index| key(index) != first).unwrap_or(range.end);
        Some(start..range.start)
    })
}

/// The scale of each line for windows of `width`. Neighbours mostly share it, and division is slow.
fn fill_scales(pooling: &Pooling<'_>, scales: &mut [f32], heights: &[f32], width: f32) {
    let mut known = (heights[0], pooling.scale(heights[0], width));
    for (to, &height) in scales.iter_mut().zip(heights) {
        if height != known.0 {
            known = (height, pooling.scale(height, width));
        }
        *to = known.1;
    }
}

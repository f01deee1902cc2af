//! Any window. A line is one output row of one plane. For a block of lines, each window's rows are
//! folded into one, the block is transposed so that the same kernel folds each window's columns,
//! and the results are transposed back. Stride, dilation and padding then only choose rows to fold.
//!
//! A window that is too wide for the scratch, or too tall for an exact sum of bytes, takes several
//! passes, which [`Accumulators`] join. Each pass is as efficient as a smaller window's only one, so
//! the cost does not jump at any size.

use core::ops::Range;

use super::accumulators::Accumulators;
use super::blocks::General;
use super::io::PoolIo;
use super::windows::{Pooling, Span};
use crate::cpu::blocking::pool::{GENERAL_LINES, GENERAL_LOAD_COLUMNS};
use crate::driver::{Part, pieces};
use crate::kernel::api::pool::{Planes, PoolKernels};
use crate::kernel::api::transpose::TransposeKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{LINE_BLOCK, Pooled, Reduction};

/// Where a line's plane starts in the input, and the rows under its windows.
#[derive(Clone, Copy, Default)]
struct Line {
    plane: usize,
    rows: Span,
}

impl General<'_> {
    /// Writes the given output columns of `part`.
    pub fn run<T: Pooled>(
        &self,
        io: impl PoolIo<T>,
        part: &mut Part<'_, T>,
        columns: Range<usize>,
        scratch: &mut [f32],
    ) {
        let (Pooling { geometry, y, .. }, width) = (self.pooling, self.pooling.geometry.x.output);
        let (input, channels, rows) = (part.input, part.channels.clone(), part.rows.clone());
        let plane = |index| (channels.start + index) * geometry.in_plane();
        let mut lines = [Line::default(); GENERAL_LINES];
        // A block is rows of one plane, which lie close together, unless they are too few.
        if rows.len() >= channels.len().min(GENERAL_LINES) {
            for index in 0..channels.len() {
                let mut output = MatrixMut::new(part.output.row(index), rows.len(), width, width);
                for block in pieces(0..rows.len(), self.lines) {
                    for (line, row) in lines.iter_mut().zip(block.clone()) {
                        *line = Line { plane: plane(index), rows: y.at(rows.start + row) };
                    }
                    let (lines, to) = (&lines[..block.len()], output.block(block, 0..width));
                    self.run_lines(io, to, input, lines, columns.clone(), scratch);
                }
            }
            return;
        }
        for block in pieces(0..channels.len(), self.lines) {
            for (index, row) in rows.clone().enumerate() {
                let rows = y.at(row);
                for (line, channel) in lines.iter_mut().zip(block.clone()) {
                    *line = Line { plane: plane(channel), rows };
                }
                let to = part.output.block(block.clone(), index * width..(index + 1) * width);
                self.run_lines(io, to, input, &lines[..block.len()], columns.clone(), scratch);
            }
        }
    }

    /// Writes some `columns` of `to`, which has the whole output row of each line.
    fn run_lines<T: Pooled>(
        &self,
        io: impl PoolIo<T>,
        mut to: MatrixMut<'_, T>,
        input: &[T],
        lines: &[Line],
        columns: Range<usize>,
        scratch: &mut [f32],
    ) {
        let mut first = 0;
        while first < lines.len() {
            // Large windows are summed in another order, so they share no block with the others.
            let height = lines[first].rows.taps;
            let differs = |line: &Line| line.rows.taps != height;
            let count = self.has_large.then(|| lines[first..].iter().position(differs)).flatten();
            let (end, mut column) =
                (count.map_or(lines.len(), |count| first + count), columns.start);
            while column < columns.end {
                let (columns, large) = self.next_block(height, column..columns.end);
                column = columns.end;
                let to = to.block(first..end, columns.clone());
                self.block(io, to, input, &lines[first..end], (columns, large), scratch);
            }
            first = end;
        }
    }

    /// Fills `to` with the output `columns` of some lines. All of those windows are `large`, or none.
    fn block<T: Pooled, I: PoolIo<T>>(
        &self,
        io: I,
        to: MatrixMut<'_, T>,
        input: &[T],
        lines: &[Line],
        (columns, large): (Range<usize>, bool),
        scratch: &mut [f32],
    ) {
        let (&Pooling { reduction, geometry, ref x, .. }, isa) = (self.pooling, io.f32_kernels());
        let (folded, scratch) = scratch.split_at_mut(self.width * self.lines);
        let (transposed, scratch) = scratch.split_at_mut(self.width * self.lines);
        let (accumulators, spare) = scratch.split_at_mut(self.accumulator_scratch());
        let count = lines.len();

        // Folds some of the rows of each line's windows, in the columns `inputs`, into `transposed`.
        let mut fold_lines = |transposed: &mut [f32], rows: Range<usize>, inputs: Range<usize>| {
            let (width, y) = (inputs.len(), &geometry.y);
            let pitch = y.dilation.min(y.input) * geometry.x.input;
            // One line is its own transpose.
            let to = if count == 1 { &mut *transposed } else { &mut *folded };
            for (line, folded) in lines.iter().zip(to.chunks_exact_mut(width)) {
                let rows = line.rows.part(rows.start, rows.len(), y.dilation);
                if rows.taps == 0 {
                    folded.fill(self.pooling.empty());
                    continue;
                }
                let cells = &input[line.plane + rows.first * geometry.x.input + inputs.start..];
                let cells = Matrix::new(cells, rows.taps, width, pitch);
                if rows.taps <= I::LOAD_ROWS && width <= GENERAL_LOAD_COLUMNS {
                    isa.fold(reduction, folded, io.load(cells, spare), &[]);
                } else {
                    fold_in_pieces(io, reduction, large, folded, cells, spare);
                }
            }
            if count > 1 {
                let to = MatrixMut::new(transposed, width, count, count);
                isa.transpose(to, Matrix::new(folded, count, width, width));
            }
        };

        let inputs = x.under(columns.clone());
        let accumulated = if large || self.accumulates() {
            // The sum of a column of bytes, and of a block of such columns, must be exact in f32.
            let (height, exact) = (lines[0].rows.taps, T::EXACT_TERMS.filter(|_| large));
            let pass_rows = exact.map_or(usize::MAX, |terms| terms.min(height));
            let block = exact.map_or(LINE_BLOCK, |terms| (terms / pass_rows).min(LINE_BLOCK));
            let lanes = self.lane(columns.len() - 1, count) + count;
            let mut accumulators =
                Accumulators::new(reduction, large.then_some(block), lanes, accumulators);
            for top in (0..if large { height } else { 1 }).step_by(pass_rows) {
                let mut done = 0;
                while let Some(inputs) = self.pass_inputs(columns.clone(), done) {
                    fold_lines(transposed, top..top + pass_rows, inputs.clone());
                    let pass = (&*transposed, inputs.start, count);
                    self.accumulate(isa, &mut accumulators, columns.clone(), done, pass);
                    let Some(taps) = self.pass_taps else { break };
                    done += taps;
                }
            }
            Some(accumulators.results())
        } else {
            if !inputs.is_empty() {
                fold_lines(transposed, 0..usize::MAX, inputs.clone());
            }
            None
        };

        // Each window's taps, or its one accumulated value, are folded and scaled.
        let (empty, mut scales) = ([self.pooling.empty(); GENERAL_LINES], [0.0; GENERAL_LINES]);
        let (scales, mut scaled_for) = (&mut scales[..count], None);
        let pitch = geometry.x.dilation.min(self.width) * count;
        for (column, results) in columns.clone().zip(folded.chunks_exact_mut(count)) {
            let span = x.at(column);
            if reduction == Reduction::Average && scaled_for != Some(span.counted) {
                scaled_for = Some(span.counted);
                fill_scales(self.pooling, scales, lines, span.counted);
            }
            let (cells, rows) = match accumulated {
                _ if span.taps == 0 => (&empty[..], 1),
                Some(lanes) => (&lanes[self.lane(column - columns.start, count)..], 1),
                None => (&transposed[(span.first - inputs.start) * count..], span.taps),
            };
            isa.fold(reduction, results, Matrix::new(cells, rows, count, pitch), scales);
        }
        let results = Matrix::new(folded, columns.len(), count, count);
        io.store(to, transposed, |to| isa.transpose(to, results));
    }

    /// Adds one pass to the windows of a block. `transposed` has `lines` values for each input column
    /// from `start` on.
    #[inline(never)]
    fn accumulate(
        &self,
        isa: impl PoolKernels,
        accumulators: &mut Accumulators<'_>,
        columns: Range<usize>,
        done: usize,
        (transposed, start, lines): (&[f32], usize, usize),
    ) {
        let pitch = self.pooling.geometry.x.dilation.min(self.width) * lines;
        let mut next = columns.start;
        while next < columns.end {
            let (column, span) = (next, self.pass_span(next, done));
            let continues_run = |next| {
                let other = self.pass_span(next, done);
                other.taps == span.taps && self.offset(next, other) == self.offset(column, span)
            };
            next += 1;
            while self.in_runs && next < columns.end && continues_run(next) {
                next += 1;
            }
            if span.taps == 0 {
                continue;
            }
            let (cells, mut maximum) = (&transposed[(span.first - start) * lines..], [0.0]);
            let terms = if self.scans && next == column + 1 {
                let to = MatrixMut::new(&mut maximum, 1, 1, 1);
                let from = Matrix::new(cells, 1, span.taps, span.taps);
                isa.global(Planes { reduction: Reduction::Max, to, from, scale: 1.0 }, None);
                Matrix::new(&maximum, 1, 1, 1)
            } else {
                Matrix::new(cells, span.taps, self.lane(next - column - 1, lines) + lines, pitch)
            };
            accumulators.add(isa, self.lane(column - columns.start, lines), done, terms);
        }
    }
}

/// Reduces each column of `from` into `to`, where one load cannot take it all.
#[inline(never)]
fn fold_in_pieces<T: Pooled, I: PoolIo<T>>(
    io: I,
    reduction: Reduction,
    large: bool,
    to: &mut [f32],
    from: Matrix<'_, T>,
    scratch: &mut [f32],
) {
    const { assert!(I::LOAD_ROWS <= LINE_BLOCK) };
    for columns in pieces(0..to.len(), GENERAL_LOAD_COLUMNS) {
        let (to, isa) = (&mut to[columns.clone()], io.f32_kernels());
        if from.rows() <= I::LOAD_ROWS {
            isa.fold(reduction, to, io.load(from.block(0..from.rows(), columns), scratch), &[]);
            continue;
        }
        let (lanes, buffer) = scratch.split_at_mut(to.len() * Accumulators::SCRATCH);
        let mut accumulators =
            Accumulators::new(reduction, large.then_some(LINE_BLOCK), to.len(), lanes);
        for rows in pieces(0..from.rows(), I::LOAD_ROWS) {
            let terms = io.load(from.block(rows.clone(), columns.clone()), buffer);
            accumulators.add(isa, 0, rows.start, terms);
        }
        to.copy_from_slice(accumulators.results());
    }
}

/// The scale of each line for windows of `width`. Neighbours mostly share it, and division is slow.
fn fill_scales(pooling: &Pooling<'_>, scales: &mut [f32], lines: &[Line], width: f32) {
    let mut known = (f32::NAN, 0.0);
    for (to, Line { rows, .. }) in scales.iter_mut().zip(lines) {
        if rows.counted != known.0 {
            known = (rows.counted, pooling.scale(rows.counted, width));
        }
        *to = known.1;
    }
}

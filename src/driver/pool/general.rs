//! Any window. A line is one output row of one plane. For a block of lines, each window's rows are
//! folded into one, the block is transposed so that the same kernel folds each window's columns,
//! and the results are transposed back.

use core::ops::Range;

use super::span::Span;
use super::{Pooling, scale};
use crate::driver::Part;
use crate::driver::cuts::pieces;
use crate::kernel::contract::pool::PoolKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::Reduction;

/// The most lines in a block.
const LINES: usize = 32;

/// The input columns from one block to the next, unless a window is wider.
const ADVANCE: usize = 64;

/// The floats in each half of the scratch, unless four lines need more.
const BLOCK: usize = 3072;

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
        let columns = extent.min(x.input).max(ADVANCE).div_ceil(x.stride).min(x.output);
        let width = ((columns - 1) * x.stride + extent).min(x.input).max(columns);
        let lines = (BLOCK / width / 4 * 4).clamp(4, LINES);
        let lines = lines.min(geometry.out_channels.max(geometry.y.output));
        Self { pooling, lines, columns, width }
    }

    pub fn scratch(&self) -> usize {
        self.width.saturating_mul(2 * self.lines)
    }

    /// Writes the given output columns of `part`.
    pub fn run(
        &self,
        isa: impl PoolKernels,
        part: &mut Part<'_>,
        columns: Range<usize>,
        scratch: &mut [f32],
    ) {
        let (Pooling { geometry, y, .. }, width) = (self.pooling, self.pooling.geometry.x.output);
        let (channels, rows) = (part.channels.clone(), part.rows.clone());
        let plane = |index| geometry.plane(part.input, channels.start + index);
        // A block is rows of one plane, which lie close together, unless they are too few.
        if rows.len() >= channels.len().min(LINES) {
            for index in 0..channels.len() {
                let mut output = MatrixMut::new(part.output.row(index), rows.len(), width, width);
                let plane = plane(index);
                for block in pieces(0..rows.len(), self.lines) {
                    let line = |line| (plane, y.at(rows.start + block.start + line));
                    for columns in pieces(columns.clone(), self.columns) {
                        let to = output.block(block.clone(), columns.clone());
                        self.block(isa, to, columns, line, scratch);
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
                    self.block(isa, to, columns, line, scratch);
                }
            }
        }
    }

    /// Fills `to` with the output `columns` of some lines. `line` gives each one's plane and rows.
    fn block<'p>(
        &self,
        isa: impl PoolKernels,
        to: MatrixMut<'_>,
        columns: Range<usize>,
        line: impl Fn(usize) -> (&'p [f32], Span),
        scratch: &mut [f32],
    ) {
        let &Pooling { reduction, geometry, ref x, .. } = self.pooling;
        let (lines, inputs) = (to.rows(), x.under(columns.clone()));
        let (folded, turned) = scratch.split_at_mut(self.width * self.lines);
        // What a window that misses the input reduces to.
        let empty: &[f32; LINES] = match reduction {
            Reduction::Max => &[f32::NEG_INFINITY; LINES],
            Reduction::Average => &[0.0; LINES],
        };

        let (width, mut heights) = (inputs.len(), [0.0; LINES]);
        let pitch = geometry.y.dilation.min(geometry.y.input) * geometry.x.input;
        for (index, height) in heights[..lines].iter_mut().enumerate() {
            let (plane, rows) = line(index);
            let folded = &mut folded[index * width..][..width];
            *height = rows.counted;
            if rows.taps == 0 || width == 0 {
                folded.fill(empty[0]);
                continue;
            }
            let cells = &plane[rows.first * geometry.x.input + inputs.start..];
            isa.fold(reduction, folded, Matrix::new(cells, rows.taps, width, pitch), &[]);
        }
        if width > 0 {
            let turned = MatrixMut::new(turned, width, lines, lines);
            isa.turn(turned, Matrix::new(folded, lines, width, width));
        }

        let (mut scales, mut scaled_for) = ([0.0; LINES], None);
        let scales = &mut scales[..lines];
        let pitch = geometry.x.dilation.min(width) * lines;
        for (column, results) in columns.clone().zip(folded.chunks_exact_mut(lines)) {
            let span = x.at(column);
            if reduction == Reduction::Average && scaled_for != Some(span.counted) {
                scaled_for = Some(span.counted);
                fill_scales(scales, &heights, span.counted);
            }
            let cells = match span.taps {
                0 => Matrix::new(empty, 1, lines, 0),
                taps => {
                    Matrix::new(&turned[(span.first - inputs.start) * lines..], taps, lines, pitch)
                }
            };
            isa.fold(reduction, results, cells, scales);
        }
        isa.turn(to, Matrix::new(folded, columns.len(), lines, lines));
    }
}

/// The scale of each line for windows of `width`. Neighbours mostly share it, and division is slow.
fn fill_scales(scales: &mut [f32], heights: &[f32], width: f32) {
    let mut known = (heights[0], scale(heights[0], width));
    for (to, &height) in scales.iter_mut().zip(heights) {
        if height != known.0 {
            known = (height, scale(height, width));
        }
        *to = known.1;
    }
}

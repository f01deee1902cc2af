//! Undilated windows at short strides. A block of padded rows is one flat run of cells, so a fold
//! at the rows' pitch reduces every column, and a fold at a pitch of one every window of those.
//! The outputs are then picked from among them.

use core::ops::Range;

use super::io::PoolIo;
use super::windows::Pooling;
use crate::cpu::blocking::pool::{
    FLAT_CELLS, FLAT_COLUMNS, FLAT_MAX_CELLS, FLAT_MAX_STRIDE, FLAT_MIN_PLANE, FLAT_MIN_ROW,
};
use crate::driver::{Part, pieces};
use crate::kernel::api::gather::GatherKernel;
use crate::kernel::api::pool::PoolKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{Pooled, Reduction};
use crate::layer::{Axis, Geometry};

pub(super) struct Flat<'a> {
    pooling: &'a Pooling<'a>,
    /// The output rows and columns of a block.
    size: [usize; 2],
    /// The padded cells under them.
    cells: usize,
}

/// The padded cells under some neighbouring outputs.
fn reach(axis: &Axis, outputs: usize) -> usize {
    (outputs - 1) * axis.stride + axis.kernel
}

impl<'a> Flat<'a> {
    pub fn new(pooling: &'a Pooling<'a>) -> Option<Self> {
        let Geometry { y, x, .. } = pooling.geometry;
        let suits = pooling.y.is_plain()
            && pooling.x.is_plain()
            && x.stride <= FLAT_MAX_STRIDE
            && y.stride <= y.kernel.max(FLAT_MAX_STRIDE)
            && (x.output >= 4 || pooling.geometry.out_plane() >= FLAT_MIN_PLANE)
            // With a wide kernel most of a run would lie between the rows' outputs, or in padding.
            && (x.kernel <= 2 * x.output * x.stride
                || y.output == 1 && x.output >= FLAT_MIN_ROW && x.kernel / 4 <= x.input)
            && !pooling.is_large(y.kernel, x.kernel);
        if !suits {
            return None;
        }
        // A block advances by a window at least, so no more than two hold the same cell.
        let outputs = |axis: &Axis, cells: usize| {
            let most = cells.saturating_sub(axis.kernel).max(axis.kernel) / axis.stride + 1;
            most.min(axis.output)
        };
        let columns =
            outputs(x, (FLAT_CELLS / y.kernel.saturating_mul(2).min(y.input)).max(FLAT_COLUMNS));
        let rows = outputs(y, FLAT_CELLS / reach(x, columns));
        let cells = reach(y, rows).saturating_mul(reach(x, columns));
        (cells <= FLAT_MAX_CELLS).then_some(Self { pooling, size: [rows, columns], cells })
    }

    /// Four buffers: the padded cells, the reduced columns, the reduced windows, and the windows' scales.
    pub fn scratch(&self) -> usize {
        4 * self.cells
    }

    pub fn run<T: Pooled>(&self, io: impl PoolIo<T>, part: &mut Part<'_, T>, scratch: &mut [f32]) {
        for rows in pieces(part.rows.clone(), self.size[0]) {
            for columns in pieces(0..self.pooling.geometry.x.output, self.size[1]) {
                self.block(io, part, [rows.clone(), columns], scratch);
            }
        }
    }

    /// Writes some output rows and columns of every plane of `part`.
    fn block<T: Pooled, I: PoolIo<T>>(
        &self,
        io: I,
        part: &mut Part<'_, T>,
        [rows, columns]: [Range<usize>; 2],
        scratch: &mut [f32],
    ) {
        let (pooling, isa) = (self.pooling, io.f32_kernels());
        let &Pooling { reduction, geometry, .. } = pooling;
        let Geometry { y, x, .. } = geometry;
        let (packed, scratch) = scratch.split_at_mut(self.cells);
        let (folded, scratch) = scratch.split_at_mut(self.cells);
        let (windows, scales) = scratch.split_at_mut(self.cells);

        let [height, pitch] = [reach(y, rows.len()), reach(x, columns.len())];
        let (count, starts) = (rows.len(), pitch - x.kernel + 1);
        let len = (count - 1) * pitch + starts;
        let scales = match reduction {
            Reduction::Max => &[][..],
            Reduction::Average => {
                fill_scales(pooling, &mut scales[..len], pitch, [rows.clone(), columns.clone()]);
                &scales[..len]
            }
        };

        let inside = [pooling.y.under(rows.clone()), pooling.x.under(columns.clone())];
        let (size, corner) =
            ([inside[0].len(), inside[1].len()], inside[0].start * x.input + inside[1].start);
        // Where the first cell of the input lies among the padded cells.
        let margin = y.before.saturating_sub(rows.start * y.stride) * pitch
            + x.before.saturating_sub(columns.start * x.stride);
        let in_place = size == [height, pitch] && (height == 1 || pitch == x.input);
        if size != [height, pitch] {
            packed[..height * pitch].fill(reduction.identity());
        }
        let first = (rows.start - part.rows.start) * x.output + columns.start;
        // Whether every window of the run is an output, and they lie as the output does.
        let all_outputs = x.stride == 1 && (count == 1 || pitch == x.output && starts == pitch);

        for (index, channel) in part.channels.clone().enumerate() {
            let plane = geometry.plane(part.input, channel);
            let mut cells = match I::as_f32(plane).filter(|_| in_place) {
                Some(plane) => &plane[corner..],
                None => {
                    let to = MatrixMut::new(&mut packed[margin..], size[0], size[1], pitch);
                    let from = Matrix::new(&plane[corner..], size[0], size[1], x.input);
                    io.pack(to, from, plane.len());
                    &*packed
                }
            };
            let output = &mut part.output.row(index)[first..];
            let direct = I::as_f32_mut(output).filter(|_| all_outputs);
            let (is_done, results) = (direct.is_some(), &mut direct.unwrap_or(windows)[..len]);
            let down = |to: &mut [f32], scales: &[f32]| {
                let run = if y.stride == 1 { to.len() } else { pitch };
                for (row, to) in to.chunks_mut(run).enumerate() {
                    let from = Matrix::new(&cells[row * y.stride * pitch..], y.kernel, run, pitch);
                    let scales = scales.get(row * run..(row + 1) * run).unwrap_or_default();
                    isa.fold(reduction, to, from, scales);
                }
            };
            if x.kernel == 1 {
                down(results, scales);
            } else {
                if height > count {
                    down(&mut folded[..count * pitch], &[]);
                    cells = folded;
                }
                isa.fold(reduction, results, Matrix::new(cells, x.kernel, len, 1), scales);
            }
            if is_done {
                continue;
            }
            let to = MatrixMut::new(output, count, columns.len(), x.output);
            let results = Matrix::new(windows, count, starts, pitch);
            match x.stride {
                1 => io.unpack(to, results),
                _ => io.store(to, folded, |to| isa.gather(to, results, x.stride)),
            }
        }
    }
}

/// Puts each output's scale where its window starts. Neighbours mostly share it, and division is slow.
fn fill_scales(
    pooling: &Pooling<'_>,
    scales: &mut [f32],
    pitch: usize,
    [rows, columns]: [Range<usize>; 2],
) {
    let x = &pooling.geometry.x;
    let whole = x.whole();
    let edges = (columns.start..whole.start.min(columns.end))
        .chain(whole.end.max(columns.start)..columns.end);
    for (row, scales) in rows.zip(scales.chunks_mut(pitch)) {
        let height = pooling.y.at(row).counted;
        scales.fill(pooling.scale(height, x.kernel as f32));
        for column in edges.clone() {
            let at = (column - columns.start) * x.stride;
            scales[at] = pooling.scale(height, pooling.x.at(column).counted);
        }
    }
}

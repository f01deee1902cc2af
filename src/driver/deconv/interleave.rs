//! Interleaving the phase planes of a block into the output.

use core::ops::Range;

use super::block::{Block, PhasePlanes};
use super::element::DeconvKernels;
use crate::cpu::blocking::deconv::INTERLEAVED_PHASES;
use crate::driver::{Part, pieces};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::layer::deconv::Phase;
use crate::numeric::Item;

/// Writes the outputs of a block from its `phases`. `gap` is room for one row of a phase, and stands in
/// for the columns that no tap reaches.
pub(super) fn block<T: Item, K: DeconvKernels<T>>(
    isa: K,
    layer: &ConvLayer<T>,
    block: &Block<'_>,
    phases: &[T],
    gap: &mut [T],
    part: &mut Part<'_, T>,
) {
    let Block { geometry, window, .. } = *block;
    let (y, x) = (geometry.y, geometry.x);
    let [rows, columns] = block.outputs(&part.rows);
    let first = rows.start * x.output + columns.start;
    let [row_phases, column_phases] = &window.axes;
    // The last stride of a row may be cut short.
    let (whole, rest) = (columns.len() / x.stride, columns.len() % x.stride);
    let pitch = y.stride.min(y.output) * x.output;

    // Outputs that take several passes go channel by channel, which keeps them in L1. Gaps must too,
    // since each channel has its own bias.
    let singly = block.late_epilogue || window.has_gaps() || x.stride > INTERLEAVED_PHASES;
    for channels in pieces(block.channels.clone(), if singly { 1 } else { block.channels.len() }) {
        let index = channels.start - part.channels.start;
        let bias = K::stored(layer, channels.start, layer.bias[channels.start]);
        if column_phases.phases.len() < x.stride {
            gap.fill(bias);
        }
        let pixels = first..part.output.columns();
        let planes = part.output.block(index..index + channels.len(), pixels);
        let mut to = Outputs { planes, first: 0, rows: 0, pitch, strides: 0..0, stride: x.stride };
        for (offset, row) in row_phases.by_offset(y.stride.min(rows.len())).enumerate() {
            to.rows = (rows.len() - offset).div_ceil(y.stride);
            let Some(row) = row else {
                let plane = &mut to.planes.row(0)[offset * x.output..];
                (0..to.rows).for_each(|row| plane[row * pitch..][..columns.len()].fill(bias));
                continue;
            };
            for (strides, count) in [(0..whole, x.stride), (whole..whole + 1, rest)] {
                if strides.is_empty() || count == 0 {
                    continue;
                }
                let sources = column_phases.by_offset(count).map(|column: Option<&Phase>| {
                    column.map_or((&*gap, PhasePlanes::default()), |column| {
                        (phases, block.locate(channels.start, [row, column]))
                    })
                });
                (to.first, to.strides) = (offset * x.output, strides);
                to.write(isa, sources, count);
            }
        }
        let Some(epilogue) = K::LATE_EPILOGUE.filter(|_| block.late_epilogue) else { continue };
        let [count, run] = match columns.len() == x.output {
            true => [1, rows.len() * x.output],
            false => [rows.len(), columns.len()],
        };
        for start in (0..count).map(|row| first + row * x.output) {
            epilogue(part, isa, layer, index, start..start + run);
        }
    }
}

/// Some `strides` of the `rows` that lie `pitch` apart from `first` on, in each of `planes`.
struct Outputs<'a, T> {
    planes: MatrixMut<'a, T>,
    first: usize,
    rows: usize,
    pitch: usize,
    strides: Range<usize>,
    stride: usize,
}

impl<T: Item> Outputs<'_, T> {
    /// Writes the first `count` outputs of each stride, each from the next of `sources`.
    #[inline]
    fn write<'a>(
        &mut self,
        isa: impl DeconvKernels<T>,
        mut sources: impl Iterator<Item = (&'a [T], PhasePlanes)>,
        count: usize,
    ) {
        let mut next = || sources.next().expect("a source for each offset");
        for offset in (0..count).step_by(INTERLEAVED_PHASES) {
            match count - offset {
                1 => self.interleave(isa, offset, [next()]),
                2 => self.interleave(isa, offset, [next(), next()]),
                3 => self.interleave(isa, offset, [next(), next(), next()]),
                _ => self.interleave(isa, offset, [next(), next(), next(), next()]),
            }
        }
    }

    fn interleave<const N: usize>(
        &mut self,
        isa: impl DeconvKernels<T>,
        offset: usize,
        sources: [(&[T], PhasePlanes); N],
    ) {
        let Self { rows, pitch, stride, .. } = *self;
        let (start, columns) = (self.strides.start, self.strides.len());
        let (first, len) = (self.first + start * stride + offset, (columns - 1) * stride + N);
        for plane in 0..self.planes.rows() {
            let mut to = MatrixMut::new(&mut self.planes.row(plane)[first..], rows, len, pitch);
            let from: [Matrix<'_, T>; N] = core::array::from_fn(|index| {
                let (items, at) = sources[index];
                let items = &items[at.first + plane * at.channel_pitch + start..];
                Matrix::new(items, rows, columns, at.pitch)
            });
            if stride == 1 {
                isa.copy(to, from[0]);
                continue;
            }
            for row in 0..rows {
                isa.interleave(to.row(row), from.map(|from| from.row(row)), stride);
            }
        }
    }
}

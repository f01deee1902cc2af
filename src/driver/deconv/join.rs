//! Interleaving the sums of a block into the output.

use core::ops::Range;

use super::block::{Block, Grid};
use super::items::Items;
use crate::driver::Part;
use crate::driver::cuts::pieces;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::deconv::Phase;
use crate::numeric::element::Item;

/// Writes the outputs of a block. `gap` is room for a row of what no tap reaches.
pub(super) fn block<T: Item, K: Items<T>>(
    isa: K,
    block: &Block<'_, T>,
    sums: &[T],
    gap: &mut [T],
    part: &mut Part<'_, T>,
) {
    let Block { layer, geometry, transposition, .. } = *block;
    let (y, x) = (geometry.y, geometry.x);
    let [rows, columns] = block.outputs(part);
    let first = rows.start * x.output + columns.start;
    let [row_phases, column_phases] = &transposition.axes;
    // The last stride of a row may be cut short.
    let (whole, rest) = (columns.len() / x.stride, columns.len() % x.stride);
    let (late, pitch) = (block.finishes_late, y.stride.min(y.output) * x.output);

    // Outputs that take several passes go channel by channel, which keeps them in L1. So do gaps.
    let together =
        if late || transposition.has_gaps() || x.stride > 4 { 1 } else { block.channels.len() };
    for channels in pieces(block.channels.clone(), together) {
        let (index, bias) = (channels.start - part.channels.start, K::gap(layer, channels.start));
        if column_phases.phases.len() < x.stride {
            gap.fill(bias);
        }
        let pixels = first..part.output.columns();
        let planes = part.output.block(index..index + channels.len(), pixels);
        let mut to = Outputs { planes, first: 0, rows: 0, pitch, strides: 0..0, stride: x.stride };
        for (place, row) in row_phases.places(y.stride.min(rows.len())).enumerate() {
            to.rows = (rows.len() - place).div_ceil(y.stride);
            let Some(row) = row else {
                let plane = &mut to.planes.row(0)[place * x.output..];
                (0..to.rows).for_each(|row| plane[row * pitch..][..columns.len()].fill(bias));
                continue;
            };
            for (strides, places) in [(0..whole, x.stride), (whole..whole + 1, rest)] {
                if strides.is_empty() || places == 0 {
                    continue;
                }
                let sources = column_phases.places(places).map(|column: Option<&Phase>| {
                    column.map_or((&*gap, Grid::default()), |column| {
                        (sums, block.locate(channels.start, [row, column]))
                    })
                });
                (to.first, to.strides) = (place * x.output, strides);
                to.deal(isa, sources, places);
            }
        }
        if !late {
            continue;
        }
        let [count, run] = match columns.len() == x.output {
            true => [1, rows.len() * x.output],
            false => [rows.len(), columns.len()],
        };
        for start in (0..count).map(|row| first + row * x.output) {
            isa.finish(part, layer, index, start..start + run);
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
    /// Deals the sources into the first `places` of each stride, up to four at a time.
    #[inline]
    fn deal<'a>(
        &mut self,
        isa: impl Items<T>,
        mut sources: impl Iterator<Item = (&'a [T], Grid)>,
        places: usize,
    ) {
        let mut next = || sources.next().expect("a source for each place");
        for place in (0..places).step_by(4) {
            match places - place {
                1 => self.interleave(isa, place, [next()]),
                2 => self.interleave(isa, place, [next(), next()]),
                3 => self.interleave(isa, place, [next(), next(), next()]),
                _ => self.interleave(isa, place, [next(), next(), next(), next()]),
            }
        }
    }

    fn interleave<const N: usize>(
        &mut self,
        isa: impl Items<T>,
        place: usize,
        sources: [(&[T], Grid); N],
    ) {
        let Self { rows, pitch, stride, .. } = *self;
        let (start, columns) = (self.strides.start, self.strides.len());
        let (first, len) = (self.first + start * stride + place, (columns - 1) * stride + N);
        for plane in 0..self.planes.rows() {
            let mut to = MatrixMut::new(&mut self.planes.row(plane)[first..], rows, len, pitch);
            let from: [Matrix<'_, T>; N] = core::array::from_fn(|index| {
                let (sums, grid) = sources[index];
                let sums = &sums[grid.first + plane * grid.channel_pitch + start..];
                Matrix::new(sums, rows, columns, grid.pitch)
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

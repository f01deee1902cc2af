//! Interleaving the sums of a block into the output.

use super::block::Block;
use crate::driver::Part;
use crate::kernel::contract::interleave::InterleaveKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::transposition::Phase;

/// Writes the outputs of a block. `gap` is room for a row of what no tap reaches.
pub(super) fn block(
    isa: impl InterleaveKernels,
    block: &Block<'_>,
    sums: &[f32],
    gap: &mut [f32],
    part: &mut Part<'_>,
) {
    let Block { layer, geometry, transposition, .. } = *block;
    let (y, x) = (geometry.y, geometry.x);
    let rows = block.rows.start * y.stride..(block.rows.end * y.stride).min(part.rows.end);
    let columns = block.columns.start * x.stride..(block.columns.end * x.stride).min(x.output);
    let first = (rows.start - part.rows.start) * x.output + columns.start;
    let [row_phases, column_phases] = &transposition.axes;
    // The last stride of a row may be cut short.
    let (whole, rest) = (columns.len() / x.stride, columns.len() % x.stride);

    for channel in block.channels.clone() {
        let (index, bias) = (channel - part.channels.start, layer.bias[channel]);
        if column_phases.phases.len() < x.stride {
            gap.fill(bias);
        }
        let plane = &mut part.output.row(index)[first..];
        for (place, row) in row_phases.places(y.stride.min(rows.len())).enumerate() {
            let count = (rows.len() - place).div_ceil(y.stride);
            let pitch = y.stride.min(y.output) * x.output;
            let mut to =
                MatrixMut::new(&mut plane[place * x.output..], count, columns.len(), pitch);
            let Some(row) = row else {
                (0..count).for_each(|row| to.row(row).fill(bias));
                continue;
            };
            for (strides, places) in [(0..whole, x.stride), (whole..whole + 1, rest)] {
                if strides.is_empty() || places == 0 {
                    continue;
                }
                let sources = column_phases.places(places).map(|column: Option<&Phase>| {
                    let (from, pitch) = column.map_or((&*gap, 0), |column| {
                        let (first, pitch) = block.locate(channel, [row, column]);
                        (&sums[first..], pitch)
                    });
                    Matrix::new(&from[strides.start..], count, strides.len(), pitch)
                });
                interleave(isa, &mut to, strides.start * x.stride, sources, [places, x.stride]);
            }
        }
        if !block.finishes_late(part) {
            continue;
        }
        let [count, run] = match columns.len() == x.output {
            true => [1, rows.len() * x.output],
            false => [rows.len(), columns.len()],
        };
        for start in (0..count).map(|row| first + row * x.output) {
            part.finish(isa, layer, index, start..start + run);
        }
    }
}

/// Deals `places` sources into every `stride` columns of `to` from `first`, up to four at a time.
#[inline]
fn interleave<'a>(
    isa: impl InterleaveKernels,
    to: &mut MatrixMut<'_>,
    first: usize,
    mut sources: impl Iterator<Item = Matrix<'a>>,
    [places, stride]: [usize; 2],
) {
    let mut next = || sources.next().expect("a source for each place");
    for place in (0..places).step_by(4) {
        let first = first + place;
        match places - place {
            1 => rows(isa, to, first, [next()], stride),
            2 => rows(isa, to, first, [next(), next()], stride),
            3 => rows(isa, to, first, [next(), next(), next()], stride),
            _ => rows(isa, to, first, [next(), next(), next(), next()], stride),
        }
    }
}

fn rows<const N: usize>(
    isa: impl InterleaveKernels,
    to: &mut MatrixMut<'_>,
    first: usize,
    from: [Matrix<'_>; N],
    stride: usize,
) {
    let len = (from[0].columns() - 1) * stride + N;
    if stride == 1 {
        return isa.gather(to.block(0..to.rows(), first..first + len), from[0], 1);
    }
    for row in 0..to.rows() {
        isa.interleave(&mut to.row(row)[first..][..len], from.map(|from| from.row(row)), stride);
    }
}

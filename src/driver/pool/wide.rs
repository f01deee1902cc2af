//! Windows too wide for a block of the general path. Each is reduced alone, a piece at a time.

use super::span::Span;
use super::{Pooling, scale};
use crate::arith;
use crate::driver::Part;
use crate::driver::cuts::pieces;
use crate::kernel::contract::pool::PoolKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{LINE_BLOCK, Reduction};

/// The widest dilation at which the columns between the taps are reduced too, to fill vectors.
const DENSE: usize = 8;

/// A running total, and the columns of a piece.
pub(super) const SCRATCH: usize = 1 + LINE_BLOCK * DENSE;

pub(super) fn run(
    isa: impl PoolKernels,
    pooling: &Pooling<'_>,
    part: &mut Part<'_>,
    scratch: &mut [f32],
) {
    let geometry = pooling.geometry;
    for (index, channel) in part.channels.clone().enumerate() {
        let plane = geometry.plane(part.input, channel);
        for (row, to) in part.rows.clone().zip(part.output.row(index).chunks_mut(geometry.x.output))
        {
            let rows = pooling.y.at(row);
            for (column, to) in to.iter_mut().enumerate() {
                *to = window(isa, pooling, plane, [rows, pooling.x.at(column)], scratch);
            }
        }
    }
}

fn window(
    isa: impl PoolKernels,
    pooling: &Pooling<'_>,
    plane: &[f32],
    [rows, columns]: [Span; 2],
    scratch: &mut [f32],
) -> f32 {
    let &Pooling { reduction, geometry, .. } = pooling;
    let (dilation, large) = (geometry.x.dilation, pooling.is_large(rows.taps, columns.taps));
    let finish = |total| match reduction {
        Reduction::Max => total,
        Reduction::Average => arith::mul(total, scale(rows.counted, columns.counted)),
    };
    if rows.taps == 0 || columns.taps == 0 {
        return finish(pooling.empty());
    }
    let corner = &plane[rows.first * geometry.x.input + columns.first..];
    let (mut total, mut blocks) = ([reduction.identity()], -0.0);
    for piece in pieces(0..columns.taps, LINE_BLOCK) {
        let terms = piece.len() + 1;
        for taps in pieces(0..piece.len(), if dilation <= DENSE { LINE_BLOCK } else { 1 }) {
            let width = (taps.len() - 1) * dilation + 1;
            let cells = &corner[(piece.start + taps.start) * dilation..];
            let to = &mut scratch[1 + taps.start..][..width];
            pooling.fold(isa, large, to, pooling.rows(cells, rows.taps, width), &[]);
            if dilation > 1 {
                (1..taps.len()).for_each(|tap| to[tap] = to[tap * dilation]);
            }
        }
        scratch[0] = if large { reduction.identity() } else { total[0] };
        match reduction {
            Reduction::Max => {
                let to = MatrixMut::new(&mut total, 1, 1, 1);
                isa.planes(reduction, to, Matrix::new(scratch, 1, terms, terms), 1.0, None);
            }
            Reduction::Average => {
                isa.fold(reduction, &mut total, Matrix::new(scratch, terms, 1, 1), &[]);
            }
        }
        blocks += f64::from(total[0]);
    }
    finish(if large { blocks as f32 } else { total[0] })
}

//! Windows too wide for a block of the general path, or too tall for its sums of bytes. Each is
//! reduced alone, a piece at a time.

use core::ops::Range;

use super::io::PoolIo;
use super::windows::{Pooling, Span};
use crate::driver::Part;
use crate::driver::cuts::pieces;
use crate::kernel::api::pool::PoolKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::pool::{LINE_BLOCK, Pooled, Reduction};
use crate::numeric::arith;

/// The widest dilation at which the columns between the taps are reduced too, to fill vectors.
const DENSE: usize = 8;

/// A running total, and the columns of a piece.
pub(super) const SCRATCH: usize = 1 + LINE_BLOCK * DENSE;

pub(super) fn run<T: Pooled>(
    io: impl PoolIo<T>,
    pooling: &Pooling<'_>,
    part: &mut Part<'_, T>,
    scratch: &mut [f32],
) {
    let geometry = pooling.geometry;
    for (index, channel) in part.channels.clone().enumerate() {
        let plane = geometry.plane(part.input, channel);
        for (row, to) in part.rows.clone().zip(part.output.row(index).chunks_mut(geometry.x.output))
        {
            let rows = pooling.y.at(row);
            for (column, to) in to.chunks_mut(1).enumerate() {
                let result = [window(io, pooling, plane, [rows, pooling.x.at(column)], scratch)];
                io.unpack(MatrixMut::new(to, 1, 1, 1), Matrix::new(&result, 1, 1, 1));
            }
        }
    }
}

fn window<T: Pooled>(
    io: impl PoolIo<T>,
    pooling: &Pooling<'_>,
    plane: &[T],
    [rows, columns]: [Span; 2],
    scratch: &mut [f32],
) -> f32 {
    let &Pooling { reduction, geometry, .. } = pooling;
    let (dilation, large) = (geometry.x.dilation, pooling.is_large(rows.taps, columns.taps));
    let finish = |total| match reduction {
        Reduction::Max => total,
        Reduction::Average => arith::mul(total, pooling.scale(rows.counted, columns.counted)),
    };
    if rows.taps == 0 || columns.taps == 0 {
        return finish(pooling.empty());
    }
    let (scratch, spare) = scratch.split_at_mut(SCRATCH);
    let corner = &plane[rows.first * geometry.x.input + columns.first..];
    let (mut total, mut blocks) = ([reduction.identity()], -0.0);
    // f32 holds the sum of a square block of bytes.
    let bands = pieces(0..rows.taps, if T::EXACT_TERMS.is_some() { LINE_BLOCK } else { rows.taps });
    let across = |band: Range<usize>| {
        pieces(0..columns.taps, LINE_BLOCK).map(move |piece| (band.clone(), piece))
    };
    for (band, piece) in bands.flat_map(across) {
        let terms = piece.len() + 1;
        for taps in pieces(0..piece.len(), if dilation <= DENSE { LINE_BLOCK } else { 1 }) {
            let width = (taps.len() - 1) * dilation + 1;
            let cells = &corner[(piece.start + taps.start) * dilation..];
            let to = &mut scratch[1 + taps.start..][..width];
            let cells = pooling.rows(cells, band.end, width).block(band.clone(), 0..width);
            pooling.fold_down(io, large, to, cells, spare);
            if dilation > 1 {
                (1..taps.len()).for_each(|tap| to[tap] = to[tap * dilation]);
            }
        }
        scratch[0] = if large { reduction.identity() } else { total[0] };
        match reduction {
            Reduction::Max => {
                let to = MatrixMut::new(&mut total, 1, 1, 1);
                io.f32_kernels().global(
                    reduction,
                    to,
                    Matrix::new(scratch, 1, terms, terms),
                    1.0,
                    None,
                );
            }
            Reduction::Average => {
                io.f32_kernels().fold(
                    reduction,
                    &mut total,
                    Matrix::new(scratch, terms, 1, 1),
                    &[],
                );
            }
        }
        blocks += f64::from(total[0]);
    }
    finish(if large { blocks as f32 } else { total[0] })
}

//! The kernels of `PoolAlgorithm::Auto`.

use crate::cpu::Portable;
use crate::kernel::Matrix;
use crate::kernel::api::pool::{Planes, PoolKernels, Sweep, SweepWindow, check_fold};
use crate::kernel::tiling::pool::in_fours;
use crate::layer::pool::Reduction;
use crate::numeric::arith;

impl PoolKernels for Portable {
    fn sweep(self, reduction: Reduction, mut sweep: Sweep<'_>) {
        sweep.check(reduction, sweep.window);
        let Sweep { window, from, inputs, pitch, padded, identities, bands, .. } = sweep;
        for plane in 0..from.rows() {
            let rows = bands.iter().flat_map(|band| (0..band.rows).map(move |row| (band, row)));
            for ((band, row), to) in rows.zip(sweep.to.row(plane).chunks_mut(sweep.to_pitch)) {
                let cells = |at| &from.row(plane)[at + row * pitch..][..inputs];
                let cells = band.starts.map(|start| start.map_or(&identities[..inputs], cells));
                let to = &mut to[..sweep.outputs];
                sweep_row(reduction, window, to, cells, padded[0]);
                scale(reduction, to, band.scales);
            }
        }
    }

    fn fold_from(
        self,
        reduction: Reduction,
        to: &mut [f32],
        initial: &[f32],
        from: Matrix<'_>,
        scales: &[f32],
    ) {
        check_fold(to, initial, &from, scales, 1);
        to.fill(reduction.identity());
        join_into(reduction, to, initial);
        if to.len() < 4 {
            // These fill no vector, so each column keeps its accumulator in a register.
            for (column, to) in to.iter_mut().enumerate() {
                *to = (0..from.rows())
                    .fold(*to, |acc, row| reduction.join(acc, from.row(row)[column]));
            }
        } else {
            (0..from.rows()).for_each(|row| join_into(reduction, to, from.row(row)));
        }
        scale(reduction, to, scales);
    }

    fn global(self, Planes { reduction, to, from, scale: factor }: Planes<'_>, _: Option<usize>) {
        let join = |a, b| reduction.join(a, b);
        let reduce = |plane: &[f32]| {
            let (groups, rest) = plane.as_chunks::<8>();
            let mut lanes = [reduction.identity(); 8];
            groups.iter().for_each(|group| join_into(reduction, &mut lanes, group));
            let (low, high) = lanes.split_at_mut(4);
            join_into(reduction, low, high);
            rest.iter().copied().fold(join(join(low[0], low[1]), join(low[2], low[3])), join)
        };
        in_fours(to, from, |four| {
            let mut results = four.map(reduce);
            scale(reduction, &mut results, &[factor; 4]);
            results
        });
    }
}

/// Reduces the windows over three rows, or at size 2 over the first and last.
fn sweep_row(
    reduction: Reduction,
    SweepWindow { size, stride }: SweepWindow,
    to: &mut [f32],
    [top, middle, bottom]: [&[f32]; 3],
    left_padding: bool,
) {
    let (identity, join) = (reduction.identity(), |a, b| reduction.join(a, b));
    let inside = top.iter().zip(middle).zip(bottom).map(|((&top, &middle), &bottom)| {
        join(if size == 3 { join(top, middle) } else { top }, bottom)
    });
    let mut columns = left_padding.then_some(identity).into_iter().chain(inside);
    let mut last = [identity; 3];
    for (index, to) in to.iter_mut().enumerate() {
        for _ in 0..if index == 0 { size } else { stride } {
            last = [last[1], last[2], columns.next().unwrap_or(identity)];
        }
        *to = join(if size == 3 { join(last[0], last[1]) } else { last[1] }, last[2]);
    }
}

#[inline]
fn join_into(reduction: Reduction, to: &mut [f32], cells: &[f32]) {
    to.iter_mut().zip(cells).for_each(|(to, &cell)| *to = reduction.join(*to, cell));
}

#[inline]
fn scale(reduction: Reduction, results: &mut [f32], scales: &[f32]) {
    if reduction == Reduction::Average {
        results.iter_mut().zip(scales).for_each(|(sum, &scale)| *sum = arith::mul(*sum, scale));
    }
}

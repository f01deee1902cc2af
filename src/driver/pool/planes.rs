//! One window that holds its whole plane.

use super::{Pooling, large};
use crate::cpu::Schedule;
use crate::driver::Part;
use crate::driver::cuts::pieces;
use crate::kernel::api::pool::{CellKernels, PoolKernels, Wide};
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::geometry::Geometry;
use crate::layer::pool::{NARROW_BLOCK, Reduction};
use crate::numeric::arith;

/// The planes of narrow cells whose results are encoded at once.
const RESULTS: usize = 512;

/// The planes of several blocks that are under way at once.
const TOTALS: usize = 16;

/// For narrow cells: results, and decoded blocks.
pub(super) fn scratch<T: Wide>(geometry: &Geometry) -> usize {
    if T::NARROW {
        RESULTS + (4 * geometry.in_plane().min(NARROW_BLOCK)).max(NARROW_BLOCK)
    } else {
        0
    }
}

/// Reduces each plane of `part` to its one output.
pub(super) fn run<T: Wide>(
    isa: impl CellKernels<T>,
    pooling: &Pooling<'_>,
    part: Part<'_, T>,
    scratch: &mut [f32],
) {
    let len = pooling.geometry.in_plane();
    let planes = &part.input[part.channels.start * len..];
    let planes = Matrix::new(planes, part.channels.len(), len, len);
    let scale = pooling.scale(pooling.y.at(0).counted, pooling.x.at(0).counted);
    match (T::rows_mut(part.output), T::rows(planes)) {
        (Ok(to), Some(planes)) => {
            floats(isa.floats(), pooling, to, planes, scale, part.core.schedule)
        }
        (Err(to), None) => narrow(isa, pooling, to, planes, scale, scratch),
        _ => unreachable!("the input and the output have one type"),
    }
}

#[inline]
fn floats(
    isa: impl PoolKernels,
    pooling: &Pooling<'_>,
    mut to: MatrixMut<'_>,
    planes: Matrix<'_>,
    scale: f32,
    schedule: Schedule,
) {
    if pooling.is_large(1, planes.columns()) {
        for index in 0..planes.rows() {
            to.row(index)[0] = arith::mul(large::plane_sum(isa, planes.row(index)), scale);
        }
        return;
    }
    // An in-order core waits for each new plane, so short planes fetch the next four. Within long
    // ones, only the oldest cores fail to follow four streams by themselves.
    let bytes = planes.pitch_bytes();
    let ahead = match bytes {
        ..=1024 => (arith::ARMV7 || schedule != Schedule::OutOfOrder).then_some(4 * bytes),
        _ => (arith::ARMV7 || schedule == Schedule::A53).then_some(256),
    };
    isa.planes(pooling.reduction, to, planes, scale, ahead);
}

fn narrow<T: Wide>(
    isa: impl CellKernels<T>,
    pooling: &Pooling<'_>,
    mut to: MatrixMut<'_, T>,
    planes: Matrix<'_, T>,
    scale: f32,
    scratch: &mut [f32],
) {
    let (len, (results, decoded)) = (planes.columns(), scratch.split_at_mut(RESULTS));
    for rows in pieces(0..planes.rows(), if len <= NARROW_BLOCK { RESULTS } else { TOTALS }) {
        let results = &mut results[..rows.len()];
        let mut reduce = |results: &mut [f32], cells, scale| {
            blocks(isa, pooling, results, planes.block(rows.clone(), cells), scale, decoded);
        };
        if len <= NARROW_BLOCK {
            reduce(results, 0..len, scale);
        } else {
            let mut totals = [f64::from(pooling.reduction.identity()); TOTALS];
            for cells in pieces(0..len, NARROW_BLOCK) {
                reduce(results, cells, 1.0);
                for (total, &block) in totals.iter_mut().zip(&*results) {
                    *total = match pooling.reduction {
                        Reduction::Max => arith::max(*total as f32, block).into(),
                        Reduction::Average => *total + f64::from(block),
                    };
                }
            }
            let scale = if pooling.reduction == Reduction::Max { 1.0 } else { scale };
            results.iter_mut().zip(totals).for_each(|(to, total)| *to = total as f32 * scale);
        }
        pooling.store(isa, to.block(rows, 0..1), Matrix::new(results, results.len(), 1, 1));
    }
}

/// `PoolKernels::planes` of one block of each plane.
fn blocks<T: Wide>(
    isa: impl CellKernels<T>,
    &Pooling { reduction, rescaling, .. }: &Pooling<'_>,
    to: &mut [f32],
    from: Matrix<'_, T>,
    scale: f32,
    decoded: &mut [f32],
) {
    if isa.totals(rescaling, reduction, to, from, scale) {
        return;
    }
    let len = from.columns();
    for rows in pieces(0..to.len(), (NARROW_BLOCK / len / 4).max(1) * 4) {
        let (count, to) = (rows.len(), &mut to[rows.clone()]);
        isa.decode(
            rescaling,
            MatrixMut::new(decoded, count, len, len),
            from.block(rows, 0..len),
            0,
        );
        let (to, from) = (MatrixMut::new(to, count, 1, 1), Matrix::new(decoded, count, len, len));
        isa.floats().planes(reduction, to, from, scale, None);
    }
}

//! The loops that pooling kernels share.

#![allow(
    dead_code,
    unused_imports,
    unused_macros,
    reason = "some targets have only portable kernels"
)]

mod global;
mod strips;

pub(in crate::kernel) use global::{BytePlanes, by_fours, in_fours};
pub(in crate::kernel) use strips::{Strip, sweep_strips};

use crate::kernel::api::pool::{Band, Sweep, check_alike};
use crate::kernel::{Matrix, MatrixMut};

/// Covers two matrices of one size with runs of whole groups of eight items, which may overlap. `run`
/// gets where each starts, and its groups. If the rows are too short, `short` gets the matrices.
#[inline(always)]
pub(in crate::kernel) fn in_eights<T: Copy, F: Copy>(
    to: MatrixMut<'_, T>,
    from: Matrix<'_, F>,
    run: impl Fn(*mut T, *const F, usize),
    short: impl FnOnce(MatrixMut<'_, T>, Matrix<'_, F>),
) {
    check_alike(&to, &from);
    let (rows, columns) = (to.rows(), to.columns());
    let adjoin = to.pitch_bytes() == columns * size_of::<T>()
        && from.pitch_bytes() == columns * size_of::<F>();
    let (rows, len) = if adjoin { (1, rows * columns) } else { (rows, columns) };
    if len < 8 {
        return short(to, from);
    }
    for row in 0..rows {
        let (to, from) = (to.row_ptr(row), from.row_ptr(row));
        run(to, from, len / 8);
        if !len.is_multiple_of(8) {
            run(to.wrapping_add(len - 8), from.wrapping_add(len - 8), 1);
        }
    }
}

/// Where one band of one plane of an f32 sweep starts.
pub(in crate::kernel) struct Start {
    pub rows: usize,
    pub from: [*const f32; 3],
    pub scales: *const f32,
    pub to: *mut f32,
}

impl Sweep<'_> {
    /// Where each band of a plane starts.
    #[inline(always)]
    pub(in crate::kernel) fn starts(&self, plane: usize) -> impl Iterator<Item = Start> {
        let (cells, mut next) = (self.from.row_ptr(plane), self.to.row_ptr(plane));
        let padding = self.identities.as_ptr();
        let row = move |start: Option<usize>| start.map_or(padding, |at| cells.wrapping_add(at));
        self.bands.iter().map(move |&Band { rows, starts: [top, middle, bottom], scales }| {
            let to = next;
            next = to.wrapping_add(rows * self.to_pitch);
            Start { rows, from: [row(top), row(middle), row(bottom)], scales: scales.as_ptr(), to }
        })
    }
}

//! The loop over the groups that are converted to or from f32.

use crate::kernel::api::pool::check_alike;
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

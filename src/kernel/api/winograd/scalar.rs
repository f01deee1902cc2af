//! The transforms of one column at a time, for rows narrower than a vector and for portable code.

use super::line::{OutputLine, Rows};
use super::transform::Transform;
use crate::kernel::api::epilogue::Epilogue;

/// # Safety
///
/// Each row has column `x`.
#[inline(always)]
pub(super) unsafe fn load_six<T: Copy>(from: Rows<T>, x: usize) -> [T; 6] {
    // SAFETY: the caller's contract.
    from.column(x).map(|from| unsafe { *from })
}

/// # Safety
///
/// Each row has column `x`, and is writable.
#[inline(always)]
pub(super) unsafe fn store_six<T>(to: Rows<T>, x: usize, points: [T; 6]) {
    for (to, point) in to.column(x).into_iter().zip(points) {
        // SAFETY: the caller's contract.
        unsafe { *to = point };
    }
}

/// # Safety
///
/// As [`WinogradKernels`](super::WinogradKernels), for any length.
#[inline(always)]
pub unsafe fn inputs_down<T: Transform>(from: [*const T; 6], to: Rows<T>, len: usize) {
    for x in 0..len {
        // SAFETY: by the contract, all twelve rows have this column.
        unsafe { store_six(to, x, T::points(from.map(|row| *row.add(x)))) };
    }
}

/// # Safety
///
/// As [`inputs_down`].
#[inline(always)]
pub unsafe fn outputs_down<T: Transform>(line: &OutputLine<T>, epilogue: &Epilogue<'_, T>) {
    let [bias, scale, shift, _] = line.values;
    for x in 0..line.len {
        // SAFETY: by the contract, every row has this column.
        unsafe {
            let outputs = T::biased_outputs(load_six(line.from, x), bias);
            for (row, output) in outputs.into_iter().enumerate().rev() {
                let residual = || *line.residual[row].add(x);
                let output = epilogue.scale_and_add(output, || [scale, shift], residual);
                *line.to[row].add(x) = epilogue.activation().apply(output);
            }
        }
    }
}

//! The transforms of one column at a time, for rows narrower than a vector and for portable code.

use super::line::OutputLine;
use super::transform::Transform;
use crate::kernel::api::epilogue::Epilogue;

/// # Safety
///
/// Six rows `pitch` bytes apart have an element at `first`.
#[inline(always)]
unsafe fn load_six<T: Copy>(first: *const T, pitch: usize) -> [T; 6] {
    // SAFETY: the caller's contract.
    [0, 1, 2, 3, 4, 5].map(|row| unsafe { *first.byte_add(row * pitch) })
}

/// # Safety
///
/// As [`load_six`].
#[inline(always)]
unsafe fn store_six<T>(first: *mut T, pitch: usize, points: [T; 6]) {
    for (row, point) in points.into_iter().enumerate() {
        // SAFETY: the caller's contract.
        unsafe { *first.byte_add(row * pitch) = point };
    }
}

/// # Safety
///
/// As [`WinogradKernels`](super::WinogradKernels), for any length.
#[inline(always)]
pub unsafe fn inputs_down<T: Transform>(from: [*const T; 6], to: *mut T, pitch: usize, len: usize) {
    for x in 0..len {
        // SAFETY: by the contract, all twelve rows have this column.
        unsafe { store_six(to.add(x), pitch, T::points(from.map(|row| *row.add(x)))) };
    }
}

/// # Safety
///
/// As [`inputs_down`].
#[inline(always)]
pub unsafe fn inputs_along<T: Transform>(from: *const T, to: *mut T, pitch: usize, tiles: usize) {
    for tile in 0..tiles {
        // SAFETY: by the contract, the line has this tile and the next, and each row room for it.
        unsafe { store_six(to.add(tile), pitch, T::points(*from.add(4 * tile).cast())) };
    }
}

/// # Safety
///
/// As [`inputs_down`].
#[inline(always)]
pub unsafe fn outputs_along<T: Transform>(from: *const T, pitch: usize, to: *mut T, tiles: usize) {
    for tile in 0..tiles {
        // SAFETY: by the contract, each row has this tile, and `to` four floats for it.
        unsafe { *to.add(4 * tile).cast() = T::outputs(load_six(from.add(tile), pitch)) };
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
            let outputs = T::biased_outputs(load_six(line.from.add(x), line.from_pitch), bias);
            for (row, output) in outputs.into_iter().enumerate().rev() {
                let output = epilogue.scale_and_add(
                    output,
                    || [scale, shift],
                    || *line.residual[row].add(x),
                );
                *line.to[row].add(x) = epilogue.activation().apply(output);
            }
        }
    }
}

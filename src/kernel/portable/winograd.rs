//! Winograd's transforms.

use super::Portable;
use crate::kernel::contract::epilogue::Epilogue;
use crate::kernel::contract::winograd::scalar::{self, SIX, outputs, points};
use crate::kernel::contract::winograd::{LineKernels, OutputLine};

impl LineKernels for Portable {
    #[inline(always)]
    unsafe fn inputs_down(
        self,
        from: [*const f32; 6],
        _: usize,
        to: *mut f32,
        to_pitch: usize,
        len: usize,
    ) {
        // SAFETY: the caller's contract.
        unsafe { scalar::inputs_down(from, to, to_pitch, len) }
    }

    unsafe fn inputs_along(self, from: *const f32, to: *mut f32, to_pitch: usize, tiles: usize) {
        for tile in 0..tiles {
            // SAFETY: by the contract, the line has this tile and the next, and each row room for it.
            unsafe {
                for (row, point) in points(*from.add(4 * tile).cast()).into_iter().enumerate() {
                    *to.byte_add(row * to_pitch).add(tile) = point;
                }
            }
        }
    }

    unsafe fn outputs_along(
        self,
        from: *const f32,
        [from_pitch, _]: [usize; 2],
        to: *mut f32,
        tiles: usize,
    ) {
        for tile in 0..tiles {
            // SAFETY: by the contract, each row has this tile, and `to` four floats for it.
            unsafe {
                *to.add(4 * tile).cast() =
                    outputs(SIX.map(|row| *from.byte_add(row * from_pitch).add(tile)))
            };
        }
    }

    #[inline(always)]
    unsafe fn outputs_down(self, line: &OutputLine, epilogue: &Epilogue<'_>) {
        // SAFETY: the caller's contract.
        unsafe { scalar::outputs_down(line, epilogue) }
    }
}

//! Converting between channels-last pixels and planes.

use super::deconv::InterleaveKernels;
use super::transpose::TransposeKernel;
use crate::cpu::Isa;
use crate::kernel::MatrixMut;

/// One channel of 8-bit pixels. Its bytes become `byte * scale + shift`, with both steps rounded to f32.
#[derive(Clone, Copy)]
pub(crate) struct Channel {
    /// The size of a pixel in bytes, which is at most 4.
    pub step: usize,
    /// The channel's offset in a pixel.
    pub byte: usize,
    pub scale: f32,
    pub shift: f32,
}

/// All that a transpose of any shape needs. Elements move as `u8`, `u16`, `f32` or `u64`, by their size.
pub(crate) trait MoveKernels<T>: InterleaveKernels<T> + TransposeKernel<T> {
    /// Copies each of the two to four channels of `pixels` to its row of `planes`.
    fn deinterleave(self, planes: MatrixMut<'_, T>, pixels: &[T]);
}

pub(crate) trait LayoutKernels<T = f32>: Isa {
    /// Fills `plane` from the start of `pixels`. It is faster if the slice goes on for 16 more bytes.
    fn normalize(self, plane: &mut [T], pixels: &[u8], channel: Channel);
}

/// Panics unless there are two to four planes, and `pixels` has exactly their elements.
#[inline]
pub(in crate::kernel) fn check_deinterleave<T: Copy>(planes: &MatrixMut<'_, T>, pixels: &[T]) {
    assert!((2..=4).contains(&planes.rows()) && planes.rows() * planes.columns() == pixels.len());
}

#[allow(dead_code, reason = "only vector kernels need them")]
impl Channel {
    /// How many of `len` outputs a kernel can make that loads 16 bytes of `pixels` for every four.
    #[inline]
    pub(in crate::kernel) fn vector_len(self, len: usize, pixels: &[u8]) -> usize {
        assert!(self.step <= 4 && self.byte < self.step);
        let loads = pixels.len().checked_sub(16).map_or(0, |last| last / (4 * self.step) + 1);
        4 * loads.min(len / 4)
    }

    /// The byte indices that widen this channel of four pixels to 32 bits. The upper three are out of range.
    #[inline]
    pub(in crate::kernel) fn widening_shuffle(self) -> [u32; 4] {
        [0, 1, 2, 3].map(|pixel| 0xffff_ff00 | (pixel * self.step + self.byte) as u32)
    }
}

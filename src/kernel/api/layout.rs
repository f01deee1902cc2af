//! Moving between interleaved pixels and planes.

use super::deconv::InterleaveKernels;
use super::gather::GatherKernel;
use super::transpose::TransposeKernel;
use crate::kernel::MatrixMut;

/// One channel of 8-bit pixels, and what becomes of it: a rounded product, then a rounded sum, in f32.
#[derive(Clone, Copy)]
pub(crate) struct Channel {
    /// The bytes of a pixel, at most 4, and which of them is the channel's.
    pub step: usize,
    pub byte: usize,
    pub scale: f32,
    pub shift: f32,
}

/// Four channels and more are a `turn`.
pub(crate) trait LayoutKernels<T = f32>:
    GatherKernel<T> + InterleaveKernels<T> + TransposeKernel<T>
{
    /// Deals `pixels` to the two or three rows of `planes`.
    fn split(self, planes: MatrixMut<'_, T>, pixels: &[T]);

    /// Fills `plane` from the first of `pixels`. It is faster if 16 more bytes follow them.
    fn normalize(self, plane: &mut [T], pixels: &[u8], channel: Channel);
}

/// Panics unless there are two or three planes, and `pixels` has just their floats.
#[inline]
pub(in crate::kernel) fn check_split<T: Copy>(planes: &MatrixMut<'_, T>, pixels: &[T]) {
    assert!((2..=3).contains(&planes.rows()) && planes.rows() * planes.columns() == pixels.len());
}

#[allow(dead_code, reason = "only vector kernels need them")]
impl Channel {
    /// How many of `len` outputs lie in whole fours of which each can load 16 bytes of `pixels`.
    #[inline]
    pub(in crate::kernel) fn loadable(self, len: usize, pixels: &[u8]) -> usize {
        assert!(self.step <= 4 && self.byte < self.step);
        let fours = pixels.len().checked_sub(16).map_or(0, |last| last / (4 * self.step) + 1);
        4 * fours.min(len / 4)
    }

    /// The shuffle of those bytes that widens the channel of four pixels to 32 bits.
    #[inline]
    pub(in crate::kernel) fn widening(self) -> [u32; 4] {
        [0, 1, 2, 3].map(|pixel| 0xffff_ff00 | (pixel * self.step + self.byte) as u32)
    }
}

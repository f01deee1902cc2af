//! Packed weights, as the microkernels take them.

use core::ops::Range;

use crate::kernel::Matrix;
use crate::kernel::api::gemm::{GemmElement, Microkernel};
use crate::layer::{SPARE_TAPS, Weights};

/// Some taps, and the spare ones, of the panels that hold `channels`.
#[inline]
pub(in crate::driver) fn panels<'a, T: GemmElement, K: Microkernel<T>>(
    weights: &'a Weights<T::Weight>,
    channels: &Range<usize>,
    taps: &Range<usize>,
) -> Matrix<'a, K::Cell> {
    let (first, pitch) = (channels.start / K::MR, weights.pitch() / K::KR);
    let cells = &bytemuck::cast_slice(weights.all())[first * pitch + taps.start * K::MR..];
    let count = channels.end.div_ceil(K::MR) - first;
    Matrix::new(cells, count, (taps.len() + SPARE_TAPS) * K::MR, pitch)
}

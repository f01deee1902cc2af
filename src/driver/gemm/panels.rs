//! Packed weights as the kernels take them.

use core::ops::Range;

use crate::cpu::Core;
use crate::driver::cuts::pieces;
use crate::kernel::Matrix;
use crate::kernel::api::gemm::{DOT, DenseKernels, Summand};
use crate::layer::weights::{PANEL, SPARE_TAPS, Weights};
use crate::numeric::element::Plain;

/// Some taps, and the spare ones, of the panels that hold `channels`.
#[inline]
pub(in crate::driver) fn block<'a, W: Plain, C: Plain>(
    weights: &'a Weights<W>,
    channels: &Range<usize>,
    taps: &Range<usize>,
) -> Matrix<'a, C> {
    let (first, pitch) =
        (channels.start / PANEL, weights.pitch() / (size_of::<C>() / size_of::<W>()));
    let (panels, columns) = (channels.end.div_ceil(PANEL) - first, taps.len() + SPARE_TAPS);
    Matrix::new(
        &bytemuck::cast_slice(weights.all())[first * pitch + taps.start * PANEL..],
        panels,
        columns * PANEL,
        pitch,
    )
}

/// Adds the taps of one pixel to `sums`, which has room for whole [`DOT`]s of the weights' channels.
#[inline]
pub(in crate::driver) fn dot<T: Summand, K: DenseKernels<T>>(
    isa: K,
    core: &Core,
    taps: &[K::Cell],
    weights: Matrix<'_, K::Cell>,
    sums: &mut [T::Bias],
) {
    let (sums, _) = sums.as_chunks_mut();
    for (index, panels) in pieces(0..weights.rows(), DOT / PANEL).enumerate() {
        isa.dot(core, taps, weights.block(panels, 0..weights.columns()), &mut sums[index]);
    }
}

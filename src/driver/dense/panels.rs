//! Packed weights as the kernels take them.

use core::ops::Range;

use crate::driver::cuts::pieces;
use crate::kernel::contract::dense::{DOT, DenseKernels};
use crate::kernel::{Core, Matrix};
use crate::weights::{PANEL, SPARE_TAPS, Weights};

/// Some taps, and the spare ones, of the panels that hold `channels`.
#[inline]
pub(in crate::driver) fn block<'a>(
    weights: &'a Weights,
    channels: &Range<usize>,
    taps: &Range<usize>,
) -> Matrix<'a> {
    let (first, pitch) = (channels.start / PANEL, weights.pitch());
    let (panels, columns) = (channels.end.div_ceil(PANEL) - first, taps.len() + SPARE_TAPS);
    Matrix::new(
        &weights.all()[first * pitch + taps.start * PANEL..],
        panels,
        columns * PANEL,
        pitch,
    )
}

/// Adds the taps of one pixel to `sums`, which has room for whole [`DOT`]s of the weights' channels.
#[inline]
pub(in crate::driver) fn dot(
    isa: impl DenseKernels,
    core: &Core,
    taps: &[f32],
    weights: Matrix<'_>,
    sums: &mut [f32],
) {
    let (sums, _) = sums.as_chunks_mut();
    for (index, panels) in pieces(0..weights.rows(), DOT / PANEL).enumerate() {
        isa.dot(core, taps, weights.block(panels, 0..weights.columns()), &mut sums[index]);
    }
}

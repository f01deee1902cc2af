//! What differs between floats and bytes.

use core::ops::Range;

use crate::driver::Part;
use crate::kernel::api::deconv::InterleaveKernels;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::numeric::element::{Item, Real};

/// The type of [`Part::finish`].
type LateEpilogue<T, K> = fn(&mut Part<'_, T>, K, &ConvLayer<T>, usize, Range<usize>);

/// The kernels of an instruction set, as a deconvolution of `T` uses them.
pub(crate) trait DeconvKernels<T: Item>: InterleaveKernels<T> {
    /// Applies the epilogue to outputs that were stored without it. A byte cannot hold an accumulator,
    /// so int8 has none and is requantised before it is stored.
    const LATE_EPILOGUE: Option<LateEpilogue<T, Self>>;

    /// The value that surrounds the input.
    fn padding(layer: &ConvLayer<T>) -> T;

    /// What to store for an accumulator, ahead of the late epilogue if there is one.
    fn stored(layer: &ConvLayer<T>, channel: usize, accumulator: T::Bias) -> T;

    fn copy(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>);
}

impl<T: Real, K: InterleaveKernels<T> + EpilogueKernel<T>> DeconvKernels<T> for K {
    const LATE_EPILOGUE: Option<LateEpilogue<T, K>> =
        Some(|part, isa, layer, index, pixels| part.finish(isa, layer, index, pixels));

    fn padding(_: &ConvLayer<T>) -> T {
        T::default()
    }

    #[inline]
    fn stored(_: &ConvLayer<T>, _: usize, accumulator: T) -> T {
        accumulator
    }

    #[inline]
    fn copy(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
        self.gather(to, from, 1);
    }
}

impl<K: InterleaveKernels<u8>> DeconvKernels<u8> for K {
    const LATE_EPILOGUE: Option<LateEpilogue<u8, K>> = None;

    fn padding(layer: &ConvLayer<u8>) -> u8 {
        layer.quant.input.zero_byte()
    }

    #[inline]
    fn stored(layer: &ConvLayer<u8>, channel: usize, accumulator: i32) -> u8 {
        layer.quant.apply(channel, accumulator)
    }

    #[inline]
    fn copy(self, mut to: MatrixMut<'_, u8>, from: Matrix<'_, u8>) {
        (0..from.rows()).for_each(|row| to.row(row).copy_from_slice(from.row(row)));
    }
}

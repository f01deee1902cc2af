//! What differs between floats and bytes.

use core::ops::Range;

use crate::driver::Part;
use crate::kernel::api::deconv::InterleaveKernels;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::numeric::element::{Item, Real};

pub(crate) trait Items<T: Item>: InterleaveKernels<T> {
    /// Whether a sum can be stored as it is, for [`finish`](Self::finish) to take its steps later.
    const BARE: bool;

    /// What surrounds the input.
    fn zero(layer: &ConvLayer<T>) -> T;

    /// What is stored where no tap reaches: the bias, which is bare if it can be.
    fn gap(layer: &ConvLayer<T>, channel: usize) -> T;

    fn copy(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>);

    /// [`Part::finish`].
    fn finish(
        self,
        part: &mut Part<'_, T>,
        layer: &ConvLayer<T>,
        index: usize,
        pixels: Range<usize>,
    );
}

impl<T: Real, K: InterleaveKernels<T> + EpilogueKernel<T>> Items<T> for K {
    const BARE: bool = true;

    fn zero(_: &ConvLayer<T>) -> T {
        T::default()
    }

    fn gap(layer: &ConvLayer<T>, channel: usize) -> T {
        layer.bias[channel]
    }

    #[inline]
    fn copy(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
        self.gather(to, from, 1);
    }

    #[inline]
    fn finish(
        self,
        part: &mut Part<'_, T>,
        layer: &ConvLayer<T>,
        index: usize,
        pixels: Range<usize>,
    ) {
        part.finish(self, layer, index, pixels);
    }
}

impl<K: InterleaveKernels<u8>> Items<u8> for K {
    const BARE: bool = false;

    fn zero(layer: &ConvLayer<u8>) -> u8 {
        layer.quant.input.zero_byte()
    }

    fn gap(layer: &ConvLayer<u8>, channel: usize) -> u8 {
        layer.quant.apply(channel, layer.bias[channel])
    }

    #[inline]
    fn copy(self, mut to: MatrixMut<'_, u8>, from: Matrix<'_, u8>) {
        (0..from.rows()).for_each(|row| to.row(row).copy_from_slice(from.row(row)));
    }

    fn finish(self, _: &mut Part<'_, u8>, _: &ConvLayer<u8>, _: usize, _: Range<usize>) {
        unreachable!("bytes are never bare");
    }
}

//! What differs between floats and bytes.

use alloc::boxed::Box;
use core::ops::Range;

use crate::driver::{Driver, Part};
use crate::kernel::api::deconv::InterleaveKernels;
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::gemm::GemmElement;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::ConvLayer;
use crate::numeric::arith::ARMV7;
use crate::numeric::{Item, Real};

/// The driver of a deconvolution, or of one of its subconvolutions.
pub(crate) type ConvDriver<T> = Box<dyn Driver<ConvLayer<T>, T>>;

/// The type of [`Part::apply_epilogue`].
type LateEpilogue<T, K> = fn(&mut Part<'_, T>, K, &ConvLayer<T>, usize, Range<usize>);

/// The kernels of an instruction set, as a deconvolution of `T` uses them.
pub(crate) trait DeconvKernels<T: Item>: InterleaveKernels<T> {
    /// Applies the epilogue to outputs that were stored without it. A byte cannot hold an accumulator,
    /// so int8 has none and is requantised before it is stored.
    const LATE_EPILOGUE: Option<LateEpilogue<T, Self>>;

    /// The value that surrounds the input.
    fn padding(layer: &ConvLayer<T>) -> T;

    /// What to store for an accumulator, ahead of the late epilogue if there is one.
    fn stored(layer: &ConvLayer<T>, channel: usize, accumulator: T::Accumulator) -> T;

    fn copy(self, to: MatrixMut<'_, T>, from: Matrix<'_, T>);
}

impl<T: Real, K: InterleaveKernels<T> + EpilogueKernel<T>> DeconvKernels<T> for K {
    const LATE_EPILOGUE: Option<LateEpilogue<T, K>> =
        Some(|part, isa, layer, index, pixels| part.apply_epilogue(isa, layer, index, pixels));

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

/// What the [GEMV path](super::gemv) needs to know of an element type.
pub(crate) trait GemvElement: GemmElement {
    fn are_finite(weights: &[Self::Weight]) -> bool;

    /// The zero point of each output channel's weights, or none if all are zero.
    #[inline]
    fn weight_zeros_of(_layer: &ConvLayer<Self>) -> &[i8] {
        &[]
    }

    /// An input as the GEMV takes it.
    fn packed(layer: &ConvLayer<Self>, input: Self) -> Self;

    /// The accumulators before the first tap. `padding` is the GEMV of a column of padding.
    fn starts<const N: usize>(
        biases: [Self::Accumulator; N],
        padding: impl FnOnce() -> [Self::Accumulator; N],
    ) -> [Self::Accumulator; N];

    fn any_negative_zero(accumulators: &[Self::Accumulator]) -> bool;
}

macro_rules! float_gemv {
    ($float:ty, $negative_zero:expr) => {
        impl GemvElement for $float {
            fn are_finite(weights: &[Self]) -> bool {
                weights.iter().fold(true, |all, weight| all & weight.is_finite())
            }

            #[inline]
            fn packed(_: &ConvLayer<Self>, input: Self) -> Self {
                input
            }

            /// On armv7 even a product of zero flushes a subnormal bias.
            #[inline]
            fn starts<const N: usize>(
                biases: [Self; N],
                _: impl FnOnce() -> [Self; N],
            ) -> [Self; N] {
                if ARMV7 { biases.map(Real::flush) } else { biases }
            }

            #[inline]
            fn any_negative_zero(accumulators: &[Self]) -> bool {
                accumulators.iter().fold(false, |any, x| any | (x.to_bits() == $negative_zero))
            }
        }
    };
}

float_gemv!(f32, 1 << 31);
#[cfg(feature = "f16")]
float_gemv!(half::f16, 1 << 15);

impl GemvElement for u8 {
    fn are_finite(_: &[i8]) -> bool {
        true
    }

    #[inline]
    fn weight_zeros_of(layer: &ConvLayer<u8>) -> &[i8] {
        &layer.quant.weight_zeros
    }

    /// The GEMV multiplies signed bytes, with their zero point left in.
    #[inline]
    fn packed(layer: &ConvLayer<u8>, input: u8) -> u8 {
        input ^ layer.quant.input.flip
    }

    /// Takes the zero point's products out. That may wrap, since the whole sum does not.
    #[inline]
    fn starts<const N: usize>(biases: [i32; N], padding: impl FnOnce() -> [i32; N]) -> [i32; N] {
        let padding = padding();
        core::array::from_fn(|lane| biases[lane].wrapping_sub(padding[lane]))
    }

    #[inline]
    fn any_negative_zero(_: &[i32]) -> bool {
        false
    }
}

//! How each element type keeps its bits when a [`Band`] leaves out taps over padding. Floats check their
//! sums. In int8 such a tap adds its weight times the input's zero point, which moves to the bias.

use alloc::vec::Vec;

use super::element::ConvKernel;
use super::matmul::GemmFloat;
use crate::base::{Result, buffer};
use crate::driver::Part;
use crate::driver::bands::{self, Band};
use crate::kernel::api::epilogue::EpilogueKernel;
use crate::kernel::api::gemm::{GemmElement, Microkernel};
use crate::kernel::api::transpose::TransposeKernel;
use crate::layer::ConvLayer;

pub(crate) trait SkippingKernel<T: GemmElement>: ConvKernel<T> {
    /// What each tap of the kernel adds to each output channel over padding, as `[tap][channel]`. It is empty
    /// for floats, and `None` if the layer must keep all its taps. The layer still has its plain weights.
    fn padding_terms(layer: &ConvLayer<T>) -> Result<Option<Vec<T::Accumulator>>>;

    /// Adds the terms of one tap.
    fn add_terms(_bias: &mut [T::Accumulator], _terms: &[T::Accumulator]) {}

    /// Completes a part that ran `bare` and without some taps, unless it must run again with all.
    fn finish(self, _layer: &ConvLayer<T>, _part: Part<'_, T>) -> bool {
        true
    }
}

/// Turns the `bias` of a whole kernel, of `width` columns, into that of a band.
pub(super) fn add_skipped<T: GemmElement, K: SkippingKernel<T>>(
    bias: &mut [T::Accumulator],
    terms: &[T::Accumulator],
    band: &Band,
    width: usize,
) {
    for (tap, terms) in terms.chunks(bias.len()).enumerate() {
        if !band.indices(width).any(|kept| kept == tap) {
            <K as SkippingKernel<T>>::add_terms(bias, terms);
        }
    }
}

impl<T: GemmFloat, K> SkippingKernel<T> for K
where
    K: Microkernel<T, Cell = T> + EpilogueKernel<T> + TransposeKernel<T>,
{
    fn padding_terms(layer: &ConvLayer<T>) -> Result<Option<Vec<T>>> {
        Ok(bands::are_finite(layer).then(Vec::new))
    }

    fn finish(self, layer: &ConvLayer<T>, part: Part<'_, T>) -> bool {
        bands::finish(self, layer, part)
    }
}

impl<K: Microkernel<u8>> SkippingKernel<u8> for K {
    fn padding_terms(layer: &ConvLayer<u8>) -> Result<Option<Vec<i32>>> {
        let (area, channels) = (layer.weights.taps() / layer.depth(), layer.out_channels);
        let mut terms = buffer::filled("bias", &[area, channels], 0i32)?;
        for channel in 0..channels {
            let (filter, zero) =
                (layer.filter(channel), i32::from(layer.quant.weight_zero(channel)));
            // They could become neighbours, which `Requantize::pairs_fit` would not know.
            if filter.iter().filter(|&&weight| weight == i8::MIN).count() > 1 {
                return Ok(None);
            }
            for tap in 0..area {
                let weights =
                    filter[tap..].iter().step_by(area).map(|&weight| i32::from(weight) - zero);
                let sum = weights.fold(0, i32::wrapping_add);
                terms[tap * channels + channel] = sum.wrapping_mul(layer.quant.input.zero.into());
            }
        }
        Ok(Some(terms))
    }

    fn add_terms(bias: &mut [i32], terms: &[i32]) {
        bias.iter_mut().zip(terms).for_each(|(bias, &term)| *bias = bias.wrapping_add(term));
    }
}

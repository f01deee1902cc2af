//! Weights that do not fit a byte once their zero point is subtracted.
//!
//! Such a filter is the sum of two or three that do, and the kernels go over its window once for each.
//! Summing the window for the zero point would take as long.

use core::ops::Range;

use crate::base::{Result, buffer};
use crate::layer::{ConvLayer, Weights};

/// No term is -128, two of which would overflow the kernels that add pairs in i16.
const LARGEST: i16 = 127;

/// Each filter of the layer as its terms, one after another.
pub(super) fn split(layer: &ConvLayer<u8>) -> Result<Weights<i8>> {
    let centred = |channel: usize| {
        let zero = i16::from(layer.quant.weight_zero(channel));
        layer.filter(channel).iter().map(move |&weight| i16::from(weight) - zero)
    };
    let largest = (0..layer.out_channels).flat_map(centred).map(i16::abs).max();
    let (terms, taps) = (if largest > Some(2 * LARGEST) { 3 } else { 2 }, layer.weights.taps());
    let mut all = buffer::filled("weights", &[layer.out_channels, terms, taps], 0)?;
    for (channel, filter) in all.chunks_mut(terms * taps).enumerate() {
        for (tap, mut rest) in centred(channel).enumerate() {
            for term in filter[tap..].iter_mut().step_by(taps) {
                *term = rest.clamp(-LARGEST, LARGEST) as i8;
                rest -= i16::from(*term);
            }
        }
    }
    Ok(Weights::plain(all, terms * taps))
}

/// The first of `channels`, up to where they start or cease to have a zero point, and whether they have one.
#[inline]
pub(super) fn first_run(zeros: &[i8], channels: Range<usize>) -> (Range<usize>, bool) {
    let has_zero = zeros[channels.start] != 0;
    let len = zeros[channels.clone()].iter().take_while(|&&zero| (zero != 0) == has_zero).count();
    (channels.start..channels.start + len, has_zero)
}

//! A layer's packed filters, with the constants that requantise each channel.

use alloc::vec::Vec;

use super::packing::{Packing, Steps};
use crate::base::{Result, buffer};
use crate::layer::{ConvLayer, Weights};
use crate::quant::{Fused, ROUNDER, Requantizer};

/// A faster method that is exact for a channel, as the number of its bit in [`Channel::shortcuts`].
/// They are kept by channel because layers often have a few nearly dead channels with huge biases.
#[derive(Clone, Copy)]
pub(crate) enum Shortcut {
    /// Every sum is below 2^22, and every scaled one below 32,000. Accumulators start from the bits of
    /// [`ROUNDER`], so they are floats without a conversion.
    SmallSums,
    /// Only with `SmallSums`: one multiply-add converts, scales and rounds, with a [`Fused`]'s
    /// constants.
    Fused,
    /// The three products of each row of an unrolled 3x3 kernel can be added in 16 bits.
    RowsFitI16,
}

impl Shortcut {
    pub const fn mask(self) -> u32 {
        1 << self as u32
    }
}

/// The requantisation of one channel.
#[repr(C, align(8))]
pub(crate) struct Channel {
    /// What an accumulator starts from, splat over a vector.
    pub start: [i32; 4],
    /// What is added after the multiplier, splat over a vector. It is [`ROUNDER`] unless fused.
    pub addend: [f32; 4],
    pub multiplier: f32,
    pub shortcuts: u32,
}

impl Channel {
    #[inline]
    pub(in crate::kernel) fn has(&self, shortcut: Shortcut) -> bool {
        self.shortcuts & shortcut.mask() != 0
    }

    /// The start of a channel that is not fused, without the bits of [`ROUNDER`].
    #[inline]
    pub(in crate::kernel) fn integer_start(&self) -> i32 {
        let rounder = if self.has(Shortcut::SmallSums) { ROUNDER.to_bits() } else { 0 };
        self.start[0].wrapping_sub(rounder as i32)
    }
}

/// The part of the requantisation that all channels share. asm splats each of its four words.
#[repr(C, align(16))]
pub(crate) struct Bounds {
    rounder: f32,
    /// The bounds of the output, less its zero point.
    pub lower: [i16; 2],
    pub upper: [i16; 2],
    /// The byte of that zero point.
    pub zero: [u8; 4],
}

/// Filters in one of the layouts `P`. The fields are private because kernels trust them to agree.
pub(crate) struct Filters<P> {
    packing: P,
    steps: Steps,
    weights: Vec<i8>,
    channels: Vec<Channel>,
    bounds: Bounds,
}

impl<P: Packing> Filters<P> {
    /// Packs `filters` in place of the layer's own, for kernels that may [complement their
    /// input](super::Int8DepthwiseKernels::COMPLEMENTS_INPUT). `fuses` says which channels are worth a
    /// search for [`Fused`] constants.
    pub fn new(
        layer: &ConvLayer<u8>,
        filters: &Weights<i8>,
        complements_input: bool,
        fuses: &dyn Fn(usize) -> bool,
    ) -> Result<Self> {
        let (packing, steps) = P::choose(&layer.window, filters);
        let weights = steps.pack(filters)?;
        let (channels, bounds) = requantization(layer, filters, &steps, complements_input, fuses)?;
        Ok(Self { packing, steps, weights, channels, bounds })
    }

    #[inline]
    pub fn packing(&self) -> P {
        self.packing
    }

    #[inline]
    pub fn steps(&self) -> &Steps {
        &self.steps
    }

    /// The packed filter and the requantisation of each channel, and what they share.
    #[inline]
    pub(in crate::kernel) fn parts(&self) -> (&[i8], &[Channel], &Bounds) {
        (&self.weights, &self.channels, &self.bounds)
    }
}

fn requantization(
    layer: &ConvLayer<u8>,
    filters: &Weights<i8>,
    steps: &Steps,
    complements_input: bool,
    fuses: &dyn Fn(usize) -> bool,
) -> Result<(Vec<Channel>, Bounds)> {
    let (quant, mut channels) = (&layer.quant, buffer::reserve("multipliers", layer.out_channels)?);
    let [lower, upper] =
        [quant.lower, quant.upper].map(|bound| i16::from(bound) - i16::from(quant.output.zero));
    let magnitude = |weights: &[i8]| weights.iter().map(|&w| i64::from(w).abs()).sum::<i64>();
    let mut find = Fused::finder(lower.into()..=upper.into());
    for (channel, filter) in filters.all().chunks(filters.taps()).enumerate() {
        let (bias, multiplier) = (layer.bias[channel], quant.multipliers[channel]);
        let max_sum = i64::from(bias).abs() + 255 * magnitude(filter);
        let small = quant.small || Requantizer::is_small(multiplier, max_sum);
        let fused = (small && fuses(channel)).then(|| find(multiplier, max_sum)).flatten();
        let rows_fit = steps.are_rows_of_3() && filter.chunks(3).all(|row| magnitude(row) < 256);
        let shortcuts = (u32::from(small) * Shortcut::SmallSums.mask())
            | (u32::from(fused.is_some()) * Shortcut::Fused.mask())
            | (u32::from(rows_fit) * Shortcut::RowsFitI16.mask());

        let Fused { lift, multiplier, addend } =
            fused.unwrap_or(Fused { lift: 0, multiplier, addend: ROUNDER });
        let mut start = quant.fold_zero_point(bias, filter, 0).wrapping_add(lift);
        if complements_input {
            // `!x` is one less than `-x`, so each negative weight loses its magnitude.
            start = filter.iter().fold(start, |start, &w| start.wrapping_sub(w.min(0).into()));
        }
        if small {
            start = start.wrapping_add(ROUNDER.to_bits() as i32);
        }
        channels.push(Channel { start: [start; 4], addend: [addend; 4], multiplier, shortcuts });
    }
    let zero = [quant.output.zero as u8 ^ quant.output.flip; 4];
    Ok((channels, Bounds { rounder: ROUNDER, lower: [lower; 2], upper: [upper; 2], zero }))
}

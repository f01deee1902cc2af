//! The filters of a layer, as the steps that a kernel takes through them.

use alloc::vec::Vec;

use super::FlatKernels;
use crate::base::buffer;
use crate::base::error::Result;
use crate::kernel::api::depthwise::RUN_TILE;
use crate::layer::ConvLayer;
use crate::layer::geometry::Window;
use crate::quant::fused::Fused;
use crate::quant::params::ROUNDER;
use crate::quant::requantizer::Requantizer;

/// What one step of a sum takes. Zero weights fill a step that lacks taps.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "only aarch64 has them all")]
pub(crate) enum Form {
    /// Neighbours in a row, from one offset: up to three, or four if outputs are two bytes apart. Its
    /// weights are four bytes, and then the same moved up by one, for the next output.
    Quads,
    /// Any two taps, each with an offset and a weight. Their products are added in 16 bits, so they
    /// are never both -128.
    Pairs,
    /// A row of a kernel of 3x3 or 5x5, from one offset. The weights are those of its `Pairs`.
    Square,
}

/// What leads from the products of one channel to its outputs.
#[repr(C, align(8))]
pub(crate) struct Channel {
    /// What a sum starts from, as a whole vector. If `SMALL`, it includes the bits of [`ROUNDER`].
    pub start: [i32; 4],
    /// What follows the multiplier, as a whole vector: `ROUNDER`, unless `FUSED`.
    pub addend: [f32; 4],
    pub multiplier: f32,
    /// The short cuts that are exact. They are kept by channel because a few nearly dead ones, with
    /// huge biases, are common.
    pub flags: u32,
}

impl Channel {
    /// Every sum is below 2^22, and every scaled one below 32,000.
    pub const SMALL: u32 = 1;
    /// Only with `SMALL`: the numbers are those of a [`Fused`].
    pub const FUSED: u32 = 2;
    /// In a [`Form::Square`] of 3x3, the products of each row can be added in 16 bits.
    pub const ROWS_FIT: u32 = 4;

    /// What a sum starts from, as a plain integer, unless it is `FUSED`.
    #[inline]
    pub(in crate::kernel) fn plain_start(&self) -> i32 {
        self.start[0].wrapping_sub(((self.flags & Self::SMALL) * ROUNDER.to_bits()) as i32)
    }
}

/// The rest of the requantisation, which asm loads as four words into every lane.
#[repr(C, align(16))]
pub(crate) struct Bounds {
    rounder: f32,
    /// Less the output's zero point.
    pub lower: [i16; 2],
    pub upper: [i16; 2],
    /// The byte of that zero point.
    pub zero: [u8; 4],
}

pub(crate) struct Filters {
    form: Form,
    kernel: [usize; 2],
    /// The most taps of a step.
    span: usize,
    across: usize,
    pub(super) steps: usize,
    /// The weights of each channel in turn, `pitch` apart.
    pub(super) weights: Vec<i8>,
    pub(super) pitch: usize,
    pub(super) channels: Vec<Channel>,
    pub(super) bounds: Bounds,
}

impl Filters {
    pub fn new<K: FlatKernels>(layer: &ConvLayer<u8>) -> Result<Self> {
        let Window { kernel, stride: [_, stride], dilation: [_, dilation], .. } = layer.window;
        let (count, area) = (layer.out_channels, layer.weights.taps());
        let filters = || layer.weights.all().chunks(area);
        let neighbours = dilation == 1 && stride <= 2;
        let (form, span, across) = match K::FORM {
            Form::Quads if neighbours => (Form::Quads, 2 + stride, stride),
            Form::Quads => (Form::Quads, 1, 1),
            _ if filters().any(|filter| filter.as_chunks().0.contains(&[i8::MIN; 2])) => {
                (Form::Pairs, 1, 1)
            }
            Form::Square if neighbours && matches!(kernel, [3, 3] | [5, 5]) => {
                (Form::Square, kernel[1], stride)
            }
            _ => (Form::Pairs, 2, 1),
        };
        // The taps that steps are cut from, and the bytes of a step.
        let [line, bytes] = match form {
            Form::Quads => [kernel[1], 8],
            Form::Pairs => [area, 2],
            Form::Square => [span, span],
        };
        let steps = area / line * line.div_ceil(span);
        let mut weights = buffer::filled("packed weights", &[count, steps, bytes], 0)?;
        let groups = layer.weights.all().chunks(line).flat_map(|line| line.chunks(span));
        for (step, taps) in weights.chunks_mut(bytes).zip(groups) {
            step[..taps.len()].copy_from_slice(taps);
            if form == Form::Quads {
                step.copy_within(..3, 5);
            }
        }

        let (quant, mut channels) = (&layer.quant, buffer::reserve("multipliers", count)?);
        let [lower, upper] = [quant.lower, quant.upper]
            .map(|bound| [i16::from(bound) - i16::from(quant.output.zero); 2]);
        for (channel, filter) in filters().enumerate() {
            let total = |part: fn(i64) -> i64| -> i64 {
                filter.iter().map(|&weight| part(weight.into())).sum()
            };
            let furthest = i64::from(layer.bias[channel]).abs() + 255 * total(i64::abs);
            let multiplier = quant.multipliers[channel];
            let small = quant.small || Requantizer::is_small(multiplier, furthest);
            let lost = if K::COMPLEMENTS { total(|weight| -weight.min(0)) as i32 } else { 0 };
            let rounder = if small { ROUNDER.to_bits() as i32 } else { 0 };
            let start = quant
                .fold_zero_point(layer.bias[channel], layer.filter(channel))
                .wrapping_add(lost)
                .wrapping_add(rounder);
            let find = || Fused::find(multiplier, lower[0].into()..=upper[0].into(), furthest);
            let fused = (K::FUSES && small).then(find).flatten();
            let fits = |row: &[i8]| row.iter().map(|&w| i32::from(w).abs()).sum::<i32>() < 256;
            let rows_fit = form == Form::Square && area == 9 && filter.chunks(3).all(fits);
            let flags = (u32::from(small) * Channel::SMALL)
                | (u32::from(fused.is_some()) * Channel::FUSED)
                | (u32::from(rows_fit) * Channel::ROWS_FIT);
            let Fused { lift, multiplier, addend } =
                fused.unwrap_or(Fused { lift: 0, multiplier, addend: ROUNDER });
            let (start, addend) = ([start.wrapping_add(lift); 4], [addend; 4]);
            channels.push(Channel { start, addend, multiplier, flags });
        }
        let bounds = Bounds {
            rounder: ROUNDER,
            lower,
            upper,
            zero: [quant.output.zero as u8 ^ quant.output.flip; 4],
        };
        Ok(Self {
            form,
            kernel,
            span,
            across,
            steps,
            weights,
            pitch: steps * bytes,
            channels,
            bounds,
        })
    }

    #[inline]
    pub fn form(&self) -> Form {
        self.form
    }

    /// The staged bytes from one output to the next: 2 where the kernel itself takes that stride.
    #[inline]
    pub fn across(&self) -> usize {
        self.across
    }

    /// The steps of a sum.
    #[inline]
    #[allow(dead_code, reason = "only asm unrolls them")]
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// How many [`taps`](Self::taps) there are.
    #[inline]
    pub fn offsets(&self) -> usize {
        self.steps * (1 + usize::from(self.form == Form::Pairs)) + 1
    }

    /// The offsets of the steps, given that of each `[row, column]`. Then the next tile's first, to load
    /// ahead from.
    pub fn taps(&self, offset: impl Fn([usize; 2]) -> usize) -> impl Iterator<Item = usize> {
        let [rows, columns] = self.kernel;
        let (skip, repeat) =
            if self.form == Form::Pairs { (1, 2 / self.span) } else { (self.span, 1) };
        let row = move |row| (0..columns).step_by(skip).map(move |column| [row, column]);
        let taps = (0..rows).flat_map(row).flat_map(move |tap| core::iter::repeat_n(tap, repeat));
        taps.map(offset).chain(core::iter::repeat(RUN_TILE * self.across)).take(self.offsets())
    }
}

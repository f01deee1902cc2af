//! Where a layer's windows lie on an input.

use core::ops::Range;

use crate::layer::pool::{LARGE_WINDOW, PoolLayer, Reduction, Windows};
use crate::layer::{Axis, Geometry};
use crate::quant::Rescale;

/// A layer on an input of one size. It is the same for every element type, so it is compiled once.
pub(super) struct Pooling<'a> {
    pub reduction: Reduction,
    pub rescaling: &'a dyn Rescale,
    pub geometry: &'a Geometry,
    pub y: Spans<'a>,
    pub x: Spans<'a>,
}

impl<'a> Pooling<'a> {
    pub fn new<R: Rescale>(layer: &'a PoolLayer<R>, geometry: &'a Geometry) -> Self {
        let adaptive = matches!(layer.windows, Windows::Adaptive(_));
        let spans = |axis: &'a Axis| Spans {
            axis,
            uneven: adaptive && !axis.input.is_multiple_of(axis.output),
            count_padding: layer.count_include_pad,
        };
        let (y, x) = (spans(&geometry.y), spans(&geometry.x));
        Self { reduction: layer.reduction, rescaling: &layer.rescaling, geometry, y, x }
    }

    /// Whether a window with so many rows and columns inside the input is summed in blocks.
    #[inline]
    pub fn is_large(&self, rows: usize, columns: usize) -> bool {
        self.reduction == Reduction::Average && rows.saturating_mul(columns) > LARGE_WINDOW
    }

    /// What a window that misses the input reduces to.
    pub fn empty(&self) -> f32 {
        if self.reduction == Reduction::Max { f32::NEG_INFINITY } else { 0.0 }
    }

    /// The factor of a sum whose divisor counts `rows` by `columns`.
    #[inline]
    pub fn scale(&self, rows: f32, columns: f32) -> f32 {
        self.rescaling.multiplier(rows * columns)
    }
}

/// The taps of one window that lie inside the input.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    /// The input under the first tap, if there is one.
    pub first: usize,
    pub taps: usize,
    /// What they count for in a divisor.
    pub counted: f32,
}

impl Span {
    /// At most `most` of the taps that follow the first `skip`.
    #[inline]
    pub fn part(self, skip: usize, most: usize, dilation: usize) -> Self {
        let skip = skip.min(self.taps);
        Self { first: self.first + skip * dilation, taps: most.min(self.taps - skip), ..self }
    }
}

/// The windows along one axis.
pub(super) struct Spans<'a> {
    axis: &'a Axis,
    /// Adaptive windows whose number does not divide the input, so that `axis` only bounds them.
    uneven: bool,
    count_padding: bool,
}

impl Spans<'_> {
    #[inline]
    pub fn at(&self, output: usize) -> Span {
        let axis = self.axis;
        let first = (output * axis.stride).wrapping_sub(axis.before);
        if !self.uneven && first < axis.input && self.extent() <= axis.input - first {
            return Span { first, taps: axis.kernel, counted: axis.kernel as f32 };
        }
        self.irregular(output)
    }

    fn irregular(&self, output: usize) -> Span {
        let axis = self.axis;
        if self.uneven {
            let inputs = self.under(output..output + 1);
            return Span { first: inputs.start, taps: inputs.len(), counted: inputs.len() as f32 };
        }
        let taps = axis.taps(output);
        let counted = if self.count_padding { axis.padded_taps(output) } else { taps.len() };
        let first = axis.position(output, taps.start).unwrap_or(0);
        Span { first, taps: taps.len(), counted: counted as f32 }
    }

    /// The inputs from where the first of `outputs` starts to where the last ends.
    pub fn under(&self, outputs: Range<usize>) -> Range<usize> {
        let &Axis { input, output, stride, before, .. } = self.axis;
        if self.uneven {
            // The floor of `index * input / output`, or with `output - 1` added the ceiling.
            let share = |index: usize, round: usize| {
                let scaled = index as u128 * input as u128 + round as u128;
                usize::try_from(scaled)
                    .map_or_else(|_| (scaled / output as u128) as usize, |small| small / output)
            };
            return share(outputs.start, 0)..share(outputs.end, output - 1);
        }
        let clip = |cell: usize| cell.saturating_sub(before).min(input);
        clip(outputs.start * stride)..clip((outputs.end - 1) * stride + self.extent())
    }

    /// The most cells from a window's first tap to its last.
    #[inline]
    pub fn extent(&self) -> usize {
        self.axis.extent() + usize::from(self.uneven)
    }

    /// No window has more taps inside the input.
    pub fn most_taps(&self) -> usize {
        (self.axis.kernel + usize::from(self.uneven)).min(self.axis.input)
    }

    /// Whether there is one window, and it holds every input.
    pub fn is_whole(&self) -> bool {
        self.axis.output == 1 && self.at(0).taps == self.axis.input
    }

    /// Whether the windows are evenly spaced and have no gaps.
    pub fn is_plain(&self) -> bool {
        !self.uneven && self.axis.dilation == 1
    }
}

//! The inputs under each output, along one axis.

use core::ops::Range;

use crate::layer::geometry::Axis;
use crate::layer::pool::{PoolLayer, Windows};

/// The taps of one window that lie inside the input.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// The input under the first, if there is any.
    pub first: usize,
    pub taps: usize,
    /// What they count for in a divisor.
    pub counted: f32,
}

pub(super) struct Spans<'a> {
    axis: &'a Axis,
    /// Adaptive windows whose number does not divide the input, so that `axis` only bounds them.
    uneven: bool,
    count_padding: bool,
}

impl<'a> Spans<'a> {
    pub fn new(layer: &PoolLayer, axis: &'a Axis) -> Self {
        let uneven = matches!(layer.windows, Windows::Adaptive(_))
            && !axis.input.is_multiple_of(axis.output);
        Self { axis, uneven, count_padding: layer.count_include_pad }
    }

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
        (self.axis.kernel - 1) * self.axis.dilation + 1 + usize::from(self.uneven)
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

//! Undilated windows along one axis.

use core::ops::Range;

use crate::layer::Axis;
use crate::layer::pool::PoolLayer;

/// The inputs under one output. There is at least one.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: usize,
    pub len: usize,
    /// What they count for in an average's divisor.
    pub counted: usize,
}

/// An axis, and the outputs on it whose windows are whole.
pub(super) struct Spans {
    pub axis: Axis,
    pub whole: Range<usize>,
    count_include_pad: bool,
}

impl Spans {
    pub fn new(layer: &PoolLayer, axis: Axis) -> Self {
        Self { axis, whole: axis.whole(), count_include_pad: layer.count_include_pad }
    }

    #[inline]
    pub fn at(&self, output: usize) -> Span {
        let Axis { input, kernel, stride, before, after, .. } = self.axis;
        let first = output * stride;
        let start = first.saturating_sub(before);
        let len = (first + kernel - before).min(input) - start;
        let padded = kernel.min(before + input + after - first);
        Span { start, len, counted: if self.count_include_pad { padded } else { len } }
    }
}

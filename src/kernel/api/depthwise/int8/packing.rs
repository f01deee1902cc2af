//! The layouts of packed int8 weights.
//!
//! A kernel goes through a filter in steps of a few taps each. Zero weights fill a step that lacks
//! taps.

use alloc::vec::Vec;

use crate::base::{Result, buffer};
use crate::kernel::api::depthwise::indirection::PACKED_TILE;
use crate::layer::{Weights, Window};

/// The layouts that an instruction set has kernels for.
pub(crate) trait Packing: Copy + Send + Sync + core::panic::RefUnwindSafe + 'static {
    /// The best of them for a layer. A filter may be the sum of several terms, each of the window's size.
    fn choose(window: &Window, weights: &Weights<i8>) -> (Self, Steps);

    fn kernel_name(self) -> &'static str;
}

/// For dot products of four bytes. A step is up to three neighbouring taps of a row, or four at stride
/// 2, at one offset. It has four weights, and then the same moved up by one byte for the next output.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "some targets have no dot product")]
pub(crate) struct Dot;

impl Packing for Dot {
    fn choose(window: &Window, weights: &Weights<i8>) -> (Self, Steps) {
        let (taps, stride) =
            unit_dilation_stride(window).map_or((1, 1), |stride| (2 + stride, stride));
        (Self, Steps::new(window, weights, Kind::Dot, taps, stride))
    }

    fn kernel_name(self) -> &'static str {
        "depthwise_int8_dot"
    }
}

/// A step is any two taps, each with an offset and a weight. Their products are added in 16 bits, which
/// two weights of -128 would overflow, so a layer with such a pair takes one tap a step.
#[derive(Clone, Copy)]
pub(crate) struct Pairs;

impl Packing for Pairs {
    fn choose(window: &Window, weights: &Weights<i8>) -> (Self, Steps) {
        let mut filters = weights.all().chunks(weights.taps());
        let overflows = filters.any(|filter| filter.as_chunks().0.contains(&[i8::MIN; 2]));
        (Self, Steps::new(window, weights, Kind::Pair, if overflows { 1 } else { 2 }, 1))
    }

    fn kernel_name(self) -> &'static str {
        "depthwise_int8_pairs"
    }
}

/// For NEON's widening multiplies. The unrolled kernels add the same [`Pairs`], but their step is a row
/// of plain weights at one offset.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only NEON has them")]
pub(crate) enum Widening {
    K3S1,
    K3S2,
    K5S1,
    K5S2,
    Pairs,
}

impl Packing for Widening {
    fn choose(window: &Window, weights: &Weights<i8>) -> (Self, Steps) {
        let (Pairs, pairs) = Pairs::choose(window, weights);
        let kernel = window.kernel;
        let (unrolled, stride) = match (kernel, unit_dilation_stride(window), pairs.taps) {
            _ if pairs.terms > 1 => return (Self::Pairs, pairs),
            ([3, 3], Some(1), 2) => (Self::K3S1, 1),
            ([3, 3], Some(2), 2) => (Self::K3S2, 2),
            ([5, 5], Some(1), 2) => (Self::K5S1, 1),
            ([5, 5], Some(2), 2) => (Self::K5S2, 2),
            _ => return (Self::Pairs, pairs),
        };
        (unrolled, Steps::new(window, weights, Kind::Row, kernel[1], stride))
    }

    fn kernel_name(self) -> &'static str {
        if matches!(self, Self::Pairs) { Pairs.kernel_name() } else { "depthwise_int8_unrolled" }
    }
}

/// The horizontal stride, if a row's taps are neighbours and a kernel can take that stride itself.
fn unit_dilation_stride(window: &Window) -> Option<usize> {
    let Window { stride: [_, stride], dilation: [_, dilation], .. } = *window;
    (dilation == 1 && stride <= 2).then_some(stride)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Dot,
    Pair,
    Row,
}

/// How a layer's filters are cut into steps.
#[derive(Clone, Copy)]
pub(crate) struct Steps {
    kind: Kind,
    kernel: [usize; 2],
    /// How many times a filter goes over the kernel.
    terms: usize,
    /// The neighbouring weights that no step crosses: a row, or for pairs the whole filter.
    line: usize,
    /// The most taps of a step, and the bytes of its weights.
    taps: usize,
    bytes: usize,
    count: usize,
    stride: usize,
}

impl Steps {
    fn new(window: &Window, weights: &Weights<i8>, kind: Kind, taps: usize, stride: usize) -> Self {
        let (kernel, area) = (window.kernel, weights.taps());
        let [line, bytes] = match kind {
            Kind::Dot => [kernel[1], 8],
            Kind::Pair => [area, 2],
            Kind::Row => [kernel[1], kernel[1]],
        };
        let (terms, count) = (area / (kernel[0] * kernel[1]), area / line * line.div_ceil(taps));
        Self { kind, kernel, terms, line, taps, bytes, count, stride }
    }

    /// The weights of every step of every channel.
    pub(super) fn pack(&self, filters: &Weights<i8>) -> Result<Vec<i8>> {
        let shape = [filters.all().len() / filters.taps(), self.count, self.bytes];
        let mut weights = buffer::filled("packed weights", &shape, 0)?;
        let steps = filters.all().chunks(self.line).flat_map(|line| line.chunks(self.taps));
        for (packed, taps) in weights.chunks_mut(self.bytes).zip(steps) {
            packed[..taps.len()].copy_from_slice(taps);
            if self.kind == Kind::Dot {
                packed.copy_within(..3, 5);
            }
        }
        Ok(weights)
    }

    /// Whether the steps are the three rows of an unrolled 3x3 kernel.
    pub(super) fn are_rows_of_3(&self) -> bool {
        self.kind == Kind::Row && self.taps == 3
    }

    /// The steps of a filter.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The bytes of a packed filter.
    #[inline]
    pub fn filter_bytes(&self) -> usize {
        self.count * self.bytes
    }

    /// The packed bytes from one output to the next. It is 2 if the kernel itself takes that stride.
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The length of [`offsets`](Self::offsets).
    #[inline]
    pub fn offset_count(&self) -> usize {
        self.count * if self.kind == Kind::Pair { 2 } else { 1 } + 1
    }

    /// The indirection table of the steps, given the offset of each `[row, column]`. It ends with the
    /// first offset of the next tile, whose inputs a kernel may load early.
    pub fn offsets(&self, offset: impl Fn([usize; 2]) -> usize) -> impl Iterator<Item = usize> {
        let [rows, columns] = self.kernel;
        let (skip, repeat) =
            if self.kind == Kind::Pair { (1, 2 / self.taps) } else { (self.taps, 1) };
        let row = move |row| (0..columns).step_by(skip).map(move |column| [row, column]);
        let rows = core::iter::repeat_n(0..rows, self.terms).flatten();
        let taps = rows.flat_map(row).flat_map(move |tap| core::iter::repeat_n(tap, repeat));
        let next_tile = core::iter::repeat(PACKED_TILE * self.stride);
        taps.map(offset).chain(next_tile).take(self.offset_count())
    }
}

//! The vertical pass, which makes output rows from a block of input rows.

use core::ops::Range;

use bytemuck::cast_slice;

use super::horizontal::Method;
use crate::cpu::blocking::streaming::CACHED_OUTPUTS;
use crate::kernel::api::resize::ResizeKernels;
use crate::layer::{Geometry, Sampling};
use crate::numeric::Real;

/// An output row's first and last input row, and then their two weights, packed from the start
/// of the other two words.
pub(super) type Row = [[u32; 2]; 2];

/// Whether the height doubles, and output rows are written two at a time. That makes two streams of stores,
/// which pays only while the output stays in L2.
pub(super) fn writes_row_pairs(geometry: &Geometry) -> bool {
    geometry.y.output == 2 * geometry.y.input
        && geometry.out_channels * geometry.out_plane() <= CACHED_OUTPUTS
}

/// The pass for some consecutive rows of the output.
pub(super) struct Vertical<'a> {
    rows: &'a [Row],
    /// The rows that are written two at a time, because the height doubles.
    pairs: Range<usize>,
    /// Whether the block has half the output's width, and each element is written twice.
    repeats: bool,
    /// The widths of the block and of the output.
    widths: [usize; 2],
}

impl<'a> Vertical<'a> {
    /// `rows` start at row `first` of the output.
    pub fn new(
        sampling: Sampling,
        geometry: &Geometry,
        method: Method,
        first: usize,
        rows: &'a [Row],
    ) -> Self {
        let (Geometry { x, .. }, repeats) = (geometry, method == Method::NearestX2);
        let mut pairs = 0..0;
        if writes_row_pairs(geometry) && (repeats || sampling == Sampling::HalfPixel) {
            // Copies of one row start on an even row, and blends of the same two on an odd one.
            let start = (first + usize::from(!repeats)) % 2;
            pairs = start..rows.len() - (rows.len() - start) % 2;
        }
        Self { rows, pairs, repeats, widths: [if repeats { x.input } else { x.output }, x.output] }
    }

    /// The input rows that the block holds.
    pub fn inputs(&self) -> Range<usize> {
        self.inputs_of(&(0..self.rows.len()))
    }

    #[inline]
    fn inputs_of(&self, rows: &Range<usize>) -> Range<usize> {
        self.rows[rows.start][0][0] as usize..self.rows[rows.end - 1][0][1] as usize + 1
    }

    #[inline]
    pub fn run<T: Real>(&self, isa: impl ResizeKernels<T>, block: &[T], output: &mut [T]) {
        let (Self { pairs, widths: [in_width, out_width], .. }, top) = (self, self.inputs().start);
        self.one_by_one(isa, 0..pairs.start, block, output);
        if !pairs.is_empty() {
            let inputs = self.inputs_of(pairs);
            let from = &block[(inputs.start - top) * in_width..(inputs.end - top) * in_width];
            let to = &mut output[pairs.start * out_width..pairs.end * out_width];
            match self.repeats {
                true => isa.nearest_2x2(to, from, *in_width),
                false => isa.bilinear_y2(to, from, *in_width),
            }
        }
        self.one_by_one(isa, pairs.end..self.rows.len(), block, output);
    }

    #[inline(always)]
    fn one_by_one<T: Real>(
        &self,
        isa: impl ResizeKernels<T>,
        rows: Range<usize>,
        block: &[T],
        output: &mut [T],
    ) {
        let ([in_width, out_width], top) = (self.widths, self.rows[0][0][0]);
        let mut output = &mut output[rows.start * out_width..];
        for [[first, last], weights] in &self.rows[rows] {
            let to = output.split_off_mut(..out_width).expect("a row of the output");
            let (a, rest) = block[(first - top) as usize * in_width..].split_at(in_width);
            match (first == last, self.repeats) {
                (_, true) => isa.nearest_x2(to, a),
                (true, _) => isa.copy(to, a),
                _ => {
                    let weights = cast_slice(weights).first_chunk().expect("two weights");
                    isa.blend_rows(to, [a, &rest[..in_width]], weights);
                }
            }
        }
    }
}

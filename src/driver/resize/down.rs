//! Making output rows from a block of input rows.

use core::ops::Range;

use bytemuck::cast_slice;

use super::along::Along;
use crate::driver::cuts::CACHED;
use crate::kernel::api::resize::ResizeKernels;
use crate::layer::Sampling;
use crate::layer::geometry::Geometry;
use crate::numeric::element::Real;

/// An output row's first and last input row, and their weights at the start of the other two words.
pub(super) type Row = [[u32; 2]; 2];

/// Whether the height doubles, and the output is small enough to go two rows at a time.
pub(super) fn goes_in_pairs(geometry: &Geometry) -> bool {
    geometry.y.output == 2 * geometry.y.input
        && geometry.out_channels * geometry.out_plane() <= CACHED
}

/// Some consecutive rows of the output.
pub(super) struct Down<'a> {
    rows: &'a [Row],
    /// Those that go two at a time, because the height doubles.
    pairs: Range<usize>,
    /// Whether the block has half the output's width, and each float is written twice.
    doubles: bool,
    /// The widths of the block and of the output.
    widths: [usize; 2],
}

impl<'a> Down<'a> {
    /// `rows` start at row `first` of the output.
    pub fn new(
        sampling: Sampling,
        geometry: &Geometry,
        along: Along,
        first: usize,
        rows: &'a [Row],
    ) -> Self {
        let (Geometry { x, .. }, doubles) = (geometry, along == Along::Double);
        let mut pairs = 0..0;
        if goes_in_pairs(geometry) && (doubles || sampling == Sampling::HalfPixel) {
            // Copies of one row start on an even row, and blends of the same two on an odd one.
            let start = (first + usize::from(!doubles)) % 2;
            pairs = start..rows.len() - (rows.len() - start) % 2;
        }
        Self { rows, pairs, doubles, widths: [if doubles { x.input } else { x.output }, x.output] }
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
        let (Self { pairs, widths: [narrow, wide], .. }, top) = (self, self.inputs().start);
        self.one_by_one(isa, 0..pairs.start, block, output);
        if !pairs.is_empty() {
            let inputs = self.inputs_of(pairs);
            let from = &block[(inputs.start - top) * narrow..(inputs.end - top) * narrow];
            let to = &mut output[pairs.start * wide..pairs.end * wide];
            match self.doubles {
                true => isa.double_plane(to, from, *narrow),
                false => isa.stretch_down(to, from, *narrow),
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
        let ([narrow, wide], top) = (self.widths, self.rows[0][0][0]);
        let mut output = &mut output[rows.start * wide..];
        for [[first, last], weights] in &self.rows[rows] {
            let to = output.split_off_mut(..wide).expect("a row of the output");
            let (a, rest) = block[(first - top) as usize * narrow..].split_at(narrow);
            match (first == last, self.doubles) {
                (_, true) => isa.double(to, a),
                (true, _) => isa.copy(to, a),
                _ => isa.blend_rows(
                    to,
                    [a, &rest[..narrow]],
                    cast_slice(weights).first_chunk().expect("two weights"),
                ),
            }
        }
    }
}

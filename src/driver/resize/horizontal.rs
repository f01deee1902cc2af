//! The horizontal pass, which brings a block of input rows to the output's width.

use super::samples::samples;
use crate::driver::scratch;
use crate::kernel::api::resize::ResizeKernels;
use crate::kernel::{Matrix, MatrixMut};
use crate::layer::{Axis, Sampling};
use crate::numeric::Real;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// The width stays, so the vertical pass reads the input.
    Same,
    /// Nearest, to twice the width. The vertical pass does it as it reads the input.
    NearestX2,
    /// Bilinear with half-pixel centres, to twice the width.
    BilinearX2,
    Nearest,
    Bilinear,
}

impl Method {
    pub fn new(sampling: Sampling, x: &Axis) -> Self {
        match sampling {
            _ if x.output == x.input => Self::Same,
            Sampling::Nearest if x.output == 2 * x.input => Self::NearestX2,
            Sampling::HalfPixel if x.output == 2 * x.input => Self::BilinearX2,
            Sampling::Nearest => Self::Nearest,
            _ => Self::Bilinear,
        }
    }

    /// Whether the vertical pass reads the input itself, so that there are no blocks.
    pub fn is_direct(self) -> bool {
        matches!(self, Self::Same | Self::NearestX2)
    }

    /// The 32-bit words of scratch that [`Horizontal::new`] takes for each output column.
    pub fn words_per_column(self, rows: usize) -> usize {
        match self {
            Self::Same | Self::NearestX2 => 0,
            Self::BilinearX2 => rows,
            Self::Nearest => rows + 1,
            Self::Bilinear => 3 * rows + 4,
        }
    }
}

/// The pass with its scratch. Whatever its method does not need is empty.
pub(super) struct Horizontal<'a, T> {
    method: Method,
    x: &'a Axis,
    /// The left and the right input column of each output column, and their weights.
    columns: [&'a [u32]; 2],
    weights: [&'a [T]; 2],
    /// Whether the width halves, so that a strided copy can replace the tables of columns.
    is_stride_2: bool,
    /// A block of the left inputs and one of the right inputs, before they are blended.
    gathered: [&'a mut [T]; 2],
    result: &'a mut [T],
}

/// Takes the room of `len` f32 off the scratch, whatever `T` is, which keeps it aligned for the tables.
#[inline]
fn take_floats<'a, T: Real>(scratch: &mut &'a mut [u8], len: usize) -> &'a mut [T] {
    &mut bytemuck::cast_slice_mut(scratch::take::<f32>(scratch, len))[..len]
}

impl<'a, T: Real> Horizontal<'a, T> {
    /// The pass for blocks of up to `rows` rows. `round` rounds the fraction of each sample.
    pub fn new<'s: 'a>(
        sampling: Sampling,
        x: &'a Axis,
        rows: usize,
        round: impl Fn(f64) -> f32,
        scratch: &mut &'s mut [u8],
    ) -> Self {
        let method = Method::new(sampling, x);
        let result = take_floats(scratch, if method.is_direct() { 0 } else { rows * x.output });
        let gathers = if let Method::Nearest | Method::Bilinear = method { x.output } else { 0 };
        let blends = if method == Method::Bilinear { x.output } else { 0 };
        let (left, right) = (scratch::take(scratch, gathers), scratch::take(scratch, blends));
        let (of_left, of_right) = (take_floats(scratch, blends), take_floats(scratch, blends));
        for (index, sample) in samples(sampling, x, round).take(gathers).enumerate() {
            left[index] = sample.first;
            if method == Method::Bilinear {
                right[index] = sample.last();
                [of_left[index], of_right[index]] = sample.weights();
            }
        }
        Self {
            method,
            x,
            columns: [left, right],
            weights: [of_left, of_right],
            is_stride_2: x.input == 2 * x.output && sampling != Sampling::Corners,
            gathered: [take_floats(scratch, rows * blends), take_floats(scratch, rows * blends)],
            result,
        }
    }

    /// Resizes the `rows` whole rows of `from`, and returns what the vertical pass reads.
    #[inline]
    pub fn run<'b>(
        &'b mut self,
        isa: impl ResizeKernels<T>,
        from: &'b [T],
        rows: usize,
    ) -> &'b [T] {
        let Self { x: &Axis { input, output, .. }, columns, weights, is_stride_2, .. } = *self;
        let source = || Matrix::new(from, rows, input, input);
        let gather = |to: &mut [T], columns: &[u32]| {
            let to = MatrixMut::new(to, rows, output, output);
            if is_stride_2 {
                let from = Matrix::new(&from[columns[0] as usize..], rows, input - 1, input);
                return isa.gather(to, from, 2);
            }
            isa.gather_columns(to, source(), columns);
        };
        match self.method {
            Method::Same | Method::NearestX2 => return from,
            Method::BilinearX2 => bilinear_x2(isa, &mut self.result[..rows * output], from, input),
            Method::Nearest => gather(self.result, columns[0]),
            Method::Bilinear => {
                let target = MatrixMut::new(self.result, rows, output, output);
                if output < input || !isa.gather_and_blend(target, source(), columns, weights) {
                    let [left, right] = &mut self.gathered;
                    gather(left, columns[0]);
                    gather(right, columns[1]);
                    let inputs = left.chunks(output).zip(right.chunks(output));
                    for (to, (a, b)) in self.result[..rows * output].chunks_mut(output).zip(inputs)
                    {
                        isa.blend_columns(to, [a, b], weights);
                    }
                }
            }
        }
        self.result
    }
}

/// Doubles the rows of `from`, which are `width` long.
///
/// They are resized as one long row. What that blends across the end of a row lands on the borders of the
/// output, which are then overwritten with copies of the input's.
#[inline]
fn bilinear_x2<T: Real>(isa: impl ResizeKernels<T>, to: &mut [T], from: &[T], width: usize) {
    let last = to.len() - 1;
    isa.bilinear_x2(&mut to[1..last], from);
    (to[0], to[last]) = (from[0], from[from.len() - 1]);
    let mut end = width;
    while end < from.len() {
        to[2 * end - 1..2 * end + 1].copy_from_slice(&from[end - 1..end + 1]);
        end += width;
    }
}

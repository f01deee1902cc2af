//! Pad, whose negative amounts crop.

use super::INDICES;
use super::walk::pieces;
use crate::element::{ElementType, Number};
use crate::error::Result;
use crate::ir::{Args, Dims, MEMORY_COST, Operator, Prepared, Types};

/// The values from which a cell repays being copied alone.
const LONG_CELL: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Pad {
    Constant,
    Reflect,
    Edge,
    Wrap,
}

/// An axis is cropped to `kept` cells from `first` on, and then has `before` cells put in front.
struct Axis {
    first: usize,
    kept: usize,
    before: usize,
    output: usize,
    /// The values of one cell, in the input and in the output.
    stride: usize,
    output_stride: usize,
}

impl Operator for Pad {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.among([1], INDICES)?;
        Ok(vec![inputs.same([0, 2])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (mode, element, dims, pads) = (*self, args[0].element, &args[0].dims, args[1].ints()?);
        let all = || (0..dims.len() as i64).collect();
        let named = dims.axes(&args.optional_ints(3)?.unwrap_or_else(all))?;
        let wrong = || error!(WrongShape, "pads {pads:?} do not suit shape {dims:?}");
        if pads.len() != 2 * named.len() || args.get(2).is_some_and(|fill| fill.dims.count() > 1) {
            return Err(wrong());
        }
        let mut axes = Vec::new();
        for (axis, &size) in dims.iter().enumerate() {
            let index = named.iter().position(|&named| named == axis);
            let [begin, end] = index.map_or([0; 2], |at| [pads[at], pads[at + named.len()]]);
            let output = Dims::size((size as i64).saturating_add(begin).saturating_add(end))?;
            let [first, dropped, before] = [begin.saturating_neg(), end.saturating_neg(), begin]
                .map(|cells| Dims::size(cells.max(0)));
            let (first, before) = (first?, before?);
            let kept = size.saturating_sub(first + dropped?);
            if kept == 0 && output > 0 && mode != Self::Constant {
                return Err(wrong());
            }
            axes.push(Axis {
                first: first.min(size),
                kept,
                before,
                output,
                stride: dims.around(axis)[2],
                output_stride: 0,
            });
        }
        let output = Dims::new(Vec::from_iter(axes.iter().map(|axis| axis.output)))?;
        for (index, axis) in axes.iter_mut().enumerate() {
            axis.output_stride = output.around(index)[2];
        }
        // The axes after the last one that changes are copied whole.
        let changes = |(axis, &size): (&Axis, &usize)| [axis.kept, axis.output] != [size; 2];
        axes.truncate(axes.iter().zip(dims.iter()).rposition(changes).map_or(0, |last| last + 1));
        let Some(&Axis { stride, .. }) = axes.last() else { return Ok(Prepared::view(output)) };
        // Threads take whole rows of the last axis, so long cells become an axis of their own.
        if stride >= LONG_CELL {
            axes.push(Axis {
                first: 0,
                kept: stride,
                before: 0,
                output: stride,
                stride: 1,
                output_stride: 1,
            });
        }
        let width = axes.last().map_or(1, |last| last.output * last.stride);
        Ok(Prepared::by_rows(output, width, MEMORY_COST, &[], move |call| {
            with_number!(element, T => {
                let fill = call.input::<T>(2).first().copied().unwrap_or_default();
                mode.fill(&axes, call.input(0), fill, call.output(0), call.start);
            });
            Ok(())
        }))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[1, 3]
    }
}

impl Pad {
    /// Writes whole rows from value `start` on. It does so in order, and never reads them: a core streams a large
    /// output past its caches.
    fn fill<T: Number>(self, axes: &[Axis], input: &[T], fill: T, output: &mut [T], start: usize) {
        let (axis, inner) = axes.split_first().expect("an axis changes");
        let input = &input[axis.first * axis.stride..];
        if inner.is_empty() {
            return self.fill_last(axis, input, fill, output);
        }
        for (output, at, start) in pieces(output, start, axis.output_stride) {
            match (self.source(axis, at).map(|cell| &input[cell * axis.stride..]), inner) {
                (None, _) => output.fill(fill),
                (Some(input), [last]) => {
                    self.fill_last(last, &input[last.first * last.stride..], fill, output);
                }
                (Some(input), _) => self.fill(inner, input, fill, output, start),
            }
        }
    }

    /// Along the last axis that changes, the cells that are kept are one run. `input` starts with it.
    #[inline(always)]
    fn fill_last<T: Number>(self, axis: &Axis, input: &[T], fill: T, output: &mut [T]) {
        let (input, stride) = (&input[..axis.kept * axis.stride], axis.stride);
        let (before, rest) = output.split_at_mut(axis.before.min(axis.output) * stride);
        let (body, after) = rest.split_at_mut(input.len());
        if self == Self::Reflect && stride == 1 && before.len().max(after.len()) < input.len() {
            let mirror = |to: &mut [T], from: &[T]| {
                to.iter_mut().zip(from.iter().rev()).for_each(|(to, &x)| *to = x);
            };
            mirror(before, &input[..=before.len()]);
            body.copy_from_slice(input);
            return mirror(after, &input[..input.len() - 1]);
        }
        self.fill_border(axis, 0, input, fill, before);
        body.copy_from_slice(input);
        self.fill_border(axis, axis.before + axis.kept, input, fill, after);
    }

    /// Fills cells of the last axis that changes, from position `first` on.
    #[inline(always)]
    fn fill_border<T: Number>(
        self,
        axis: &Axis,
        first: usize,
        input: &[T],
        fill: T,
        output: &mut [T],
    ) {
        if self == Self::Constant {
            return output.fill(fill);
        }
        for (at, to) in (first..).zip(output.chunks_mut(axis.stride)) {
            let from = &input[self.source(axis, at).expect("a cell is copied") * axis.stride..];
            match to {
                [to] => *to = from[0],
                _ => to.copy_from_slice(&from[..axis.stride]),
            }
        }
    }

    /// Which of the cells that are kept position `at` of the output copies.
    #[inline]
    fn source(self, axis: &Axis, at: usize) -> Option<usize> {
        let (at, len) = (at as isize - axis.before as isize, axis.kept as isize);
        let cell = match self {
            _ if (0..len).contains(&at) => at,
            Self::Constant => return None,
            Self::Edge => at.clamp(0, len - 1),
            Self::Wrap => at.rem_euclid(len),
            Self::Reflect => {
                let period = (2 * (len - 1)).max(1);
                at.rem_euclid(period).min(period - at.rem_euclid(period))
            }
        };
        Some(cell as usize)
    }
}

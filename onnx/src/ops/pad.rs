//! Pad, whose negative amounts crop.

use super::INDICES;
use crate::element::{ElementType, Number};
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types};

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
    stride: usize,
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
            });
        }
        let output = Dims::new(Vec::from_iter(axes.iter().map(|axis| axis.output)))?;
        Ok(Prepared::run(output, move |call| {
            with_number!(element, T => {
                let fill = call.input::<T>(2).first().copied().unwrap_or_default();
                mode.fill(&axes, call.input(0), fill, call.output(0));
            });
            Ok(())
        }))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[1, 3]
    }
}

impl Pad {
    fn fill<T: Number>(self, axes: &[Axis], input: &[T], fill: T, output: &mut [T]) {
        let Some((axis, inner)) = axes.split_first() else {
            output[0] = input[0];
            return;
        };
        let part = output.len() / axis.output;
        // Along the last axis the cells that are kept are one run.
        let run = if inner.is_empty() && axis.kept > 0 {
            axis.before..axis.before + axis.kept
        } else {
            0..0
        };
        if !run.is_empty() {
            output[run.clone()].copy_from_slice(&input[axis.first..][..axis.kept]);
        }
        for at in (0..run.start).chain(run.end..axis.output) {
            let output = &mut output[at * part..][..part];
            match self.source(at as isize - axis.before as isize, axis.kept as isize) {
                Some(cell) => {
                    self.fill(inner, &input[(axis.first + cell) * axis.stride..], fill, output)
                }
                None => output.fill(fill),
            }
        }
    }

    /// The cell of `len` that position `at` copies.
    fn source(self, at: isize, len: isize) -> Option<usize> {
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

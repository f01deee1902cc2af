//! Reductions, and the other operators that work along an axis. Floats are summed in f64, but for
//! the means that neonconv takes.

use std::cmp::Ordering;

use neonconv::axis;

use super::accumulate::accumulate;
use super::walk::Walk;
use super::{INDICES, NUMBERS_BUT_F16};
use crate::element::ElementType::{self, Bool, F32, I64};
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Args, Call, Dims, MEMORY_COST, Operator, Prepared, Types, Work, kernel};

#[derive(Clone, Copy, PartialEq)]
pub enum Reduction {
    Mean,
    Sum,
    SumSquare,
    L2,
    Max,
    Min,
    Prod,
}

pub struct Reduce {
    pub reduction: Reduction,
    pub keep_dims: bool,
    /// Without it, no axes mean all of them.
    pub noop_with_empty_axes: bool,
}

impl Operator for Reduce {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        let is_extreme = matches!(self.reduction, Reduction::Max | Reduction::Min);
        match inputs.same([0])? {
            Bool if is_extreme => Ok(vec![Bool]),
            _ => Ok(vec![inputs.among([0], NUMBERS_BUT_F16)?]),
        }
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (reduction, element, dims) = (self.reduction, args[0].element, &args[0].dims);
        let axes = dims.axes(&args.optional_ints(1)?.unwrap_or_default())?;
        let all = axes.is_empty() && !self.noop_with_empty_axes;
        let reduced = Vec::from_iter((0..dims.len()).map(|axis| all || axes.contains(&axis)));
        let sizes = |which: bool| {
            Vec::from_iter(
                dims.iter().zip(&reduced).map(|(&n, &is)| if is == which { n } else { 1 }),
            )
        };
        let [kept, across] = [false, true].map(|which| Walk::new(&sizes(which), [&dims.strides()]));
        let stays = |(size, &reduced): (usize, &bool)| (self.keep_dims || !reduced).then_some(size);
        let output =
            Dims::new(Vec::from_iter(sizes(false).into_iter().zip(&reduced).filter_map(stays)))?;
        let cost = MEMORY_COST.saturating_mul(dims.count() / output.count().max(1));
        if let Some(around) = as_one_axis(dims, &reduced).filter(|_| element == F32) {
            let run = move |call: &mut Call<'_>| reduction.along(call, around);
            return Ok(match reduction {
                Reduction::Mean => Prepared::run(output, run),
                _ => Prepared::by_values(output, cost, &[], run),
            });
        }
        Ok(Prepared::by_values(output, cost, &[], move |call| {
            with_number!(element, T => {
                let (input, output) = call.ends::<T, T>();
                for (to, [start]) in output.iter_mut().zip(kept.offsets_from(call.start)) {
                    *to = reduction.of(across.offsets().map(|[at]| input[start + at]));
                }
                if element == Bool {
                    // The least of no values is 255 so far.
                    output.iter_mut().for_each(|x| *x = T::from_int(x.int().min(1)));
                }
            });
            Ok(())
        }))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[1]
    }
}

/// The shape as `[outer, len, inner]`, if the `reduced` axes are neighbours and not empty.
fn as_one_axis(dims: &Dims, reduced: &[bool]) -> Option<[usize; 3]> {
    let counts = |axis: &usize| reduced[*axis] && dims[*axis] != 1;
    let (first, last) = ((0..dims.len()).find(counts)?, (0..dims.len()).rfind(counts)?);
    let are_neighbours = (first..last).all(|axis| reduced[axis] || dims[axis] == 1);
    let around = [dims.around(first)[0], dims[first..=last].iter().product(), dims.around(last)[2]];
    (are_neighbours && around[1] > 0).then_some(around)
}

impl Reduction {
    /// Reduces f32 along the middle axis of `around`.
    fn along(self, call: &mut Call<'_>, around: [usize; 3]) -> Result<()> {
        let ((input, output), add) = (call.ends(), |a: f64, b: f64| a + b);
        let ends = (input, output, call.start);
        let (square, narrow) = (|x| f64::from(x) * f64::from(x), |total: f64| total as f32);
        match self {
            Self::Mean => axis::mean(call.context, around, ends.0, ends.1)?,
            Self::Sum => accumulate(ends, around, f64::from, add, narrow),
            Self::SumSquare => accumulate(ends, around, square, add, narrow),
            Self::L2 => accumulate(ends, around, square, add, |total| total.sqrt() as f32),
            Self::Prod => accumulate(ends, around, f64::from, |a, b| a * b, narrow),
            Self::Max => {
                let greater = |a: f32, b: f32| if (b > a) | b.is_nan() { b } else { a };
                accumulate(ends, around, |x| x, greater, |x| x);
            }
            Self::Min => {
                let lesser = |a: f32, b: f32| if (b < a) | b.is_nan() { b } else { a };
                accumulate(ends, around, |x| x, lesser, |x| x);
            }
        }
        Ok(())
    }

    fn of<T: Number>(self, values: impl Iterator<Item = T>) -> T {
        let extreme = |wins: Ordering| {
            move |best: T, x: T| {
                if x.partial_cmp(&best) == Some(wins) || x.is_nan() { x } else { best }
            }
        };
        match self {
            Self::Max => values.fold(T::from_float(f64::NEG_INFINITY), extreme(Ordering::Greater)),
            Self::Min => values.fold(T::from_float(f64::INFINITY), extreme(Ordering::Less)),
            Self::Mean => {
                let (sum, count) =
                    values.fold((0.0, 0.0), |(sum, n), x| (sum + x.float(), n + 1.0));
                T::from_float(sum / count)
            }
            Self::L2 => {
                T::from_float(values.fold(0.0, |sum, x| sum + x.float() * x.float()).sqrt())
            }
            Self::Sum | Self::SumSquare | Self::Prod => {
                let start = i64::from(self == Self::Prod);
                let (float, int) = values.fold((start as f64, start), |(float, int), x| {
                    let (f, i) = (x.float(), x.int());
                    match self {
                        Self::Prod => (float * f, int.wrapping_mul(i)),
                        Self::Sum => (float + f, int.wrapping_add(i)),
                        _ => (float + f * f, int.wrapping_add(i.wrapping_mul(i))),
                    }
                });
                if T::IS_FLOAT { T::from_float(float) } else { T::from_int(int) }
            }
        }
    }
}

/// The order of ArgMax and TopK, where the best comes first. NaN counts as the largest value.
fn rank<T: Number>(a: T, b: T, largest: bool) -> Ordering {
    let order = a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()));
    if largest { order.reverse() } else { order }
}

/// The offset of each lane along an axis of `len`, whose values are `inner` apart, from lane `first` on.
fn lanes([outer, len, inner]: [usize; 3], first: usize) -> impl Iterator<Item = usize> {
    let mut skipped = first % inner;
    (first / inner..outer).flat_map(move |block| {
        (std::mem::take(&mut skipped)..inner).map(move |lane| block * len * inner + lane)
    })
}

/// ArgMax and ArgMin.
#[derive(Clone, Copy)]
pub struct ArgExtreme {
    pub axis: i64,
    pub largest: bool,
    pub keep_dims: bool,
    pub last: bool,
}

impl Operator for ArgExtreme {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.all(NUMBERS_BUT_F16).map(|_| vec![I64])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (Self { largest, last, .. }, element, dims) = (*self, args[0].element, &args[0].dims);
        let axis = dims.axis(self.axis)?;
        let around @ [_, len, inner] = dims.around(axis);
        ensure!(len > 0, WrongShape, "axis {axis} of {dims:?} is empty");
        let kept: &[usize] = if self.keep_dims { &[1] } else { &[] };
        let output = Dims::new([&dims[..axis], kept, &dims[axis + 1..]].concat())?;
        Ok(Prepared::by_values(output, len.saturating_mul(2 * MEMORY_COST), &[], move |call| {
            with_number!(element, T => {
                let (input, output) = call.ends::<T, i64>();
                for (to, start) in output.iter_mut().zip(lanes(around, call.start)) {
                    let value = |index: usize| input[start + index * inner];
                    *to = (1..len).fold(0, |best, index| {
                        let order = rank(value(index), value(best), largest);
                        if order.is_lt() || order.is_eq() && last { index } else { best }
                    }) as i64;
                }
            });
            Ok(())
        }))
    }
}

pub struct TopK {
    pub axis: i64,
    pub largest: bool,
}

impl Operator for TopK {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.among([1], INDICES)?;
        Ok(vec![inputs.among([0], NUMBERS_BUT_F16)?, I64])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (largest, element, dims) = (self.largest, args[0].element, &args[0].dims);
        let (axis, k) = (dims.axis(self.axis)?, Dims::size(args[1].single()?.int(0))?);
        let around = dims.around(axis);
        ensure!(k <= dims[axis], WrongShape, "axis {axis} of {dims:?} has no {k} values");
        let run = kernel(move |call| {
            with_number!(element, T => top_k::<T>(call, around, k, largest));
            Ok(())
        });
        Ok(Prepared::several(vec![dims.with(axis, k)?; 2], Work::Run(run))
            .scratch::<u32>(dims[axis]))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[1]
    }
}

fn top_k<T: Number>(call: &mut Call<'_>, around: [usize; 3], k: usize, largest: bool) {
    let ((input, values), [outer, _, inner]) = (call.ends::<T, T>(), around);
    let (indices, order) = (call.output::<i64>(1), call.scratch::<u32>());
    for (from, to) in lanes(around, 0).zip(lanes([outer, k, inner], 0)) {
        let value = |index: u32| input[from + index as usize * inner];
        let better = |a: &u32, b: &u32| rank(value(*a), value(*b), largest).then(a.cmp(b));
        order.iter_mut().zip(0..).for_each(|(slot, index)| *slot = index);
        order.select_nth_unstable_by(k - 1, better);
        order[..k].sort_unstable_by(better);
        for (place, &index) in order[..k].iter().enumerate() {
            (values[to + place * inner], indices[to + place * inner]) =
                (value(index), index.into());
        }
    }
}

#[derive(Clone, Copy)]
pub struct CumSum {
    pub exclusive: bool,
    pub reverse: bool,
}

impl Operator for CumSum {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        inputs.among([1], INDICES)?;
        Ok(vec![inputs.among([0], NUMBERS_BUT_F16)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (op, element, dims) = (*self, args[0].element, &args[0].dims);
        let [_, len, inner] = dims.around(dims.axis(args[1].single()?.int(0))?);
        Ok(Prepared::by_rows(dims.clone(), len * inner, 4 * MEMORY_COST, &[0], move |call| {
            with_number!(element, T => op.run::<T>(call.in_place(), len, inner));
            Ok(())
        }))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[1]
    }
}

impl CumSum {
    fn run<T: Number>(self, data: &mut [T], len: usize, inner: usize) {
        for start in lanes([data.len() / (len * inner), len, inner], 0) {
            let mut sums = (0.0, 0i64);
            for index in (0..len).map(|index| if self.reverse { len - 1 - index } else { index }) {
                let (x, before) = (&mut data[start + index * inner], sums);
                sums = (sums.0 + x.float(), sums.1.wrapping_add(x.int()));
                let (float, int) = if self.exclusive { before } else { sums };
                *x = if T::IS_FLOAT { T::from_float(float) } else { T::from_int(int) };
            }
        }
    }
}

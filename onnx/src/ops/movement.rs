//! Operators that copy values by strides alone.

use neonconv::layout;

use super::shape::moved_type;
use super::walk::Walk;
use crate::element::ElementType;
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types};

pub enum Strided {
    /// Without an order, it reverses the axes.
    Transpose(Option<Vec<i64>>),
    Slice,
    /// Output `index` of a Split into `count`.
    Split {
        axis: i64,
        index: usize,
        count: usize,
    },
    Expand,
    Tile,
    DepthToSpace(Blocks),
    SpaceToDepth(Blocks),
}

/// How the cells of a square block lie among the channels.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub side: usize,
    /// ONNX's `CRD`: the cells of one block are neighbouring channels.
    pub cells_last: bool,
}

/// The output's shape, and the walk through the input that fills it from a first offset on.
type Reading = (Dims, Walk<1>, usize);

impl Operator for Strided {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        moved_type(inputs)
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (dims, element) = (&args[0].dims, args[0].element);
        let (output, walk, start) = match *self {
            Self::Transpose(ref order) => {
                let all = || Ok((0..dims.len()).rev().collect());
                let order = order.as_ref().map_or_else(all, |order| dims.axes(order))?;
                let suits = order.len() == dims.len();
                ensure!(suits, WrongShape, "perm {order:?} does not suit shape {dims:?}");
                let output = Dims::new(Vec::from_iter(order.iter().map(|&axis| dims[axis])))?;
                return Ok(transpose(element, dims.clone(), order, output));
            }
            Self::Slice => slice(args)?,
            Self::Split { axis, index, count } => split(args, dims.axis(axis)?, index, count)?,
            Self::Expand => {
                let output = dims.broadcast(&Dims::from_ints(&args[1].ints()?)?)?;
                (output.clone(), Walk::broadcast(&output, [dims]), 0)
            }
            Self::Tile => tile(dims, &Dims::from_ints(&args[1].ints()?)?)?,
            Self::DepthToSpace(blocks) => return blocks.spread(element, dims),
            Self::SpaceToDepth(blocks) => return blocks.stack(element, dims),
        };
        Ok(walk.prepare(element, start, output))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[1, 2, 3, 4]
    }

    fn only_moves(&self) -> bool {
        true
    }
}

/// The step that reorders the axes of the input, seen as `parts`, and gives the result the shape `output`.
fn transpose(element: ElementType, parts: Dims, order: Vec<usize>, output: Dims) -> Prepared {
    if order.iter().filter(|&&axis| parts[axis] != 1).is_sorted() {
        return Prepared::view(output);
    }
    Prepared::run(output, move |call| {
        with_number!(element, T => {
            let (input, output) = call.ends::<T, T>();
            Ok(layout::transpose(call.context, &parts, &order, input, output)?)
        })
    })
}

fn slice(args: Args<'_>) -> Result<Reading> {
    let (dims, starts, ends) = (&args[0].dims, args[1].ints()?, args[2].ints()?);
    let count = starts.len();
    let axes = dims.axes(&args.optional_ints(3)?.unwrap_or_else(|| (0..count as i64).collect()))?;
    let steps = args.optional_ints(4)?.unwrap_or_else(|| vec![1; count]);
    let agree = [ends.len(), axes.len(), steps.len()] == [count; 3];
    ensure!(agree, WrongShape, "its starts, ends, axes and steps differ in number");
    ensure!(!steps.contains(&0), WrongShape, "a step is zero");

    let (mut output, mut strides, mut first) = (dims.to_vec(), dims.strides(), 0);
    for (index, axis) in axes.into_iter().enumerate().filter(|&(_, axis)| dims[axis] > 0) {
        let size = dims[axis] as i64;
        let step = steps[index].clamp(-size, size);
        let from_end = |at: i64| if at < 0 { at + size } else { at };
        let backward = i64::from(step < 0);
        let start = from_end(starts[index]).clamp(0, size - backward);
        let end = from_end(ends[index]).clamp(-backward, size - backward);
        output[axis] = (((end - start) * step.signum()).max(0) as usize)
            .div_ceil(step.unsigned_abs() as usize);
        first += start as usize * strides[axis] as usize;
        strides[axis] *= step as isize;
    }
    Ok((Dims::new(&output[..])?, Walk::new(&output, [&strides]), first))
}

fn split(args: Args<'_>, axis: usize, index: usize, count: usize) -> Result<Reading> {
    let (dims, whole) = (&args[0].dims, args[0].dims[axis]);
    let (start, size) = match args.optional_ints(1)? {
        Some(sizes) => {
            let fit = sizes.iter().all(|size| (0..=whole as i64).contains(size));
            ensure!(
                fit && sizes.len() == count && sizes.iter().sum::<i64>() == whole as i64,
                WrongShape,
                "sizes {sizes:?} do not split axis {axis} of {dims:?} into {count}"
            );
            (sizes[..index].iter().sum::<i64>() as usize, sizes[index] as usize)
        }
        None => {
            let each = whole.div_ceil(count);
            let start = (each * index).min(whole);
            (start, each.min(whole - start))
        }
    };
    let (output, strides) = (dims.with(axis, size)?, dims.strides());
    Ok((output.clone(), Walk::new(&output, [&strides]), start * strides[axis] as usize))
}

fn tile(dims: &Dims, repeats: &Dims) -> Result<Reading> {
    ensure!(repeats.len() == dims.len(), WrongShape, "repeats {repeats:?} do not suit {dims:?}");
    let pairs = || repeats.iter().zip(dims.iter());
    let output =
        Dims::new(Vec::from_iter(pairs().map(|(times, size)| times.saturating_mul(*size))))?;
    let sizes = Vec::from_iter(pairs().flat_map(|(&times, &size)| [times, size]));
    let strides = Vec::from_iter(dims.strides().into_iter().flat_map(|stride| [0, stride]));
    Ok((output, Walk::new(&sizes, [&strides]), 0))
}

impl Blocks {
    fn spread(self, element: ElementType, dims: &Dims) -> Result<Prepared> {
        let (side, cells) = (self.side, self.side.saturating_mul(self.side));
        let (n, c, h, w) = match **dims {
            [n, c, h, w] if c.checked_rem(cells) == Some(0) => (n, c / cells, h, w),
            _ => bail!(WrongShape, "shape {dims:?} has no channels for blocks of {side}"),
        };
        let (parts, order) = match self.cells_last {
            true => ([n, c, side, side, h, w], [0, 1, 4, 2, 5, 3]),
            false => ([n, side, side, c, h, w], [0, 3, 4, 1, 5, 2]),
        };
        let parts = Dims::new(parts)?;
        Ok(transpose(element, parts, order.into(), Dims::new([n, c, h * side, w * side])?))
    }

    fn stack(self, element: ElementType, dims: &Dims) -> Result<Prepared> {
        let side = self.side;
        let (n, c, h, w) = match **dims {
            [n, c, h, w] if [h, w].map(|size| size.checked_rem(side)) == [Some(0); 2] => {
                (n, c, h / side, w / side)
            }
            _ => bail!(WrongShape, "shape {dims:?} does not divide into blocks of {side}"),
        };
        let order = if self.cells_last { [0, 1, 3, 5, 2, 4] } else { [0, 3, 5, 1, 2, 4] };
        let parts = Dims::new([n, c, h, side, w, side])?;
        Ok(transpose(element, parts, order.into(), Dims::new([n, c * side * side, h, w])?))
    }
}

//! The step of arithmetic between two tensors of floats, on neonconv's kernels.

use bytemuck::Pod;
use neonconv::elementwise::Binary;
use neonconv::{Context, Float, Shape};

use super::walk::Walk;
use crate::error::Result;
use crate::ir::{Args, Dims, Prepared, Work, kernel};

/// It overwrites an input that has the output's shape and is not needed again, and else writes apart.
pub(super) fn prepare<T: Float + Pod>(op: Binary, args: Args<'_>) -> Result<Prepared> {
    let output = args[0].dims.broadcast(&args[1].dims)?;
    if output.count() == 0 {
        return Ok(Prepared::run(output, |_| Ok(())));
    }
    let is_whole = |input: usize| args[input].dims.count() == output.count();
    let commutes = matches!(op, Binary::Add | Binary::Mul | Binary::Min | Binary::Max);
    let reusable: &[usize] = match (is_whole(0), is_whole(1) && commutes) {
        (true, true) => &[0, 1],
        (true, false) => &[0],
        (false, true) => &[1],
        (false, false) => &[],
    };
    let blocks = Blocks::new(&output, [&args[0].dims, &args[1].dims])?;
    let run = kernel(move |call| {
        let (a, b, output) = (call.input::<T>(0), call.input::<T>(1), call.output::<T>(0));
        let Some(walk) = &blocks.outer else { return blocks.run(op, call.context, a, b, output) };
        for (output, starts) in output.chunks_exact_mut(blocks.len).zip(walk.offsets()) {
            let [a, b] = [(a, 0), (b, 1)].map(|(values, input)| match values {
                [] => values,
                _ => &values[starts[input]..][..blocks.shapes[input].len()],
            });
            blocks.run(op, call.context, a, b, output)?;
        }
        Ok(())
    });
    Ok(Prepared::new(output, Work::Reusing(reusable, run)))
}

/// An output as blocks of the four axes that a kernel takes.
struct Blocks {
    /// Of each input's part of a block.
    shapes: [Shape; 2],
    /// The outputs of a block.
    len: usize,
    /// Where those parts start, if there are several blocks.
    outer: Option<Walk<2>>,
}

impl Blocks {
    /// Neighbouring axes that broadcast alike are merged, so one block nearly always suffices.
    fn new(output: &Dims, inputs: [&Dims; 2]) -> Result<Self> {
        let inputs = inputs.map(|dims| dims.raised(output.len()));
        let mut axes = vec![[1; 2]; 4];
        for axis in (0..output.len()).filter(|&axis| output[axis] > 1) {
            let sizes = inputs.each_ref().map(|dims| dims[axis]);
            match axes.last_mut() {
                Some(last) if last.map(|size| size > 1) == sizes.map(|size| size > 1) => {
                    *last = [last[0] * sizes[0], last[1] * sizes[1]];
                }
                _ => axes.push(sizes),
            }
        }
        let (outer, inner) = axes.split_at(axes.len() - 4);
        let shape = |input| {
            let size = |axis: usize| inner[axis][input];
            Shape::new(size(0), size(1), size(2), size(3))
        };
        let shapes = [shape(0)?, shape(1)?];
        let strides = [0, 1].map(|input| {
            let stride = |axis: usize| match axes[axis][input] {
                1 => 0,
                _ => axes[axis + 1..].iter().map(|sizes| sizes[input] as isize).product(),
            };
            Vec::from_iter((0..outer.len()).map(stride))
        });
        let sizes = Vec::from_iter(outer.iter().map(|&[a, b]| a.max(b)));
        let count: usize = sizes.iter().product();
        let outer = (count > 1).then(|| Walk::new(&sizes, [&strides[0], &strides[1]]));
        Ok(Self { shapes, len: output.count() / count, outer })
    }

    /// An empty input is the one that `output` holds.
    fn run<T: Float>(
        &self,
        op: Binary,
        context: &mut Context,
        a: &[T],
        b: &[T],
        output: &mut [T],
    ) -> Result<()> {
        let [a_shape, b_shape] = self.shapes;
        Ok(match (a, b) {
            ([], _) => op.run_in_place(context, a_shape, output, b_shape, b),
            (_, []) => op.run_in_place(context, b_shape, output, a_shape, a),
            _ => op.run(context, a_shape, a, b_shape, b, output),
        }?)
    }
}

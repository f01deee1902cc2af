//! Two tensors of any rank that broadcast, as calls of neonconv's kernels, which take four axes.

use neonconv::Shape;

use crate::error::Result;
use crate::ir::{Args, Dims};

/// Whether each input is as large as the `output`, and the inputs that it may replace. The kernels overwrite
/// their left one, so the right one serves only if the operation `commutes`.
pub(super) fn whole_inputs(
    args: Args<'_>,
    output: &Dims,
    commutes: bool,
) -> ([bool; 2], &'static [usize]) {
    let whole = [0, 1].map(|input| args[input].dims.count() == output.count());
    let reusable: &[usize] = match (whole[0], whole[1] && commutes) {
        (true, true) => &[0, 1],
        (true, false) => &[0],
        (false, true) => &[1],
        (false, false) => &[],
    };
    (whole, reusable)
}

/// An axis of the output.
struct Axis {
    size: usize,
    stride: usize,
    /// Those of the inputs, or zero for one that is broadcast along it.
    strides: [usize; 2],
}

/// The axes from the last one back. Neighbours that broadcast alike are merged, so there are seldom over two.
pub(super) struct Broadcast(Vec<Axis>);

impl Broadcast {
    pub fn new(output: &Dims, inputs: [&Dims; 2]) -> Self {
        let own = inputs.map(|dims| dims.broadcast_strides(output.len()));
        let mut axes: Vec<Axis> = Vec::new();
        for (axis, &size) in output.iter().enumerate().rev().filter(|(_, size)| **size > 1) {
            let strides = own.each_ref().map(|strides| strides[axis] as usize);
            match axes.last_mut() {
                Some(last) if strides == last.strides.map(|stride| stride * last.size) => {
                    last.size *= size;
                }
                _ => axes.push(Axis { size, stride: output.around(axis)[2], strides }),
            }
        }
        if axes.is_empty() {
            axes.push(Axis { size: 1, stride: 1, strides: [0; 2] });
        }
        Self(axes)
    }

    /// Cuts a `block`, which begins at value `start` of the output, into boxes of up to four axes. It calls
    /// `apply` on each, with what it needs of the inputs. An empty input stays so.
    pub fn for_each<T>(
        &self,
        inputs: [&[T]; 2],
        mut block: &mut [T],
        mut start: usize,
        mut apply: impl FnMut([(Shape, &[T]); 2], &mut [T]) -> neonconv::Result<()>,
    ) -> Result<()> {
        while !block.is_empty() {
            let (mut dims, mut offsets) = ([[1; 4]; 2], [0; 2]);
            // The box grows along one more axis as long as it holds all of those before.
            let (mut left, mut len) = (start, 1);
            for (place, axis) in self.0.iter().enumerate() {
                let index = left % axis.size;
                left /= axis.size;
                offsets = [0, 1].map(|input| offsets[input] + index * axis.strides[input]);
                if len == axis.stride && place < 4 {
                    let count = (axis.size - index).min(block.len() / len);
                    len *= count;
                    for (dims, stride) in dims.iter_mut().zip(axis.strides) {
                        dims[3 - place] = if stride > 0 { count } else { 1 };
                    }
                }
            }
            let part = |input: usize| {
                let ([n, c, h, w], all) = (dims[input], inputs[input]);
                let values = all.get(offsets[input]..offsets[input] + n * c * h * w);
                Shape::new(n, c, h, w).map(|shape| (shape, values.unwrap_or_default()))
            };
            let (output, rest) = block.split_at_mut(len);
            apply([part(0)?, part(1)?], output)?;
            (block, start) = (rest, start + len);
        }
        Ok(())
    }
}

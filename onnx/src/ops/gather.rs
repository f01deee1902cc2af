//! Operators that copy the values that indices name.

use super::shape::moved_type;
use super::walk::{Walk, pieces};
use crate::element::ElementType::{self, I32};
use crate::error::Result;
use crate::ir::{Args, Call, Dims, MEMORY_COST, Operator, Prepared, Types};

pub struct Gather {
    pub axis: i64,
    /// GatherElements: an index names one value, and not a slice.
    pub elements: bool,
}

impl Operator for Gather {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        moved_type(inputs)
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (dims, indices) = (&args[0].dims, &args[1].dims);
        let (axis, size) = (dims.axis(self.axis)?, args[0].element.size());
        let [_, len, inner] = dims.around(axis);
        let index_type = args[1].element;
        ensure!(len > 0 || indices.count() == 0, WrongShape, "axis {axis} of {dims:?} is empty");
        if !self.elements {
            let output = Dims::new([&dims[..axis], indices, &dims[axis + 1..]].concat())?;
            let (count, slice) = (indices.count(), inner * size);
            return Ok(Prepared::by_rows(output, inner, MEMORY_COST, &[], move |call| {
                let (input, output) = call.ends::<u8, u8>();
                for (to, outer, skipped) in pieces(output, call.start * size, count * slice) {
                    let from = &input[outer * len * slice..];
                    let indices = checked(call, index_type, skipped / slice, len);
                    for (to, index) in to.chunks_mut(slice).zip(indices) {
                        to.copy_from_slice(&from[index? * slice..][..slice]);
                    }
                }
                Ok(())
            }));
        }
        let within = |other: usize| other == axis || indices[other] <= dims[other];
        let suits = indices.len() == dims.len() && (0..dims.len()).all(within);
        ensure!(suits, WrongShape, "indices of shape {indices:?} do not suit {dims:?}");
        let mut strides = dims.strides();
        strides[axis] = 0;
        let walk = Walk::new(indices, [&strides]);
        Ok(Prepared::by_values(indices.clone(), 4 * MEMORY_COST, &[], move |call| {
            let (input, output) = call.ends::<u8, u8>();
            let places =
                walk.offsets_from(call.start).zip(checked(call, index_type, call.start, len));
            for (to, ([start], index)) in output.chunks_mut(size).zip(places) {
                to.copy_from_slice(&input[(start + index? * inner) * size..][..size]);
            }
            Ok(())
        }))
    }

    fn only_moves(&self) -> bool {
        true
    }
}

/// The indices of `call` into an axis of `len`, from number `first` on. They may count from the end.
fn checked<'a>(
    call: &Call<'a>,
    element: ElementType,
    first: usize,
    len: usize,
) -> impl Iterator<Item = Result<usize>> + use<'a> {
    let (narrow, wide): (&[i32], &[i64]) = if element == I32 {
        (&call.input(1)[first..], &[])
    } else {
        (&[], &call.input(1)[first..])
    };
    let len = len as i64;
    narrow.iter().map(|&index| i64::from(index)).chain(wide.iter().copied()).map(move |index| {
        ensure!(
            (-len..len).contains(&index),
            WrongTensor,
            "index {index} is beyond an axis of {len}"
        );
        Ok(if index < 0 { index + len } else { index } as usize)
    })
}

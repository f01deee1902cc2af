//! The call and the reference of a transpose.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use neonconv::layout::{self, Scalar};
use neonconv::{Context, Result, Shape, f16};

use crate::element::Element;
use crate::function::Function;
use crate::plain::{broadcast_index, position};

impl Function {
    pub(crate) fn run_transpose(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<()> {
        let run = match self.element {
            Element::F32 => typed::<f32>,
            Element::F16 => typed::<f16>,
            Element::U8 => typed::<u8>,
            Element::I8 => typed::<i8>,
        };
        run(context, [shape.dims(), self.order], input, output)
    }

    pub(crate) fn transpose_reference(&self, shape: Shape, input: &[f32], output: &mut [f32]) {
        let dims = self.order.map(|axis| shape.dims()[axis]);
        for (index, &x) in input.iter().enumerate() {
            let at = position(shape.dims(), index);
            output[broadcast_index(dims, self.order.map(|axis| at[axis]))] = x;
        }
    }
}

fn typed<T: Scalar + Pod>(
    context: &mut Context,
    [dims, order]: [[usize; 4]; 2],
    input: &[u8],
    output: &mut [u8],
) -> Result<()> {
    layout::transpose::<T>(context, &dims, &order, cast_slice(input), cast_slice_mut(output))
}

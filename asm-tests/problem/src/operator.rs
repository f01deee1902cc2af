//! Any operator of any element type, behind the calls that they share.

use bytemuck::{cast_slice, cast_slice_mut};
use neonconv::{Context, Conv2d, Int8Sum, Pool2d, Result, Shape, f16};

use crate::element::{Buffer, Element};
use crate::function::Function;
use crate::int8::Grid;
use crate::matmul::Product;
use crate::resize::Resize;

#[derive(Clone, Debug)]
pub struct Operator {
    pub(crate) kind: Kind,
    /// Of the input and of the output.
    pub(crate) elements: [Element; 2],
    /// The quantisations of the sum with an int8 residual.
    pub(crate) sum: [Grid; 3],
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Conv(Conv2d),
    ConvF16(Conv2d<f16>),
    ConvU8(Conv2d<u8>),
    ConvI8(Conv2d<i8>),
    Product(Box<Product<f32>>),
    ProductF16(Box<Product<f16>>),
    Pool(Pool2d),
    PoolF16(Pool2d<f16>),
    PoolU8(Pool2d<u8>),
    PoolI8(Pool2d<i8>),
    Resize(Resize<f32>),
    ResizeF16(Resize<f16>),
    ResizeU8(Resize<u8>),
    ResizeI8(Resize<i8>),
    Function(Box<Function>),
}

/// Evaluates `$call` on the library's operator, or `$other` on a function. Slices of bytes take
/// their type from the operator.
macro_rules! either {
    ($kind:expr, |$operator:ident| $call:expr, |$function:ident| $other:expr) => {
        match $kind {
            Kind::Conv($operator) => $call,
            Kind::ConvF16($operator) => $call,
            Kind::ConvU8($operator) => $call,
            Kind::ConvI8($operator) => $call,
            Kind::Product($operator) => $call,
            Kind::ProductF16($operator) => $call,
            Kind::Pool($operator) => $call,
            Kind::PoolF16($operator) => $call,
            Kind::PoolU8($operator) => $call,
            Kind::PoolI8($operator) => $call,
            Kind::Resize($operator) => $call,
            Kind::ResizeF16($operator) => $call,
            Kind::ResizeU8($operator) => $call,
            Kind::ResizeI8($operator) => $call,
            Kind::Function($function) => $other,
        }
    };
}

impl Operator {
    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        either!(&self.kind, |op| op.output_shape(shape), |op| op.output_shape(shape))
    }

    pub fn kernel_name(&self, shape: Shape) -> String {
        either!(&self.kind, |op| op.kernel_name(shape), |op| op.kernel_name(shape))
    }

    pub fn function(&self) -> Option<&Function> {
        if let Kind::Function(function) = &self.kind { Some(function) } else { None }
    }

    /// Copies the input of a step in place to its output.
    pub fn prepare(&self, input: &[u8], output: &mut [u8]) {
        if self
            .function()
            .is_some_and(|function| function.step.is_in_place() && function.apart.is_none())
        {
            output.copy_from_slice(input);
        }
    }

    /// The call of the library alone, on the bytes of [`Buffer`]s.
    pub fn call(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[u8],
        residual: Option<&[u8]>,
        output: &mut [u8],
    ) -> Result<()> {
        macro_rules! add {
            ($conv:ident, $residual:ident) => {{
                let (input, residual) = (cast_slice(input), cast_slice($residual));
                $conv.run_add(context, shape, input, residual, cast_slice_mut(output))
            }};
        }
        macro_rules! add_int8 {
            ($conv:ident, $residual:ident) => {{
                let (input, residual) = (cast_slice(input), cast_slice($residual));
                let [own, other, result] = self.sum.map(Grid::typed);
                let sum = &Int8Sum::new([own?, other?, result?])?;
                $conv.run_add_int8(context, shape, input, residual, sum, cast_slice_mut(output))
            }};
        }
        match (&self.kind, residual) {
            (Kind::Conv(conv), Some(residual)) => add!(conv, residual),
            (Kind::ConvF16(conv), Some(residual)) => add!(conv, residual),
            (Kind::ConvU8(conv), Some(residual)) => add_int8!(conv, residual),
            (Kind::ConvI8(conv), Some(residual)) => add_int8!(conv, residual),
            (kind, _) => either!(
                kind,
                |op| op.run(context, shape, cast_slice(input), cast_slice_mut(output)),
                |function| function.run(context, shape, input, output)
            ),
        }
    }

    /// [`prepare`](Self::prepare) and [`call`](Self::call), on floats.
    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[f32],
        residual: Option<&[f32]>,
        output: &mut [f32],
    ) -> Result<()> {
        self.typed(input, residual, output, |input, residual, output| {
            self.prepare(input, output);
            self.call(context, shape, input, residual, output)
        })
    }

    pub fn run_reference(&self, shape: Shape, input: &[f32], output: &mut [f32]) -> Result<()> {
        either!(
            &self.kind,
            |op| self.typed(input, None, output, |input, _, output| {
                op.run_reference(shape, cast_slice(input), cast_slice_mut(output))
            }),
            |function| function.run_reference(shape, input, output)
        )
    }

    /// Gives `call` the slices as bytes of the operator's element types. Only f32 needs no copy.
    fn typed(
        &self,
        input: &[f32],
        residual: Option<&[f32]>,
        output: &mut [f32],
        call: impl FnOnce(&[u8], Option<&[u8]>, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        if self.elements == [Element::F32; 2] {
            return call(cast_slice(input), residual.map(cast_slice), cast_slice_mut(output));
        }
        let [from, to] = self.elements;
        let (input, mut own) = (Buffer::new(from, input.into()), Buffer::new(to, output.into()));
        let residual = residual.map(|residual| Buffer::new(to, residual.into()));
        let result = call(input.bytes(), residual.as_ref().map(Buffer::bytes), own.bytes_mut());
        output.copy_from_slice(&own.floats());
        result
    }
}

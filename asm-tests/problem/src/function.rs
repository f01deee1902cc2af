//! The call of a step that is a function of the library.

use std::sync::OnceLock;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use neonconv::layout::{self, PixelFormat};
use neonconv::{Activation, Context, ErrorKind, Float, Int8, Resize2d, Result, Shape};
use neonconv::{Table, convert, elementwise, f16};

use crate::data::Data;
use crate::element::{Buffer, Element};
use crate::step::{Step, pixel_len};

type LazyTable<T> = OnceLock<Result<Table<T>>>;

/// A function of the library with all but its input and its output.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) step: Step,
    pub(crate) element: Element,
    pub(crate) activation: Activation,
    pub(crate) operand_shape: Shape,
    pub(crate) operand: Buffer,
    pub(crate) apart: Option<[usize; 4]>,
    pub(crate) order: [usize; 4],
    /// Without its input and its operand.
    pub(crate) data: Data,
    /// Whether pixels or a first operand are the last bytes of the input or its first, so that guard pages meet both ends.
    pub(crate) at_end: bool,
    /// The activation for bytes, from the first call on.
    pub(crate) tables: (LazyTable<u8>, LazyTable<i8>),
}

impl Function {
    /// An error if the function refuses more than the lengths of empty slices.
    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        match self.run(
            &mut Context::new(),
            shape,
            cast_slice::<f32, _>(&[]),
            cast_slice_mut::<f32, _>(&mut []),
        ) {
            Err(error) if error.kind() != ErrorKind::WrongLength => Err(error),
            _ => {
                let [n, c, h, w] = self.step.output(shape.dims(), self.order);
                Shape::new(n, c, h, w)
            }
        }
    }

    /// The functions choose their instruction set as a resize does.
    pub fn kernel_name(&self, shape: Shape) -> String {
        let resize = self.output_shape(shape).and_then(|_| Resize2d::nearest([1, 1]));
        let name = |resize: Resize2d| match self.element {
            Element::F16 if !self.step.transposes() => resize.kernel_name_for::<f16>(shape),
            _ => resize.kernel_name(shape),
        };
        match resize.map(name) {
            Ok(name) => {
                format!("{}/{}", name.split('/').next().unwrap_or_default(), self.step.name())
            }
            Err(error) => format!("none ({error})"),
        }
    }

    /// A step in place finds its input in `output`.
    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<()> {
        match self.element {
            _ if self.step == Step::Transpose => self.run_transpose(context, shape, input, output),
            _ if self.step.is_along_axis() => {
                self.run_along_axis(context, shape, cast_slice(input), cast_slice_mut(output))
            }
            Element::F32 => self.run_floats::<f32>(context, shape, input, cast_slice_mut(output)),
            Element::F16 => match self.step {
                Step::Narrow => convert::to_f16(context, cast_slice(input), cast_slice_mut(output)),
                Step::Widen => convert::to_f32(context, cast_slice(input), cast_slice_mut(output)),
                _ => self.run_floats::<f16>(context, shape, input, cast_slice_mut(output)),
            },
            Element::U8 => self.run_bytes(&self.tables.0, context, shape, input, output),
            Element::I8 => self.run_bytes(&self.tables.1, context, shape, input, output),
        }
    }

    fn run_bytes<T: Int8 + Pod + TryFrom<i16>>(
        &self,
        table: &LazyTable<T>,
        context: &mut Context,
        shape: Shape,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<()> {
        let (int8, own) = (&self.data.int8, self.operand_shape);
        let all @ [from, _, to] =
            [int8.input.typed::<T>()?, int8.operand.typed()?, int8.output.typed()?];
        if self.step == Step::Widen {
            return from.dequantize(context, cast_slice(input), cast_slice_mut(output));
        }
        let (operand, output) = (cast_slice(self.operand.bytes()), cast_slice_mut(output));
        match self.step {
            Step::Activate => {
                let table = table.get_or_init(|| self.activation.build_int8(from, to));
                table.as_ref().map_err(Clone::clone)?.run(context, output)
            }
            // The two ways to add take turns.
            Step::Add if own == shape && !self.at_end && output.len() == shape.len() => {
                neonconv::Int8Sum::new(all)?.run(context, cast_slice(input), operand, output)
            }
            Step::Add => elementwise::add_int8(context, shape, output, own, operand, all),
            Step::Mul => elementwise::mul_int8(context, shape, output, own, operand, all),
            Step::Narrow => to.quantize(context, cast_slice(input), output),
            step => panic!("no {} of int8", step.name()),
        }
    }

    fn run_floats<T: Float + Pod>(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[u8],
        output: &mut [T],
    ) -> Result<()> {
        let (Data { bias, scale, .. }, own) = (&self.data, self.operand_shape);
        let operand = cast_slice(self.operand.bytes());
        let binary = || self.step.binary().expect("a step with an operand");
        match self.step {
            _ if self.apart.is_some() => {
                let ([n, c, h, w], first) = self.first_operand(shape, cast_slice(input));
                binary().run(context, Shape::new(n, c, h, w)?, first, own, operand, output)
            }
            Step::Sub | Step::Div | Step::Minimum | Step::Maximum => {
                binary().run_in_place(context, shape, output, own, operand)
            }
            Step::Activate => self.activation.run(context, output),
            Step::Add => elementwise::add(context, shape, output, own, operand),
            Step::Mul => elementwise::mul(context, shape, output, own, operand),
            Step::Prelu => elementwise::prelu(context, shape, output, own, operand),
            Step::ToNchw => layout::nhwc_to_nchw(context, shape, cast_slice(input), output),
            Step::ToNhwc => layout::nchw_to_nhwc(context, shape, cast_slice(input), output),
            Step::Pixels(format) => {
                let pixels = self.pixels(format, shape, cast_slice(input));
                layout::pixels_to_nchw(context, shape, format, pixels, bias, scale, output)
            }
            Step::MatMul => unreachable!("a product is an operator"),
            Step::Narrow | Step::Widen => {
                output.copy_from_slice(cast_slice(input));
                Ok(())
            }
            Step::Transpose | Step::Softmax | Step::Mean | Step::Norm => unreachable!("see `run`"),
            Step::Nearest | Step::Bilinear | Step::Corners => {
                unreachable!("a resize is an operator")
            }
        }
    }

    /// The dimensions and the values of the first of two operands, or the whole input.
    pub fn first_operand<'a, T>(&self, shape: Shape, input: &'a [T]) -> ([usize; 4], &'a [T]) {
        let (mut dims, axes) = (shape.dims(), self.apart.unwrap_or_default());
        for ((size, own), mark) in dims.iter_mut().zip(self.operand_shape.dims()).zip(axes) {
            *size = if mark == 1 && own == *size && own > 0 { 1 } else { *size };
        }
        let len = input.len().min(dims.iter().product());
        (dims, if self.at_end { &input[input.len() - len..] } else { &input[..len] })
    }

    pub(crate) fn pixels<'a>(
        &self,
        format: PixelFormat,
        shape: Shape,
        input: &'a [f32],
    ) -> &'a [u8] {
        let bytes: &[u8] = cast_slice(input);
        let len = input.len() / shape.dims()[1] * pixel_len(format);
        if self.at_end { &bytes[bytes.len() - len..] } else { &bytes[..len] }
    }
}

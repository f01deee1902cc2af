//! Conv and ConvTranspose: their geometry, and the form whose weights are not constants.

use neonconv::{AutoPad, Chain, Context, Conv2d, Conv2dBuilder, Padding, Shape};

use super::walk::Walk;
use super::window::{Window, dims_of, shape};
use crate::element::ElementType::{self, F32};
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Args, Buffer, Dims, Operator, Prepared, Types};

/// As an operator it packs its weights in every run. A pass makes a [`Layer`](super::layer::Layer) of one
/// whose weights are constants.
#[derive(Clone, Copy)]
pub struct Conv {
    pub window: Window,
    pub groups: usize,
    pub transposed: bool,
    pub output_padding: [usize; 2],
    /// A transposed convolution's size, from which its padding then follows.
    pub output_shape: Option<[usize; 2]>,
}

/// What is known of a layer's shapes when the model loads.
#[derive(Clone, Copy)]
pub struct Geometry {
    /// `None` for a matrix product, which is a 1x1 convolution with an image for each row.
    pub conv: Option<Conv>,
    /// The dimensions of a convolution's tensors, or the fewest of a product's output.
    pub rank: usize,
}

/// How a packed convolution meets one shape of input.
pub struct Fit {
    pub input: Shape,
    pub output: Dims,
    /// If only a part of what the kernel gives is the output: the length of the whole, and where that part is.
    pub crop: Option<(usize, Walk<1>, usize)>,
}

impl Conv {
    pub const POINTWISE: Self = Self {
        window: Window {
            axes: None,
            kernel: None,
            stride: [1; 2],
            dilation: [1; 2],
            padding: Padding::all(0),
            auto_pad: AutoPad::NotSet,
        },
        groups: 1,
        transposed: false,
        output_padding: [0; 2],
        output_shape: None,
    };

    /// The input channels and the output channels under `weights` of this shape.
    pub fn channels(&self, weights: &Dims) -> Result<[usize; 2]> {
        let ([all, each, rows, columns], groups) = (self.window.planes(weights)?, self.groups);
        ensure!(
            weights.count() > 0 && all % groups == 0,
            InvalidModel,
            "weights of shape {weights:?} are empty, or not in {groups} groups"
        );
        let agrees = self.window.kernel.is_none_or(|kernel| kernel == [rows, columns]);
        ensure!(agrees, InvalidModel, "kernel_shape is not that of the weights, {weights:?}");
        Ok(if self.transposed { [all, each * groups] } else { [each * groups, all] })
    }

    pub fn builder(&self, weights: &Dims) -> Result<Conv2dBuilder> {
        let ([inputs, outputs], [_, _, rows, columns]) =
            (self.channels(weights)?, self.window.planes(weights)?);
        let Window { stride, dilation, padding, auto_pad, .. } = self.window;
        let start = if self.transposed { Conv2d::transposed } else { Conv2d::builder };
        let builder = start(inputs, outputs, [rows, columns]).groups(self.groups);
        let builder = builder.stride(stride).dilation(dilation);
        Ok(match self.output_shape {
            // The weights are packed before the input's size is known, so for the largest output it may ask.
            Some(_) => builder.output_padding(self.most_output_padding()).padding(Padding::all(0)),
            None => builder.output_padding(self.output_padding).padding(padding).auto_pad(auto_pad),
        })
    }

    fn most_output_padding(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.window.stride[axis].max(self.window.dilation[axis]) - 1)
    }

    /// `conv` starts with a layer from [`builder`](Self::builder), for weights of `rank` dimensions.
    pub fn fit<T: neonconv::Element>(
        &self,
        conv: &Chain<T>,
        rank: usize,
        dims: &Dims,
    ) -> Result<Fit> {
        ensure!(
            dims.len() == rank,
            WrongShape,
            "the input {dims:?} does not have {rank} dimensions"
        );
        let input = shape(self.window.planes(dims)?)?;
        let all @ [n, c, height, width] = conv.output_shape(input)?.dims();
        let Some(size) = self.output_shape else {
            return Ok(Fit { input, output: dims_of(all, rank)?, crop: None });
        };
        let fits = size[0] <= height && size[1] <= width;
        ensure!(fits, WrongShape, "an input of {dims:?} cannot give an output_shape of {size:?}");
        let [top, left] = [0, 1].map(|axis| {
            let full = all[2 + axis] - self.most_output_padding()[axis] + self.output_padding[axis];
            let odd_first = usize::from(self.window.auto_pad != AutoPad::SameUpper);
            (full.min(all[2 + axis]).saturating_sub(size[axis]) + odd_first) / 2
        });
        let (all, part) = (Dims::new(all)?, [n, c, size[0], size[1]]);
        let crop = (all.count(), Walk::new(&part, [&all.strides()]), top * width + left);
        Ok(Fit { input, output: dims_of(part, rank)?, crop: Some(crop) })
    }
}

impl Fit {
    pub fn scratch_len(&self) -> usize {
        self.crop.as_ref().map_or(0, |crop| crop.0)
    }

    pub fn run<T: neonconv::Element + Number>(
        &self,
        conv: &Chain<T>,
        context: &mut Context,
        (input, output): (&[T], &mut [T]),
        scratch: &mut [T],
    ) -> Result<()> {
        match &self.crop {
            Some((_, walk, start)) => {
                conv.run(context, self.input, input, scratch)?;
                walk.copy(scratch, *start, output);
            }
            None => conv.run(context, self.input, input, output)?,
        }
        Ok(())
    }
}

impl Operator for Conv {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[F32])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (builder, weights) = (self.builder(&args[1].dims)?, &args[1].dims);
        if let Some(bias) = args.get(2) {
            bias.expect("the bias", &self.channels(weights)?[1..])?;
        }
        let zeros = Buffer::zeroed(weights.count() * size_of::<f32>())?;
        let blank = builder.build(bytemuck::cast_slice(&zeros))?;
        let fit = self.fit(&blank.into(), weights.len(), &args[0].dims)?;
        let scratch = fit.scratch_len();
        let prepared = Prepared::run(fit.output.clone(), move |call| {
            let conv = match call.input(2) {
                [] => builder.build(call.input(1))?,
                bias => builder.clone().bias(bias).build(call.input(1))?,
            };
            let (ends, scratch) = (call.ends(), call.scratch());
            fit.run(&conv.into(), call.context, ends, scratch)
        });
        Ok(prepared.scratch::<f32>(scratch))
    }
}

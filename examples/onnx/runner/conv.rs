//! Convolutions and pooling: from ONNX's attributes to neonconv's builders.

use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use neonconv::{Activation, AutoPad, Conv2d, Conv2dBuilder, ConvAlgorithm, Padding, Pool2d, Shape};

use super::attributes::Attributes;

/// A tensor as neonconv sees it. A signal has a height of 1, and a row of a matrix is one pixel.
pub fn planes(dims: &[usize]) -> Result<Shape> {
    Ok(match *dims {
        [n, c] => Shape::new(n, c, 1, 1)?,
        [n, c, w] => Shape::new(n, c, 1, w)?,
        [n, c, h, w] => Shape::new(n, c, h, w)?,
        _ => bail!("shape {dims:?} does not have 1 or 2 spatial dimensions"),
    })
}

/// The inverse of [`planes`], for a tensor of `rank` dimensions.
pub fn dims_of(shape: Shape, rank: usize) -> Vec<usize> {
    let dims = shape.dims();
    [&dims[..2], &dims[6 - rank..]].concat()
}

/// A setting for each spatial axis of a tensor of `rank` dimensions, as `[height, width]`.
fn pair(name: &str, values: Option<&[usize]>, rank: usize, default: usize) -> Result<[usize; 2]> {
    Ok(match (values, rank) {
        (None, _) => [default; 2],
        (Some(&[width]), 3) => [default, width],
        (Some(&[height, width]), 4) => [height, width],
        (Some(values), _) => bail!("{name} {values:?} do not suit {rank} dimensions"),
    })
}

/// The attributes of any sliding window.
#[derive(Default)]
struct Window {
    kernel: Option<Vec<usize>>,
    strides: Option<Vec<usize>>,
    dilations: Option<Vec<usize>>,
    pads: Option<Vec<usize>>,
    auto_pad: AutoPad,
}

impl Window {
    fn parse(attributes: &mut Attributes) -> Self {
        let auto_pads = [
            ("NOTSET", AutoPad::NotSet),
            ("SAME_UPPER", AutoPad::SameUpper),
            ("SAME_LOWER", AutoPad::SameLower),
            ("VALID", AutoPad::Valid),
        ];
        Self {
            kernel: attributes.sizes("kernel_shape", 2),
            strides: attributes.sizes("strides", 2),
            dilations: attributes.sizes("dilations", 2),
            pads: attributes.sizes("pads", 4),
            auto_pad: attributes.choice("auto_pad", &auto_pads),
        }
    }

    /// The stride, the dilation and the padding.
    fn steps(&self, rank: usize) -> Result<([usize; 2], [usize; 2], Padding)> {
        let halves = self.pads.as_ref().map(|pads| pads.split_at(pads.len() / 2));
        let [top, left] = pair("the first pads", halves.map(|half| half.0), rank, 0)?;
        let [bottom, right] = pair("the last pads", halves.map(|half| half.1), rank, 0)?;
        Ok((
            pair("strides", self.strides.as_deref(), rank, 1)?,
            pair("dilations", self.dilations.as_deref(), rank, 1)?,
            Padding::new(top, left, bottom, right),
        ))
    }
}

pub struct PoolSettings {
    window: Window,
    average: bool,
    ceil_mode: bool,
    count_include_pad: bool,
}

impl PoolSettings {
    fn parse(attributes: &mut Attributes, average: bool, count_include_pad: bool) -> Self {
        let window = Window::parse(attributes);
        attributes.require("kernel_shape", window.kernel.as_ref().map(drop));
        // `auto_pad` fixes the output's size, whatever the mode.
        let ceil_mode = attributes.flag("ceil_mode") && window.auto_pad == AutoPad::NotSet;
        Self { window, average, ceil_mode, count_include_pad }
    }

    pub fn max(attributes: &mut Attributes) -> Self {
        attributes.ignore(&["storage_order"]);
        Self::parse(attributes, false, false)
    }

    pub fn average(attributes: &mut Attributes) -> Self {
        let count_include_pad = attributes.flag("count_include_pad");
        Self::parse(attributes, true, count_include_pad)
    }

    pub fn build(&self, rank: usize) -> Result<Pool2d> {
        let kernel = pair("kernel_shape", self.window.kernel.as_deref(), rank, 1)?;
        let (stride, dilation, padding) = self.window.steps(rank)?;
        let pool = if self.average { Pool2d::average(kernel) } else { Pool2d::max(kernel) };
        let pool = pool.stride(stride).dilation(dilation).padding(padding);
        let pool = pool.auto_pad(self.window.auto_pad).ceil_mode(self.ceil_mode);
        Ok(pool.count_include_pad(self.count_include_pad).build()?)
    }
}

#[derive(Default)]
pub struct ConvSettings {
    window: Window,
    groups: Option<usize>,
    transposed: bool,
    output_padding: Option<Vec<usize>>,
    output_shape: Option<Vec<usize>>,
}

impl ConvSettings {
    pub fn forward(attributes: &mut Attributes) -> Self {
        let groups = attributes.int("group").map(|groups| groups.try_into().unwrap_or(0));
        Self { window: Window::parse(attributes), groups, ..Self::default() }
    }

    pub fn transposed(attributes: &mut Attributes) -> Self {
        Self {
            transposed: true,
            output_padding: attributes.sizes("output_padding", 2),
            output_shape: attributes.sizes("output_shape", 2),
            ..Self::forward(attributes)
        }
    }

    /// The convolution of an input of `dims` with `weights` of `filters`, and the output's shape.
    pub fn conv(
        &self,
        dims: &[usize],
        (filters, weights): (&[usize], Rc<Vec<f32>>),
        bias: Option<&[f32]>,
    ) -> Result<(Conv, Vec<usize>)> {
        let (rank, groups, transposed) = (dims.len(), self.groups.unwrap_or(1), self.transposed);
        let ([n, channels, height, width], [all, each, rows, columns]) =
            (planes(dims)?.dims(), planes(filters)?.dims());
        let grouped = each.saturating_mul(groups);
        let (inputs, outputs) = if transposed { (all, grouped) } else { (grouped, all) };
        ensure!(
            filters.len() == rank && inputs == channels && all.checked_rem(groups) == Some(0),
            "weights of shape {filters:?} in {groups} groups do not suit an input of {dims:?}"
        );
        if let Some(kernel) = &self.window.kernel {
            ensure!(*kernel == filters[2..], "kernel_shape {kernel:?} is not that of {filters:?}");
        }
        let bias = bias.map_or_else(|| vec![0.0; outputs], Vec::from);
        ensure!(bias.len() == outputs, "{outputs} channels have {} biases", bias.len());

        let (stride, dilation, padding) = self.window.steps(rank)?;
        let mut conv = Conv {
            transposed,
            channels: [inputs, outputs],
            groups,
            kernel: [rows, columns],
            stride,
            dilation,
            padding,
            auto_pad: self.window.auto_pad,
            output_padding: pair("output_padding", self.output_padding.as_deref(), rank, 0)?,
            weights,
            bias,
            activation: Activation::None,
            slopes: None,
        };
        if let Some(size) = &self.output_shape {
            conv.crop_to([height, width], pair("output_shape", Some(size), rank, 1)?)?;
        }
        let [height, width] = conv.output_size([height, width])?;
        Ok((conv, dims_of(Shape::new(n, outputs, height, width)?, rank)))
    }
}

/// A convolution that can still take in its neighbours.
pub struct Conv {
    transposed: bool,
    channels: [usize; 2],
    groups: usize,
    kernel: [usize; 2],
    stride: [usize; 2],
    dilation: [usize; 2],
    padding: Padding,
    auto_pad: AutoPad,
    output_padding: [usize; 2],
    weights: Rc<Vec<f32>>,
    pub bias: Vec<f32>,
    pub activation: Activation,
    pub slopes: Option<Vec<f32>>,
}

impl Conv {
    fn builder(&self, [inputs, outputs]: [usize; 2]) -> Conv2dBuilder {
        let start = if self.transposed { Conv2d::transposed } else { Conv2d::builder };
        start(inputs, outputs, self.kernel)
            .stride(self.stride)
            .dilation(self.dilation)
            .padding(self.padding)
            .auto_pad(self.auto_pad)
            .output_padding(self.output_padding)
    }

    pub fn build(&self, algorithm: ConvAlgorithm) -> Result<Conv2d> {
        let builder = self.builder(self.channels).groups(self.groups).bias(&self.bias);
        let builder = match &self.slopes {
            Some(slopes) => builder.prelu(slopes),
            None => builder.activation(self.activation),
        };
        Ok(builder.algorithm(algorithm).build(&self.weights)?)
    }

    /// Asks a convolution of one channel, which has next to nothing to pack.
    fn output_size(&self, [height, width]: [usize; 2]) -> Result<[usize; 2]> {
        let thin = self.builder([1, 1]).build(&self.weights[..self.kernel[0] * self.kernel[1]])?;
        let [_, _, height, width] = thin.output_shape(Shape::new(1, 1, height, width)?)?.dims();
        Ok([height, width])
    }

    /// Sets the padding that gives a transposed convolution an output of size `wanted`.
    fn crop_to(&mut self, input: [usize; 2], wanted: [usize; 2]) -> Result<()> {
        let odd_first = usize::from(self.auto_pad != AutoPad::SameUpper);
        (self.padding, self.auto_pad) = (Padding::all(0), AutoPad::NotSet);
        let full = self.output_size(input)?;
        let [rows, columns] = [0, 1].map(|axis| {
            self.output_padding[axis] += wanted[axis].saturating_sub(full[axis]);
            full[axis].saturating_sub(wanted[axis])
        });
        let (top, left) = ((rows + odd_first) / 2, (columns + odd_first) / 2);
        self.padding = Padding::new(top, left, rows - top, columns - left);
        Ok(())
    }

    /// Whether each output has a product for every weight of its filter, and none with padding.
    pub fn reads_no_padding(&self) -> bool {
        let automatic = matches!(self.auto_pad, AutoPad::SameUpper | AutoPad::SameLower);
        !self.transposed && self.padding == Padding::all(0) && (!automatic || self.kernel == [1, 1])
    }

    /// Calls `change` with each input channel, output channel and the kernel between them.
    fn each_kernel(&mut self, mut change: impl FnMut(usize, usize, &mut [f32])) {
        let [inputs, outputs] = self.channels.map(|channels| channels / self.groups);
        let [outer, inner] = if self.transposed { [inputs, outputs] } else { [outputs, inputs] };
        let kernels = Rc::make_mut(&mut self.weights).chunks_mut(self.kernel[0] * self.kernel[1]);
        for (index, kernel) in kernels.enumerate() {
            let first = index / inner;
            let second = first / outer * inner + index % inner;
            let (input, output) = if self.transposed { (first, second) } else { (second, first) };
            change(input, output, kernel);
        }
    }

    /// Takes in a factor for each output channel that follows the sum.
    pub fn scale_outputs(&mut self, factors: &[f32]) {
        self.each_kernel(|_, output, kernel| kernel.iter_mut().for_each(|w| *w *= factors[output]));
        self.bias.iter_mut().zip(factors).for_each(|(bias, factor)| *bias *= factor);
    }

    /// Takes in a factor for each input channel.
    pub fn scale_inputs(&mut self, factors: &[f32]) {
        self.each_kernel(|input, _, kernel| kernel.iter_mut().for_each(|w| *w *= factors[input]));
    }

    /// Takes in a term for each input channel, which needs [`reads_no_padding`](Self::reads_no_padding).
    pub fn shift_inputs(&mut self, terms: &[f32]) {
        let mut bias: Vec<f64> = self.bias.iter().copied().map(f64::from).collect();
        self.each_kernel(|input, output, kernel| {
            bias[output] +=
                kernel.iter().copied().map(f64::from).sum::<f64>() * f64::from(terms[input]);
        });
        self.bias = bias.into_iter().map(|bias| bias as f32).collect();
    }

    /// Such as `Conv 3x3`.
    pub fn title(&self) -> String {
        let [rows, columns] = self.kernel;
        format!("{} {rows}x{columns}", if self.transposed { "ConvTranspose" } else { "Conv" })
    }
}

//! Convolutions and pooling: from ONNX's attributes to neonconv's builders.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use neonconv::{
    Activation, AutoPad, Conv2d, Conv2dBuilder, Int8Weights, Padding, Pool2d, Pool2dBuilder, Shape,
};

use super::attributes::Attributes;
use super::element::{Element, Grid};

/// In steps of an int8 sum. It leaves room for 8,000 products of any size.
const LARGEST_BIAS: f64 = (7u32 << 28) as f64;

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
    pub average: bool,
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

    pub fn builder(&self, rank: usize) -> Result<Pool2dBuilder> {
        let kernel = pair("kernel_shape", self.window.kernel.as_deref(), rank, 1)?;
        let (stride, dilation, padding) = self.window.steps(rank)?;
        let pool = if self.average { Pool2d::average(kernel) } else { Pool2d::max(kernel) };
        let pool = pool.stride(stride).dilation(dilation).padding(padding);
        let pool = pool.auto_pad(self.window.auto_pad).ceil_mode(self.ceil_mode);
        Ok(pool.count_include_pad(self.count_include_pad))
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
            scales: Vec::new(),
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

#[derive(Clone)]
pub enum Int8Conv {
    U8(Conv2d<u8>),
    I8(Conv2d<i8>),
}

/// A convolution that can still take in its neighbours.
#[derive(Clone)]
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
    pub weights: Rc<Vec<f32>>,
    /// If the weights were quantised, the step between them for each output channel.
    pub scales: Vec<f32>,
    pub bias: Vec<f32>,
    pub activation: Activation,
    pub slopes: Option<Vec<f32>>,
}

impl Conv {
    fn window(&self, [inputs, outputs]: [usize; 2]) -> Conv2dBuilder {
        let start = if self.transposed { Conv2d::transposed } else { Conv2d::builder };
        start(inputs, outputs, self.kernel)
            .stride(self.stride)
            .dilation(self.dilation)
            .padding(self.padding)
            .auto_pad(self.auto_pad)
            .output_padding(self.output_padding)
    }

    /// All but the weights, for either type of float.
    pub fn builder(&self) -> Conv2dBuilder {
        let builder = self.window(self.channels).groups(self.groups).bias(&self.bias);
        match &self.slopes {
            Some(slopes) => builder.prelu(slopes),
            None => builder.activation(self.activation),
        }
    }

    /// The weights as whole steps, if they are that. Any axis, zero point or fused factor passes, as
    /// long as it leaves each weight an i8.
    fn whole_weights(&self) -> Option<Vec<i8>> {
        let mut weights = Vec::with_capacity(self.weights.len());
        for (index, kernel) in self.weights.chunks(self.taps()).enumerate() {
            let scale = self.scales.get(self.ends(index)[1])?;
            for steps in kernel.iter().map(|weight| weight / scale) {
                let nearest = (steps + 0.5f32.copysign(steps)) as i8;
                weights.push(((steps - f32::from(nearest)).abs() < 1e-3).then_some(nearest)?);
            }
        }
        Some(weights)
    }

    /// The convolution between two grids of one type, or why int8 cannot compute it.
    pub fn build_int8(&self, input: Grid, output: Grid) -> Result<Int8Conv> {
        ensure!(self.slopes.is_none(), "its sum is not quantised before the PRelu");
        let mut weights = (self.whole_weights())
            .context("its weights are not quantised to i8, with a zero point of 0")?;
        // A quantiser stretches the scale of an all but dead channel until its bias just fits i32,
        // which leaves no room for the sum. Beside such a bias the weights' last bit is noise.
        let (mut scales, mut bias, mut divisors) = (Vec::new(), Vec::new(), Vec::new());
        for (channel, (&term, &scale)) in self.bias.iter().zip(&self.scales).enumerate() {
            let steps = f64::from(term) / f64::from(input.scale * scale);
            ensure!(steps.is_finite(), "the bias of channel {channel} is no number of steps");
            let divisor = (steps.abs() / LARGEST_BIAS).ceil().max(1.0);
            scales.push(scale * divisor as f32);
            bias.push((steps / divisor).round_ties_even() as i32);
            divisors.push(divisor);
        }
        for (index, kernel) in weights.chunks_mut(self.taps()).enumerate() {
            let divisor = divisors[self.ends(index)[1]];
            for weight in kernel.iter_mut().filter(|_| divisor > 1.0) {
                *weight = (f64::from(*weight) / divisor).round_ties_even() as i8;
            }
        }
        let weights = Int8Weights::new(&weights, &scales).bias(&bias);
        let builder = self.window(self.channels).groups(self.groups).activation(self.activation);
        Ok(match input.element {
            Element::I8 => {
                Int8Conv::I8(builder.build_int8(weights, input.typed()?, output.typed()?)?)
            }
            _ => Int8Conv::U8(builder.build_int8(weights, input.typed()?, output.typed()?)?),
        })
    }

    fn taps(&self) -> usize {
        self.kernel[0] * self.kernel[1]
    }

    /// Asks a convolution of one channel, which has next to nothing to pack.
    fn output_size(&self, [height, width]: [usize; 2]) -> Result<[usize; 2]> {
        let thin = self.window([1, 1]).build(&self.weights[..self.taps()])?;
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

    /// The input channel and the output channel of the kernel at `index` among the weights.
    fn ends(&self, index: usize) -> [usize; 2] {
        let [inputs, outputs] = self.channels.map(|channels| channels / self.groups);
        let [outer, inner] = if self.transposed { [inputs, outputs] } else { [outputs, inputs] };
        let first = index / inner;
        let second = first / outer * inner + index % inner;
        if self.transposed { [first, second] } else { [second, first] }
    }

    /// Calls `change` with each input channel, output channel and the kernel between them.
    fn each_kernel(&mut self, mut change: impl FnMut(usize, usize, &mut [f32])) {
        let mut weights = Rc::unwrap_or_clone(std::mem::take(&mut self.weights));
        for (index, kernel) in weights.chunks_mut(self.taps()).enumerate() {
            let [input, output] = self.ends(index);
            change(input, output, kernel);
        }
        self.weights = weights.into();
    }

    /// Takes in a factor for each output channel that follows the sum.
    pub fn scale_outputs(&mut self, factors: &[f32]) {
        self.each_kernel(|_, output, kernel| kernel.iter_mut().for_each(|w| *w *= factors[output]));
        self.bias.iter_mut().zip(factors).for_each(|(bias, factor)| *bias *= factor);
        self.scales.iter_mut().zip(factors).for_each(|(scale, factor)| *scale *= factor.abs());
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

    /// Such as `Conv 3x3 + Add + Relu`.
    pub fn title(&self, residual: bool) -> String {
        let [rows, columns] = self.kernel;
        let name = if self.transposed { "ConvTranspose" } else { "Conv" };
        let steps = [
            Some(format!("{name} {rows}x{columns}")),
            residual.then(|| "Add".into()),
            self.slopes.as_ref().map(|_| "PRelu".into()),
            (self.activation != Activation::None).then(|| name_of(self.activation)),
        ];
        steps.into_iter().flatten().collect::<Vec<_>>().join(" + ")
    }
}

pub fn name_of(activation: Activation) -> String {
    format!("{activation:?}").split(' ').take(1).collect()
}

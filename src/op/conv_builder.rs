//! Checking and building a convolution.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::plan::check_len;
use super::select::{self, Planner};
use super::{Conv2d, ConvAlgorithm, deconv};
use crate::base::{Result, buffer, ensure, error};
use crate::cpu::Cpu;
use crate::layer::{AutoPad, ConvLayer, MAX_LEN, Padding, Weights, Window, checked_len};
use crate::numeric::Activation;

/// The caller's values for each output channel, or the failure to copy them.
#[derive(Clone, Debug)]
pub(super) struct PerChannel {
    what: &'static str,
    values: Result<Vec<f32>>,
}

impl PerChannel {
    fn new(what: &'static str, values: &[f32]) -> Self {
        Self { what, values: buffer::copied(what, values) }
    }

    fn checked(&self, channels: usize) -> Result<&[f32]> {
        let values = self.values.as_ref().map_err(Clone::clone)?;
        let owner = format_args!("a convolution with {channels} output channels");
        check_len(self.what, values.len(), channels, owner)?;
        Ok(values)
    }

    fn copied(&self, channels: usize) -> Result<Vec<f32>> {
        buffer::copied(self.what, self.checked(channels)?)
    }
}

/// The settings of a [`Conv2d`], from [`Conv2d::builder`] or [`Conv2d::transposed`].
/// [`build`](Self::build) checks them all.
#[derive(Clone, Debug)]
#[must_use]
pub struct Conv2dBuilder {
    pub(super) in_channels: usize,
    pub(super) out_channels: usize,
    pub(super) groups: usize,
    window: Window,
    /// Set for a deconvolution.
    pub(super) deconv: Option<deconv::Planner>,
    pub(super) output_padding: [usize; 2],
    pub(super) bias: Option<PerChannel>,
    pub(super) batch_norm: Option<([PerChannel; 4], f32)>,
    pub(super) scale_shift: Option<[PerChannel; 2]>,
    pub(super) activation: Activation,
    pub(super) slopes: Option<PerChannel>,
    pub(super) algorithm: ConvAlgorithm,
    planner: Planner<ConvLayer>,
}

impl Conv2d {
    /// Starts a convolution with a kernel of `[height, width]`, stride 1, no dilation, no padding,
    /// one group, no bias and no activation.
    pub fn builder(in_channels: usize, out_channels: usize, kernel: [usize; 2]) -> Conv2dBuilder {
        Conv2dBuilder {
            in_channels,
            out_channels,
            groups: 1,
            window: Window::new(kernel),
            deconv: None,
            output_padding: [0, 0],
            bias: None,
            batch_norm: None,
            scale_shift: None,
            activation: Activation::None,
            slopes: None,
            algorithm: ConvAlgorithm::Auto,
            planner: select::standard_conv,
        }
    }

    /// Starts a transposed convolution, ONNX's `ConvTranspose`, with the same defaults. Each input
    /// adds its kernel to the output, a stride after its neighbour's, and the padding is cropped
    /// from the result. Along an axis that leaves
    /// `(input - 1) * stride + (kernel - 1) * dilation + 1 + output_padding - padding` outputs.
    ///
    /// Its weights are in ONNX's order: input channel, output channel of the group, row, column.
    ///
    /// An output is the bias, then input channels ascending, then the taps that reach it in the order
    /// of their inputs. Only those taps count towards a run in f16 and the overflow check in int8. Real
    /// zeros surround the input, so a weight that is not finite makes NaN near a border too.
    /// `SameUpper` and `SameLower` crop the output to `input * stride`, unless it is shorter already,
    /// as in onnxruntime.
    ///
    /// ```
    /// use neonconv::{Context, Conv2d, Shape};
    ///
    /// // A signal is a plane of height 1.
    /// let up = Conv2d::transposed(1, 1, [1, 3]).stride([1, 2]).build(&[0.5, 1.0, 0.5])?;
    /// let mut output = [0.0; 5];
    /// up.run(&mut Context::new(), Shape::new(1, 1, 1, 2)?, &[2.0, 4.0], &mut output)?;
    /// assert_eq!(output, [1.0, 2.0, 3.0, 4.0, 2.0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    pub fn transposed(
        in_channels: usize,
        out_channels: usize,
        kernel: [usize; 2],
    ) -> Conv2dBuilder {
        let builder = Self::builder(in_channels, out_channels, kernel);
        Conv2dBuilder { deconv: Some(deconv::plan), ..builder }
    }
}

impl Conv2dBuilder {
    /// The step between windows, as `[height, width]`.
    pub fn stride(mut self, stride: [usize; 2]) -> Self {
        self.window.stride = stride;
        self
    }

    /// The step between taps, as `[height, width]`.
    pub fn dilation(mut self, dilation: [usize; 2]) -> Self {
        self.window.dilation = dilation;
        self
    }

    /// The number of groups, which divides both channel counts. Depthwise is one per input channel.
    pub fn groups(mut self, groups: usize) -> Self {
        self.groups = groups;
        self
    }

    /// The zeros around each input plane, or the cells that a transposed convolution crops from
    /// each output plane.
    pub fn padding(mut self, padding: Padding) -> Self {
        self.window.padding = padding;
        self
    }

    /// Padding that follows from each input's size, in place of [`padding`](Self::padding).
    /// `SameUpper` and `SameLower` crop a transposed convolution to `input * stride` outputs. They
    /// never add any, so a kernel that spans less than the stride gives fewer.
    ///
    /// ```
    /// use neonconv::{AutoPad, Conv2d, Shape};
    ///
    /// let same = Conv2d::builder(1, 1, [3, 3]).stride([2, 2]).auto_pad(AutoPad::SameUpper).build(&[1.0; 9])?;
    /// assert_eq!(same.output_shape(Shape::new(1, 1, 7, 8)?)?.dims(), [1, 1, 4, 4]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    pub fn auto_pad(mut self, auto_pad: AutoPad) -> Self {
        self.window.auto_pad = auto_pad;
        self
    }

    /// The rows and the columns that a transposed convolution adds at the bottom and the right,
    /// before its padding is cropped. Each must be less than its axis's stride or dilation.
    pub fn output_padding(mut self, output_padding: [usize; 2]) -> Self {
        self.output_padding = output_padding;
        self
    }

    /// One value for each output channel, which is part of its sum.
    pub fn bias(mut self, bias: &[f32]) -> Self {
        self.bias = Some(PerChannel::new("bias", bias));
        self
    }

    /// Folds a batch norm that follows the convolution into its weights and bias, so that it costs
    /// nothing to run. The arguments are those of ONNX's `BatchNormalization`. It comes before any
    /// [`scale_shift`](Self::scale_shift).
    ///
    /// ```
    /// use neonconv::{Context, Conv2d, Shape};
    ///
    /// let conv = Conv2d::builder(1, 1, [1, 1])
    ///     .batch_norm(&[3.0], &[1.0], &[2.0], &[4.0], 0.0)
    ///     .build(&[5.0])?;
    /// let mut output = [0.0];
    /// conv.run(&mut Context::new(), Shape::new(1, 1, 1, 1)?, &[2.0], &mut output)?;
    /// assert_eq!(output, [(5.0 * 2.0 - 2.0) / 2.0 * 3.0 + 1.0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    pub fn batch_norm(
        mut self,
        scale: &[f32],
        bias: &[f32],
        mean: &[f32],
        variance: &[f32],
        epsilon: f32,
    ) -> Self {
        let values = [
            PerChannel::new("batch norm scale", scale),
            PerChannel::new("batch norm bias", bias),
            PerChannel::new("batch norm mean", mean),
            PerChannel::new("batch norm variance", variance),
        ];
        self.batch_norm = Some((values, epsilon));
        self
    }

    /// Multiplies each output channel's sum by its `scale`, rounds, and adds its `shift`.
    pub fn scale_shift(mut self, scale: &[f32], shift: &[f32]) -> Self {
        self.scale_shift = Some([PerChannel::new("scale", scale), PerChannel::new("shift", shift)]);
        self
    }

    /// The function applied last.
    pub fn activation(mut self, activation: Activation) -> Self {
        (self.activation, self.slopes) = (activation, None);
        self
    }

    /// PReLU as the [`activation`](Self::activation): a leaky ReLU with a slope for each output
    /// channel. Of the two, the later call holds.
    ///
    /// ```
    /// use neonconv::{Context, Conv2d, Shape};
    ///
    /// let conv = Conv2d::builder(1, 2, [1, 1]).prelu(&[0.5, 0.25]).build(&[1.0, 1.0])?;
    /// let mut output = [0.0; 4];
    /// conv.run(&mut Context::new(), Shape::new(1, 1, 1, 2)?, &[-8.0, 8.0], &mut output)?;
    /// assert_eq!(output, [-4.0, 8.0, -2.0, 8.0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    pub fn prelu(mut self, slopes: &[f32]) -> Self {
        self.activation = Activation::None;
        self.slopes = Some(PerChannel::new("slice of slopes", slopes));
        self
    }

    /// How the sums are computed.
    ///
    /// ```
    /// use neonconv::{Conv2d, ConvAlgorithm, ErrorKind};
    ///
    /// let port = Conv2d::builder(1, 1, [3, 3]).algorithm(ConvAlgorithm::SlidingWindowPacked);
    /// assert!(port.build(&[1.0; 9]).is_ok());
    /// let refusal = port.stride([3, 3]).build(&[1.0; 9]).unwrap_err();
    /// assert_eq!(refusal.kind(), ErrorKind::Unsupported);
    /// ```
    #[inline(always)] // so that a constant links only its own planner
    pub fn algorithm(mut self, algorithm: ConvAlgorithm) -> Self {
        (self.algorithm, self.planner) = (algorithm, select::conv(algorithm));
        self
    }

    /// Checks the settings and packs `weights`, which are OIHW with I = input channels / groups.
    /// Those of a transposed convolution are IOHW with O = output channels / groups.
    ///
    /// # Errors
    ///
    /// If a count or a step is zero, the groups do not divide the channels, a slice has the wrong
    /// length, a size overflows, a clamp's bounds are out of order, an activation's `alpha` or
    /// `beta` is not finite, a batch norm's variance plus epsilon is not positive, memory cannot be
    /// had, or the algorithm has no code for the layer. Also if the output padding is too large,
    /// or set for a forward convolution.
    pub fn build(&self, weights: &[f32]) -> Result<Conv2d> {
        let (layer, algorithm) = (self.float_layer(weights)?, self.algorithm);
        let plan = Arc::new(match self.deconv {
            None => (self.planner)(layer, Cpu::detect())?,
            Some(plan) => plan(layer, self.output_padding, algorithm, Cpu::detect())?,
        });
        Ok(Conv2d { plan, algorithm })
    }

    /// Refuses an algorithm that only f32 has.
    pub(super) fn check_not_ported(&self, element: &str) -> Result<()> {
        let algorithm = self.algorithm;
        ensure!(
            matches!(algorithm, ConvAlgorithm::Auto | ConvAlgorithm::FastMath),
            Unsupported,
            "{algorithm:?} is a port of an f32 kernel, and has no {element}: use Auto"
        );
        Ok(())
    }

    /// Checks the settings that every element type has. Returns the window, and the weights as OIHW.
    pub(super) fn filters<W: Copy + Default>(&self, weights: &[W]) -> Result<(Window, Weights<W>)> {
        let Self { in_channels, out_channels, groups, window, .. } = *self;
        ensure!(
            in_channels > 0 && out_channels > 0,
            InvalidSetting,
            "a convolution needs at least 1 channel, but has {in_channels} input and {out_channels} output channels"
        );
        ensure!(
            groups > 0 && in_channels % groups == 0 && out_channels % groups == 0,
            InvalidSetting,
            "{groups} groups do not divide both {in_channels} input and {out_channels} output channels"
        );
        let (checked, [height, width]) = (window.checked()?, window.kernel);
        let (window, order, dims) = match self.deconv {
            None => (checked, "OIHW", [out_channels, in_channels / groups, height, width]),
            Some(_) => (window, "IOHW", [in_channels, out_channels / groups, height, width]),
        };
        ensure!(
            self.deconv.is_some() || self.output_padding == [0, 0],
            InvalidSetting,
            "output padding {:?} needs a transposed convolution",
            self.output_padding
        );
        let len = checked_len(&dims).ok_or_else(|| {
            error!(
                Overflow,
                "the size of {order} weights {dims:?} overflows the limit of {MAX_LEN} floats"
            )
        })?;
        check_len("slice of weights", weights.len(), len, format_args!("{order} {dims:?}"))?;

        let weights = match self.deconv {
            None => buffer::copied("weights", weights)?,
            Some(_) => deconv::oihw(weights, dims, groups)?,
        };
        Ok((window, Weights::plain(weights, len / out_channels)))
    }

    /// The layer in f32, with any batch norm folded in.
    pub(super) fn float_layer(&self, weights: &[f32]) -> Result<ConvLayer> {
        let Self { in_channels, out_channels, groups, .. } = *self;
        let (window, weights) = self.filters(weights)?;
        let mut layer = ConvLayer {
            in_channels,
            out_channels,
            groups,
            deconv: None,
            window,
            activation: self.activation.checked()?,
            slopes: self.slopes.as_ref().map(|slopes| slopes.copied(out_channels)).transpose()?,
            bias: match &self.bias {
                Some(bias) => bias.copied(out_channels)?,
                None => buffer::filled("bias", &[out_channels], 0.0)?,
            },
            scale_shift: match &self.scale_shift {
                Some([scale, shift]) => {
                    let values =
                        scale.checked(out_channels)?.iter().zip(shift.checked(out_channels)?);
                    let mut pairs = buffer::filled("scale and shift", &[out_channels], [0.0; 2])?;
                    pairs.iter_mut().zip(values).for_each(|(pair, (&a, &b))| *pair = [a, b]);
                    Some(pairs)
                }
                None => None,
            },
            quant: (),
            weights,
        };
        if let Some((values, epsilon)) = &self.batch_norm {
            fold_batch_norm(&mut layer, values, *epsilon)?;
        }
        Ok(layer)
    }
}

/// Works in f64, so that each folded value is rounded once and alike on every target.
fn fold_batch_norm(layer: &mut ConvLayer, values: &[PerChannel; 4], epsilon: f32) -> Result<()> {
    let [scale, shift, mean, variance] = values.each_ref().map(|v| v.checked(layer.out_channels));
    let (scale, shift, mean, variance) = (scale?, shift?, mean?, variance?);
    let filters = layer.weights.filters_mut().zip(&mut layer.bias);
    for (channel, (filter, bias)) in filters.enumerate() {
        let stabilised = f64::from(variance[channel]) + f64::from(epsilon);
        ensure!(
            stabilised > 0.0,
            InvalidSetting,
            "batch norm variance {} of channel {channel} plus epsilon {epsilon} is not positive",
            variance[channel]
        );
        let factor = f64::from(scale[channel]) / libm::sqrt(stabilised);
        filter.iter_mut().for_each(|weight| *weight = (f64::from(*weight) * factor) as f32);
        let centred = f64::from(*bias) - f64::from(mean[channel]);
        *bias = (centred * factor + f64::from(shift[channel])) as f32;
    }
    Ok(())
}

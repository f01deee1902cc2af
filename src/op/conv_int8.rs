//! Checking and building a convolution in int8.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::plan::check_len;
use super::{Conv2d, Conv2dBuilder, deconv, select};
use crate::base::{Result, buffer, ensure, error};
use crate::cpu::Cpu;
use crate::layer::ConvLayer;
use crate::numeric::Activation;
use crate::quant::{Filter, Int8, Quantization, Requantizer, check_scale};

/// The weights of an int8 convolution, whose zero point is 0, with their scales and their bias.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Int8Weights<'a> {
    values: &'a [i8],
    scales: &'a [f32],
    bias: Option<&'a [i32]>,
}

impl<'a> Int8Weights<'a> {
    /// `values` are in the order that [`Conv2dBuilder::build`] takes. There is one scale for them all,
    /// or one for each output channel.
    pub fn new(values: &'a [i8], scales: &'a [f32]) -> Self {
        Self { values, scales, bias: None }
    }

    /// One value for each output channel, in units of the input's scale times the channel's.
    pub fn bias(self, bias: &'a [i32]) -> Self {
        Self { bias: Some(bias), ..self }
    }

    fn multipliers(&self, channels: usize, [input, output]: [f32; 2]) -> Result<Vec<f32>> {
        let count = self.scales.len();
        ensure!(
            count == 1 || count == channels,
            WrongLength,
            "the weights have {count} scales, but need 1, or one for each of {channels} output channels"
        );
        let mut multipliers = buffer::reserve("multipliers", channels)?;
        for (channel, &scale) in self.scales.iter().cycle().take(channels).enumerate() {
            check_scale(format_args!("weight scale of channel {channel}"), scale)?;
            let multiplier = input * scale / output;
            ensure!(
                multiplier.is_finite(),
                InvalidSetting,
                "the multiplier of channel {channel}, input scale {input:e} * weight scale {scale:e} / output scale {output:e}, \
                 overflows: use a larger output scale"
            );
            multipliers.push(multiplier);
        }
        Ok(multipliers)
    }
}

impl Conv2dBuilder {
    /// Builds ONNX's `QLinearConv`, exactly and with the same result on every CPU. ReLU and a clamp
    /// become integer bounds. Follow it with a [`Table`](crate::Table) for any other activation.
    ///
    /// ```
    /// use neonconv::{Activation, Context, Conv2d, Int8Weights, Quantization, Shape};
    ///
    /// let conv = Conv2d::builder(1, 1, [1, 2]).activation(Activation::Relu).build_int8(
    ///     Int8Weights::new(&[10, -10], &[0.1]).bias(&[20]), // 1 and -1, with a bias of 1
    ///     Quantization::new(0.5, 128u8)?,
    ///     Quantization::new(0.25, 0u8)?,
    /// )?;
    /// let mut output = [0; 2];
    /// conv.run(&mut Context::new(), Shape::new(1, 1, 1, 3)?, &[132, 128, 140], &mut output)?;
    /// assert_eq!(output, [12, 0]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build). Also if a weight scale is not positive and finite, a multiplier
    /// overflows, or some input would take a sum beyond i32; and for what only floats have: a float
    /// bias, batch norm, scale and shift, other activations, and the ported algorithms.
    pub fn build_int8<T: Int8>(
        &self,
        weights: Int8Weights<'_>,
        input: Quantization<T>,
        output: Quantization<T>,
    ) -> Result<Conv2d<T>> {
        let Self { in_channels, out_channels, groups, algorithm, .. } = *self;
        let [input, output] = [input.params(), output.params()];
        let bounds = self.float_bounds()?.map(|bound| output.signed(output.quantize(bound)));
        let (window, filters) = self.filters(weights.values)?;
        let bias = match weights.bias {
            Some(bias) => buffer::copied("bias", bias)?,
            None => buffer::filled("bias", &[out_channels], 0)?,
        };
        let owner = format_args!("a convolution with {out_channels} output channels");
        check_len("bias", bias.len(), out_channels, owner)?;
        let multipliers = weights.multipliers(out_channels, [input.scale, output.scale])?;
        // No output of a deconvolution takes all the taps. Its subconvolutions check their own, and the
        // layer itself requantises only the bias, in a gap.
        let summed = (bias.iter().enumerate()).map(|(channel, &bias)| {
            let weights = if self.deconv.is_some() { &[] } else { filters.filter(channel) };
            Filter { channel, weights, bias }
        });
        let quant = Requantizer::new([input, output], bounds, multipliers, summed)?;
        let layer = ConvLayer::<u8> {
            in_channels,
            out_channels,
            groups,
            deconv: None,
            window,
            weights: filters,
            bias,
            quant,
            scale_shift: None,
            activation: Activation::None,
            slopes: None,
        };
        let plan = Arc::new(match self.deconv {
            None => select::int8_conv(layer, Cpu::detect())?,
            Some(_) => deconv::plan(layer, self.output_padding, algorithm, Cpu::detect())?,
        });
        Ok(Conv2d { plan, algorithm })
    }

    /// The bounds of the activation, unless a setting has no meaning in int8.
    fn float_bounds(&self) -> Result<[f32; 2]> {
        self.check_not_ported("int8")?;
        let fold = "fold it into the weights before they are quantised";
        for (set, setting, instead) in [
            (self.bias.is_some(), "float bias", "give an i32 one to Int8Weights::bias"),
            (self.batch_norm.is_some(), "batch norm", fold),
            (self.scale_shift.is_some(), "scale_shift", fold),
            (self.slopes.is_some(), "prelu", "run a Table on each channel afterwards"),
        ] {
            ensure!(!set, InvalidSetting, "an int8 convolution takes no {setting}: {instead}");
        }
        match self.activation.checked()? {
            Activation::None => Ok([f32::NEG_INFINITY, f32::INFINITY]),
            Activation::Relu => Ok([0.0, f32::INFINITY]),
            Activation::Clamp { min, max } => Ok([min, max]),
            other => Err(error!(
                InvalidSetting,
                "an int8 convolution takes only Relu or Clamp as its activation, not {other:?}: \
                 run the Table of Activation::build_int8 afterwards"
            )),
        }
    }
}

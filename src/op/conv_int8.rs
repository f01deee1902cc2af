//! Checking and building a convolution in int8.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::plan::check_len;
use super::{Conv2d, Conv2dBuilder, ConvAlgorithm, deconv, select};
use crate::base::{Result, buffer, ensure, error};
use crate::cpu::Cpu;
use crate::layer::{ConvLayer, Weights};
use crate::numeric::Activation;
use crate::quant::{Filter, Int8, Quantization, Requantizer, check_scale};

/// The weights of an int8 convolution, with their scales, their zero points and their bias.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Int8Weights<'a> {
    values: &'a [i8],
    scales: &'a [f32],
    zero_points: &'a [i8],
    /// The bit that differs between those bytes and their signed values.
    flip: i8,
    bias: Option<&'a [i32]>,
}

impl<'a> Int8Weights<'a> {
    /// `values` are in the order that [`Conv2dBuilder::build`] takes. There is one scale for them all,
    /// or one for each output channel. The zero point is 0.
    pub fn new(values: &'a [i8], scales: &'a [f32]) -> Self {
        Self::asymmetric(values, scales, &[0])
    }

    /// Weights of `u8` or `i8` that stand for `(value - zero_point) * scale`. There is one zero point
    /// for them all, or one for each output channel. Only a channel with a difference beyond `i8` takes
    /// longer than under [`new`](Self::new).
    ///
    /// ```
    /// use neonconv::{Context, Conv2d, Int8Weights, Quantization, Shape};
    ///
    /// let (unit, mut output) = (Quantization::new(1.0, 0u8)?, [0]);
    /// let weights = Int8Weights::asymmetric(&[250u8, 0], &[0.01], &[50]); // 2 and -0.5
    /// let conv = Conv2d::builder(2, 1, [1, 1]).build_int8(weights, unit, unit)?;
    /// conv.run(&mut Context::new(), Shape::new(1, 2, 1, 1)?, &[10, 4], &mut output)?;
    /// assert_eq!(output, [18]);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    pub fn asymmetric<W: Int8>(values: &'a [W], scales: &'a [f32], zero_points: &'a [W]) -> Self {
        let [values, zero_points] = [values, zero_points].map(bytemuck::cast_slice);
        Self { values, scales, zero_points, flip: W::FLIP as i8, bias: None }
    }

    /// One value for each output channel, in units of the input's scale times the channel's.
    pub fn bias(self, bias: &'a [i32]) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// Makes `filters` signed, and subtracts the zero point from each in which that leaves every weight
    /// within `i8`. Returns the zero points that remain.
    fn centre(&self, filters: &mut Weights<i8>, channels: usize) -> Result<Vec<i8>> {
        check_count("zero points", self.zero_points.len(), channels)?;
        let (mut remaining, flip) = (buffer::reserve("zero points", channels)?, self.flip);
        for (filter, zero) in filters.filters_mut().zip(self.zero_points.iter().cycle()) {
            let zero = zero ^ flip;
            let fits = |weight: &i8| (weight ^ flip).checked_sub(zero).is_some();
            let all_fit = zero == 0 || filter.iter().fold(true, |all, weight| all & fits(weight));
            let shift = if all_fit { zero } else { 0 };
            if (flip, shift) != (0, 0) {
                filter.iter_mut().for_each(|weight| *weight = (*weight ^ flip).wrapping_sub(shift));
            }
            remaining.push(zero - shift);
        }
        Ok(remaining)
    }

    fn multipliers(&self, channels: usize, [input, output]: [f32; 2]) -> Result<Vec<f32>> {
        check_count("scales", self.scales.len(), channels)?;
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

fn check_count(what: &str, count: usize, channels: usize) -> Result<()> {
    ensure!(
        count == 1 || count == channels,
        WrongLength,
        "the weights have {count} {what}, but need 1, or one for each of {channels} output channels"
    );
    Ok(())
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
        let (window, mut filters) = self.filters(weights.values)?;
        let zeros = weights.centre(&mut filters, out_channels)?;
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
            Filter { channel, weights, zero: zeros[channel], bias }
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
            None if algorithm == ConvAlgorithm::FastMath => {
                select::fast_int8_conv(layer, Cpu::detect())?
            }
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

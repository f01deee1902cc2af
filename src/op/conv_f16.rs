//! Building a convolution in f16.

use alloc::sync::Arc;
use alloc::vec::Vec;

use half::f16;

use super::{Conv2d, Conv2dBuilder, ConvAlgorithm, deconv, select};
use crate::base::{Result, buffer, ensure};
use crate::cpu::Cpu;
use crate::layer::{ConvLayer, Weights};

impl Conv2dBuilder {
    /// As [`build`](Self::build), for inputs and outputs of f16. The weights and every other number
    /// are rounded to f16, after any batch norm is folded in. Sums are made in f16 over runs of at
    /// most 192 taps, which are added in f32.
    ///
    /// Every CPU gives the same bits, but only [some](crate::f16_is_fast) give them quickly.
    ///
    /// ```
    /// use neonconv::{Context, Conv2d, Shape, f16};
    ///
    /// // A sum that stayed in f16 would stall at 2048.
    /// let conv = Conv2d::builder(4096, 1, [1, 1]).build_f16(&[1.0; 4096])?;
    /// let mut output = [f16::ZERO];
    /// conv.run(&mut Context::new(), Shape::new(1, 4096, 1, 1)?, &[f16::ONE; 4096], &mut output)?;
    /// assert_eq!(output[0].to_f32(), 4096.0);
    /// # Ok::<(), neonconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `build`. Also if a finite weight, bias, scale, shift or slope is beyond 65504, the largest
    /// f16, and for the ported algorithms.
    pub fn build_f16(&self, weights: &[f32]) -> Result<Conv2d<f16>> {
        self.check_not_ported("f16")?;
        let wide = self.float_layer(weights)?;
        let ConvLayer { in_channels, out_channels, groups, window, .. } = wide;
        let (taps, pairs) = (wide.weights.taps(), wide.scale_shift.as_deref());
        let pairs = pairs.map(|pairs| narrow("scale or shift", pairs.as_flattened(), 2));
        let layer = ConvLayer::<f16> {
            in_channels,
            out_channels,
            groups,
            deconv: None,
            window,
            weights: Weights::plain(narrow("weight", wide.weights.all(), taps)?, taps),
            bias: narrow("bias", &wide.bias, 1)?,
            quant: (),
            scale_shift: (pairs
                .map(|pairs| buffer::copied("scale and shift", pairs?.as_chunks().0)))
            .transpose()?,
            activation: wide.activation.checked_for::<f16>()?,
            slopes: wide.slopes.as_deref().map(|all| narrow("slope", all, 1)).transpose()?,
        };
        drop(wide);
        let algorithm = self.algorithm;
        let plan = Arc::new(match self.deconv {
            None if algorithm == ConvAlgorithm::FastMath => {
                select::fast_f16_conv(layer, Cpu::detect())?
            }
            None => select::f16_conv(layer, Cpu::detect())?,
            Some(_) => deconv::plan(layer, self.output_padding, algorithm, Cpu::detect())?,
        });
        Ok(Conv2d { plan, algorithm })
    }
}

/// Rounds `values`, of which each output channel has `each`, unless a finite one overflows.
fn narrow(what: &str, values: &[f32], each: usize) -> Result<Vec<f16>> {
    let mut rounded = buffer::reserve(what, values.len())?;
    for (index, &value) in values.iter().enumerate() {
        let narrow = f16::from_f32(value);
        ensure!(
            narrow.is_finite() || !value.is_finite(),
            InvalidSetting,
            "the {what} {value} of output channel {} is beyond 65504, the largest f16: rescale the layer, or use f32",
            index / each
        );
        rounded.push(narrow);
    }
    Ok(rounded)
}

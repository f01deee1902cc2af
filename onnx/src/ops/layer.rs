//! A convolution or a matrix product whose weights are constants: first open to fusions, and then packed.

use std::borrow::Cow;

use neonconv::{Activation, Conv2d, Conv2dBuilder, ConvAlgorithm, Float, Int8, Int8Weights, f16};

use super::chain::{Layers, Role};
use super::conv::{Conv, Fit, Geometry};
use super::quantize::Params;
use super::walk::Walk;
use crate::element::ElementType::{self, F32};
use crate::element::{Number, Stored};
use crate::error::Result;
use crate::ir::{Args, Constant, Operator, Prepared, Types, reserved};

/// The largest bias of an int8 sum, in its steps. It leaves room in i32 for 8,000 products of any size.
const LARGEST_BIAS: f64 = (7u32 << 28) as f64;

/// The most that fitting a bias into an int8 sum may move an output, in steps of that output.
const BIAS_TOLERANCE: f64 = 0.05;

/// An output channel's weights are `(stored - zero_point) * scale`.
#[derive(Clone, Copy)]
pub struct Channel {
    pub zero_point: i64,
    pub scale: f64,
    pub bias: f64,
}

/// Its inputs are the data and, if one was fused, a residual. A pass packs it, so that no plan has to.
#[derive(Clone)]
pub struct Layer {
    pub geometry: Geometry,
    /// f32, u8 or i8, as the file has them. A product's are `[outputs, inputs]`.
    pub weights: Constant,
    pub channels: Vec<Channel>,
    pub activation: Activation,
    pub slopes: Option<Vec<f32>>,
}

impl Operator for Layer {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(super::FLOATS)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        self.pack_f32(ConvAlgorithm::Auto, args.get(1).is_some())?.prepare(args)
    }
}

impl Layer {
    /// The stored weights in runs, each with the index of its output channel.
    fn runs<T: Number>(&self) -> impl Iterator<Item = (&[T], usize)> {
        let (dims, conv) = (&self.weights.dims, self.geometry.conv.filter(|conv| conv.transposed));
        let [outer, inner, taps] = dims.around(1);
        let runs = self.weights.values().chunks(if conv.is_some() { taps } else { inner * taps });
        runs.zip(0..).map(move |(run, index)| match conv {
            Some(conv) => (run, index / inner / (outer / conv.groups) * inner + index % inner),
            None => (run, index),
        })
    }

    pub fn float_weights(&self) -> Result<Cow<'_, [f32]>> {
        if self.weights.element == F32 && self.channels.iter().all(|channel| channel.scale == 1.0) {
            return Ok(self.weights.values().into());
        }
        let mut weights = reserved(self.weights.dims.count())?;
        with_number!(self.weights.element, T => for (run, channel) in self.runs::<T>() {
            let Channel { zero_point, scale, .. } = self.channels[channel];
            weights.extend(run.iter().map(|w| ((w.float() - zero_point as f64) * scale) as f32));
        });
        Ok(weights.into())
    }

    pub fn bias(&self) -> Vec<f32> {
        self.channels.iter().map(|channel| channel.bias as f32).collect()
    }

    pub fn role(&self) -> Role {
        let (
            Some(Conv { window, groups, transposed: false, .. }),
            &[outputs, depth, rows, columns],
        ) = (self.geometry.conv, &*self.weights.dims)
        else {
            return Role::Alone;
        };
        let plain = window.stride == [1, 1] && window.padding.sides() == [0; 4];
        match (depth, groups) {
            (_, 1) if plain && [rows, columns] == [1, 1] => {
                Role::Pointwise { expands: outputs > depth }
            }
            (1, _) if groups == outputs => Role::Planewise,
            _ => Role::First,
        }
    }

    fn builder(&self) -> Result<Conv2dBuilder> {
        let dims = &self.weights.dims;
        self.geometry
            .conv
            .map_or(Ok(Conv2d::builder(dims[1], dims[0], [1, 1])), |conv| conv.builder(dims))
    }

    /// A residual may broadcast, which shows only when a run is planned. So what follows it is not packed.
    fn pack_floats<T: neonconv::Element + Number>(
        &self,
        algorithm: ConvAlgorithm,
        residual: bool,
        weights: &[f32],
        build: fn(&Conv2dBuilder, &[f32]) -> neonconv::Result<Conv2d<T>>,
    ) -> Result<Packed<T>> {
        let builder = self.builder()?.algorithm(algorithm).bias(&self.bias());
        let builder = match &self.slopes {
            Some(slopes) => builder.prelu(slopes),
            None if residual => builder,
            None => builder.activation(self.activation),
        };
        let conv = build(&builder, weights)?;
        Ok(Packed {
            layers: Layers::new(self.geometry, conv, self.role()),
            activation: self.activation,
        })
    }

    pub fn pack_f32(&self, algorithm: ConvAlgorithm, residual: bool) -> Result<Packed<f32>> {
        self.pack_floats(algorithm, residual, &self.float_weights()?, Conv2dBuilder::build)
    }

    /// `weights` are its [`float_weights`](Self::float_weights), which the caller has found to suit f16.
    pub fn pack_f16(
        &self,
        algorithm: ConvAlgorithm,
        residual: bool,
        weights: &[f32],
    ) -> Result<Packed<f16>> {
        self.pack_floats(algorithm, residual, weights, Conv2dBuilder::build_f16)
    }

    /// The layer between two quantisations, unless int8 cannot compute it as the floats would.
    pub fn pack_int8<T: Int8 + Number>(
        &self,
        input: Params,
        output: Params,
        algorithm: ConvAlgorithm,
    ) -> Option<Quantized<T>> {
        if self.weights.element == F32 || self.slopes.is_some() {
            return None;
        }
        with_int8!(self.weights.element, W => self.pack_bytes::<T, W>(input, output, algorithm))
    }

    /// [`pack_int8`](Self::pack_int8) for weights of `W`.
    fn pack_bytes<T: Int8 + Number, W: Int8 + Number>(
        &self,
        input: Params,
        output: Params,
        algorithm: ConvAlgorithm,
    ) -> Option<Quantized<T>> {
        let (input_scale, output_scale) = (f64::from(input.scale), f64::from(output.scale));
        // A filter whose sum cannot move its output is dead, and quantisers give it any scale: 0, 1, or
        // one that takes its bias to the limit of i32. It keeps only that bias, in fine steps.
        let is_dead = |channel: usize, magnitude: i64| {
            let reach = magnitude as f64 * 255.0 * self.channels[channel].scale.abs() * input_scale;
            reach <= BIAS_TOLERANCE * output_scale
        };
        // The first few weights show that most filters are not.
        let mut magnitudes = vec![0; self.channels.len()];
        for (run, channel) in self.runs::<W>() {
            let (zero_point, magnitude) =
                (self.channels[channel].zero_point, &mut magnitudes[channel]);
            for few in run.chunks(16) {
                if !is_dead(channel, *magnitude) {
                    break;
                }
                *magnitude +=
                    few.iter().map(|weight| (weight.int() - zero_point).abs()).sum::<i64>();
            }
        }

        // The complement of a byte is a constant less it, so under a complemented zero point it is negated.
        let negated = |byte: W| W::from_int(!byte.int());
        let (mut scales, mut zero_points, mut bias) = (Vec::new(), Vec::new(), Vec::new());
        for (index, channel) in self.channels.iter().enumerate() {
            let scale = match is_dead(index, magnitudes[index]) {
                true => output_scale / input_scale / 4096.0,
                false => channel.scale.abs(),
            } as f32;
            let step = f64::from(input.scale * scale);
            let steps = (channel.bias / step).round_ties_even();
            let error = (steps * step - channel.bias).abs();
            if !(steps.abs() <= LARGEST_BIAS && error <= BIAS_TOLERANCE * output_scale) {
                return None;
            }
            let zero_point = W::from_int(channel.zero_point);
            zero_points.push(if channel.scale < 0.0 { negated(zero_point) } else { zero_point });
            scales.push(scale);
            bias.push(steps as i32);
        }

        let (mut weights, mut own) = (Cow::from(self.weights.values::<W>()), 0..0);
        for (run, channel) in self.runs::<W>() {
            own = own.end..own.end + run.len();
            let is_dead = is_dead(channel, magnitudes[channel]);
            if !is_dead && self.channels[channel].scale > 0.0 {
                continue;
            }
            if let Cow::Borrowed(all) = weights {
                weights = reserved(all.len()).ok()?.into();
                weights.to_mut().extend_from_slice(all);
            }
            for weight in &mut weights.to_mut()[own.clone()] {
                *weight = if is_dead { zero_points[channel] } else { negated(*weight) };
            }
        }
        let builder = self.builder().ok()?.algorithm(algorithm).activation(self.activation);
        let weights = Int8Weights::asymmetric(&weights, &scales, &zero_points).bias(&bias);
        let conv = builder.build_int8(weights, input.typed().ok()?, output.typed().ok()?).ok()?;
        Some(Quantized(Layers::new(self.geometry, conv, self.role())))
    }
}

/// A [`Layer`] that is packed for f32 or f16, with any that have joined it.
pub struct Packed<T: neonconv::Element> {
    pub layers: Layers<T>,
    /// What follows a residual.
    pub activation: Activation,
}

impl<T: Float + Number + Stored> Operator for Packed<T> {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[T::TYPE])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let Some(residual) = args.get(1).map(|residual| &residual.dims) else {
            return self.layers.prepare_for(&args[0].dims);
        };
        let (conv, activation) = (self.layers.chain.clone(), self.activation);
        let Fit { input, output: sums, .. } = self.layers.fit(&args[0].dims)?;
        let (output, name) = (sums.broadcast(residual)?, conv.kernel_name(input));
        let apart = (sums != *residual).then(|| Walk::broadcast(&output, [&sums, residual]));
        let scratch = apart.as_ref().map_or(0, |_| sums.count());
        let prepared = Prepared::run(output, move |call| {
            let ((data, output), residual) = (call.ends::<T, T>(), call.input::<T>(1));
            match &apart {
                None => conv.run_add(call.context, input, data, residual, output)?,
                Some(walk) => {
                    let sums = call.scratch::<T>();
                    conv.run(call.context, input, data, sums)?;
                    for (to, [a, b]) in output.iter_mut().zip(walk.offsets()) {
                        *to = T::from_float(sums[a].float() + residual[b].float());
                    }
                }
            }
            if activation != Activation::None {
                activation.run(call.context, output)?;
            }
            Ok(())
        });
        Ok(prepared.scratch::<T>(scratch).named(name))
    }
}

/// The same for u8 or i8.
#[derive(Clone)]
pub struct Quantized<T: neonconv::Element>(pub Layers<T>);

impl<T: Int8 + Number + Stored> Operator for Quantized<T> {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[T::TYPE])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        self.0.prepare_for(&args[0].dims)
    }
}

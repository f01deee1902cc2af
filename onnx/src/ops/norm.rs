//! Normalisations. Each takes the mean away before it squares or scales, so a large mean cancels exactly.

use neonconv::axis::{self, Norm};

use super::walk::{Walk, pieces};
use crate::element::ElementType::{self, F32};
use crate::error::Result;
use crate::ir::{Arg, Args, Dims, MEMORY_COST, Operator, Prepared, Types, Work, kernel};

/// A group of so many values repays a call of its own, and takes no scratch. The norm is then a loop, which the
/// activation after it joins.
const LONG_GROUP: usize = 1024;

/// The numbers of channels, and of values in a plane.
fn planes(dims: &Dims) -> Result<(usize, usize)> {
    let [_, channels, plane] = dims.around(dims.axis(1)?);
    Ok((channels, plane))
}

/// Its inputs are the data, and each channel's scale, bias, mean and variance.
pub struct BatchNorm {
    pub epsilon: f32,
}

impl BatchNorm {
    pub fn factor(epsilon: f32, scale: f32, variance: f32) -> f64 {
        f64::from(scale) / (f64::from(variance) + f64::from(epsilon)).sqrt()
    }
}

impl Operator for BatchNorm {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[F32])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (epsilon, (channels, plane)) = (self.epsilon, planes(&args[0].dims)?);
        for (input, what) in (1..).zip(["the scale", "the bias", "the mean", "the variance"]) {
            args[input].expect(what, &[channels])?;
        }
        Ok(Prepared::by_values(args[0].dims.clone(), MEMORY_COST, &[0], move |call| {
            let [scale, bias, mean, variance] = [1, 2, 3, 4].map(|input| call.input::<f32>(input));
            for (values, index, _) in pieces(call.in_place::<f32>(), call.start, plane) {
                let c = index % channels;
                let factor = Self::factor(epsilon, scale[c], variance[c]) as f32;
                let (mean, bias) = (mean[c], bias[c]);
                values.iter_mut().for_each(|x| *x = (*x - mean) * factor + bias);
            }
            Ok(())
        }))
    }
}

/// GroupNormalization, and InstanceNormalization, which has a group for each channel. The scale and the bias
/// are for each channel or, as in opset 18, for each group.
pub struct GroupNorm {
    pub groups: Option<usize>,
    pub epsilon: f32,
}

impl Operator for GroupNorm {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[F32])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (epsilon, (channels, plane)) = (self.epsilon, planes(&args[0].dims)?);
        let groups = self.groups.unwrap_or(channels.max(1));
        let divide = channels.checked_rem(groups) == Some(0);
        ensure!(divide, WrongShape, "{channels} channels do not divide into {groups} groups");
        let scales = if args[1].dims.count() == groups { groups } else { channels };
        args[1].expect("the scale", &[scales])?;
        args[2].expect("the bias", &[scales])?;
        let (dims, len) = (args[0].dims.clone(), channels / groups * plane);
        let (each, repeat) = (scales / groups, channels / scales.max(1) * plane);
        if len < LONG_GROUP {
            return Ok(Prepared::run(dims, move |call| {
                let norm = Norm { epsilon, scale: call.input(1), shift: call.input(2), repeat };
                let (input, output) = call.ends();
                Ok(axis::norm(call.context, [input.len() / len, len, 1], norm, input, output)?)
            }));
        }
        Ok(Prepared::by_rows(dims, len, 3 * MEMORY_COST, &[], move |call| {
            let (input, output) = call.ends();
            for (output, index, _) in pieces(output, call.start, len) {
                let [scale, shift] =
                    [1, 2].map(|list| &call.input(list)[index % groups * each..][..each]);
                let (norm, input) =
                    (Norm { epsilon, scale, shift, repeat }, &input[index * len..][..len]);
                axis::norm(call.context, [1, len, 1], norm, input, output)?;
            }
            Ok(())
        }))
    }
}

/// Its inputs are the data, and an optional scale and bias.
pub struct LayerNorm {
    pub axis: i64,
    /// As in ONNX, the axes after `axis` count as part of it, and the scale and the bias broadcast to the data.
    /// Without it they are lists along `axis`.
    pub flattens: bool,
    pub epsilon: f32,
}

impl Operator for LayerNorm {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[F32])?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (epsilon, dims) = (self.epsilon, &args[0].dims);
        let axis = dims.axis(self.axis)?;
        let around @ [_, len, _] = dims.along(axis, self.flattens);
        let own = [self.operand(args, 1, "the scale")?, self.operand(args, 2, "the bias")?];

        // The kernel takes both as lists over the same axes: from the first along which either varies.
        let varies = |at: &usize| own.iter().flatten().any(|own| own[*at] > 1);
        let (span, repeat) = match (0..dims.len()).find(varies) {
            None => (0..0, len),
            Some(first) => (first.min(axis)..if self.flattens { dims.len() } else { axis + 1 }, 1),
        };
        let count: usize = dims[span.clone()].iter().product();
        let walks = own.map(|own| {
            let strides = own.unwrap_or_default().broadcast_strides(dims.len());
            Walk::new(&dims[span.clone()], [&strides[span.clone()]])
        });
        let prepared = Prepared::run(dims.clone(), move |call| {
            let mut spare = call.scratch::<f32>().chunks_exact_mut(count);
            let [scale, shift] = [(1, &[1.0]), (2, &[-0.0])].map(|(input, absent)| {
                let (values, list) = (call.input::<f32>(input), spare.next().expect("two lists"));
                if values.len() == count {
                    return values;
                }
                walks[input - 1].copy(if values.is_empty() { absent } else { values }, 0, list);
                &*list
            });
            let (norm, (input, output)) = (Norm { epsilon, scale, shift, repeat }, call.ends());
            Ok(axis::norm(call.context, around, norm, input, output)?)
        });
        Ok(prepared.scratch::<f32>(2 * count))
    }
}

impl LayerNorm {
    /// The shape of the scale or the bias in the rank of the data, if it is present. `what` names it.
    fn operand(&self, args: Args<'_>, input: usize, what: &str) -> Result<Option<Dims>> {
        let (dims, Some(Arg { dims: own, .. })) = (&args[0].dims, args.get(input)) else {
            return Ok(None);
        };
        let placed = if self.flattens {
            own.raised(dims.len())
        } else {
            let is_list = own.count() == 1 || own.contains(&own.count());
            ensure!(is_list, WrongShape, "{what} of shape {own:?} is not a list");
            Dims::new(vec![1; dims.len()])?.with(dims.axis(self.axis)?, own.count())?
        };
        let suits = dims.broadcast(&placed).is_ok_and(|both| both == *dims);
        ensure!(suits, WrongShape, "{what} of shape {own:?} does not suit {dims:?}");
        Ok(Some(placed))
    }
}

/// LayerNormalization's optional outputs: the mean, and the inverse of the deviation.
pub struct Moments {
    pub axis: i64,
    pub epsilon: f32,
}

impl Operator for Moments {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[F32])?; 2])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (epsilon, dims) = (self.epsilon, &args[0].dims);
        let axis = dims.axis(self.axis)?;
        let len: usize = dims[axis..].iter().product();
        let statistics = Dims::new([&dims[..axis], &vec![1; dims.len() - axis]].concat())?;
        let run = kernel(move |call| {
            let (data, means) = call.ends::<f32, f32>();
            for (row, (to_mean, to_inverse)) in
                means.iter_mut().zip(call.output::<f32>(1)).enumerate()
            {
                let values = data[row * len..][..len].iter().map(|&x| f64::from(x));
                let mean = values.clone().sum::<f64>() / len as f64;
                let variance = values.map(|x| (x - mean) * (x - mean)).sum::<f64>() / len as f64;
                *to_mean = mean as f32;
                *to_inverse = (1.0 / (variance + f64::from(epsilon)).sqrt()) as f32;
            }
            Ok(())
        });
        Ok(Prepared::several(vec![statistics; 2], Work::Run(run)))
    }
}

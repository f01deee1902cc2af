//! Normalisations. Each takes the mean away before it squares or scales, so a large mean cancels exactly.

use super::walk::Walk;
use crate::element::ElementType::{self, F32};
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types, Work, kernel};

/// The mean of `values`, and the inverse of their deviation.
fn moments<'a>(values: impl ExactSizeIterator<Item = &'a f32> + Clone, epsilon: f32) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.clone().map(|&x| f64::from(x)).sum::<f64>() / count;
    let squares = values.map(|&x| (f64::from(x) - mean) * (f64::from(x) - mean));
    (mean, 1.0 / (squares.sum::<f64>() / count + f64::from(epsilon)).sqrt())
}

fn rescale(values: &mut [f32], mean: f64, factor: f64, bias: f32) {
    values.iter_mut().for_each(|x| *x = ((f64::from(*x) - mean) * factor) as f32 + bias);
}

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
        Ok(Prepared::in_place(args[0].dims.clone(), move |call| {
            let [scale, bias, mean, variance] = [1, 2, 3, 4].map(|input| call.input::<f32>(input));
            for (values, c) in call.output(0).chunks_mut(plane).zip((0..channels).cycle()) {
                rescale(
                    values,
                    mean[c].into(),
                    Self::factor(epsilon, scale[c], variance[c]),
                    bias[c],
                );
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
        Ok(Prepared::in_place(args[0].dims.clone(), move |call| {
            let mut affine = call.input::<f32>(1).iter().zip(call.input::<f32>(2)).cycle();
            for group in call.output(0).chunks_mut(channels / groups * plane) {
                let (mean, inverse) = moments(group.iter(), epsilon);
                for (values, (&scale, &bias)) in
                    group.chunks_mut(channels / scales * plane).zip(&mut affine)
                {
                    rescale(values, mean, inverse * f64::from(scale), bias);
                }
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
        let [_, len, inner] = dims.around(axis);
        let (len, inner) = if self.flattens { (len * inner, 1) } else { (len, inner) };
        let walk = |input: usize, what: &str| {
            let Some(arg) = args.get(input) else { return Ok(None) };
            let own = match self.flattens {
                true => arg.dims.clone(),
                false => {
                    let is_list = arg.dims.count() == 1 || arg.dims.contains(&arg.dims.count());
                    ensure!(is_list, WrongShape, "{what} of shape {:?} is not a list", arg.dims);
                    Dims::new(vec![1; dims.len()])?.with(axis, arg.dims.count())?
                }
            };
            let suits = dims.broadcast(&own).is_ok_and(|both| both == *dims);
            ensure!(suits, WrongShape, "{what} of shape {:?} does not suit {dims:?}", arg.dims);
            Ok(Some(Walk::broadcast(dims, [&own])))
        };
        let (scale, bias) = (walk(1, "the scale")?, walk(2, "the bias")?);
        Ok(Prepared::run(dims.clone(), move |call| {
            let (input, output) = call.ends::<f32, f32>();
            for (from, to) in input.chunks(len * inner).zip(output.chunks_mut(len * inner)) {
                for lane in 0..inner {
                    let values = from[lane..].iter().step_by(inner);
                    let (mean, inverse) = moments(values.clone(), epsilon);
                    for (to, &x) in to[lane..].iter_mut().step_by(inner).zip(values) {
                        *to = ((f64::from(x) - mean) * inverse) as f32;
                    }
                }
            }
            let [scales, biases] = [1, 2].map(|input| call.input::<f32>(input));
            let places = scale.iter().flat_map(Walk::offsets);
            output.iter_mut().zip(places).for_each(|(x, [at])| *x *= scales[at]);
            let places = bias.iter().flat_map(Walk::offsets);
            output.iter_mut().zip(places).for_each(|(x, [at])| *x += biases[at]);
            Ok(())
        }))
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
                let (mean, inverse) = moments(data[row * len..][..len].iter(), epsilon);
                (*to_mean, *to_inverse) = (mean as f32, inverse as f32);
            }
            Ok(())
        });
        Ok(Prepared::several(vec![statistics; 2], Work::Run(run)))
    }
}

//! Normalisations. Each takes the mean away before it squares or scales, so a large mean cancels exactly.

use crate::element::ElementType::{self, F32};
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types, Work, kernel};

/// The mean of `values`, and the inverse of their deviation.
fn moments(values: &[f32], epsilon: f32) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().map(|&x| f64::from(x)).sum::<f64>() / count;
    let squares = values.iter().map(|&x| (f64::from(x) - mean) * (f64::from(x) - mean));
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
                let (mean, inverse) = moments(group, epsilon);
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

/// LayerNormalization before its scale and bias. It also gives the mean and the inverse of the deviation.
pub struct Standardize {
    pub axis: i64,
    pub epsilon: f32,
}

impl Operator for Standardize {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.all(&[F32])?; 3])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (epsilon, dims) = (self.epsilon, &args[0].dims);
        let axis = dims.axis(self.axis)?;
        let len: usize = dims[axis..].iter().product();
        let statistics = Dims::new([&dims[..axis], &vec![1; dims.len() - axis]].concat())?;
        let run = kernel(move |call| {
            let [data, means, inverses] = [0, 1, 2].map(|output| call.output::<f32>(output));
            for (row, (to_mean, to_inverse)) in means.iter_mut().zip(inverses).enumerate() {
                let values = &mut data[row * len..][..len];
                let (mean, inverse) = moments(values, epsilon);
                rescale(values, mean, inverse, 0.0);
                (*to_mean, *to_inverse) = (mean as f32, inverse as f32);
            }
            Ok(())
        });
        Ok(Prepared::several(
            vec![dims.clone(), statistics.clone(), statistics],
            Work::InPlace(0, run),
        ))
    }
}

//! Resize. The usual forms are one `Resize2d`, and the others take a pass for each axis.

mod sampling;

use neonconv::Resize2d;

use sampling::Stretch;
pub use sampling::{Coordinates, Filter, Rounding, Sampling};

use super::quantize::Params;
use super::window::shape;
use super::{BYTES, FLOATS, INDICES, NUMBERS};
use crate::element::ElementType::{self, F32};
use crate::element::Number;
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types};

/// ONNX's `keep_aspect_ratio_policy`.
#[derive(Clone, Copy, PartialEq)]
pub enum Aspect {
    Stretch,
    NotLarger,
    NotSmaller,
}

/// Its inputs are the data, the region, the scales and the sizes.
#[derive(Clone)]
pub struct Resize {
    pub sampling: Sampling,
    pub axes: Option<Vec<i64>>,
    pub aspect: Aspect,
}

impl Operator for Resize {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        if inputs.0.get(3).is_some_and(Option::is_some) {
            inputs.among([3], INDICES)?;
        }
        let is_nearest = matches!(self.sampling.filter, Filter::Nearest(_));
        Ok(vec![if is_nearest {
            inputs.among([0], NUMBERS)?
        } else {
            inputs.among([0], &[F32])?
        }])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        self.prepare_for(args, None)
    }

    fn shape_inputs(&self) -> &'static [usize] {
        &[1, 2, 3]
    }

    fn only_moves(&self) -> bool {
        let Sampling { filter, coordinates, .. } = self.sampling;
        matches!(filter, Filter::Nearest(_)) && coordinates != Coordinates::Crop
    }
}

/// A linear [`Resize`] between two tensors of one quantisation. What `Resize2d` lacks goes through floats.
pub struct QuantizedResize {
    pub resize: Resize,
    pub params: Params,
}

impl Operator for QuantizedResize {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        Ok(vec![inputs.among([0], BYTES)?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        self.resize.prepare_for(args, Some(self.params))
    }

    fn shape_inputs(&self) -> &'static [usize] {
        self.resize.shape_inputs()
    }
}

impl Resize {
    /// With `params`, the data are quantised.
    fn prepare_for(&self, args: Args<'_>, params: Option<Params>) -> Result<Prepared> {
        let (sampling, element, dims) = (self.sampling, args[0].element, &args[0].dims);
        let stretches = self.stretches(args)?;
        let output = Dims::new(Vec::from_iter(stretches.iter().map(|stretch| stretch.to)))?;
        if output.count() == 0 || !stretches.iter().any(Stretch::changes) {
            return Ok(Prepared::view(output));
        }
        ensure!(dims.count() > 0, WrongShape, "shape {dims:?} has no values to resize");
        if (FLOATS.contains(&element) || BYTES.contains(&element))
            && let Some(resize) = sampling.as_planes(&stretches)
        {
            let (resize, width) = (resize?, dims[dims.len() - 1]);
            let input = shape([dims[0], dims[1], dims.around(1)[2] / width, width])?;
            return Ok(match BYTES.contains(&element) {
                true => with_int8!(element, T => on_planes::<T>(resize, input, output)),
                false => with_float!(element, T => on_planes::<T>(resize, input, output)),
            });
        }

        // Axes that shrink go first, so that no pass is larger than both ends.
        let mut order = Vec::from_iter((0..dims.len()).filter(|&axis| stretches[axis].changes()));
        order.sort_by_key(|&axis| stretches[axis].to > stretches[axis].from);
        let (mut passes, mut between, mut now) = (Vec::new(), 0, dims.clone());
        for axis in order {
            between = between.max(if passes.is_empty() { 0 } else { now.count() });
            now = now.with(axis, stretches[axis].to)?;
            passes.push((stretches[axis], now.around(axis)));
        }
        if let Some(params) = params {
            let lens = [dims.count(), output.count()];
            let prepared = Prepared::run(output, move |call| {
                let (from, rest) = call.scratch::<f32>().split_at_mut(lens[0]);
                let (to, rest) = rest.split_at_mut(lens[1]);
                with_int8!(element, T => {
                    let ((input, output), quantization) = (call.ends(), params.typed::<T>()?);
                    quantization.dequantize(call.context, input, from)?;
                    by_axes((from, to), rest, sampling, &passes);
                    Ok(quantization.quantize(call.context, to, output)?)
                })
            });
            return Ok(prepared.scratch::<f32>(lens[0] + lens[1] + 2 * between));
        }
        let prepared = Prepared::run(output, move |call| {
            with_number!(element, T => by_axes::<T>(call.ends(), call.scratch(), sampling, &passes));
            Ok(())
        });
        Ok(with_number!(element, T => prepared.scratch::<T>(2 * between)))
    }

    fn stretches(&self, args: Args<'_>) -> Result<Vec<Stretch>> {
        let dims = &args[0].dims;
        let axes =
            self.axes.as_ref().map_or(Ok((0..dims.len()).collect()), |axes| dims.axes(axes))?;
        // Opset 11 marks what is absent by an empty tensor.
        let given = |input| args.get(input).filter(|arg| arg.dims.count() > 0);
        let ((Some(amounts), None) | (None, Some(amounts))) = (given(2), given(3)) else {
            bail!(InvalidModel, "it needs either scales or sizes");
        };
        amounts.expect("the list of scales or sizes", &[axes.len()])?;
        let (amounts, by_scales) = (amounts.floats()?, given(2).is_some());
        let valid = amounts.iter().all(|&amount| amount > 0.0 || amount == 0.0 && !by_scales);
        ensure!(valid, WrongShape, "scales or sizes {amounts:?} are not positive");

        let ratios = axes.iter().zip(&amounts).map(|(&axis, &size)| (size, dims[axis] as f64));
        let order = |a: &(f64, f64), b: &(f64, f64)| (a.0 * b.1).total_cmp(&(b.0 * a.1));
        let common = match self.aspect {
            Aspect::Stretch => None,
            Aspect::NotLarger => ratios.min_by(order),
            Aspect::NotSmaller => ratios.max_by(order),
        };
        let mut all = Vec::from_iter(dims.iter().map(|&size| Stretch::none(size)));
        for (&axis, &amount) in axes.iter().zip(&amounts) {
            let from = dims[axis] as f64;
            let (scale, to) = match common {
                // The product is in f32, as onnxruntime has it: 10 cells at a scale of 0.7 are 7.
                _ if by_scales => (fraction(amount as f32), f64::from(from as f32 * amount as f32)),
                Some(scale) => (scale, (from * scale.0 / scale.1).round()),
                None => ((amount, from), amount),
            };
            (all[axis].scale, all[axis].to) = (scale, Dims::size(to as i64)?);
        }
        if let Some(region) = given(1).filter(|_| self.sampling.coordinates == Coordinates::Crop) {
            region.expect("roi", &[2 * axes.len()])?;
            let region = region.floats()?;
            for (index, &axis) in axes.iter().enumerate() {
                all[axis].region = (region[index], region[axes.len() + index]);
            }
        }
        Ok(all)
    }
}

/// The simplest fraction that rounds to `scale`. So 0.6 is three fifths, and its ties are exact.
fn fraction(scale: f32) -> (f64, f64) {
    let mut fractions =
        (1..=1024).map(f64::from).map(|down| ((f64::from(scale) * down).round(), down));
    fractions.find(|(up, down)| (up / down) as f32 == scale).unwrap_or((scale.into(), 1.0))
}

fn on_planes<T: neonconv::Element + Number>(
    resize: Resize2d,
    shape: neonconv::Shape,
    output: Dims,
) -> Prepared {
    let name = resize.kernel_name_for::<T>(shape);
    let prepared = Prepared::run(output, move |call| {
        let (input, output) = call.ends::<T, T>();
        Ok(resize.run(call.context, shape, input, output)?)
    });
    prepared.named(name)
}

/// Each pass has the shape of its output around its axis.
fn by_axes<T: Number>(
    (input, output): (&[T], &mut [T]),
    scratch: &mut [T],
    sampling: Sampling,
    passes: &[(Stretch, [usize; 3])],
) {
    let (mut last, mut next) = scratch.split_at_mut(scratch.len() / 2);
    for (index, &(stretch, [outer, _, inner])) in passes.iter().enumerate() {
        let from = if index == 0 { input } else { &*last };
        let to = if index + 1 == passes.len() { &mut *output } else { &mut *next };
        sampling.resample(stretch, [outer, inner], from, to);
        std::mem::swap(&mut last, &mut next);
    }
}

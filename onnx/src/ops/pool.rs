//! Pooling, on floats and on quantised bytes.

use neonconv::{AutoPad, Int8, Padding, Pool2d, Pool2dBuilder, Shape};

use super::quantize::Params;
use super::walk::Walk;
use super::window::{Window, dims_of, shape};
use super::{BYTES, FLOATS};
use crate::element::ElementType::{self, F16, F32};
use crate::element::{Number, Stored};
use crate::error::Result;
use crate::ir::{Args, Dims, Operator, Prepared, Types};

#[derive(Clone, Copy)]
pub struct Pool {
    pub average: bool,
    /// `None` for the whole plane.
    pub window: Option<Window>,
    pub ceil_mode: bool,
    pub count_include_pad: bool,
    /// Of the input and the output, if it runs between a DequantizeLinear and a QuantizeLinear.
    pub params: Option<[Params; 2]>,
}

/// The part of the input that is pooled, and the walk that copies it out if it is not the whole.
struct Source {
    shape: Shape,
    crop: Option<(Walk<1>, usize)>,
}

impl Operator for Pool {
    fn types(&self, inputs: Types<'_>) -> Result<Vec<ElementType>> {
        let takes_bytes = self.params.is_some() || !self.average;
        let is_bytes = takes_bytes && BYTES.contains(&inputs.same([0])?);
        Ok(vec![inputs.all(if is_bytes { BYTES } else { FLOATS })?])
    }

    fn prepare(&self, args: Args<'_>) -> Result<Prepared> {
        let (element, dims) = (args[0].element, &args[0].dims);
        let (builder, source) = match self.window {
            Some(window) => self.windows(window, window.planes(dims)?)?,
            None => {
                let [n, c, plane] = dims.around(dims.axis(1)?);
                let width = dims[2..].last().map_or(1, |&width| width.max(1));
                let source = Source { shape: shape([n, c, plane / width, width])?, crop: None };
                (if self.average { Pool2d::global_average() } else { Pool2d::global_max() }, source)
            }
        };
        match element {
            F32 => self.step(builder.build()?, source, dims),
            F16 => self.step(builder.build_f16()?, source, dims),
            _ => with_int8!(element, T => self.step(self.build_int8::<T>(&builder)?, source, dims)),
        }
    }
}

impl Pool {
    pub fn global(average: bool) -> Self {
        Self { average, window: None, ceil_mode: false, count_include_pad: false, params: None }
    }

    pub fn build_int8<T: Int8 + Number + Stored>(
        &self,
        builder: &Pool2dBuilder,
    ) -> Result<Pool2d<T>> {
        let [input, output] = self.params.unwrap_or([Params::unit(T::TYPE); 2]);
        Ok(builder.build_int8(input.typed()?, output.typed()?)?)
    }

    /// The pooling of images, if its windows do not depend on their size.
    pub fn of_any_image(&self) -> Option<Pool2dBuilder> {
        let is_fixed =
            |window: &Window| window.axes == Some(2) && window.auto_pad == AutoPad::NotSet;
        Some(self.windows(self.window.filter(is_fixed)?, [1; 4]).ok()?.0)
    }

    /// Follows onnxruntime: `ceil_mode` also holds under `auto_pad`, and where a stride is above its kernel
    /// the padding of `SAME` is negative, and moves the windows.
    fn windows(&self, window: Window, planes: [usize; 4]) -> Result<(Pool2dBuilder, Source)> {
        let Window { stride, dilation, auto_pad, .. } = window;
        let kernel = window.kernel.unwrap_or([1; 2]);
        let (mut sides, mut kept, mut start) = (window.padding.sides(), planes, [0; 2]);
        for axis in (0..2).filter(|_| auto_pad != AutoPad::NotSet) {
            let (size, step) = (planes[2 + axis] as i64, stride[axis] as i64);
            let span = (kernel[axis] as i64 - 1) * dilation[axis] as i64 + 1;
            let all =
                if auto_pad == AutoPad::Valid { 0 } else { (size - 1) / step * step + span - size };
            let before = (all + i64::from(auto_pad == AutoPad::SameLower)) / 2;
            sides[axis] = Dims::size(before.max(0))?;
            sides[2 + axis] = Dims::size((all - before).max(0))?;
            start[axis] = (-before).max(0) as usize;
            kept[2 + axis] = Dims::size(size + all.min(0))?;
        }
        let pool = if self.average { Pool2d::average(kernel) } else { Pool2d::max(kernel) };
        let pool = pool.stride(stride).dilation(dilation).ceil_mode(self.ceil_mode);
        let pool = pool.padding(Padding::new(sides[0], sides[1], sides[2], sides[3]));
        let strides = Dims::new(planes)?.strides();
        let crop = (kept != planes)
            .then(|| (Walk::new(&kept, [&strides]), start[0] * planes[3] + start[1]));
        Ok((pool.count_include_pad(self.count_include_pad), Source { shape: shape(kept)?, crop }))
    }

    fn step<T: neonconv::Element + Number>(
        &self,
        pool: Pool2d<T>,
        Source { shape, crop }: Source,
        dims: &Dims,
    ) -> Result<Prepared> {
        let output = match self.window {
            Some(_) => dims_of(pool.output_shape(shape)?.dims(), dims.len())?,
            None => Dims::new([&dims[..2], &vec![1; dims.len() - 2]].concat())?,
        };
        let (name, scratch) = (pool.kernel_name(shape), crop.as_ref().map_or(0, |_| shape.len()));
        let prepared = Prepared::run(output, move |call| {
            let (mut input, output) = call.ends::<T, T>();
            if let Some((walk, start)) = &crop {
                let part = call.scratch();
                walk.copy(input, *start, part);
                input = part;
            }
            Ok(pool.run(call.context, shape, input, output)?)
        });
        Ok(prepared.scratch::<T>(scratch).named(name))
    }
}

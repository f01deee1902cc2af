//! What convolution and pooling share once they are built: checking a call, and running it.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use crate::base::{Result, ensure};
use crate::context::Context;
use crate::cpu::{Core, Cpu};
use crate::driver::sharing::Share;
use crate::driver::{Driver, Packed, Part, Split};
use crate::layer::{Geometry, MAX_LEN, Shape};
use crate::numeric::Item;
use crate::reference::Reference;

/// A layer that can say what it does with a shape.
pub(super) trait Layer: Sync {
    fn geometry(&self, shape: Shape) -> Result<Geometry>;

    /// Roughly the multiply-adds that one output costs, to decide how many threads pay off.
    fn cost(&self, geometry: &Geometry) -> usize;
}

/// A layer with the driver that runs it and the reference that defines its bits.
pub(super) struct Plan<L, T = f32> {
    pub layer: L,
    pub driver: Box<dyn Driver<L, T>>,
    pub reference: Reference<L, T>,
    pub cpu: Cpu,
}

#[inline]
pub(super) fn check_len(
    what: &str,
    len: usize,
    expected: usize,
    owner: impl core::fmt::Display,
) -> Result<()> {
    ensure!(
        len == expected,
        WrongLength,
        "the {what} has length {len}, but {owner} needs {expected}"
    );
    Ok(())
}

/// Checks the slices of a call against the shapes of its input and its output.
#[inline(always)]
pub(super) fn check_lens<T>(
    [shape, out]: [Shape; 2],
    input: &[T],
    residual: Option<&[T]>,
    output: &[T],
) -> Result<()> {
    check_len("input", input.len(), shape.len(), format_args!("shape {shape}"))?;
    for (what, slice) in [("output", Some(output)), ("residual", residual)] {
        if let Some(slice) = slice {
            check_len(what, slice.len(), out.len(), format_args!("output shape {out}"))?;
        }
    }
    Ok(())
}

/// The number of elements in a tensor of `dims`. No product of some of them overflows.
pub(super) fn check_dims(dims: &[usize]) -> Result<usize> {
    let count = dims.iter().fold(1usize, |count, &size| count.saturating_mul(size.max(1)));
    ensure!(
        count <= MAX_LEN,
        Overflow,
        "the size of shape {dims:?} overflows the limit of {MAX_LEN} elements"
    );
    Ok(dims.iter().product())
}

impl<L: Layer, T: Item> Plan<L, T> {
    #[inline(always)]
    pub fn shapes(&self, shape: Shape) -> Result<(Geometry, Shape)> {
        let geometry = self.layer.geometry(shape)?;
        let Geometry { out_channels, y, x, .. } = geometry;
        let dims = [shape.dims()[0], out_channels, y.output, x.output];
        Ok((geometry, Shape::named("output shape", dims)?))
    }

    pub fn kernel_name(&self, shape: Shape) -> String {
        match self.shapes(shape) {
            Ok((geometry, _)) => {
                let batch = self.driver.as_one_image(&self.layer, &geometry, shape.dims()[0]);
                let (driver, geometry) = batch.unwrap_or((&*self.driver, geometry));
                driver.name(&self.layer, &geometry).join("/") + self.cpu.core(usize::MAX).suffix
            }
            Err(error) => format!("none ({error})"),
        }
    }

    #[inline(always)]
    fn check(
        &self,
        shape: Shape,
        input: &[T],
        residual: Option<&[T]>,
        output: &[T],
    ) -> Result<Geometry> {
        let (geometry, out) = self.shapes(shape)?;
        check_lens([shape, out], input, residual, output)?;
        Ok(geometry)
    }

    pub fn run(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        residual: Option<&[T]>,
        output: &mut [T],
    ) -> Result<()> {
        self.run_parts(
            context,
            shape,
            input,
            residual,
            output,
            |driver, geometry, part, scratch| {
                driver.run(&self.layer, geometry, part, scratch);
            },
        )
    }

    /// Checks a call, and gives each of its parts to `run`, with the driver and the scratch for it.
    #[inline(always)]
    pub fn run_parts(
        &self,
        context: &mut Context,
        shape: Shape,
        input: &[T],
        residual: Option<&[T]>,
        output: &mut [T],
        run: impl Fn(&dyn Driver<L, T>, &Geometry, Part<'_, T>, &mut [u8]) + Sync,
    ) -> Result<()> {
        let geometry = &self.check(shape, input, residual, output)?;
        if shape.is_empty() {
            return Ok(());
        }
        let Self { layer, driver, cpu, .. } = self;
        let (images, cost) = (shape.dims()[0], layer.cost(geometry));
        let batch = driver.as_one_image(layer, geometry, images);
        let (driver, geometry, images) = match &batch {
            Some((driver, geometry)) => (*driver, geometry, 1),
            None => (&**driver, geometry, images),
        };
        let driver = driver.for_call(layer, geometry, context.threads())?.unwrap_or(driver);
        let run = |workers: usize, part: Part<'_, T>, scratch: &mut [u8]| {
            let core = cpu.core(cost.saturating_mul(part.output.rows() * part.output.columns()));
            run(driver, geometry, Part { core: core.among(workers), ..part }, scratch);
        };
        let work = cost.saturating_mul(output.len());
        let workers = Split::workers_for(work, context.threads());
        // A small layer would spend much of its time on being split into one part.
        if images == 1 && workers == 1 {
            let part = Part::whole(geometry, input, residual, output);
            run(1, part, context.scratch(driver.scratch(layer, geometry, Core::all_among(1)))?);
            return Ok(());
        }
        let grain = driver.grain(layer, geometry, &cpu.core(0).among(workers));
        let split = Split::new(geometry, images, grain, work, workers);
        if let Some((packer, sharing)) = driver.packer(layer, geometry, &cpu.core(0), split.workers)
            && let Some(cut) = sharing.cut(geometry, grain, cost, split.workers)
        {
            let workers = cut.workers;
            let pack = |share: Share<'_, T>, scratch: &mut [u8]| {
                let core = cpu.core(work / workers).among(workers);
                packer.pack(layer, geometry, Share { core, ..share }, scratch);
            };
            return context.with_shared(sharing.bytes, |context, shared| {
                for mut image in Part::images(geometry, input, residual, output) {
                    for outputs in sharing.bands(geometry) {
                        let shares =
                            sharing.shares(geometry, workers, image.input, &outputs, shared);
                        context.for_each(workers, sharing.scratch, shares, pack)?;
                        let ([rows, columns], width) = (outputs, geometry.x.output);
                        let packed = Some(Packed { bytes: shared, column: columns.start });
                        let parts = cut.parts_of(Part { packed, ..image.band(rows, width) }, width);
                        context.for_each(workers, sharing.scratch, parts, |part, bytes| {
                            run(workers, part, bytes)
                        })?;
                    }
                }
                Ok(())
            });
        }
        let scratch = driver.scratch(layer, geometry, Core::all_among(split.workers));
        let parts = split.parts(geometry, input, residual, output);
        context
            .for_each(split.workers, scratch, parts, |part, bytes| run(split.workers, part, bytes))
    }

    pub fn run_reference(&self, shape: Shape, input: &[T], output: &mut [T]) -> Result<()> {
        let geometry = &self.check(shape, input, None, output)?;
        let images = input.chunks(geometry.in_channels * geometry.in_plane());
        let results = output.chunks_mut(geometry.out_channels * geometry.out_plane());
        for (image, result) in images.zip(results) {
            for (channel, plane) in result.chunks_mut(geometry.out_plane()).enumerate() {
                (self.reference)(&self.layer, geometry, image, channel, plane);
            }
        }
        Ok(())
    }
}

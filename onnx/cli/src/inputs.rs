//! From the files on the command line to a model's inputs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::RgbImage;
use neonconv_onnx::{Dim, ElementType, Model, Tensor, ValueInfo};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::arguments::{Colours, Setup};
use crate::array::{self, Array, Number};
use crate::destination::has_extension;
use crate::{npy, photo, pixels};

/// What becomes of an input that no file is given for.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    Refuse,
    Seed,
}

pub struct Inputs {
    arrays: Vec<Box<dyn Array>>,
    /// The first that was given.
    pub photo: Option<RgbImage>,
}

impl Inputs {
    pub fn read(model: &Model, setup: &Setup, missing: Missing) -> Result<Self> {
        let infos = model.inputs();
        let files = assign(infos, setup.inputs.iter().map(|word| named_file(infos, word)))?;
        let shapes = assign(infos, setup.shape.iter().map(|(name, dims)| (name.as_deref(), dims)))?;
        let mut inputs = Self { arrays: Vec::new(), photo: None };
        for ((info, file), shape) in infos.iter().zip(files).zip(shapes) {
            let sizes = sizes(info, shape);
            let array = match file {
                Some(path) => (inputs.of_file(path, info, sizes, &setup.colours))
                    .with_context(|| format!("cannot use {} as input {info}", path.display())),
                None if missing == Missing::Seed => {
                    seeded(info, sizes).with_context(|| format!("input {info}"))
                }
                None => bail!("no file is given for input {info}"),
            }?;
            let dims = array.tensor()?.dims();
            ensure!(
                shape.is_none_or(|shape| shape == dims),
                "input {info} has shape {dims:?}, against --shape"
            );
            inputs.arrays.push(array);
        }
        let Colours { mean, deviation, bgr } = &setup.colours;
        let is_plain = mean.is_none() && deviation.is_none() && !bgr;
        ensure!(is_plain || inputs.photo.is_some(), "--mean, --deviation and --bgr need a photo");
        Ok(inputs)
    }

    pub fn tensors(&self) -> Result<Vec<Tensor<'_>>> {
        self.arrays.iter().map(|array| array.tensor()).collect()
    }

    fn of_file(
        &mut self,
        path: &Path,
        info: &ValueInfo,
        sizes: Sizes,
        colours: &Colours,
    ) -> Result<Box<dyn Array>> {
        if has_extension(path, "npy") {
            return npy::read(path, info.element_type());
        }
        if has_extension(path, "f32") {
            let (bytes, dims) = (fs::read(path)?, fixed(sizes)?);
            let ((floats, rest), count) = (bytes.as_chunks(), array::count(&dims)?);
            let len = bytes.len();
            ensure!(
                floats.len() == count && rest.is_empty(),
                "it has {len} bytes, but shape {dims:?} needs {count} floats"
            );
            let numbers =
                floats.iter().map(|&float| Number::Float(f32::from_le_bytes(float).into()));
            return array::collect(info.element_type(), &dims, numbers);
        }
        let photo = photo::over_white(photo::read(path)?);
        let array =
            pixels::input(&photo, info.element_type(), &sizes.unwrap_or(vec![None; 4]), colours)?;
        self.photo.get_or_insert(photo);
        Ok(array)
    }
}

/// A word is NAME=FILE if an input has that name, or if no file has the whole word as its own.
fn named_file<'a>(infos: &[ValueInfo], word: &'a Path) -> (Option<&'a str>, &'a Path) {
    let text = word.to_str().unwrap_or_default();
    let mut splits = text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let known = splits.find(|(name, _)| infos.iter().any(|info| info.name() == *name));
    let split = known.or(text.split_once('=').filter(|_| !word.exists()));
    split.map_or((None, word), |(name, file)| (Some(name), file.as_ref()))
}

/// What each input is given. Those without a name go in order to the inputs that are left.
fn assign<'a, T>(
    infos: &[ValueInfo],
    given: impl Iterator<Item = (Option<&'a str>, T)>,
) -> Result<Vec<Option<T>>> {
    let list = || Vec::from_iter(infos.iter().map(ValueInfo::to_string)).join(", ");
    let (named, in_order): (Vec<_>, Vec<_>) = given.partition(|one| one.0.is_some());
    let mut slots = Vec::from_iter(infos.iter().map(|_| None));
    for (name, item) in named.into_iter().chain(in_order) {
        let index = match name {
            Some(name) => (infos.iter().position(|info| info.name() == name))
                .with_context(|| format!("no input is named {name:?}, only {}", list()))?,
            None => (slots.iter().position(Option::is_none))
                .with_context(|| format!("more is given than the model's inputs, {}", list()))?,
        };
        ensure!(slots[index].replace(item).is_none(), "input {} is given twice", infos[index]);
    }
    Ok(slots)
}

/// The size of each axis that is known, if their number is.
type Sizes = Option<Vec<Option<usize>>>;

fn sizes(info: &ValueInfo, given: Option<&Vec<usize>>) -> Sizes {
    let size = |dim: &Dim| if let Dim::Fixed(size) = *dim { Some(size) } else { None };
    match given {
        Some(dims) => Some(dims.iter().copied().map(Some).collect()),
        None => info.dims().map(|dims| dims.iter().map(size).collect()),
    }
}

/// A free first axis of several is taken for a batch of one.
fn fixed(mut sizes: Sizes) -> Result<Vec<usize>> {
    if let Some([batch @ None, _, ..]) = sizes.as_deref_mut() {
        *batch = Some(1);
    }
    sizes.and_then(|sizes| sizes.into_iter().collect()).context("a size is free: give --shape")
}

/// Wide integers are zero, since they may be indices.
fn seeded(info: &ValueInfo, sizes: Sizes) -> Result<Box<dyn Array>> {
    let (element, mut random) = (info.element_type(), SmallRng::seed_from_u64(0));
    let numbers = std::iter::repeat_with(|| match element {
        ElementType::F32 | ElementType::F16 => Number::Float(random.random()),
        ElementType::U8 | ElementType::I8 => Number::Int(random.random_range(0..128)),
        _ => Number::Int(0),
    });
    array::collect(element, &fixed(sizes)?, numbers)
}

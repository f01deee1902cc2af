//! The input of a model, from a photo or from raw floats.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use image::RgbImage;
use image::imageops::{self, FilterType};
use neonconv::layout::{self, PixelFormat};
use neonconv::{Context, Shape};

use crate::common::photo;
use crate::destination::has_extension;
use crate::runner::{filled, length, little_endian};

const IMAGENET_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const IMAGENET_DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// Where the model leaves the size free, a photo is shrunk to fit this many pixels a side, and each
/// side is rounded to the multiple that a network of five halvings needs.
const LONGEST_SIDE: f64 = 1024.0;
const SIDE_MULTIPLE: usize = 32;

/// How a photo's bytes become floats. A list has a value for each channel, or one for all.
pub struct Colours {
    pub mean: Option<Vec<f32>>,
    pub deviation: Option<Vec<f32>>,
    pub bgr: bool,
}

pub enum Input {
    Photo(RgbImage),
    Floats(Vec<f32>),
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        if !has_extension(path, "f32") {
            let photo = photo::read(path)?;
            return Ok(Self::Photo(photo::over_white(photo)));
        }
        let floats = fs::read(path)
            .map_err(Into::into)
            .and_then(|bytes| little_endian(&bytes, f32::from_le_bytes));
        Ok(Self::Floats(floats.with_context(|| format!("cannot read {}", path.display()))?))
    }

    pub fn photo(&self) -> Option<&RgbImage> {
        if let Self::Photo(photo) = self { Some(photo) } else { None }
    }

    /// The shape to run at: the `given` one, or the model's with its free dimensions filled in.
    pub fn dims(
        &self,
        model: Option<&[Option<usize>]>,
        given: Option<Vec<usize>>,
    ) -> Result<Vec<usize>> {
        let spelt = || {
            let word = |dim: &Option<usize>| dim.map_or("any".into(), |dim| dim.to_string());
            format!(
                "[{}]",
                model.unwrap_or_default().iter().map(word).collect::<Vec<_>>().join(", ")
            )
        };
        let dims = match (given, model, self) {
            (Some(given), Some(model), _) => {
                let agrees =
                    model.iter().zip(&given).all(|(dim, size)| dim.is_none_or(|dim| dim == *size));
                ensure!(
                    agrees && model.len() == given.len(),
                    "the model takes shape {}, not {given:?}",
                    spelt()
                );
                given
            }
            (Some(given), None, _) => given,
            (None, Some(&[n, c, h, w]), Self::Photo(photo)) => {
                let shrink = (LONGEST_SIDE / f64::from(photo.width().max(photo.height()))).min(1.0);
                let side = |pixels: u32| {
                    let multiples = (f64::from(pixels) * shrink / SIDE_MULTIPLE as f64).round();
                    (multiples as usize).max(1) * SIDE_MULTIPLE
                };
                vec![
                    n.unwrap_or(1),
                    c.unwrap_or(3),
                    h.unwrap_or(side(photo.height())),
                    w.unwrap_or(side(photo.width())),
                ]
            }
            (None, ..) => {
                model.and_then(|dims| dims.iter().copied().collect()).with_context(|| {
                    format!("the model takes shape {}: give one with --shape", spelt())
                })?
            }
        };
        let len = length(&dims)?;
        match self {
            Self::Floats(floats) if floats.len() != len => {
                bail!("the input has {} floats, but shape {dims:?} needs {len}", floats.len())
            }
            Self::Photo(_) if !matches!(dims[..], [1, 1 | 3, _, _]) => {
                bail!("a photo is one image of 1 or 3 channels, but the shape is {dims:?}")
            }
            _ => Ok(dims),
        }
    }

    /// The values for [`dims`](Self::dims). A photo is stretched to their size.
    pub fn floats(
        &self,
        context: &mut Context,
        dims: &[usize],
        colours: &Colours,
    ) -> Result<Vec<f32>> {
        let photo = match self {
            Self::Photo(photo) => photo,
            Self::Floats(floats) => {
                let plain = colours.mean.is_none() && colours.deviation.is_none() && !colours.bgr;
                ensure!(plain, "--mean, --deviation and --bgr need a photo");
                return Ok(floats.clone());
            }
        };
        let (channels, shape) = (dims[1], Shape::new(1, dims[1], dims[2], dims[3])?);
        let mut floats = filled(shape.len(), 0.0)?;
        let sized =
            imageops::resize(photo, dims[3].try_into()?, dims[2].try_into()?, FilterType::Triangle);
        let (format, pixels) = match (channels, colours.bgr) {
            (1, _) => (PixelFormat::Grey, imageops::grayscale(&sized).into_raw()),
            (_, false) => (PixelFormat::Rgb, sized.into_raw()),
            (_, true) => (PixelFormat::Bgr, sized.into_raw()),
        };
        let each = |given: &Option<Vec<f32>>, usual: [f32; 3]| match given.as_deref() {
            Some(&[one]) => vec![one; channels],
            Some(list) => list.into(),
            None if channels == 1 => vec![usual.iter().sum::<f32>() / 3.0],
            None => usual.into(),
        };
        let (mean, deviation) =
            (each(&colours.mean, IMAGENET_MEAN), each(&colours.deviation, IMAGENET_DEVIATION));
        layout::pixels_to_nchw(context, shape, format, &pixels, &mean, &deviation, &mut floats)?;
        Ok(floats)
    }
}

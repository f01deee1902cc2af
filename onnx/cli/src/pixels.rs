//! A photo as a model's input.

use anyhow::{Result, bail, ensure};
use image::RgbImage;
use image::imageops::{self, FilterType};
use neonconv::Shape;
use neonconv::layout::{self, PixelFormat};
use neonconv_onnx::{Context, ElementType};

use crate::arguments::Colours;
use crate::array::{self, Array, Number};

const IMAGENET_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const IMAGENET_DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// Where the model leaves the size free, a photo is shrunk to fit this many pixels a side, and each side is
/// rounded to the multiple that a network of five halvings needs.
const LONGEST_SIDE: f64 = 1024.0;
const SIDE_MULTIPLE: usize = 32;

/// Stretches `photo` to an input whose `sizes` are NCHW or NHWC, and may be free.
pub fn input(
    photo: &RgbImage,
    element: ElementType,
    sizes: &[Option<usize>],
    colours: &Colours,
) -> Result<Box<dyn Array>> {
    let (channels_last, channels, height, width) = match *sizes {
        [None | Some(1), Some(channels @ (1 | 3)), height, width] => {
            (false, channels, height, width)
        }
        [None | Some(1), height, width, Some(channels @ (1 | 3))] => {
            (true, channels, height, width)
        }
        [None | Some(1), None, height, width] => (false, 3, height, width),
        _ => bail!("a photo is one image of 1 or 3 channels, in NCHW or NHWC"),
    };
    let shrink = (LONGEST_SIDE / f64::from(photo.width().max(photo.height()))).min(1.0);
    let side = |pixels: u32| {
        ((f64::from(pixels) * shrink / SIDE_MULTIPLE as f64).round() as usize).max(1)
            * SIDE_MULTIPLE
    };
    let (height, width) =
        (height.unwrap_or(side(photo.height())), width.unwrap_or(side(photo.width())));
    let shape = Shape::new(1, channels, height, width)?;
    // The resize would abort for lack of memory, and needs about as much as four planes of floats.
    let mut planes = array::reserved::<f32>(&[4, height.max(photo.height() as usize), width])?;
    planes.resize(shape.len(), 0.0);

    let sized =
        imageops::resize(photo, width.try_into()?, height.try_into()?, FilterType::Triangle);
    let bytes: Vec<u8> = match (channels, colours.bgr) {
        (1, _) => sized.pixels().map(|pixel| grey(pixel.0)).collect(),
        (_, true) => sized.pixels().flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect(),
        (_, false) => sized.into_raw(),
    };
    let pixels = height * width;
    if element == ElementType::U8 {
        let is_plain = colours.mean.is_none() && colours.deviation.is_none();
        ensure!(
            is_plain,
            "an input of u8 takes a photo's bytes, so --mean and --deviation do not apply"
        );
        let planar =
            (0..bytes.len()).map(|at| f32::from(bytes[at % pixels * channels + at / pixels]));
        planes.iter_mut().zip(planar).for_each(|(to, byte)| *to = byte);
    } else {
        ensure!(
            matches!(element, ElementType::F32 | ElementType::F16),
            "a photo gives floats or u8"
        );
        let each = |given: &Option<Vec<f32>>, usual: [f32; 3]| match given.as_deref() {
            Some(&[one]) => vec![one; channels],
            Some(list) => list.into(),
            None if channels == 1 => vec![usual.iter().sum::<f32>() / 3.0],
            None => usual.into(),
        };
        let (mean, deviation) =
            (each(&colours.mean, IMAGENET_MEAN), each(&colours.deviation, IMAGENET_DEVIATION));
        let format = if channels == 1 { PixelFormat::Grey } else { PixelFormat::Rgb };
        layout::pixels_to_nchw(
            &mut Context::new(),
            shape,
            format,
            &bytes,
            &mean,
            &deviation,
            &mut planes,
        )?;
    }
    let dims = if channels_last { [1, height, width, channels] } else { shape.dims() };
    let order =
        (0..).map(|at| if channels_last { at % channels * pixels + at / channels } else { at });
    array::collect(element, &dims, order.map(|at| Number::Float(planes[at].into())))
}

/// By Rec. 601, as Pillow and OpenCV make the grey that models are trained on.
fn grey(pixel: [u8; 3]) -> u8 {
    let [red, green, blue] = pixel.map(u32::from);
    ((299 * red + 587 * green + 114 * blue + 500) / 1000) as u8
}

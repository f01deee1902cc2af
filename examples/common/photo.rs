//! Turns any PNG, JPEG or PPM into RGB pixels, or into a square tensor of them.

#[path = "../../onnx/cli/src/photo.rs"]
mod decoding;

use std::path::Path;

use image::imageops::{self, FilterType};
use image::{DynamicImage, RgbImage};
use neonconv::Shape;

use super::{Result, Tensor};
use decoding::{over_white, read};

/// The height and width of a loaded photo.
pub const SIDE: u32 = 224;
/// ResNet-18 is evaluated on the central `SIDE` of a photo whose shorter side is this long.
const SIDE_BEFORE_CROP: u32 = 235;

/// Reads a photo as 1 x 3 x `SIDE` x `SIDE` values from 0 to 1, upright and over white.
pub fn load(path: &Path) -> Result<Tensor> {
    let square = square(&read(path)?);
    let plane = |channel| square.pixels().map(move |pixel| f32::from(pixel[channel]) / 255.0);
    Ok(Tensor {
        shape: Shape::new(1, 3, SIDE as usize, SIDE as usize)?,
        values: (0..3).flat_map(plane).collect(),
    })
}

/// Crops before it resizes, so that a very long picture costs no more than its centre.
fn square(photo: &DynamicImage) -> RgbImage {
    let (width, height) = (photo.width(), photo.height());
    let side = if (width, height) == (SIDE, SIDE) {
        SIDE
    } else {
        (f64::from(width.min(height)) * f64::from(SIDE) / f64::from(SIDE_BEFORE_CROP)).round()
            as u32
    };
    let opaque = over_white(photo.crop_imm((width - side) / 2, (height - side) / 2, side, side));
    if side == SIDE {
        opaque
    } else {
        imageops::resize(&opaque, SIDE, SIDE, FilterType::CatmullRom)
    }
}

#[cfg(test)]
mod tests {
    use image::{ImageBuffer, ImageFormat, Luma, LumaA, Rgb, Rgba};

    use super::decoding::decode;
    use super::decoding::tests::encode;
    use super::*;

    fn png(photo: impl Into<DynamicImage>) -> Vec<u8> {
        encode(photo, ImageFormat::Png)
    }

    fn pattern() -> RgbImage {
        RgbImage::from_fn(SIDE, SIDE, |x, y| Rgb([x as u8, y as u8, (x * y) as u8]))
    }

    #[track_caller]
    fn assert_colour(bytes: &[u8], colour: [u8; 3]) {
        assert!(square(&decode(bytes).unwrap()) == RgbImage::from_pixel(SIDE, SIDE, Rgb(colour)));
    }

    #[test]
    fn a_picture_of_the_right_size_is_unchanged() {
        let ppm = [b"P6\n224 224\n255\n", pattern().as_raw().as_slice()].concat();
        for bytes in [png(pattern()), ppm] {
            assert!(square(&decode(&bytes).unwrap()) == pattern());
        }
    }

    #[test]
    fn any_size_becomes_the_square() {
        for (width, height) in [(1, 1), (1, 70_000), (70_000, 2), (225, 224), (300, 235)] {
            assert_colour(
                &png(RgbImage::from_pixel(width, height, Rgb([9, 99, 199]))),
                [9, 99, 199],
            );
        }
    }

    #[test]
    fn the_crop_is_central() {
        let stripe = |x, _| Luma([if (40..50).contains(&x) { 200u8 } else { 0 }]);
        assert_colour(&png(ImageBuffer::from_fn(90, 10, stripe)), [200; 3]);
    }

    #[test]
    fn grey_deep_and_transparent_pixels_become_rgb_over_white() {
        assert_colour(&png(ImageBuffer::from_pixel(5, 4, Luma([77u8]))), [77; 3]);
        assert_colour(
            &png(ImageBuffer::from_pixel(5, 4, Rgb([0, 0x8080, 0xffffu16]))),
            [0, 128, 255],
        );
        assert_colour(&png(ImageBuffer::from_pixel(5, 4, LumaA([0u16, 0]))), [255; 3]);
        assert_colour(
            &png(ImageBuffer::from_pixel(5, 4, Rgba([0u8, 255, 55, 51]))),
            [204, 255, 215],
        );
    }
}

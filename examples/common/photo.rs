//! Turns any PNG, JPEG or PPM into RGB pixels, or into a square tensor of them.

use std::io::Cursor;
use std::path::Path;

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage};
use neonconv::Shape;

use super::{Result, Tensor};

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

/// Reads a photo, upright.
pub fn read(path: &Path) -> Result<DynamicImage> {
    let photo = std::fs::read(path).map_err(Into::into).and_then(|bytes| decode(&bytes)).map_err(
        |error| format!("cannot read {} as a PNG, JPEG or PPM: {error}", path.display()),
    )?;
    Ok(photo)
}

fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    if reader.format() == Some(ImageFormat::Jpeg) && !jpeg_is_whole(bytes) {
        return Err("the file is truncated".into());
    }
    reader.no_limits();
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    // The decoder would abort on a failed allocation, and a damaged header can ask for any size.
    let fits = usize::try_from(decoder.total_bytes())
        .is_ok_and(|size| Vec::<u8>::new().try_reserve_exact(size).is_ok());
    if width == 0 || height == 0 || !fits {
        return Err(format!("cannot hold a picture of {width}x{height} pixels").into());
    }
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    Ok(photo)
}

/// Whether the end marker follows the picture's data. The decoder fills a missing part with grey.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: u8 = 0xd9;
    // Skip the segments before the scan: a thumbnail there has an end marker of its own.
    let mut rest = &bytes[2..];
    while let [0xff, marker @ 0xc0..=0xfe, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        let length = usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(2 + length..).unwrap_or_default();
    }
    rest.windows(2).any(|pair| pair == [0xff, END_OF_IMAGE])
}

pub fn over_white(photo: DynamicImage) -> RgbImage {
    let photo = photo.into_rgba8();
    RgbImage::from_fn(photo.width(), photo.height(), |x, y| {
        let [red, green, blue, alpha] = photo.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|value| (255 - ((255 - value) * alpha + 127) / 255) as u8))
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
    use image::codecs::jpeg::JpegEncoder;
    use image::{ImageBuffer, ImageEncoder, Luma, LumaA, Rgba};

    use super::*;

    fn encode(photo: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        photo.into().write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    }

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

    /// A JPEG of 16x8 pixels, white on the left, with `exif` as its metadata.
    fn jpeg_with(exif: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = JpegEncoder::new(&mut bytes);
        encoder.set_exif_metadata(exif.to_vec()).unwrap();
        let photo = RgbImage::from_fn(16, 8, |x, _| Rgb([if x < 8 { 255 } else { 0 }; 3]));
        photo.write_with_encoder(encoder).unwrap();
        bytes
    }

    #[test]
    fn exif_orientation_is_applied() {
        let turn_right = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        let photo = decode(&jpeg_with(turn_right)).unwrap().into_luma8();
        assert_eq!(photo.dimensions(), (8, 16));
        assert!(photo[(4, 3)][0] > 240 && photo[(4, 12)][0] < 15);
    }

    #[test]
    fn truncated_files_are_errors() {
        for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Pnm] {
            let bytes = encode(pattern(), format);
            assert!(decode(&bytes).is_ok());
            for length in [0, 3, 12, 100, bytes.len() / 2] {
                assert!(decode(&bytes[..length]).is_err(), "{format:?}, {length} bytes");
            }
        }
        let with_thumbnail = jpeg_with(b"\xff\xd8\xff\xda\xff\xd9");
        assert!(decode(&with_thumbnail[..with_thumbnail.len() - 4]).is_err());
        assert!(decode(&[&with_thumbnail, &b"a trailer"[..]].concat()).is_ok());
    }

    #[test]
    fn impossible_sizes_are_errors() {
        for header in ["P6\n0 0\n255\n", "P6\n5 0\n255\n", "P6\n2000000000 2000000000\n255\n"] {
            assert!(decode(header.as_bytes()).is_err(), "{header}");
        }
    }
}

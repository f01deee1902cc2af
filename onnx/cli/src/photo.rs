//! Decodes any PNG, JPEG or PPM. The examples of the kernels use this file too.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage};

/// Reads a photo, upright.
pub fn read(path: &Path) -> Result<DynamicImage> {
    let photo = std::fs::read(path).map_err(Into::into).and_then(|bytes| decode(&bytes));
    photo.map_err(|error| anyhow!("cannot read {} as a PNG, JPEG or PPM: {error}", path.display()))
}

pub fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    if reader.format() == Some(ImageFormat::Jpeg) && !jpeg_is_whole(bytes) {
        bail!("the file is truncated");
    }
    reader.no_limits();
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    // The decoder would abort on a failed allocation, and a damaged header can ask for any size.
    let fits = usize::try_from(decoder.total_bytes())
        .is_ok_and(|size| Vec::<u8>::new().try_reserve_exact(size).is_ok());
    if width == 0 || height == 0 || !fits {
        bail!("cannot hold a picture of {width}x{height} pixels");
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

#[cfg(test)]
pub mod tests {
    use image::ImageEncoder;
    use image::codecs::jpeg::JpegEncoder;

    use super::*;

    pub fn encode(photo: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        photo.into().write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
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
            let bytes = encode(
                RgbImage::from_fn(224, 224, |x, y| Rgb([x as u8, y as u8, (x * y) as u8])),
                format,
            );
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

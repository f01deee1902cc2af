//! The file that `--output` names: raw floats, or a map that is drawn over the photo.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use image::{ImageFormat, Rgb, RgbImage};

/// The colours of marker pens. A map of one channel takes the first.
const MARKERS: [[f32; 3]; 6] = [
    [255.0, 210.0, 0.0],
    [0.0, 170.0, 255.0],
    [255.0, 60.0, 130.0],
    [40.0, 210.0, 90.0],
    [160.0, 90.0, 255.0],
    [255.0, 120.0, 0.0],
];

/// How much of the photo a full mark covers.
const OPACITY: f32 = 0.45;

pub struct Destination<'a> {
    path: &'a Path,
    /// The photo to draw on, and the map's channels, height and width.
    drawing: Option<(&'a RgbImage, [usize; 3])>,
}

impl<'a> Destination<'a> {
    /// Refuses a picture that an output of `dims` cannot give.
    pub fn new(path: &'a Path, photo: Option<&'a RgbImage>, dims: &[usize]) -> Result<Self> {
        let drawing = match (photo, dims) {
            _ if ["jpg", "jpeg", "ppm"].iter().any(|other| has_extension(path, other)) => {
                bail!("a picture is written only as .png")
            }
            _ if !has_extension(path, "png") => None,
            (None, _) => bail!("a .png needs a photo to draw on"),
            _ if dims.contains(&0) => bail!("an output of shape {dims:?} is empty"),
            (Some(photo), &[1, channels, height, width]) => {
                Some((photo, [channels, height, width]))
            }
            (Some(photo), &[1, height, width]) => Some((photo, [1, height, width])),
            _ => bail!("an output of shape {dims:?} is no map to draw"),
        };
        Ok(Self { path, drawing })
    }

    pub fn write(&self, output: &[f32]) -> Result<()> {
        let failed = || format!("cannot write {}", self.path.display());
        match self.drawing {
            Some((photo, dims)) => marked(photo, dims, output)
                .save_with_format(self.path, ImageFormat::Png)
                .with_context(failed),
            None => {
                let bytes: Vec<_> = output.iter().flat_map(|value| value.to_le_bytes()).collect();
                fs::write(self.path, bytes).with_context(failed)
            }
        }
    }
}

/// A map of one channel marks the photo as strongly as its values from 0 to 1. Of several, the
/// highest chooses the colour, and the first is the background.
fn marked(photo: &RgbImage, [channels, height, width]: [usize; 3], map: &[f32]) -> RgbImage {
    let mark = |cell: usize| {
        let score = |channel: &usize| map[channel * height * width + cell];
        match (0..channels).rev().max_by(|a, b| score(a).total_cmp(&score(b))) {
            Some(class @ 1..) => (MARKERS[(class - 1) % MARKERS.len()], 1.0),
            _ if channels == 1 && map[cell] > 0.0 => (MARKERS[0], map[cell].min(1.0)),
            _ => (MARKERS[0], 0.0),
        }
    };
    let marks: Vec<_> = (0..height * width).map(mark).collect();
    let cell = |at: u32, pixels: u32, cells: usize| {
        (u64::from(at) * cells as u64 / u64::from(pixels)) as usize
    };
    RgbImage::from_fn(photo.width(), photo.height(), |x, y| {
        let (colour, strength) =
            marks[cell(y, photo.height(), height) * width + cell(x, photo.width(), width)];
        Rgb([0, 1, 2].map(|channel| {
            let under = f32::from(photo[(x, y)][channel]);
            (under + (colour[channel] - under) * strength * OPACITY).round() as u8
        }))
    })
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_marks_its_own_part_of_the_photo() {
        let photo = RgbImage::from_pixel(4, 2, Rgb([255; 3]));
        let blues =
            |dims, map| Vec::from_iter(marked(&photo, dims, map).pixels().map(|pixel| pixel[2]));
        assert_eq!(blues([1, 1, 2], &[f32::NAN, 7.0]), [255, 255, 140, 140, 255, 255, 140, 140]);
        assert_eq!(
            blues([2, 2, 1], &[0.1, 0.9, 0.2, 0.8]),
            [140, 140, 140, 140, 255, 255, 255, 255]
        );
    }

    #[test]
    fn floats_are_not_written_under_a_picture_s_name() {
        let accepted = |name| Destination::new(Path::new(name), None, &[1, 1, 2, 2]).is_ok();
        assert_eq!(["map.f32", "map.JPG", "map.png"].map(accepted), [true, false, false]);
    }
}

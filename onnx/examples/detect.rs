//! Draws the boxes that a YOLO finds in a photo.
//!
//! usage: detect MODEL PHOTO OUTPUT.png
//!
//! The model is a detector from YOLOv8 to YOLO11, as Ultralytics exports it at a fixed size.

use anyhow::{Context as _, Result, bail};
use image::imageops::{FilterType, replace, resize};
use image::{Rgb, RgbImage};
use neonconv_onnx::{Context, Dim, Model, Options, Tensor};

const LEAST_SCORE: f32 = 0.25;
/// Of two boxes of one class that overlap by more than this, the weaker goes.
const MOST_OVERLAP: f32 = 0.45;

struct Found {
    class: usize,
    score: f32,
    /// Left, top, right and bottom.
    bounds: [f32; 4],
}

/// The intersection over the union.
fn overlap(a: [f32; 4], b: [f32; 4]) -> f32 {
    let area =
        |[left, top, right, bottom]: [f32; 4]| (right - left).max(0.0) * (bottom - top).max(0.0);
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    shared / (area(a) + area(b) - shared)
}

/// `rows` are the centres and sizes of `count` candidates, and then their scores for each class.
fn best_boxes(rows: &[f32], count: usize) -> Vec<Found> {
    let candidate = |index: usize| {
        let [x, y, width, height] = [0, 1, 2, 3].map(|row| rows[row * count + index]);
        let scores = rows[4 * count + index..].iter().step_by(count);
        let (class, &score) = scores.enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        let bounds = [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0];
        (score >= LEAST_SCORE).then_some(Found { class, score, bounds })
    };
    let (mut candidates, mut kept) =
        (Vec::from_iter((0..count).filter_map(candidate)), Vec::<Found>::new());
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    for one in candidates {
        if !kept.iter().any(|other| {
            other.class == one.class && overlap(other.bounds, one.bounds) > MOST_OVERLAP
        }) {
            kept.push(one);
        }
    }
    kept
}

fn main() -> Result<()> {
    let [model, photo, output] = &Vec::from_iter(std::env::args_os().skip(1))[..] else {
        bail!("usage: detect MODEL PHOTO OUTPUT.png");
    };
    let (model, mut photo) =
        (Model::load(model, &Options::default().fast_math(true))?, image::open(photo)?.into_rgb8());
    let Some(&[_, _, Dim::Fixed(height), Dim::Fixed(width)]) =
        model.inputs().first().and_then(|input| input.dims())
    else {
        bail!("the model must take an image of a fixed size");
    };

    // The letterbox: the photo keeps its proportions, in the middle of a grey frame.
    let (sides, mut frame) = (
        <[u32; 2]>::from(photo.dimensions()),
        RgbImage::from_pixel(width as u32, height as u32, Rgb([114; 3])),
    );
    let scale = (width as f32 / sides[0] as f32).min(height as f32 / sides[1] as f32);
    let [across, down] = sides.map(|side| ((side as f32 * scale) as u32).max(1));
    let margins = [(frame.width() - across) / 2, (frame.height() - down) / 2];
    replace(
        &mut frame,
        &resize(&photo, across, down, FilterType::Triangle),
        margins[0].into(),
        margins[1].into(),
    );
    let planes =
        Vec::from_iter((0..3).flat_map(|channel| {
            frame.pixels().map(move |pixel| f32::from(pixel[channel]) / 255.0)
        }));

    let mut session = model.session(Context::with_physical_cores()?);
    let rows = session
        .run(&[Tensor::new(&[1, 3, height, width], &planes)?])?
        .iter()
        .next()
        .context("no output")?;
    let &[1, (5..), count] = rows.dims() else { bail!("{rows:?} is not a YOLO's output") };
    for Found { class, score, bounds } in best_boxes(rows.values()?, count) {
        let in_photo = |side: usize| {
            (((bounds[side] - margins[side % 2] as f32) / scale) as u32).min(sides[side % 2] - 1)
        };
        let [left, top, right, bottom] = [0, 1, 2, 3].map(in_photo);
        println!("class {class}, score {score:.2}: {left},{top} to {right},{bottom}");
        let edges = (left..=right).flat_map(|x| [(x, top), (x, bottom)]);
        for place in edges.chain((top..=bottom).flat_map(|y| [(left, y), (right, y)])) {
            photo[place] = Rgb([255, 60, 130]);
        }
    }
    Ok(photo.save(output)?)
}

//! Prints the lines of text in a photo, with PP-OCR's detector and recogniser.
//!
//! usage: ocr DETECTOR RECOGNISER PHOTO
//!
//! The lines must be level. The recogniser must have its alphabet as the metadata `character`, as RapidOCR's do.

use anyhow::{Context as _, Result, bail};
use image::RgbImage;
use image::imageops::{FilterType, crop_imm, resize};
use neonconv_onnx::{Context, Dim, Model, Options, Session, Tensor};

/// The score from which a pixel is text.
const THRESHOLD: f32 = 0.3;
/// The detector marks a line's core. PP-OCR grows it by this times its area over its perimeter.
const GROWTH: f32 = 1.6;
const LINE_HEIGHT: u32 = 48;

/// Runs on `photo` at `[width, height]`, as PP-OCR wants it: blue first, and from -1 to 1.
fn run<'a>(
    session: &'a mut Session,
    photo: &RgbImage,
    [width, height]: [u32; 2],
) -> Result<Tensor<'a>> {
    let sized = resize(photo, width, height, FilterType::Triangle);
    let plane = |channel| sized.pixels().map(move |pixel| f32::from(pixel[channel]) / 127.5 - 1.0);
    let planes = Vec::from_iter([2, 1, 0].into_iter().flat_map(plane));
    let outputs =
        session.run(&[Tensor::new(&[1, 3, height as usize, width as usize], &planes)?])?;
    outputs.iter().next().context("the model has no output")
}

/// The left, top, right and bottom of each connected patch of text, from the top down.
fn patches(scores: &[f32], width: usize) -> Vec<[f32; 4]> {
    let (mut unseen, mut found) =
        (Vec::from_iter(scores.iter().map(|&score| score > THRESHOLD)), Vec::new());
    for start in 0..scores.len() {
        let (mut pending, mut bounds) = (vec![start], [f32::MAX, f32::MAX, 0.0, 0.0]);
        while let Some(at) = pending.pop() {
            if unseen.get_mut(at).is_some_and(std::mem::take) {
                let (x, y) = ((at % width) as f32, (at / width) as f32);
                bounds = [
                    bounds[0].min(x),
                    bounds[1].min(y),
                    bounds[2].max(x + 1.0),
                    bounds[3].max(y + 1.0),
                ];
                pending.extend([at.wrapping_sub(width), at + width]);
                pending.extend((at % width > 0).then(|| at - 1));
                pending.extend((at % width + 1 < width).then_some(at + 1));
            }
        }
        let [left, top, right, bottom] = bounds;
        let (across, down) = (right - left, bottom - top);
        if across >= 3.0 && down >= 3.0 {
            let margin = GROWTH * across * down / (2.0 * (across + down));
            found.push([left - margin, top - margin, right + margin, bottom + margin]);
        }
    }
    found
}

/// CTC decoding: the best class of each column, without repeats and without class 0.
fn decode(scores: &[f32], classes: usize, alphabet: &[&str]) -> String {
    let best = |column: &[f32]| (0..classes).max_by(|&a, &b| column[a].total_cmp(&column[b]));
    let mut letters = Vec::from_iter(scores.chunks(classes).filter_map(best));
    letters.dedup();
    // The class after the alphabet is the space.
    letters
        .into_iter()
        .filter_map(|class| Some(*alphabet.get(class.checked_sub(1)?).unwrap_or(&" ")))
        .collect()
}

fn main() -> Result<()> {
    let [detector, recogniser, photo] = &Vec::from_iter(std::env::args_os().skip(1))[..] else {
        bail!("usage: ocr DETECTOR RECOGNISER PHOTO");
    };
    let (options, photo) = (Options::default().fast_math(true), image::open(photo)?.into_rgb8());
    let (detector, recogniser) =
        (Model::load(detector, &options)?, Model::load(recogniser, &options)?);
    let alphabet =
        recogniser.metadata().get("character").context("the recogniser has no alphabet")?;
    let alphabet = Vec::from_iter(alphabet.lines());

    let size = match detector.inputs().first().and_then(|input| input.dims()) {
        Some(&[_, _, Dim::Fixed(height), Dim::Fixed(width)]) => [width as u32, height as u32],
        _ => [photo.width(), photo.height()].map(|side| side.min(2048).next_multiple_of(32)),
    };
    let mut session = detector.session(Context::with_physical_cores()?);
    let lines = patches(run(&mut session, &photo, size)?.values()?, size[0] as usize);

    let mut session = recogniser.session(Context::with_physical_cores()?);
    let scale = [photo.width() as f32 / size[0] as f32, photo.height() as f32 / size[1] as f32];
    for bounds in lines {
        let [left, top, right, bottom] =
            [0, 1, 2, 3].map(|side| (bounds[side] * scale[side % 2]) as u32);
        let line = crop_imm(&photo, left, top, right - left + 1, bottom - top + 1).to_image();
        // Few widths, so that the session can use a plan again.
        let width = (line.width() * LINE_HEIGHT).div_ceil(line.height()).next_multiple_of(32);
        let scores = run(&mut session, &line, [width, LINE_HEIGHT])?;
        let &[1, _, classes] = scores.dims() else {
            bail!("{scores:?} is not a recogniser's output")
        };
        println!("{}", decode(scores.values()?, classes, &alphabet));
    }
    Ok(())
}

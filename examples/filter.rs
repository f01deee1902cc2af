//! Blurs, sharpens, outlines and pools a photo, and checks each step's bits against the reference.
//! `ci/demo` runs this on the Arm kernels.

mod common;

use std::path::Path;
use std::process::ExitCode;

use image::imageops::{self, FilterType};
use image::{ImageFormat, Rgb, RgbImage};
use neonconv::{Activation, Context, Conv2d, ConvAlgorithm, Padding, Pool2d};

use common::photo::{self, SIDE};
use common::{Result, Tensor};

const USAGE: &str = "usage: filter PHOTO --output PNG";

enum Operator {
    Conv(Conv2d),
    Pool(Pool2d),
}

/// A 5x5 binomial filter on each channel.
fn blur() -> Result<Operator> {
    let taps = [1.0, 4.0, 6.0, 4.0, 1.0].map(|tap| tap / 16.0);
    let filter = taps.map(|row| taps.map(|column| row * column));
    let conv = Conv2d::builder(3, 3, [5, 5]).groups(3).padding(Padding::all(2));
    Ok(Operator::Conv(conv.build(&filter.as_flattened().repeat(3))?))
}

/// Each pixel less its neighbours, on each channel.
fn sharpen() -> Result<Operator> {
    let filter = [0.0, -1.0, 0.0, -1.0, 5.0, -1.0, 0.0, -1.0, 0.0];
    let conv = Conv2d::builder(3, 3, [3, 3])
        .groups(3)
        .padding(Padding::all(1))
        .activation(Activation::Clamp { min: 0.0, max: 1.0 });
    Ok(Operator::Conv(conv.build(&filter.repeat(3))?))
}

/// Four Sobel filters of the brightness: how it rises to the right, to the left, down and up.
fn gradients() -> Result<Operator> {
    let right = [-1.0, 0.0, 1.0, -2.0, 0.0, 2.0, -1.0, 0.0, 1.0];
    let down = [-1.0, -2.0, -1.0, 0.0, 0.0, 0.0, 1.0, 2.0, 1.0];
    let weights = [(right, 1.0), (right, -1.0), (down, 1.0), (down, -1.0)].map(|(filter, sign)| {
        [0.299, 0.587, 0.114].map(|share| filter.map(|tap| sign * share * tap))
    });
    let conv = Conv2d::builder(3, 4, [3, 3])
        .activation(Activation::Relu)
        .algorithm(ConvAlgorithm::SlidingWindowPacked);
    Ok(Operator::Conv(conv.build(weights.as_flattened().as_flattened())?))
}

/// Gives each of the four gradients a colour.
fn colours() -> Result<Operator> {
    let rgb = [[1.0, 0.1, 1.0, 0.2], [0.4, 0.7, 0.9, 1.0], [0.2, 1.0, 0.3, 0.6]];
    Ok(Operator::Conv(Conv2d::builder(4, 3, [1, 1]).build(rgb.as_flattened())?))
}

/// Runs one operator and prints its row of the report.
fn step(context: &mut Context, name: &str, operator: Operator, input: &Tensor) -> Result<Tensor> {
    let (shape, values) = (input.shape, &input.values);
    let (output_shape, kernel) = match &operator {
        Operator::Conv(conv) => (conv.output_shape(shape)?, conv.kernel_name(shape)),
        Operator::Pool(pool) => (pool.output_shape(shape)?, pool.kernel_name(shape)),
    };
    let [mut output, mut reference] = [output_shape; 2].map(Tensor::zeros);
    match &operator {
        Operator::Conv(conv) => {
            conv.run(context, shape, values, &mut output.values)?;
            conv.run_reference(shape, values, &mut reference.values)?;
        }
        Operator::Pool(pool) => {
            pool.run(context, shape, values, &mut output.values)?;
            pool.run_reference(shape, values, &mut reference.values)?;
        }
    }
    let mut pairs = output.values.iter().zip(&reference.values);
    if let Some((found, expected)) = pairs.find(|(a, b)| a.to_bits() != b.to_bits()) {
        return Err(format!(
            "{name}: {kernel} gave {found:e} where the reference has {expected:e}"
        )
        .into());
    }
    println!("{name:<28}{kernel:<36}same bits");
    Ok(output)
}

/// Lays out RGB tensors in rows of three, each stretched to the size of the photo.
fn contact_sheet(panels: &[Tensor]) -> RgbImage {
    const GAP: u32 = 4;
    let rows = panels.len().div_ceil(3) as u32;
    let mut sheet =
        RgbImage::from_pixel(3 * (SIDE + GAP) - GAP, rows * (SIDE + GAP) - GAP, Rgb([255; 3]));
    for (index, panel) in (0..).zip(panels) {
        let [_, _, height, width] = panel.shape.dims();
        let picture = RgbImage::from_fn(width as u32, height as u32, |x, y| {
            let value =
                |channel| panel.values[(channel * height + y as usize) * width + x as usize];
            Rgb([0, 1, 2].map(|channel| (value(channel) * 255.0).round() as u8))
        });
        let picture = imageops::resize(&picture, SIDE, SIDE, FilterType::Nearest);
        let pitch = i64::from(SIDE + GAP);
        imageops::replace(&mut sheet, &picture, index % 3 * pitch, index / 3 * pitch);
    }
    sheet
}

fn filter(input: &Path, output: &Path) -> Result<()> {
    let photo = photo::load(input)?;
    let context = &mut Context::new();
    let max = Operator::Pool(Pool2d::max([3, 3]).stride([2, 2]).padding(Padding::all(1)).build()?);
    let average = Operator::Pool(Pool2d::average([8, 8]).stride([8, 8]).build()?);

    println!("{:<28}{:<36}Against the reference", "Step", "Kernel");
    let blurred = step(context, "blur, depthwise 5x5", blur()?, &photo)?;
    let sharpened = step(context, "sharpen, depthwise 3x3", sharpen()?, &photo)?;
    let slopes = step(context, "edges, dense 3x3", gradients()?, &photo)?;
    let edges = step(context, "colour the edges, 1x1", colours()?, &slopes)?;
    let brightest = step(context, "max pool 3x3, stride 2", max, &photo)?;
    let mosaic = step(context, "average pool 8x8, stride 8", average, &photo)?;

    contact_sheet(&[photo, blurred, sharpened, edges, brightest, mosaic])
        .save_with_format(output, ImageFormat::Png)
        .map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    println!("\nWrote {}", output.display());
    println!("Top: photo, blur, sharpen. Bottom: edges, max pool, average pool.");
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    common::exit_code(match arguments.as_slice() {
        [photo, flag, output] | [flag, output, photo] if flag == "--output" => {
            filter(photo.as_ref(), output.as_ref())
        }
        [flag] if flag == "-h" || flag == "--help" => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(USAGE.into()),
    })
}

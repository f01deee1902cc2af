//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser};

/// Runs, times and inspects ONNX models
#[derive(Parser)]
#[command(name = "neonconv", version)]
pub enum Command {
    /// Runs a model on files
    Run(Run),
    /// Times a model, on seeded values for each input that is not given
    Bench(Bench),
    /// Lists a model's inputs, outputs and operators, then its steps or all that is not supported
    Inspect(Setup),
}

/// What every command takes.
#[derive(Args)]
pub struct Setup {
    /// An ONNX file of opset 11 or later
    pub model: PathBuf,
    /// A .npy file, a .f32 file of little-endian floats, or a PNG, JPEG or PPM; in order, or as NAME=FILE
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The shape of the first input or of the one named, where neither the model nor the file gives it
    #[arg(long, value_name = "[NAME=]N,C,H,W", value_parser = shape)]
    pub shape: Vec<(Option<String>, Vec<usize>)>,
    #[command(flatten)]
    pub colours: Colours,
    /// The threads to run on [default: one for each physical core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Uses Winograd's transform for 3x3 layers
    #[arg(long)]
    pub fast_math: bool,
    /// Computes convolutions, and what lies between them, in f16
    #[arg(long)]
    pub f16: bool,
}

/// How a photo's bytes become floats. A list has a value for each channel, or one for all.
#[derive(Args)]
pub struct Colours {
    /// Taken from a photo's values of 0 to 1 [default: ImageNet's]
    #[arg(long, value_name = "R,G,B", value_delimiter = ',', allow_hyphen_values = true)]
    pub mean: Option<Vec<f32>>,
    /// Divides them then [default: ImageNet's]
    #[arg(long, value_name = "R,G,B", value_delimiter = ',', allow_hyphen_values = true)]
    pub deviation: Option<Vec<f32>>,
    /// Gives the model blue first; the mean and deviation are in its order
    #[arg(long)]
    pub bgr: bool,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub setup: Setup,
    /// Gets every output, as output_0.npy and so on
    #[arg(long, value_name = "DIR")]
    pub save: Option<PathBuf>,
    /// Gets the first output as little-endian floats, or, for a .png, drawn over the photo
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Lists each step with its kernel and time
    #[arg(long)]
    pub profile: bool,
    /// Runs this often, and reports the least times
    #[arg(long, value_name = "N", default_value = "1")]
    pub repeat: NonZeroUsize,
}

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    pub setup: Setup,
    /// Lists each step with its kernel and least time
    #[arg(long)]
    pub profile: bool,
    /// The runs to time, after the first
    #[arg(long, value_name = "N", default_value = "20")]
    pub repeat: NonZeroUsize,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
}

fn shape(text: &str) -> Result<(Option<String>, Vec<usize>), std::num::ParseIntError> {
    let (name, sizes) =
        text.rsplit_once('=').map_or((None, text), |(name, sizes)| (Some(name.into()), sizes));
    Ok((
        name,
        sizes.split_terminator(',').map(|size| size.trim().parse()).collect::<Result<_, _>>()?,
    ))
}

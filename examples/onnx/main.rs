//! Runs a convolutional ONNX model on a photo or on raw floats. docs/onnx.md describes it.

#[path = "../../onnx/cli/src/classes.rs"]
mod classes;
#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "only the decoding of photos is used here")]
mod common;
#[path = "../../onnx/cli/src/destination.rs"]
mod destination;
mod input;
mod report;
mod runner;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread::yield_now;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use neonconv::{Context, ConvAlgorithm};

use destination::Destination;
use input::{Colours, Input};
use runner::Model;

fn arguments() -> ArgMatches {
    let path = |name| Arg::new(name).value_parser(value_parser!(PathBuf));
    let flag = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
    let list = |name, value| Arg::new(name).long(name).value_name(value).value_delimiter(',');
    let floats =
        |name| list(name, "R,G,B").value_parser(value_parser!(f32)).allow_hyphen_values(true);
    let positive = RangedU64ValueParser::<usize>::new().range(1..);
    let count =
        |name| Arg::new(name).long(name).value_name("N").value_parser(positive).default_value("1");
    let command = Command::new("onnx")
        .about("Runs a convolutional ONNX model with neonconv")
        .args([
        path("MODEL").required(true).help("An ONNX file of opset 11 to 21"),
        path("INPUT")
            .required(true)
            .help("A PNG, JPEG or PPM, or a .f32 file of little-endian floats"),
        list("shape", "N,C,H,W")
            .value_parser(positive)
            .help("The input's shape, where the model leaves it free"),
        path("output").long("output").value_name("FILE").help(
            "Gets the first output as little-endian floats, or, for a .png, drawn over the photo",
        ),
        floats("mean").help("Taken from a photo's values of 0 to 1 [default: ImageNet's]"),
        floats("deviation").help("Divides them then [default: ImageNet's]"),
        flag("bgr").help("Gives the model blue first; the mean and deviation are in its order"),
        count("threads").help("The threads to run on"),
        flag("fast-math").help("Uses Winograd's transform for 3x3 layers"),
        flag("f16").help("Runs a model of f32 in f16"),
        flag("profile").help("Lists each step with its kernel and time"),
        count("repeat").help("Runs this often, and reports the least times"),
    ]);
    command.get_matches()
}

fn run(arguments: &ArgMatches) -> Result<()> {
    let path = |name| arguments.get_one::<PathBuf>(name);
    let floats = |name| arguments.get_many(name).map(|values| values.copied().collect());
    let count = |name| arguments.get_one(name).copied().unwrap_or(1);
    let (model_path, input_path) = path("MODEL").zip(path("INPUT")).context("a path is missing")?;
    let shape: Option<Vec<usize>> = arguments.get_many("shape").map(|dims| dims.copied().collect());
    let algorithm =
        if arguments.get_flag("fast-math") { ConvAlgorithm::FastMath } else { ConvAlgorithm::Auto };
    let colours = Colours {
        mean: floats("mean"),
        deviation: floats("deviation"),
        bgr: arguments.get_flag("bgr"),
    };
    let (context, profile) =
        (&mut Context::with_threads(count("threads"))?, arguments.get_flag("profile"));

    let unusable = || format!("cannot run {}", model_path.display());
    let model =
        Model::parse(&fs::read(model_path).with_context(unusable)?).with_context(unusable)?;
    let input = Input::read(input_path)?;
    let dims = input.dims(model.dims.as_deref(), shape)?;
    let program = runner::compile(model, &dims, algorithm, arguments.get_flag("f16"))
        .with_context(|| format!("{} on shape {dims:?}", unusable()))?;
    program.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let destination =
        path("output").map(|path| Destination::new(path, input.photo(), &program.output_dims));
    let destination = destination.transpose()?;
    let mut memory = program.memory(&input.floats(context, &dims, &colours)?)?;

    // The system gets its turn between the timed spans, where the simulator also splits its count.
    let (mut times, mut least) = (vec![Duration::MAX; program.steps.len()], Duration::MAX);
    yield_now();
    for _ in 0..count("repeat") {
        let mut total = Duration::ZERO;
        for (step, time) in program.steps.iter().zip(&mut times) {
            let start = Instant::now();
            step.run(context, &mut memory)?;
            let elapsed = start.elapsed();
            (*time, total) = (elapsed.min(*time), total + elapsed);
            if profile {
                yield_now();
            }
        }
        least = least.min(total);
        if !profile {
            yield_now();
        }
    }

    let output = program.output(&memory);
    if let Some(destination) = destination {
        destination.write(output)?;
    }
    let out = &mut std::io::stdout().lock();
    if profile {
        report::profile(out, &program, &times)?;
    }
    report::summary(out, &dims, &program, least)?;
    Ok(classes::top_five(out, &program.output_dims, output)?)
}

fn main() -> ExitCode {
    common::exit_code(run(&arguments()).map_err(|error| format!("{error:#}").into()))
}

//! Names what is in a photo with ResNet-18. `ci/demo classify` fetches the weights and runs this.

mod common;
mod resnet;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use neonconv::{Context, ConvAlgorithm};

use common::{Result, photo};
use resnet::weights::Weights;
use resnet::{Algorithms, Pass, ResNet18};

const LABELS: &str = include_str!("../onnx/cli/src/labels.txt");

const USAGE: &str = "\
usage: classify PHOTO --weights FILE [OPTION]...

  PHOTO            a PNG, JPEG or PPM of any size
  --weights FILE   model.safetensors of timm/resnet18.a1_in1k; ci/weights downloads it
  --logits OUT     also write the 1000 logits to OUT, one a line
  --algorithm A    auto (default), fast-math, or packed: SlidingWindowPacked for the 3x3 layers
  --threads N      default 1";

struct Options {
    photo: PathBuf,
    weights: PathBuf,
    logits: Option<PathBuf>,
    algorithms: Algorithms,
    threads: usize,
}

/// `None` asks for help.
fn options() -> Result<Option<Options>> {
    let (mut photo, mut weights, mut logits) = (None, None, None);
    let (mut algorithm, mut threads) = ("auto".into(), "1".into());
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        let name = argument.to_string_lossy();
        let mut value = || arguments.next().ok_or(format!("{name} needs a value"));
        match &*name {
            "-h" | "--help" => return Ok(None),
            "--weights" => weights = Some(value()?.into()),
            "--logits" => logits = Some(value()?.into()),
            "--algorithm" => algorithm = value()?,
            "--threads" => threads = value()?,
            _ if photo.is_none() && !name.starts_with('-') => {
                photo = Some(PathBuf::from(&argument))
            }
            _ => return Err(format!("unexpected argument {name}").into()),
        }
    }
    let (three_by_three, others) = match algorithm.to_str() {
        Some("auto") => (ConvAlgorithm::Auto, ConvAlgorithm::Auto),
        Some("fast-math") => (ConvAlgorithm::FastMath, ConvAlgorithm::FastMath),
        Some("packed") => (ConvAlgorithm::SlidingWindowPacked, ConvAlgorithm::Auto),
        _ => return Err(format!("unknown algorithm {algorithm:?}").into()),
    };
    Ok(Some(Options {
        photo: photo.ok_or("PHOTO is missing")?,
        weights: weights.ok_or("--weights is missing")?,
        logits,
        algorithms: Algorithms { three_by_three, others },
        threads: threads
            .to_string_lossy()
            .parse()
            .map_err(|_| format!("{threads:?} is no number of threads"))?,
    }))
}

fn print_kernels(kernels: &[(&str, String)]) {
    let mut counts = BTreeMap::new();
    for kernel in kernels {
        *counts.entry(kernel).or_insert(0) += 1;
    }
    println!("Layers  Kind          Kernel");
    for ((kind, kernel), count) in counts {
        println!("{count:>6}  {kind:<12}  {kernel}");
    }
}

fn print_top_five(logits: &[f32]) {
    let mut classes: Vec<_> = logits.iter().zip(LABELS.lines()).collect();
    classes.sort_by(|a, b| b.0.total_cmp(a.0));
    let odds = |logit: &f32| (logit - classes[0].0).exp();
    let total: f32 = logits.iter().map(odds).sum();
    for (logit, label) in &classes[..5] {
        println!("{:>5.1}%  {label}", 100.0 * odds(logit) / total);
    }
}

fn classify() -> Result<()> {
    let Some(options) = options().map_err(|error| format!("{error}\n\n{USAGE}"))? else {
        println!("{USAGE}");
        return Ok(());
    };
    let mut pass = Pass { context: Context::with_threads(options.threads)?, kernels: Vec::new() };
    let photo = photo::load(&options.photo)?;
    let bad_weights =
        |error| format!("cannot use {} as ResNet-18's weights: {error}", options.weights.display());
    let network = fs::read(&options.weights)
        .map_err(Into::into)
        .and_then(|bytes| ResNet18::new(&Weights::parse(&bytes)?, options.algorithms))
        .map_err(bad_weights)?;

    eprintln!("Classifying {}\n", options.photo.display());
    let logits = network.logits(&mut pass, photo)?;
    if !logits.iter().all(|logit| logit.is_finite()) {
        return Err(bad_weights("the logits are not finite".into()).into());
    }
    if let Some(path) = &options.logits {
        let lines: String = logits.iter().map(|logit| format!("{logit}\n")).collect();
        fs::write(path, lines)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    print_kernels(&pass.kernels);
    println!();
    print_top_five(&logits);
    Ok(())
}

fn main() -> ExitCode {
    common::exit_code(classify())
}

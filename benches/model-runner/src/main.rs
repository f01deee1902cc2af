//! usage: model-runner FOLDER [fast-math] [f16] [profile] [threads=N]
//!
//! Runs a model of the zoo twice. It makes a mark around the second run, which is how the simulator
//! knows what to count, and prints what the host's clock and memory showed. With `profile` it also prints
//! the microseconds of each step.

use std::error::Error;
use std::fs;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::time::{Duration, Instant};

use neonconv_onnx::{Context, Element, Model, Options, Step, Tensor};
use npyz::{Deserialize, NpyFile};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The values last as long as the program.
fn tensor<T: Element + Deserialize>(bytes: &[u8]) -> Result<Tensor<'static>> {
    let file = NpyFile::new(bytes)?;
    let dims = Vec::from_iter(file.shape().iter().map(|&size| size as usize));
    Ok(Tensor::new(dims.leak(), file.into_vec::<T>()?.leak())?)
}

/// The bytes of the process that are resident and belong to no file, on Linux.
fn resident() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(line.strip_suffix("kB")?.trim().parse::<usize>().ok()? * 1024)
}

/// The system call that ends a span of the simulator.
fn mark() {
    let _ = parent_id();
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let folder = Path::new(arguments.first().ok_or("no folder is given")?);
    let has = |word: &str| arguments[1..].iter().any(|argument| argument == word);
    let options = Options::default().fast_math(has("fast-math")).f16(has("f16"));
    let threads = arguments.iter().find_map(|argument| argument.strip_prefix("threads="));
    let context = Context::with_threads(threads.map_or(Ok(1), str::parse)?)?;
    let files = (0..).map_while(|index| fs::read(folder.join(format!("input_{index}.npy"))).ok());
    let files = Vec::from_iter(files);
    let read = |bytes: &Vec<u8>| {
        tensor::<f32>(bytes).or_else(|_| tensor::<u8>(bytes)).or_else(|_| tensor::<i64>(bytes))
    };
    let inputs = files.iter().map(read).collect::<Result<Vec<_>>>()?;

    let (before, start) = (resident(), Instant::now());
    let mut session = Model::load(folder.join("model.onnx"), &options)?.session(context);
    let load = start.elapsed();
    session.set_profiling(true);
    session.run(&inputs)?;
    let plan = start.elapsed() - load - session.steps().iter().filter_map(Step::time).sum();
    let held = resident().zip(before).map_or(0, |(after, before)| after.saturating_sub(before));
    session.set_profiling(has("profile"));

    // The simulator expects a run between the first two marks, to warm its caches. These stay cold, as
    // they do for the peers.
    mark();
    mark();
    let start = Instant::now();
    session.run(&inputs)?;
    let run = start.elapsed();
    mark();

    let [load, plan, run] = [load, plan, run].map(|time: Duration| time.as_secs_f64());
    println!(r#"{{"load": {load}, "plan": {plan}, "run": {run}, "held": {held}}}"#);
    for step in session.steps() {
        let Some(time) = step.time() else { break };
        let (micros, kernel) = (time.as_secs_f64() * 1e6, step.kernel_name().unwrap_or("-"));
        println!(
            "{micros:.1}\t{}\t{}\t{:?}\t{kernel}",
            step.element_type(),
            step.title(),
            step.dims()
        );
    }
    Ok(())
}

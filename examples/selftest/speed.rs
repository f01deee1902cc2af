//! Times the benchmark layers under each algorithm and in each element type that takes them.

use std::time::{Duration, Instant};

use neonconv::{Context, Result};
use problem::{Call, Element, Layer, Problem};

use crate::bits::kernel_name;
use crate::progress::Progress;

/// The most time that one row is repeated for.
const LONGEST: Duration = Duration::from_millis(300);

pub struct Timing {
    /// Its place in the report.
    index: usize,
    layer: Layer,
    threads: usize,
    operations: u64,
    pub kernel: String,
    best: Option<Duration>,
}

/// The listed layers of a group.
fn layers(group: &str) -> Vec<Layer> {
    let mut layers = Layer::list(include_str!("../../benches/layers.txt")).expect("a valid list");
    layers.retain(|layer| layer.group() == group);
    layers
}

/// The types that are worth a timing: f16 in software is there for its bits alone.
fn elements() -> impl Iterator<Item = Element> {
    let all = [Element::F32, Element::F16, Element::I8];
    all.into_iter().filter(|&element| element != Element::F16 || neonconv::f16_is_fast())
}

/// Each layer in each type: under each algorithm on one thread, and under `Auto` on every core.
pub fn plan() -> Result<Vec<Timing>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut timings = Vec::new();
    for layer in layers("sample") {
        let (auto, operations) = (layer.problem.op, layer.problem.operations()?);
        let together = (cfg!(feature = "threads") && cores > 1).then_some((auto, cores));
        for element in elements() {
            for (op, threads) in auto.variants().map(|op| (op, 1)).chain(together) {
                if !op.takes(element) {
                    continue;
                }
                let problem = Problem { op, ..layer.problem.with_element(element) };
                let Ok(kernel) = kernel_name(&problem) else { continue };
                // int8 has one result, so another algorithm matters only if it has a kernel of its own.
                if element.is_int8()
                    && op != auto
                    && kernel == kernel_name(&Problem { op: auto, ..problem })?
                {
                    continue;
                }
                let (index, layer) = (timings.len(), Layer { problem, ..layer.clone() });
                timings.push(Timing { index, layer, threads, operations, kernel, best: None });
            }
        }
    }
    Ok(timings)
}

/// The shortest of as many runs as fit in `allowance`. The first is cold, so there is a second if it
/// can end by the `deadline`.
fn best_time(
    problem: &Problem,
    threads: usize,
    allowance: Duration,
    deadline: Instant,
) -> Result<Duration> {
    let mut context = Context::with_threads(threads)?;
    let mut call = Call::new(problem)?;
    let (first, mut best) = (Instant::now(), Duration::MAX);
    for run in 1.. {
        let start = Instant::now();
        call.run(&mut context)?;
        best = best.min(start.elapsed());
        if Instant::now() + best > if run == 1 { deadline } else { first + allowance } {
            break;
        }
    }
    Ok(best)
}

pub fn measure(deadline: Instant) -> Result<Vec<Timing>> {
    let mut timings = plan()?;
    let total = timings.len();
    let mut progress = Progress::new("Timing", total);
    // If time runs out, it is the largest layers that go without.
    timings.sort_by_key(|timing| timing.operations);
    for (done, timing) in timings.iter_mut().enumerate() {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
        progress.show(done);
        let allowance = LONGEST.min(left / (2 * (total - done) as u32));
        timing.best = Some(best_time(&timing.layer.problem, timing.threads, allowance, deadline)?);
    }
    timings.sort_by_key(|timing| timing.index);
    Ok(timings)
}

pub fn print(timings: &[Timing]) {
    println!(
        "\n| Layer | Input | Algorithm | Threads | Kernel | Best ms | Gop/s |\n|---|---|---|--:|---|--:|--:|"
    );
    for Timing { layer, threads, operations, kernel, best, .. } in timings {
        let figures = best.map_or("out of time | ".into(), |best| {
            let seconds = best.as_secs_f64();
            format!("{:.3} | {:.2}", seconds * 1e3, *operations as f64 / seconds / 1e9)
        });
        let name = layer.name.trim_start_matches("sample/");
        let [_, c, h, w] = layer.problem.input;
        println!(
            "| {name} | {c}x{h}x{w} | {} | {threads} | `{kernel}` | {figures} |",
            layer.problem.op.algorithm()
        );
    }
    println!("\nAn op is one multiply-add of a direct convolution, or one tap of a pooling.");
}

//! Times the benchmark layers under each algorithm that takes them.

use std::time::{Duration, Instant};

use neonconv::{Context, Result};
use problem::{Call, Layer, Problem};

use crate::progress::Progress;

/// The most time that one row is repeated for.
const LONGEST: Duration = Duration::from_millis(300);

pub struct Timing {
    /// The layer's place in the list.
    index: usize,
    layer: Layer,
    threads: usize,
    operations: u64,
    pub kernel: String,
    best: Option<Duration>,
}

/// Each layer under each algorithm on one thread, and under `Auto` on every core.
fn plan() -> Result<Vec<Timing>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut layers = Layer::list(include_str!("../../benches/layers.txt")).expect("a valid list");
    layers.retain(|layer| layer.group() == "sample");
    let mut timings = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let (auto, operations) = (layer.problem.op, layer.problem.operations()?);
        let together = (cfg!(feature = "threads") && cores > 1).then_some((auto, cores));
        for (op, threads) in auto.variants().map(|op| (op, 1)).chain(together) {
            let layer = Layer { problem: Problem { op, ..layer.problem }, ..layer.clone() };
            let Ok(kernel) = Call::new(&layer.problem).map(|call| call.kernel_name()) else {
                continue;
            };
            timings.push(Timing { index, layer, threads, operations, kernel, best: None });
        }
    }
    Ok(timings)
}

/// The shortest of as many runs as fit in `allowance`, and at least one.
fn best_time(problem: &Problem, threads: usize, allowance: Duration) -> Result<Duration> {
    let mut context = Context::with_threads(threads)?;
    let mut call = Call::new(problem)?;
    let (first, mut best) = (Instant::now(), Duration::MAX);
    loop {
        let start = Instant::now();
        call.run(&mut context)?;
        best = best.min(start.elapsed());
        if first.elapsed() + best > allowance {
            return Ok(best);
        }
    }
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
        timing.best = Some(best_time(&timing.layer.problem, timing.threads, allowance)?);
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

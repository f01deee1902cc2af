//! The time of a threaded context as a multiple of one thread's, while other threads keep the cores
//! busy. The arguments are the numbers of spinning threads for each core: by default 0, 1 and 4.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use neonconv::{Context, Conv2d, Padding, Shape};

/// Input channels, output channels, the kernel's side, the plane's side, and the runs of a round.
const LAYERS: [[usize; 5]; 3] = [[64, 192, 1, 14, 300], [64, 64, 3, 28, 40], [96, 96, 3, 90, 2]];

/// The contexts take turns, so that a change in the machine's load reaches them all.
const ROUNDS: usize = 15;

/// The seconds that each context takes for all rounds of a layer.
fn time(layer: [usize; 5], contexts: &mut [Context]) -> neonconv::Result<Vec<f64>> {
    let [inputs, outputs, kernel, side, runs] = layer;
    let conv = Conv2d::builder(inputs, outputs, [kernel; 2])
        .padding(Padding::all(kernel / 2))
        .build(&vec![0.5; outputs * inputs * kernel * kernel])?;
    let shape = Shape::new(1, inputs, side, side)?;
    let (input, mut output) = (vec![1.0; shape.len()], vec![0.0; outputs * side * side]);
    let mut totals = vec![Duration::ZERO; contexts.len()];
    for _ in 0..ROUNDS {
        for (context, total) in contexts.iter_mut().zip(&mut totals) {
            conv.run(context, shape, &input, &mut output)?;
            let start = Instant::now();
            (0..runs).try_for_each(|_| conv.run(context, shape, &input, &mut output))?;
            *total += start.elapsed();
        }
    }
    Ok(totals.iter().map(Duration::as_secs_f64).collect())
}

fn while_spinning<T>(threads: usize, work: impl FnOnce() -> T) -> T {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| while !std::hint::black_box(&done).load(Ordering::Relaxed) {});
        }
        let result = work();
        done.store(true, Ordering::Relaxed);
        result
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `cargo test --all-targets` does not pass the flag.
    let (flags, loads): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word == "--bench");
    if flags.is_empty() {
        return Ok(());
    }
    let mut loads = loads.iter().map(|load| load.parse()).collect::<Result<Vec<usize>, _>>()?;
    if loads.is_empty() {
        loads = vec![0, 1, 4];
    }
    let cores = std::thread::available_parallelism()?.get();
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build()?);
    let mut contexts = [Context::new(), Context::with_threads(2)?, Context::with_pool(pool)];

    println!(
        "| Spinning threads a core | Layer | One thread, µs | `with_threads(2)` | `with_pool` of 2 |"
    );
    println!("|--:|---|--:|--:|--:|");
    for load in loads {
        for layer @ [inputs, outputs, kernel, side, runs] in LAYERS {
            let seconds = while_spinning(load * cores, || time(layer, &mut contexts))?;
            println!(
                "| {load} | {kernel}x{kernel} {inputs}→{outputs} on {side}x{side} | {:.0} | {:.2} | {:.2} |",
                seconds[0] * 1e6 / (ROUNDS * runs) as f64,
                seconds[1] / seconds[0],
                seconds[2] / seconds[0],
            );
        }
    }
    Ok(())
}

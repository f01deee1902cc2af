//! Times neonconv and rten for `benches/host`. It answers each line of tab-separated fields:
//!
//! - `steps NETWORK` with the network's steps, as `FROM TO RESIDUAL LINE`, tab-separated;
//! - `neonconv SECONDS ALGORITHM THREADS SUBJECT`, for a network or a problem's line, and
//! - `rten SECONDS MODEL`, for an ONNX file, with the least time of a call in SECONDS of calls.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::error::Error;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use neonconv::Context;
use problem::network::Plan;
use problem::{Call, Problem, noise};
use rten::{Dimension, ModelOptions, RunOptions, ThreadPool};
use rten_tensor::Tensor;
use rten_tensor::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Calls one subject for a while, and returns its least time.
type Timer = Box<dyn FnMut(Duration) -> Duration>;

fn least(window: Duration, mut call: impl FnMut()) -> Duration {
    let (start, mut best, mut calls) = (Instant::now(), Duration::MAX, 0);
    while calls < 3 || start.elapsed() < window {
        let before = Instant::now();
        call();
        best = best.min(before.elapsed());
        calls += 1;
    }
    best
}

fn plan(name: &str) -> Option<Plan> {
    Plan::ALL.iter().find(|entry| entry.0 == name).map(|(_, plan)| plan())
}

fn steps(name: &str) -> Result<String> {
    let steps = plan(name).ok_or("unknown network")?.steps.into_iter();
    let described = steps.map(|step| {
        let residual = step.residual.map_or("-".into(), |slot| slot.to_string());
        format!("{} {} {residual} {}", step.from, step.to, step.problem)
    });
    Ok(described.collect::<Vec<_>>().join("\t"))
}

fn neonconv(algorithm: &str, threads: &str, subject: &str) -> Result<Timer> {
    let mut context = Context::with_threads(threads.parse()?)?;
    if let Some(plan) = plan(subject) {
        let mut network = plan.build(algorithm)?;
        return Ok(Box::new(move |window| {
            least(window, || {
                black_box(network.run(&mut context).unwrap());
            })
        }));
    }
    let mut problem: Problem = subject.parse()?;
    problem.op = problem.op.under(algorithm).unwrap_or(problem.op);
    let mut call = Call::new(&problem)?;
    Ok(Box::new(move |window| least(window, || call.run(&mut context).unwrap())))
}

fn rten(path: &str) -> Result<Timer> {
    let model = ModelOptions::with_all_ops().prepack_weights(true).load_file(path)?;
    let size = |dimension| match dimension {
        Dimension::Fixed(size) => Ok(size),
        Dimension::Symbolic(_) => Err("the input's size is not fixed"),
    };
    let dimensions = model.input_shape(0).ok_or("the model has no input")?;
    let shape = dimensions.into_iter().map(size);
    let shape = shape.collect::<std::result::Result<Vec<_>, _>>()?;
    let input = Tensor::from_data(&shape, noise(1, 0, shape.iter().product()));
    let pool = Arc::new(ThreadPool::with_num_threads(1));
    let mut options = RunOptions::default();
    options.thread_pool = Some(pool.clone());
    let call = move || {
        black_box(model.run_one(input.view().into(), Some(options.clone())).unwrap());
    };
    // From inside the pool, so that no call pays for a change of thread.
    Ok(Box::new(move |window| pool.run(|| least(window, &call))))
}

fn main() -> Result<()> {
    let mut timers: HashMap<String, Timer> = HashMap::new();
    for line in std::io::stdin().lines() {
        let line = line?;
        let fields: Vec<&str> = line.split('\t').collect();
        if let ["steps", name] = fields[..] {
            println!("{}", steps(name)?);
            continue;
        }
        let timer = match (timers.entry(line.clone()), &fields[..]) {
            (Entry::Occupied(entry), _) => entry.into_mut(),
            (Entry::Vacant(entry), ["rten", _, path]) => entry.insert(rten(path)?),
            (Entry::Vacant(entry), ["neonconv", _, algorithm, threads, subject]) => {
                entry.insert(neonconv(algorithm, threads, subject)?)
            }
            _ => return Err(format!("unknown request `{line}`").into()),
        };
        let window = Duration::try_from_secs_f64(fields[1].parse()?)?;
        println!("{}", timer(window).as_secs_f64());
    }
    Ok(())
}

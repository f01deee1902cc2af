//! Timing runs, and listing their steps.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use neonconv_onnx::{Session, Step, Tensor};

/// Work that takes longer shows its progress, on a terminal.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Times {
    /// Of each run, in milliseconds.
    runs: Vec<f64>,
    /// The least of each step, if the session is profiling.
    pub steps: Vec<f64>,
}

impl Times {
    pub fn add(&mut self, run: f64, steps: &[Step]) {
        self.runs.push(run);
        let times = steps.iter().filter_map(Step::time).map(milliseconds);
        let earlier = self.steps.iter().copied().chain(std::iter::repeat(f64::INFINITY));
        self.steps = times.zip(earlier).map(|(time, earlier)| time.min(earlier)).collect();
    }

    pub fn of_runs(session: &mut Session, inputs: &[Tensor<'_>], count: usize) -> Result<Self> {
        let (mut times, mut shown, is_terminal) =
            (Self::default(), Instant::now(), io::stderr().is_terminal());
        for done in 1..=count {
            let (_, time) = timed(|| session.run(inputs))?;
            times.add(time, session.steps());
            if is_terminal && shown.elapsed() > PATIENCE {
                eprint!("run {done} of {count}\r");
                shown = Instant::now();
            }
        }
        if is_terminal {
            eprint!("\x1b[K");
        }
        Ok(times)
    }

    pub fn least(&self) -> f64 {
        self.runs.iter().copied().fold(f64::INFINITY, f64::min)
    }

    pub fn median(&self) -> f64 {
        let mut runs = self.runs.clone();
        runs.sort_by(f64::total_cmp);
        (runs[(runs.len() - 1) / 2] + runs[runs.len() / 2]) / 2.0
    }
}

/// What `work` gives, and its milliseconds.
pub fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, f64), E> {
    let start = Instant::now();
    Ok((work()?, milliseconds(start.elapsed())))
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// A table of the steps, with their `times` if there are any.
pub fn list_steps(out: &mut impl Write, steps: &[Step], times: &[f64]) -> io::Result<()> {
    let heading = if times.is_empty() { "" } else { "       ms  " };
    writeln!(out, "{heading}Type  {:<30}  {:<15}  {:<30}  Value", "Step", "Output", "Kernel")?;
    for (index, step) in steps.iter().enumerate() {
        let time = times.get(index).map(|time| format!("{time:>9.3}  ")).unwrap_or_default();
        let dims = Vec::from_iter(step.dims().iter().map(usize::to_string)).join("x");
        let (element, title, kernel) =
            (step.element_type(), step.title(), step.kernel_name().unwrap_or("-"));
        writeln!(
            out,
            "{time}{element:<4}  {title:<30}  {dims:<15}  {kernel:<30}  {}",
            step.name().escape_debug()
        )?;
    }
    Ok(())
}

//! What a run prints.

use std::io::{self, Write};
use std::time::Duration;

use crate::runner::Program;

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn spelt(dims: &[usize]) -> String {
    dims.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}

pub fn profile(out: &mut impl Write, program: &Program, times: &[Duration]) -> io::Result<()> {
    writeln!(out, "{:>9}  {:<30}  {:<15}  {:<30}  Value", "ms", "Step", "Output", "Kernel")?;
    for (step, &time) in program.steps.iter().zip(times) {
        let (title, dims, kernel) = (&step.title, spelt(&step.dims), step.kernel().unwrap_or("-"));
        writeln!(
            out,
            "{:>9.3}  {title:<30}  {dims:<15}  {kernel:<30}  {}",
            milliseconds(time),
            step.name
        )?;
    }
    writeln!(out)
}

pub fn summary(
    out: &mut impl Write,
    input: &[usize],
    program: &Program,
    time: Duration,
) -> io::Result<()> {
    let (input, output, steps) = (spelt(input), spelt(&program.output_dims), program.steps.len());
    let megabytes = program.len as f64 / 1e6;
    writeln!(
        out,
        "{input} to {output} in {:.3} ms: {steps} steps on {megabytes:.1} MB",
        milliseconds(time)
    )
}

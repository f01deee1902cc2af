//! Checks and times the kernels on this machine in under a minute, and prints a Markdown report.
//! `ci/selftest` builds it as one static program for a board.

mod bits;
mod cpu;
mod digest_files;
mod progress;
mod speed;

use std::process::ExitCode;
use std::time::{Duration, Instant};

/// When each stage starts no more work. The rest of the minute is for the run then under way.
const BITS_END: Duration = Duration::from_secs(20);
const SPEED_END: Duration = Duration::from_secs(48);

fn main() -> neonconv::Result<ExitCode> {
    if std::env::args_os().len() > 1 {
        eprintln!(
            "usage: selftest [> report.md]\nChecks and times neonconv's kernels in under a minute."
        );
        return Ok(ExitCode::from(2));
    }
    let start = Instant::now();
    println!("## neonconv {} self-test\n", env!("CARGO_PKG_VERSION"));
    cpu::print();

    let kernels = bits::check(start + BITS_END)?;
    bits::print(&kernels);
    let timings = speed::measure(start + SPEED_END)?;
    speed::print(&timings);

    let wrong: usize = kernels.values().map(|kernel| kernel.failures.len()).sum();
    let mut unchecked: Vec<_> = timings.iter().map(|timing| timing.kernel.as_str()).collect();
    unchecked.extend(kernels.keys().map(String::as_str));
    unchecked.retain(|name| kernels.get(*name).is_none_or(|kernel| kernel.compared == 0));
    unchecked.sort_unstable();
    unchecked.dedup();

    let seconds = start.elapsed().as_secs();
    if wrong > 0 {
        println!("\n**Failed**: {wrong} problems have wrong bits.");
    } else if !unchecked.is_empty() {
        println!("\n**Incomplete**: no problem ran on {}.", unchecked.join(", "));
    } else {
        println!("\n**Passed** in {seconds} s.");
        return Ok(ExitCode::SUCCESS);
    }
    Ok(ExitCode::FAILURE)
}

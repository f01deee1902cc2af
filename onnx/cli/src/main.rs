//! The program `neonconv`, which runs, times and inspects ONNX models.

mod arguments;
mod array;
mod classes;
mod commands;
mod destination;
mod inputs;
mod npy;
mod photo;
mod pixels;
mod timing;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use arguments::Command;

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let result = match Command::parse() {
        Command::Run(arguments) => commands::run(out, &arguments),
        Command::Bench(arguments) => commands::bench(out, &arguments),
        Command::Inspect(setup) => commands::inspect(out, &setup),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // A reader such as `head` has seen enough.
    if error
        .downcast_ref::<io::Error>()
        .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        eprintln!("error: {error:#}");
    }
    ExitCode::FAILURE
}

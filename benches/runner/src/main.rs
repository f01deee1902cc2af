//! What `benches/cost` runs and asks. A LINE is a problem, in the syntax of `asm-tests/problem/src/text.rs`.
//!
//! - `runner list FILE` describes each layer of a list, as a line of JSON.
//! - `runner describe LINE...` does the same for each problem.
//! - `runner kernel LINE...` prints the name of each one's kernel.
//! - `runner run LINE THREADS` makes two calls, and prints the kernel's name and the bytes of scratch.

mod arena;

use std::error::Error;
use std::os::unix::process::parent_id;
use std::process::ExitCode;

use neonconv::Context;
use problem::{Call, Data, Layer, Problem, Windows};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Prints JSON, which is also how `Debug` writes arrays and printable strings.
fn describe(Layer { name, problem, originals, .. }: &Layer) -> Result<()> {
    let fast = Problem { op: problem.op.under("FastMath").unwrap_or(problem.op), ..*problem };
    let fields: [(_, &dyn std::fmt::Debug); _] = [
        ("name", name),
        ("originals", originals),
        ("line", &problem.to_string()),
        ("fast_line", &fast.to_string()),
        ("op", &if problem.transposed { "deconv" } else { problem.op.name() }),
        ("algorithm", &problem.op.algorithm()),
        ("element", &problem.element.kind()),
        ("input", &problem.input),
        ("output", &problem.output()?),
        ("is_global", &(problem.windows == Windows::Global)),
        ("groups", &problem.groups),
        ("kernel", &problem.kernel),
        ("stride", &problem.stride),
        ("dilation", &problem.dilation),
        ("padding", &problem.padding),
        ("operations", &problem.operations()?),
    ];
    let fields: Vec<_> = fields.iter().map(|(key, value)| format!("{key:?}: {value:?}")).collect();
    println!("{{{}}}", fields.join(", "));
    Ok(())
}

/// The plugins see each `parent_id` as a mark: the first ends the set-up, and the others a call.
fn run(problem: &Problem, threads: usize) -> Result<()> {
    let (mut call, mut context) = (Call::new(problem)?, Context::with_threads(threads)?);
    let _ = parent_id();
    for _ in 0..2 {
        call.run(&mut context)?;
        let _ = parent_id();
    }
    println!("{} {}", call.kernel_name(), context.scratch_bytes());
    Ok(())
}

fn obey(arguments: &[&str]) -> Result<()> {
    match *arguments {
        ["list", file] => {
            Layer::list(&std::fs::read_to_string(file)?)?.iter().try_for_each(describe)
        }
        ["describe", ref lines @ ..] => lines.iter().try_for_each(|&line| {
            describe(&Layer {
                name: line.into(),
                times: 1,
                problem: line.parse()?,
                originals: vec![],
            })
        }),
        ["kernel", ref lines @ ..] => lines.iter().try_for_each(|line| {
            let problem: Problem = line.parse()?;
            // An empty batch draws the weights alone.
            let [_, channels, height, width] = problem.input;
            let data = Data::seeded(&Problem { input: [0, channels, height, width], ..problem })?;
            println!("{}", problem.build(&data)?.kernel_name(problem.shape()?));
            Ok(())
        }),
        ["run", line, threads] => run(&line.parse()?, threads.parse()?),
        _ => {
            Err("usage: runner list FILE | describe LINE... | kernel LINE... | run LINE THREADS"
                .into())
        }
    }
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = obey(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

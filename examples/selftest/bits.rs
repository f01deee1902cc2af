//! Compares each kernel's output with the reference's and with the committed digests.

use std::collections::BTreeMap;
use std::time::Instant;

use neonconv::{Activation, Context, Result};
use problem::digest::{digest, entries};
use problem::{Data, Element, Op, Problem, Windows};

use crate::digest_files::DIGEST_FILES;
use crate::progress::Progress;

/// One kernel's problems, each with its digest if it has one, and how they went.
#[derive(Default)]
pub struct Kernel {
    problems: Vec<(Problem, Option<u64>)>,
    pub compared: usize,
    pub failures: Vec<String>,
}

/// Small windows of every common geometry under every algorithm, to reach kernels that the digests
/// miss. Many are ones that their algorithm refuses.
fn sweep() -> Vec<Problem> {
    let mut problems = Vec::new();
    for input in [[1, 19, 13, 22], [2, 32, 7, 7], [1, 3, 30, 29], [1, 37, 1, 1]] {
        for op in Op::all().filter(|op| !matches!(op, Op::Step(_))) {
            let plain = Problem::new(op, input);
            for (size, pad) in [(1, 0), (2, 0), (3, 0), (3, 1), (5, 2), (7, 3)] {
                for stride in [1, 2] {
                    let window = Problem {
                        kernel: [size; 2],
                        stride: [stride; 2],
                        padding: [pad; 4],
                        ..plain
                    };
                    if let Op::Conv(_) = op {
                        let conv = Problem { bias: true, activation: Activation::Relu, ..window };
                        problems.push(Problem { out_channels: 21, ..conv });
                        problems.push(Problem { groups: input[1], ..conv });
                    } else {
                        problems.push(window);
                    }
                }
            }
            problems.push(Problem { dilation: [2, 2], ..plain });
            if !matches!(op, Op::Conv(_)) {
                problems.extend(
                    [Windows::Global, Windows::Adaptive]
                        .map(|windows| Problem { windows, ..plain }),
                );
            }
        }
    }
    problems
}

/// The sweep in f32, in f16, and in each kind of byte by turns.
fn typed_sweep() -> impl Iterator<Item = Problem> {
    sweep().into_iter().enumerate().flat_map(|(index, problem)| {
        let byte = [Element::U8, Element::I8][index / 2 % 2];
        // Weights of -128 take other kernels where there is no dot product.
        let bytes = Problem { full_range: index % 3 == 0, ..problem.with_element(byte) };
        let all = [problem, problem.with_element(Element::F16), bytes];
        all.into_iter().filter(|problem| problem.op.takes(problem.element))
    })
}

/// The element type and the kernel that runs the problem on this CPU.
pub fn kernel_name(problem: &Problem) -> Result<String> {
    // An empty batch draws the weights alone.
    let [_, channels, height, width] = problem.input;
    let data = Data::seeded(&Problem { input: [0, channels, height, width], ..*problem })?;
    let (operator, shape) = (problem.build(&data)?, problem.shape()?);
    operator.output_shape(shape)?;
    Ok(format!("{} {}", problem.element.kind(), operator.kernel_name(shape)))
}

/// Sorts the problems by the kernel that runs them on this CPU.
fn plan() -> Result<BTreeMap<String, Kernel>> {
    let mut kernels = BTreeMap::<_, Kernel>::new();
    for (problem, expected) in DIGEST_FILES.iter().flat_map(|(_, file)| entries(file)) {
        kernels.entry(kernel_name(&problem)?).or_default().problems.push((problem, Some(expected)));
    }
    for problem in typed_sweep() {
        if let Ok(name) = kernel_name(&problem) {
            kernels.entry(name).or_default().problems.push((problem, None));
        }
    }
    Ok(kernels)
}

/// What the problem's output differs from, if anything.
fn compare(
    context: &mut Context,
    problem: &Problem,
    expected: Option<u64>,
) -> Result<Option<&'static str>> {
    let data = Data::seeded(problem)?;
    let mut output = problem.run(context, &data)?;
    let found = digest(&output);
    output.fill(f32::NAN);
    // The reference takes no residual. Only problems with a digest have one.
    if !problem.residual {
        problem.build(&data)?.run_reference(problem.shape()?, &data.input, &mut output)?;
        if found != digest(&output) {
            return Ok(Some("the reference"));
        }
    }
    Ok(expected.is_some_and(|expected| found != expected).then_some("its digest"))
}

/// The kernels take turns, so a board that meets the deadline has still tried each.
pub fn check(deadline: Instant) -> Result<BTreeMap<String, Kernel>> {
    let mut kernels = plan()?;
    let total = kernels.values().map(|kernel| kernel.problems.len()).sum();
    let (mut progress, mut done) = (Progress::new("Comparing bits", total), 0);
    let mut context = Context::new();
    while done < total && Instant::now() < deadline {
        for kernel in kernels.values_mut() {
            let Some((problem, expected)) = kernel.problems.get(kernel.compared) else { continue };
            progress.show(done);
            if let Some(other) = compare(&mut context, problem, *expected)? {
                kernel.failures.push(format!("`{problem}` differs from {other}"));
            }
            kernel.compared += 1;
            done += 1;
        }
    }
    Ok(kernels)
}

pub fn print(kernels: &BTreeMap<String, Kernel>) {
    println!("\n| Kernel | Problems compared | With a digest | Wrong |\n|---|--:|--:|--:|");
    for (name, Kernel { problems, compared, failures }) in kernels {
        let digests = problems[..*compared].iter().filter(|(_, digest)| digest.is_some()).count();
        println!(
            "| `{name}` | {compared} of {} | {digests} | {} |",
            problems.len(),
            failures.len()
        );
    }
    for (name, kernel) in kernels {
        if let Some(first) = kernel.failures.first() {
            println!("\n`{name}`: {first}.");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_has_digests() {
        let kernels = plan().unwrap();
        for kind in ["f32", "f16", "int8"] {
            let own = kernels.iter().filter(|(name, _)| name.starts_with(kind));
            let mut problems = own.flat_map(|(_, kernel)| &kernel.problems);
            assert!(problems.any(|(_, digest)| digest.is_some()), "{kind}");
        }
    }

    #[test]
    fn every_timed_kernel_is_compared() {
        let kernels = plan().unwrap();
        for timing in crate::speed::plan().unwrap() {
            assert!(kernels.contains_key(&timing.kernel), "{}", timing.kernel);
        }
    }

    #[test]
    fn a_wrong_digest_is_reported() {
        let (problem, right) = entries(DIGEST_FILES[0].1).next().unwrap();
        let verdict = |digest| compare(&mut Context::new(), &problem, Some(digest)).unwrap();
        assert_eq!([verdict(right), verdict(right ^ 1)], [None, Some("its digest")]);
    }
}

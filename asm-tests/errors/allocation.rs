//! Memory that cannot be had is an `Error`, not an abort. Each large allocation of a call fails in
//! turn, under every algorithm.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeSet;

use neonconv::{Context, Conv2d, ErrorKind, Result};
use problem::{Data, Op, Problem};

/// Above any message or operator, which have a fixed size, and below the slices of these tests.
const LARGE: usize = 1024;

thread_local! {
    /// How many large allocations succeed before one fails.
    static ALLOWED: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every block is the system allocator's.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(allowed) = ALLOWED.get().filter(|_| layout.size() >= LARGE) {
            ALLOWED.set(allowed.checked_sub(1));
            if allowed == 0 {
                return std::ptr::null_mut();
            }
        }
        // SAFETY: the caller's layout is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` had the block from the system.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Repeats `call` with its first large allocation failing, then its second, until it succeeds.
/// Returns the messages of the failures.
fn failures(mut call: impl FnMut() -> Result<()>) -> Vec<String> {
    let attempt = |allowed| {
        ALLOWED.set(Some(allowed));
        let result = call();
        let failed = ALLOWED.take().is_none();
        assert_eq!(result.is_err(), failed, "{result:?}");
        let error = result.err()?;
        assert_eq!(error.kind(), ErrorKind::Resources, "{error}");
        Some(error.to_string())
    };
    (0..).map_while(attempt).collect()
}

/// Dense, depthwise, pointwise and pooling layers under each algorithm that takes them, and a resize.
fn problems() -> Vec<(Problem, Data)> {
    let layers = [
        "1,32,6,6 out=16 pad=1,1,1,1",
        "1,40,1,1 kernel=1,1",
        "1,8,3,4 out=300 kernel=3,4 stride=2,3 transposed",
        "1,64,3,3 groups=64 pad=1,1,1,1",
        "1,4,9,300 groups=4 pad=1,1,1,1",
    ];
    let lines = Op::windowed().flat_map(|op| layers.map(|layer| format!("{op} {layer}")));
    let problems: Vec<_> = lines
        .chain(["bilinear:Auto 1,2,3,300 kernel=5,700".into()])
        .map(|line| line.parse().unwrap())
        .map(|problem| (problem, Data::seeded(&problem).unwrap()))
        .filter(|(problem, data)| problem.build(data).is_ok())
        .collect();
    assert!(Op::windowed().all(|op| problems.iter().any(|(problem, _)| problem.op == op)));
    problems
}

#[test]
fn copies_of_the_callers_values() {
    let ones = [1.0; 300];
    let messages = failures(|| {
        let builder = Conv2d::builder(1, 300, [1, 1]).bias(&ones).scale_shift(&ones, &ones);
        builder.batch_norm(&ones, &ones, &ones, &ones, 0.0).build(&ones).map(drop)
    });
    let norm = ["scale", "bias", "mean", "variance"].map(|part| format!("batch norm {part}"));
    for what in norm.iter().map(String::as_str).chain(["weights", "bias", "scale", "shift"]) {
        let message = format!("cannot allocate 1200 bytes for the {what}");
        assert!(messages.contains(&message), "`{message}` is not among {messages:#?}");
    }
}

#[test]
fn packed_weights() {
    let mut messages = BTreeSet::new();
    for (problem, data) in problems() {
        messages.extend(failures(|| problem.build(&data).map(drop)));
    }
    assert!(
        messages.contains("cannot allocate 18432 bytes for the packed weights"),
        "{messages:#?}"
    );
}

#[test]
fn scratch() {
    let mut refusals = 0;
    for (problem, data) in problems() {
        let (operator, shape) = (problem.build(&data).unwrap(), problem.shape().unwrap());
        let want = problem.run(&mut Context::new(), &data).unwrap();
        let (mut context, mut output) = (Context::new(), vec![7.0; want.len()]);
        for message in failures(|| {
            assert!(output.iter().all(|&x| x == 7.0), "a failed run wrote: {problem}");
            operator.run(&mut context, shape, &data.input, None, &mut output)
        }) {
            assert!(message.ends_with("bytes for the scratch"), "{message}");
            refusals += 1;
        }
        assert_eq!(output, want, "the context does not recover: {problem}");
    }
    assert!(refusals >= 5, "only {refusals} runs needed scratch");
}
